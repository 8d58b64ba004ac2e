//! Entry points for command queues and command lists.

use std::ffi::c_void;

use level_zero_sys::*;
use oneapi_engines::Batch;

use super::boundary::{In, Out};
use crate::context::Home;
use crate::device;
use crate::list::{LISTS, List, QUEUES, Queue, Regular};
use crate::memory::Transfer;
use crate::order::{Action, Events, Operation, Timeout};
use crate::program::KERNELS;
use crate::refusal::{Result, require};

type ListHandle = ze_command_list_handle_t;
type EventHandle = ze_event_handle_t;

pub fn zeCommandQueueCreate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: In<ze_command_queue_desc_t>,
    out: Out<ze_command_queue_handle_t>,
) -> Result<()> {
    let queue = Queue::new(Home::new(context, device)?, desc.descriptor()?)?;
    out.set_with(|| QUEUES.insert(queue).map(ze_command_queue_handle_t))
}

pub fn zeCommandQueueDestroy(queue: ze_command_queue_handle_t) -> Result<()> {
    QUEUES.destroy(queue.0, |queue| queue.stream.check_idle())
}

pub fn zeCommandQueueExecuteCommandLists(
    queue: ze_command_queue_handle_t,
    count: u32,
    lists: In<ListHandle>,
    fence: ze_fence_handle_t,
) -> Result<()> {
    require!(
        fence.is_null(),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "fences are not supported"
    );
    QUEUES.lock(queue.0)?.execute(lists.slice(count as usize)?)
}

pub fn zeCommandQueueSynchronize(queue: ze_command_queue_handle_t, timeout: u64) -> Result<()> {
    let end = QUEUES.lock(queue.0)?.stream.end()?;
    end.wait(Timeout(timeout))
}

pub fn zeCommandListCreate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: In<ze_command_list_desc_t>,
    out: Out<ListHandle>,
) -> Result<()> {
    let list = Regular::new(Home::new(context, device)?, desc.descriptor()?)?;
    out.set_with(|| {
        LISTS
            .insert(List::Regular(list))
            .map(ze_command_list_handle_t)
    })
}

pub fn zeCommandListCreateImmediate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: In<ze_command_queue_desc_t>,
    out: Out<ListHandle>,
) -> Result<()> {
    let queue = Queue::new(Home::new(context, device)?, desc.descriptor()?)?;
    out.set_with(|| {
        LISTS
            .insert(List::Immediate(queue))
            .map(ze_command_list_handle_t)
    })
}

pub fn zeCommandListDestroy(list: ListHandle) -> Result<()> {
    LISTS.destroy(list.0, List::check_idle)
}

pub fn zeCommandListClose(list: ListHandle) -> Result<()> {
    LISTS.claim(list.0)?.regular().map(Regular::close)
}

pub fn zeCommandListReset(list: ListHandle) -> Result<()> {
    match &mut *LISTS.claim(list.0)? {
        List::Regular(list) => list.reset(),
        immediate => immediate.check_idle(),
    }
}

/// The list stays claimed throughout, because an append meanwhile crashes Intel's driver.
pub fn zeCommandListHostSynchronize(list: ListHandle, timeout: u64) -> Result<()> {
    require!(
        !device::is_legacy(),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "API 1.3 cannot synchronise a list"
    );
    LISTS
        .claim(list.0)?
        .immediate()?
        .stream
        .end()?
        .wait(Timeout(timeout))
}

#[inline]
fn events(signal: EventHandle, count: u32, waits: &In<EventHandle>) -> Result<Events<'_>> {
    Ok(Events {
        waits: waits.slice(count as usize)?,
        signal: (!signal.is_null()).then_some(signal),
    })
}

/// Appends an operation that names only events.
fn append(list: ListHandle, action: Action<Batch>, events: Events) -> Result<()> {
    LISTS
        .claim(list.0)?
        .append(Operation { action, events }, 0, |_| ())
}

fn append_transfer(
    list: ListHandle,
    events: Events,
    make: impl FnOnce(&Home) -> Result<Transfer>,
) -> Result<()> {
    let mut list = LISTS.claim(list.0)?;
    let transfer = make(list.home())?;
    if let (List::Immediate(queue), Some(bytes)) = (&mut *list, transfer.bytes_across_bus()) {
        queue.prepare_to_copy(bytes)?;
    }
    let Transfer { command, touches } = transfer;
    let action = Action::Run(Batch {
        commands: &[command],
        arguments: &[],
    });
    list.append(Operation { action, events }, 0, |track| {
        touches
            .iter()
            .flatten()
            .for_each(|allocation| track.pin(&allocation.usage));
    })
}

pub fn zeCommandListAppendWriteGlobalTimestamp(
    list: ListHandle,
    destination: Out<u64>,
    signal: EventHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    append_transfer(list, events(signal, count, &waits)?, |home| {
        Transfer::timestamp(home, destination.address())
    })
}

pub fn zeCommandListAppendBarrier(
    list: ListHandle,
    signal: EventHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    append(list, Action::Barrier, events(signal, count, &waits)?)
}

pub fn zeCommandListAppendMemoryCopy(
    list: ListHandle,
    destination: Out<c_void>,
    source: In<c_void>,
    bytes: usize,
    signal: EventHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    append_transfer(list, events(signal, count, &waits)?, |home| {
        Transfer::copy(home, destination.address(), source.address(), bytes)
    })
}

pub fn zeCommandListAppendMemoryFill(
    list: ListHandle,
    destination: Out<c_void>,
    pattern: In<c_void>,
    pattern_bytes: usize,
    bytes: usize,
    signal: EventHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    append_transfer(list, events(signal, count, &waits)?, |home| {
        Transfer::fill(
            home,
            destination.address(),
            pattern.bytes().slice(pattern_bytes)?,
            bytes,
        )
    })
}

pub fn zeCommandListAppendSignalEvent(list: ListHandle, event: EventHandle) -> Result<()> {
    append(
        list,
        Action::Signal,
        Events {
            waits: &[],
            signal: Some(event),
        },
    )
}

pub fn zeCommandListAppendWaitOnEvents(
    list: ListHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    append(
        list,
        Action::Wait,
        events(EventHandle::NULL, count, &waits)?,
    )
}

pub fn zeCommandListAppendEventReset(list: ListHandle, event: EventHandle) -> Result<()> {
    append(list, Action::Reset(event), Events::default())
}

#[inline(always)]
pub fn zeCommandListAppendLaunchKernel(
    list: ListHandle,
    kernel: ze_kernel_handle_t,
    groups: In<ze_group_count_t>,
    signal: EventHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    let groups = groups.get()?;
    let groups = [groups.groupCountX, groups.groupCountY, groups.groupCountZ];
    let mut list = LISTS.claim(list.0)?;
    KERNELS
        .claim(kernel.0)?
        .launch(&mut list, groups, events(signal, count, &waits)?)
}

pub fn zeCommandListImmediateAppendCommandListsExp(
    list: ListHandle,
    list_count: u32,
    lists: In<ListHandle>,
    signal: EventHandle,
    count: u32,
    waits: In<EventHandle>,
) -> Result<()> {
    require!(
        device::appends_lists(),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "this profile cannot append a list to a list"
    );
    LISTS.claim(list.0)?.immediate()?.append_lists(
        lists.slice(list_count as usize)?,
        events(signal, count, &waits)?,
    )
}
