//! Entry points for modules, build logs and kernels.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use level_zero_sys::*;

use super::boundary::{In, Out};
use crate::context::Home;
use crate::order::Pinned;
use crate::program::{BUILD_LOGS, KERNELS, Kernel, MODULES, Module};
use crate::refusal::{self, Result, refuse, require};
use crate::{device, discrete};

/// A log that is asked for is made whether or not the build succeeds.
pub fn zeModuleCreate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: In<ze_module_desc_t>,
    out: Out<ze_module_handle_t>,
    log: Out<ze_module_build_log_handle_t>,
) -> Result<()> {
    let home = Home::new(context, device)?;
    let (input, flags) = desc.contents()?;
    require!(
        !input.is_empty(),
        ZE_RESULT_ERROR_INVALID_SIZE,
        "the module is empty"
    );
    let (flags, local_memory) = (flags.to_string_lossy(), home.device.properties.local_memory);
    let result = out.set_with(|| {
        let format = desc.get()?.format;
        let module = match format {
            ZE_MODULE_FORMAT_IL_SPIRV => Module::from_spirv(home, input, &flags)?,
            ZE_MODULE_FORMAT_NATIVE => Module::from_native(home, input)?,
            other => refuse!(
                ZE_RESULT_ERROR_INVALID_ENUMERATION,
                "{other} is no module format"
            ),
        };
        let module = Arc::new(module);
        if device::is_discrete() && format == ZE_MODULE_FORMAT_IL_SPIRV {
            discrete::check_rounding(&module, &flags)?;
            discrete::check_local_memory(&module, local_memory)?;
        }
        MODULES.insert(module).map(ze_module_handle_t)
    });
    if !log.is_null() {
        let text = if result.is_ok() {
            String::new()
        } else {
            refusal::description()
        };
        log.set(ze_module_build_log_handle_t(BUILD_LOGS.insert(text)?))?;
    }
    result
}

pub fn zeModuleDestroy(module: ze_module_handle_t) -> Result<()> {
    MODULES.destroy(module.0, Module::check_unused)
}

fn module(handle: ze_module_handle_t) -> Result<Arc<Module>> {
    Ok(MODULES.lock(handle.0)?.clone())
}

pub fn zeModuleGetNativeBinary(
    handle: ze_module_handle_t,
    bytes: Out<usize>,
    out: Out<u8>,
) -> Result<()> {
    out.list(bytes, module(handle)?.native_binary()?.iter().copied())
}

pub fn zeModuleGetKernelNames(
    handle: ze_module_handle_t,
    count: Out<u32>,
    names: Out<*const c_char>,
) -> Result<()> {
    names.list(
        count,
        module(handle)?
            .interface
            .entries
            .iter()
            .map(|entry| entry.name.as_ptr()),
    )
}

pub fn zeModuleBuildLogDestroy(log: ze_module_build_log_handle_t) -> Result<()> {
    BUILD_LOGS.destroy(log.0, |_| Ok(()))
}

pub fn zeModuleBuildLogGetString(
    log: ze_module_build_log_handle_t,
    bytes: Out<usize>,
    out: Out<c_char>,
) -> Result<()> {
    let text = format!("{}\0", *BUILD_LOGS.lock(log.0)?);
    out.list(bytes, text.bytes().map(|byte| byte as c_char))
}

pub fn zeKernelCreate(
    handle: ze_module_handle_t,
    desc: In<ze_kernel_desc_t>,
    out: Out<ze_kernel_handle_t>,
) -> Result<()> {
    out.set_with(|| {
        KERNELS
            .insert(Kernel::new(module(handle)?, desc.name()?)?)
            .map(ze_kernel_handle_t)
    })
}

pub fn zeKernelDestroy(kernel: ze_kernel_handle_t) -> Result<()> {
    KERNELS.destroy(kernel.0, |kernel| {
        kernel.usage.retire("kernel", Pinned::UntilReset)
    })
}

pub fn zeKernelSetGroupSize(kernel: ze_kernel_handle_t, x: u32, y: u32, z: u32) -> Result<()> {
    KERNELS.claim(kernel.0)?.set_items([x, y, z])
}

pub fn zeKernelSuggestGroupSize(
    kernel: ze_kernel_handle_t,
    global_x: u32,
    global_y: u32,
    global_z: u32,
    x: Out<u32>,
    y: Out<u32>,
    z: Out<u32>,
) -> Result<()> {
    let items = KERNELS
        .lock(kernel.0)?
        .suggest_items([global_x, global_y, global_z])?;
    [x, y, z]
        .into_iter()
        .zip(items)
        .try_for_each(|(out, items)| out.set(items))
}

#[inline]
pub fn zeKernelSetArgumentValue(
    kernel: ze_kernel_handle_t,
    index: u32,
    bytes: usize,
    value: In<c_void>,
) -> Result<()> {
    let value = value.bytes();
    let value = value.optional().map(|_| value.slice(bytes)).transpose()?;
    KERNELS
        .claim(kernel.0)?
        .set_argument(index as usize, bytes, value)
}

pub fn zeKernelSetIndirectAccess(
    kernel: ze_kernel_handle_t,
    flags: ze_kernel_indirect_access_flags_t,
) -> Result<()> {
    KERNELS.claim(kernel.0)?.set_indirect_access(flags)
}

pub fn zeKernelGetProperties(
    kernel: ze_kernel_handle_t,
    out: Out<ze_kernel_properties_t>,
) -> Result<()> {
    let kernel = KERNELS.lock(kernel.0)?;
    let properties = kernel.properties;
    let [requiredGroupSizeX, requiredGroupSizeY, requiredGroupSizeZ] =
        kernel.required_items.unwrap_or_default();
    out.fill(|_| ze_kernel_properties_t {
        numKernelArgs: kernel.argument_count() as u32,
        requiredGroupSizeX,
        requiredGroupSizeY,
        requiredGroupSizeZ,
        maxSubgroupSize: properties.sub_group_size,
        maxNumSubgroups: properties.max_items / properties.sub_group_size,
        localMemSize: properties.local_memory,
        privateMemSize: properties.private_memory,
        spillMemSize: kernel.spill,
        ..Default::default()
    })?;
    let largest = out.extension::<ze_kernel_max_group_size_properties_ext_t>();
    if !largest.is_null() && !device::is_legacy() {
        largest.fill(|_| ze_kernel_max_group_size_properties_ext_t {
            maxGroupSize: properties.max_items,
            ..Default::default()
        })?;
    }
    Ok(())
}
