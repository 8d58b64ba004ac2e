//! Entry points for contexts and memory.

use std::ffi::c_void;
use std::sync::Arc;

use level_zero_sys::*;
use oneapi_engines::MemoryKind;

use super::boundary::{In, Out};
use super::device::check_driver;
use crate::context::{CONTEXTS, Context};
use crate::device::{Device, Discovery};
use crate::memory::{Allocation, Request, unallocated};
use crate::refusal::{Result, refuse, require};

pub fn zeContextCreate(
    driver: ze_driver_handle_t,
    desc: In<ze_context_desc_t>,
    out: Out<ze_context_handle_t>,
) -> Result<()> {
    check_driver(driver)?;
    desc.descriptor()?;
    out.set_with(|| CONTEXTS.insert(Arc::default()).map(ze_context_handle_t))
}

pub fn zeContextDestroy(context: ze_context_handle_t) -> Result<()> {
    CONTEXTS.destroy(context.0, Context::check_empty)
}

pub fn zeContextGetStatus(context: ze_context_handle_t) -> Result<()> {
    Context::get(context).map(drop)
}

pub fn zeContextMakeMemoryResident(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    memory: Out<c_void>,
    bytes: usize,
) -> Result<()> {
    let allocation = holding(context, memory.address(), bytes)?;
    allocation.make_resident(Device::get(device)?)?;
    allocation.keep_resident(true);
    Ok(())
}

pub fn zeContextEvictMemory(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    memory: Out<c_void>,
    bytes: usize,
) -> Result<()> {
    Device::get(device)?;
    holding(context, memory.address(), bytes)?.keep_resident(false);
    Ok(())
}

fn holding(context: ze_context_handle_t, address: usize, bytes: usize) -> Result<Arc<Allocation>> {
    let allocation = Context::get(context)?.find(address);
    let allocation = allocation.ok_or_else(|| unallocated(address))?;
    require!(
        bytes <= allocation.base + allocation.bytes - address,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the {bytes} bytes at {address:#x} run past the end of their memory"
    );
    Ok(allocation)
}

/// Checks a descriptor, and says whether it lifts the limit on an allocation's size.
fn is_relaxed<T: Structure>(desc: &In<T>) -> Result<bool> {
    desc.descriptor()?;
    let limits = desc.extension::<ze_relaxed_allocation_limits_exp_desc_t>();
    Ok(limits
        .is_some_and(|limits| limits.flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE != 0))
}

/// The device that allocates memory which belongs to none.
fn first_device() -> Result<&'static Device> {
    let Some(device) = Discovery::get().devices.first() else {
        refuse!(ZE_RESULT_ERROR_UNINITIALIZED, "the driver has no device");
    };
    Ok(device)
}

fn allocate(context: ze_context_handle_t, request: Request, out: Out<*mut c_void>) -> Result<()> {
    let context = Context::get(context)?;
    out.set_with(|| {
        let allocation = Allocation::new(&request)?;
        let address = allocation.base as *mut c_void;
        context.add(allocation);
        Ok(address)
    })
}

pub fn zeMemAllocShared(
    context: ze_context_handle_t,
    device_desc: In<ze_device_mem_alloc_desc_t>,
    host_desc: In<ze_host_mem_alloc_desc_t>,
    bytes: usize,
    alignment: usize,
    device: ze_device_handle_t,
    out: Out<*mut c_void>,
) -> Result<()> {
    host_desc.descriptor()?;
    let relaxed = is_relaxed(&device_desc)?;
    let device = if device.is_null() {
        first_device()?
    } else {
        Device::get(device)?
    };
    allocate(
        context,
        Request {
            kind: MemoryKind::Shared,
            device,
            bytes,
            alignment,
            relaxed,
        },
        out,
    )
}

pub fn zeMemAllocDevice(
    context: ze_context_handle_t,
    desc: In<ze_device_mem_alloc_desc_t>,
    bytes: usize,
    alignment: usize,
    device: ze_device_handle_t,
    out: Out<*mut c_void>,
) -> Result<()> {
    let (relaxed, device) = (is_relaxed(&desc)?, Device::get(device)?);
    allocate(
        context,
        Request {
            kind: MemoryKind::Device,
            device,
            bytes,
            alignment,
            relaxed,
        },
        out,
    )
}

pub fn zeMemAllocHost(
    context: ze_context_handle_t,
    desc: In<ze_host_mem_alloc_desc_t>,
    bytes: usize,
    alignment: usize,
    out: Out<*mut c_void>,
) -> Result<()> {
    let (relaxed, device) = (is_relaxed(&desc)?, first_device()?);
    allocate(
        context,
        Request {
            kind: MemoryKind::Host,
            device,
            bytes,
            alignment,
            relaxed,
        },
        out,
    )
}

pub fn zeMemFree(context: ze_context_handle_t, memory: Out<c_void>) -> Result<()> {
    require!(
        !memory.is_null(),
        ZE_RESULT_ERROR_INVALID_NULL_POINTER,
        "the address is null"
    );
    Context::get(context)?.free(memory.address())
}

pub fn zeMemGetAllocProperties(
    context: ze_context_handle_t,
    memory: In<c_void>,
    out: Out<ze_memory_allocation_properties_t>,
    device: Out<ze_device_handle_t>,
) -> Result<()> {
    let allocation = Context::get(context)?.find(memory.address());
    let owned = allocation
        .as_ref()
        .filter(|allocation| allocation.kind != MemoryKind::Host);
    device.set_if_wanted(owned.map_or(ze_device_handle_t::NULL, |allocation| {
        allocation.device.handle()
    }));
    let properties = allocation.map(|allocation| ze_memory_allocation_properties_t {
        r#type: match allocation.kind {
            MemoryKind::Device => ZE_MEMORY_TYPE_DEVICE,
            MemoryKind::Shared => ZE_MEMORY_TYPE_SHARED,
            MemoryKind::Host => ZE_MEMORY_TYPE_HOST,
        },
        id: allocation.usage.id(),
        pageSize: 4096,
        ..Default::default()
    });
    out.fill(|_| properties.unwrap_or_default())
}

pub fn zeMemGetAddressRange(
    context: ze_context_handle_t,
    memory: In<c_void>,
    base: Out<*mut c_void>,
    bytes: Out<usize>,
) -> Result<()> {
    let address = memory.address();
    let allocation = Context::get(context)?
        .find(address)
        .ok_or_else(|| unallocated(address))?;
    base.set_if_wanted(allocation.base as *mut c_void);
    bytes.set_if_wanted(allocation.bytes);
    Ok(())
}
