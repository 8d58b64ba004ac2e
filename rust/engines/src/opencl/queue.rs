//! An in-order OpenCL queue.
//!
//! Copies, fills and time stamps run as native kernels, that is, as Rust functions on the runtime's
//! threads. Intel's own copy compiles kernels on first use, which takes a quarter of a second.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use super::cl::{self, Owned, Raw};
use super::marker::CpuMarker;
use super::program::CpuKernel;
use super::{Runtime, exit};
use crate::{Batch, Command, Marker, Pattern, Queue, Result, downcast, host};

pub struct CpuQueue {
    runtime: &'static Runtime,
    queue: Owned,
}

impl CpuQueue {
    pub fn new(runtime: &'static Runtime) -> Result<Self> {
        let Runtime {
            cl,
            context,
            device,
            ..
        } = runtime;
        // SAFETY: the context has this device, and no properties means an in-order queue.
        let queue = unsafe {
            Owned::create(
                "clCreateCommandQueueWithProperties",
                cl.clReleaseCommandQueue,
                |status| (cl.clCreateCommandQueueWithProperties)(*context, *device, null(), status),
            )
        }?;
        exit::add(queue.raw);
        Ok(Self { runtime, queue })
    }
}

impl Drop for CpuQueue {
    fn drop(&mut self) {
        exit::remove(self.queue.raw);
    }
}

impl Runtime {
    /// Enqueues a call of `function` on a copy of `argument`, which may be unaligned.
    ///
    /// # Safety
    /// The queue is alive, and that call is sound when its turn comes. `event` is null, or
    /// receives a reference.
    pub unsafe fn call<T: Copy>(
        &self,
        queue: Raw,
        function: cl::NativeFunction,
        argument: &T,
        event: *mut Raw,
    ) -> Result<()> {
        let (enqueue, argument) = (
            self.cl.clEnqueueNativeKernel,
            std::ptr::from_ref(argument).cast(),
        );
        // SAFETY: OpenCL copies the argument before it returns.
        let status = unsafe {
            enqueue(
                queue,
                function,
                argument,
                size_of::<T>(),
                0,
                null(),
                null(),
                0,
                null(),
                event,
            )
        };
        cl::check("clEnqueueNativeKernel", status)
    }

    /// # Safety
    /// The queue is alive.
    pub unsafe fn flush(&self, queue: Raw) -> Result<()> {
        // SAFETY: promised by the caller.
        cl::check("clFlush", unsafe { (self.cl.clFlush)(queue) })
    }
}

impl Queue for CpuQueue {
    fn run(&mut self, batch: Batch<'_>) -> Result<()> {
        for command in batch.commands {
            match command {
                Command::Launch(launch) => {
                    downcast::<CpuKernel>(launch.kernel.get()).enqueue(
                        self.queue.raw,
                        launch,
                        launch.arguments(batch),
                    )?;
                }
                // SAFETY: the driver keeps a command's memory until the command has ended.
                _ => unsafe {
                    self.runtime
                        .call(self.queue.raw, transfer, command, null_mut())
                }?,
            }
        }
        // SAFETY: the queue is alive.
        unsafe { self.runtime.flush(self.queue.raw) }
    }

    fn mark(&mut self, marker: &dyn Marker) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { downcast::<CpuMarker>(marker).place(self.queue.raw) }
    }

    fn wait(&mut self, marker: &dyn Marker) -> Result<()> {
        let Some(event) = downcast::<CpuMarker>(marker).pending_event() else {
            return Ok(());
        };
        // SAFETY: the list is one live event.
        let status = unsafe {
            (self.runtime.cl.clEnqueueBarrierWithWaitList)(
                self.queue.raw,
                1,
                &event.raw,
                null_mut(),
            )
        };
        cl::check("clEnqueueBarrierWithWaitList", status)
    }
}

/// # Safety
/// `command` points to a valid [`Command`] whose memory is alive.
unsafe extern "C" fn transfer(command: *mut c_void) {
    // SAFETY: promised by the caller; the driver has checked ranges, overlap and alignment.
    unsafe {
        match command.cast::<Command>().read_unaligned() {
            Command::Copy {
                destination,
                source,
                bytes,
                ..
            } => {
                std::ptr::copy_nonoverlapping(source as *const u8, destination as *mut u8, bytes);
            }
            Command::Fill {
                destination,
                bytes,
                pattern,
            } => fill(destination as *mut u8, bytes, pattern),
            Command::Timestamp { destination } => (destination as *mut u64).write(host::now()),
            Command::Launch(_) => unreachable!("a launch is enqueued as a kernel"),
        }
    }
}

/// # Safety
/// `destination` is good for writing `bytes`.
unsafe fn fill(destination: *mut u8, bytes: usize, pattern: Pattern) {
    const LINE: usize = 64;
    let pattern = pattern.bytes();
    let line: [u8; LINE] = std::array::from_fn(|index| pattern[index % pattern.len()]);
    let whole = bytes / LINE;
    // SAFETY: the whole lines and the rest make up `bytes`.
    unsafe {
        (0..whole).for_each(|index| destination.cast::<[u8; LINE]>().add(index).write(line));
        destination
            .add(whole * LINE)
            .copy_from_nonoverlapping(line.as_ptr(), bytes % LINE);
    }
}
