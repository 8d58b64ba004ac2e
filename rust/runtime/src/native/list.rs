//! Command lists and queues, and the commands that go into them.

use std::ffi::c_void;
use std::ptr;

use level_zero_sys::*;

use super::{Address, Context, Event, LibraryCall, call, release};
use crate::error::Result;

/// How a stream's work ranks against other streams'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    /// Yields to other streams.
    Low,
    /// The default.
    #[default]
    Normal,
    /// Goes ahead of other streams.
    High,
}

/// Which part of a device runs a list. Lists of one group may wait in one hardware queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QueueGroup {
    #[default]
    Compute,
    /// One that runs no kernels, and so works beside them, if the device has one.
    Copy,
}

/// One thing for the device to do.
#[derive(Clone, Copy)]
pub enum Command<'a> {
    /// Runs a kernel with the arguments and group size that it has now.
    Launch(ze_kernel_handle_t, [u32; 3]),
    Copy {
        to: Address,
        from: Address,
        bytes: u64,
        /// One side is host memory, and the other device memory.
        crosses_bus: bool,
    },
    Fill {
        to: Address,
        pattern: &'a [u8],
        bytes: u64,
    },
    /// Stores the device's clock.
    Timestamp(Address),
    /// Holds back what follows, until its wait list or, with none, all earlier work is done.
    Barrier,
    /// Runs a closed, regular list.
    Run(&'a List),
    /// Has a library do its work, and store any failure in this fault word.
    Call(&'a LibraryCall, Address),
}

/// The driver's handles behind a stream. Exactly one of `list` and `queue` is not null.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct NativeHandles {
    /// A `ze_driver_handle_t`.
    pub driver: *mut c_void,
    /// A `ze_device_handle_t`.
    pub device: *mut c_void,
    /// A `ze_context_handle_t`.
    pub context: *mut c_void,
    /// An immediate `ze_command_list_handle_t`.
    pub list: *mut c_void,
    /// A `ze_command_queue_handle_t`.
    pub queue: *mut c_void,
}

impl Context {
    fn queue_description(&self, priority: Priority) -> ze_command_queue_desc_t {
        ze_command_queue_desc_t {
            ordinal: self.properties.compute_ordinal,
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            priority: match priority {
                Priority::Low => ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW,
                Priority::Normal => ZE_COMMAND_QUEUE_PRIORITY_NORMAL,
                Priority::High => ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
            },
            ..Default::default()
        }
    }

    fn handles(&self, list: *mut c_void, queue: *mut c_void) -> NativeHandles {
        NativeHandles {
            driver: self.driver.handle.0,
            device: self.device.0,
            context: self.handle.0,
            list,
            queue,
        }
    }
}

/// A command list, which runs in order if the driver can do that.
pub struct List {
    context: &'static Context,
    handle: ze_command_list_handle_t,
}

impl List {
    /// A list that records commands, to be closed and submitted.
    pub fn regular(context: &'static Context) -> Result<Self> {
        let mut description = ze_command_list_desc_t {
            commandQueueGroupOrdinal: context.properties.compute_ordinal,
            ..Default::default()
        };
        if context.properties.in_order {
            description.flags = ZE_COMMAND_LIST_FLAG_IN_ORDER;
        }
        let mut handle = Default::default();
        // SAFETY: the handles are live, and the pointers are to locals.
        unsafe {
            call!(
                context,
                zeCommandListCreate(context.handle, context.device, &description, &mut handle)
            )
        }?;
        Ok(Self { context, handle })
    }

    /// A list that submits each command as it is appended.
    pub fn immediate(
        context: &'static Context,
        group: QueueGroup,
        priority: Priority,
    ) -> Result<Self> {
        let mut description = context.queue_description(priority);
        if group == QueueGroup::Copy {
            description.ordinal = context.properties.copy_ordinal;
        }
        if context.properties.in_order {
            description.flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
        }
        let (within, on, mut handle) = (context.handle, context.device, Default::default());
        // SAFETY: the handles are live, and the pointers are to locals.
        unsafe {
            call!(
                context,
                zeCommandListCreateImmediate(within, on, &description, &mut handle)
            )
        }?;
        Ok(Self { context, handle })
    }

    /// Appends a command that waits for up to two events and signals another.
    #[inline]
    pub fn append(
        &mut self,
        command: Command,
        signal: Option<&Event>,
        after: [Option<&Event>; 2],
    ) -> Result {
        let handle_of = |event: Option<&Event>| event.map(|e| e.handle).unwrap_or_default();
        let (context, list, signal) = (self.context, self.handle, handle_of(signal));
        let handles = [after[0].or(after[1]), after[1]].map(handle_of);
        let count = after.iter().flatten().count() as u32;
        let waits = if count == 0 {
            ptr::null()
        } else {
            handles.as_ptr()
        };

        macro_rules! append {
            ($function:ident($($argument:expr),*)) => {
                call!(context, $function(list, $($argument,)* signal, count, waits))
            };
        }
        // SAFETY: we are the list's one appender, the driver copies what the pointers lead to, and
        // the timeline keeps what the command names alive until it has run.
        unsafe {
            match command {
                Command::Launch(kernel, [x, y, z]) => {
                    let groups = ze_group_count_t {
                        groupCountX: x,
                        groupCountY: y,
                        groupCountZ: z,
                    };
                    append!(zeCommandListAppendLaunchKernel(kernel, &groups))
                }
                Command::Copy {
                    to, from, bytes, ..
                } => append!(zeCommandListAppendMemoryCopy(
                    to.pointer(),
                    from.pointer(),
                    bytes as usize
                )),
                Command::Fill { to, pattern, bytes } => append!(zeCommandListAppendMemoryFill(
                    to.pointer(),
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    bytes as usize
                )),
                Command::Timestamp(to) => {
                    append!(zeCommandListAppendWriteGlobalTimestamp(to.pointer().cast()))
                }
                Command::Barrier => append!(zeCommandListAppendBarrier()),
                Command::Run(batch) => {
                    let run = context.api().zeCommandListImmediateAppendCommandListsExp;
                    let run = run.expect("batching was checked");
                    let result = run(list, 1, &batch.handle, signal, count, waits);
                    context.check("zeCommandListImmediateAppendCommandListsExp", result)
                }
                Command::Call(call, fault) => {
                    // A library knows nothing of our events, so barriers stand in for it.
                    if count > 0 {
                        call!(
                            context,
                            zeCommandListAppendBarrier(list, Default::default(), count, waits)
                        )?;
                    }
                    call.append(context, self.handles(), fault)?;
                    match signal.is_null() {
                        true => Ok(()),
                        false => call!(
                            context,
                            zeCommandListAppendBarrier(list, signal, 0, ptr::null())
                        ),
                    }
                }
            }
        }
    }

    /// Appends a command that has no events.
    #[inline]
    pub fn push(&mut self, command: Command) -> Result {
        self.append(command, None, [None; 2])
    }

    /// Appends a reset, which is ordered only by barriers.
    pub fn push_reset(&mut self, event: &Event) -> Result {
        // SAFETY: as in `append`.
        unsafe {
            call!(
                self.context,
                zeCommandListAppendEventReset(self.handle, event.handle)
            )
        }
    }

    pub fn close(&mut self) -> Result {
        // SAFETY: we are the list's one user.
        unsafe { call!(self.context, zeCommandListClose(self.handle)) }
    }

    /// Empties a regular list that is not in flight.
    pub fn reset(&mut self) -> Result {
        // SAFETY: we are the list's one user.
        unsafe { call!(self.context, zeCommandListReset(self.handle)) }
    }

    pub fn handles(&self) -> NativeHandles {
        self.context.handles(self.handle.0, ptr::null_mut())
    }
}

impl Drop for List {
    fn drop(&mut self) {
        // SAFETY: we own the list.
        unsafe { release!(self.context, zeCommandListDestroy(self.handle)) }
    }
}

/// A command queue.
pub struct Queue {
    context: &'static Context,
    handle: ze_command_queue_handle_t,
}

impl Queue {
    pub fn new(context: &'static Context, priority: Priority) -> Result<Self> {
        let (description, mut handle) = (context.queue_description(priority), Default::default());
        // SAFETY: the handles are live, and the pointers are to locals.
        unsafe {
            call!(
                context,
                zeCommandQueueCreate(context.handle, context.device, &description, &mut handle)
            )
        }?;
        Ok(Self { context, handle })
    }

    /// Submits a closed, regular list.
    pub fn execute(&mut self, list: &List) -> Result {
        let no_fence = Default::default();
        // SAFETY: we are the queue's one user, and the timeline keeps the list until it has run.
        unsafe {
            call!(
                self.context,
                zeCommandQueueExecuteCommandLists(self.handle, 1, &list.handle, no_fence)
            )
        }
    }

    /// Has a library submit its work, which [cannot be recorded](LibraryCall::can_be_recorded).
    pub fn call(&mut self, call: &LibraryCall, fault: Address) -> Result {
        call.append(self.context, self.handles(), fault)
    }

    pub fn handles(&self) -> NativeHandles {
        self.context.handles(ptr::null_mut(), self.handle.0)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: we own the queue.
        unsafe { release!(self.context, zeCommandQueueDestroy(self.handle)) }
    }
}
