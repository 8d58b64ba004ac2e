//! Entry points for event pools and events.

use std::sync::Arc;

use level_zero_sys::*;

use super::boundary::{In, Out};
use crate::context::Context;
use crate::device::Device;
use crate::event::{EVENTS, Event, EventPool, POOLS};
use crate::order::Timeout;
use crate::refusal::Result;

pub fn zeEventPoolCreate(
    context: ze_context_handle_t,
    desc: In<ze_event_pool_desc_t>,
    count: u32,
    devices: In<ze_device_handle_t>,
    out: Out<ze_event_pool_handle_t>,
) -> Result<()> {
    let desc = desc.descriptor()?;
    devices
        .slice(count as usize)?
        .iter()
        .try_for_each(|&device| Device::get(device).map(drop))?;
    let pool = EventPool::new(Context::get(context)?, desc.flags, desc.count)?;
    out.set_with(|| POOLS.insert(Arc::new(pool)).map(ze_event_pool_handle_t))
}

pub fn zeEventPoolDestroy(pool: ze_event_pool_handle_t) -> Result<()> {
    POOLS.destroy(pool.0, |pool| pool.check_empty())
}

pub fn zeEventCreate(
    pool: ze_event_pool_handle_t,
    desc: In<ze_event_desc_t>,
    out: Out<ze_event_handle_t>,
) -> Result<()> {
    let pool = POOLS.lock(pool.0)?.clone();
    out.set_with(|| {
        EVENTS
            .insert(Event::new(pool, desc.descriptor()?.index)?)
            .map(ze_event_handle_t)
    })
}

pub fn zeEventDestroy(event: ze_event_handle_t) -> Result<()> {
    EVENTS.destroy(event.0, Event::retire)
}

pub fn zeEventHostSignal(event: ze_event_handle_t) -> Result<()> {
    Event::signal_from_host(EVENTS.lock(event.0)?)
}

pub fn zeEventHostSynchronize(event: ze_event_handle_t, timeout: u64) -> Result<()> {
    let signal = EVENTS.lock(event.0)?.host_view()?.clone();
    signal.wait(Timeout(timeout))
}

pub fn zeEventQueryStatus(event: ze_event_handle_t) -> Result<()> {
    EVENTS.lock(event.0)?.host_view()?.wait(Timeout(0))
}

pub fn zeEventHostReset(event: ze_event_handle_t) -> Result<()> {
    EVENTS.lock(event.0)?.reset_from_host()
}

pub fn zeEventQueryKernelTimestamp(
    event: ze_event_handle_t,
    out: Out<ze_kernel_timestamp_result_t>,
) -> Result<()> {
    let [kernelStart, kernelEnd] = EVENTS.lock(event.0)?.times()?;
    let times = ze_kernel_timestamp_data_t {
        kernelStart,
        kernelEnd,
    };
    out.set(ze_kernel_timestamp_result_t {
        global: times,
        context: times,
    })
}
