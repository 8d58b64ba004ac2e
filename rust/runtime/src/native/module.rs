//! Built modules, and handles of the kernels in them.

use std::ffi::CStr;
use std::ptr;
use std::sync::Arc;

use level_zero_sys::*;

use super::{Command, Context, call, enumerate, release, text};
use crate::error::{Error, Result};

/// What a module is built from.
#[derive(Clone, Copy)]
pub enum Format {
    Spirv,
    /// What [`Module::binary`] gave, for the same device and driver.
    Native,
}

/// Code that is built for a device.
pub struct Module {
    context: &'static Context,
    handle: ze_module_handle_t,
}

impl Module {
    /// Any array may outgrow 4 GB, and a kernel is built before its arguments are known. Without
    /// the second option, Intel's compiler only approximates 32-bit quotients and square roots.
    pub const OPTIONS: &CStr =
        c"-ze-opt-greater-than-4GB-buffer-required -ze-fp32-correctly-rounded-divide-sqrt";

    pub fn build(context: &'static Context, format: Format, code: &[u8]) -> Result<Self> {
        let description = ze_module_desc_t {
            format: match format {
                Format::Spirv => ZE_MODULE_FORMAT_IL_SPIRV,
                Format::Native => ZE_MODULE_FORMAT_NATIVE,
            },
            inputSize: code.len(),
            pInputModule: code.as_ptr(),
            pBuildFlags: Self::OPTIONS.as_ptr(),
            ..Default::default()
        };
        let (within, on) = (context.handle, context.device);
        let (mut handle, mut log) = Default::default();
        // SAFETY: the handles are live, and the pointers are to locals and to `code`.
        let built = unsafe {
            call!(
                context,
                zeModuleCreate(within, on, &description, &mut handle, &mut log)
            )
        };
        let log = (!log.is_null()).then(|| BuildLog(context, log));
        let Err(error) = built else {
            return Ok(Self { context, handle });
        };
        let log = log.and_then(|log| log.text().ok()).unwrap_or_default();
        Err(match (local_memory_wanted(&error.to_string()), error) {
            (Some(bytes), _) => context.lacks_local_memory("the kernel", bytes),
            (None, error @ Error::Driver { .. }) if !error.is_out_of_memory() => {
                let device = &context.properties.name;
                let message = format!("{device} cannot build the module: {error}\n{log}");
                Error::Build(message.trim_end().into())
            }
            (None, error) => error,
        })
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        // SAFETY: the module is live, and `enumerate` sizes the buffer.
        enumerate(|size, bytes| unsafe {
            call!(
                self.context,
                zeModuleGetNativeBinary(self.handle, size, bytes)
            )
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: its kernels held the module, so they are gone.
        unsafe { release!(self.context, zeModuleDestroy(self.handle)) }
    }
}

/// Drivers tell of too much local memory only in words: Intel's as a lack of device memory, and
/// NVIDIA's assembler as a failed build.
fn local_memory_wanted(words: &str) -> Option<u32> {
    let number = |before: &str, radix: u32| {
        let (_, rest) = words.split_once(before)?;
        u32::from_str_radix(rest.split([')', ' ']).next()?, radix).ok()
    };
    number("Size of SLM (", 10).or_else(|| number("too much shared data (0x", 16))
}

impl Context {
    /// The error for a `kernel` that declares more `bytes` of local memory than the device has.
    pub fn lacks_local_memory(&self, kernel: &str, bytes: u32) -> Error {
        let (device, limit) = (&self.properties.name, self.properties.local_memory);
        Error::InvalidArgument(format!(
            "{kernel} needs {bytes} bytes of local memory for each group, but {device} has only \
             {limit}. Make its local arrays smaller"
        ))
    }
}

struct BuildLog(&'static Context, ze_module_build_log_handle_t);

impl BuildLog {
    fn text(&self) -> Result<String> {
        // SAFETY: the log is live, and `enumerate` sizes the buffer.
        let log = enumerate(|size, bytes| unsafe {
            call!(self.0, zeModuleBuildLogGetString(self.1, size, bytes))
        })?;
        Ok(text(&log))
    }
}

impl Drop for BuildLog {
    fn drop(&mut self) {
        // SAFETY: we own the log.
        unsafe { release!(self.0, zeModuleBuildLogDestroy(self.1)) }
    }
}

/// What the driver says of a kernel.
pub struct KernelLimits {
    pub arguments: u32,
    pub max_items: u32,
    /// Bytes of scratch memory for each hardware thread.
    pub spill: u32,
    pub local_memory: u32,
}

/// A kernel handle, which holds one set of arguments and one group size.
pub struct Kernel {
    module: Arc<Module>,
    handle: ze_kernel_handle_t,
}

impl Kernel {
    /// With `indirect`, the kernel may reach memory that is not among its pointer arguments.
    pub fn new(module: &Arc<Module>, name: &CStr, indirect: bool) -> Result<Self> {
        let description = ze_kernel_desc_t {
            pKernelName: name.as_ptr(),
            ..Default::default()
        };
        let (context, mut handle) = (module.context, Default::default());
        // SAFETY: the module is live, and the pointers are to locals and to `name`.
        unsafe {
            call!(
                context,
                zeKernelCreate(module.handle, &description, &mut handle)
            )
        }?;
        let module = module.clone();
        let kernel = Self { module, handle };
        if indirect {
            let anywhere = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
                | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
                | ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
            // SAFETY: the kernel is live.
            unsafe { call!(context, zeKernelSetIndirectAccess(handle, anywhere)) }?;
        }
        Ok(kernel)
    }

    pub fn limits(&self) -> Result<KernelLimits> {
        let context = self.module.context;
        let mut group = ze_kernel_max_group_size_properties_ext_t::default();
        let mut about = ze_kernel_properties_t::default();
        if context.properties.kernel_group_limits {
            about.pNext = ptr::from_mut(&mut group).cast();
        }
        // SAFETY: the kernel is live, and the pointers are to locals.
        unsafe { call!(context, zeKernelGetProperties(self.handle, &mut about)) }?;
        let device_limit = context.properties.max_items;
        let by_sub_groups = about.maxSubgroupSize.saturating_mul(about.maxNumSubgroups);
        let stated = [group.maxGroupSize, by_sub_groups]
            .into_iter()
            .find(|&n| n > 0);
        Ok(KernelLimits {
            arguments: about.numKernelArgs,
            max_items: stated.map_or(device_limit, |n| n.min(device_limit)),
            spill: about.spillMemSize,
            local_memory: about.localMemSize,
        })
    }

    #[inline]
    pub fn set_argument(&mut self, index: u32, value: &[u8]) -> Result {
        self.set(index, value.len(), value.as_ptr())
    }

    /// Gives an argument so many bytes of local memory.
    pub fn set_local(&mut self, index: u32, bytes: u64) -> Result {
        self.set(index, bytes as usize, ptr::null())
    }

    #[inline]
    fn set(&mut self, index: u32, size: usize, value: *const u8) -> Result {
        // SAFETY: we are the kernel's one user, and `value` is null or has `size` bytes.
        unsafe {
            call!(
                self.module.context,
                zeKernelSetArgumentValue(self.handle, index, size, value.cast())
            )
        }
    }

    pub fn set_items(&mut self, [x, y, z]: [u32; 3]) -> Result {
        // SAFETY: we are the kernel's one user.
        unsafe {
            call!(
                self.module.context,
                zeKernelSetGroupSize(self.handle, x, y, z)
            )
        }
    }

    /// A launch, to be appended before this kernel is changed or dropped.
    pub fn launch(&self, groups: [u32; 3]) -> Command<'static> {
        Command::Launch(self.handle, groups)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: we own the kernel.
        unsafe { release!(self.module.context, zeKernelDestroy(self.handle)) }
    }
}

#[cfg(test)]
mod tests {
    use super::local_memory_wanted as wanted;

    #[test]
    fn each_drivers_words_give_the_local_memory() {
        assert_eq!(wanted("Size of SLM (65540) larger than"), Some(65540));
        let nvidia = "'k' uses too much shared data (0xc008 bytes, 0xc000 max)";
        assert_eq!((wanted(nvidia), wanted("no memory")), (Some(49160), None));
    }
}
