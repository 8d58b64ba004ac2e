//! Modules and kernels, from any SPIR-V.

mod binding;
mod cache;
mod shape;
mod signature;

use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use level_zero_sys::ZE_RESULT_ERROR_INVALID_KERNEL_NAME;

pub use binding::{Binding, Launch, Reports};
pub use cache::ModuleCache;
pub use shape::{Grid, Shape};
pub use signature::{OVERWRITES, Parameter, Signature};

use crate::device::Device;
use crate::error::require;
use crate::native::{self, Format};
use crate::{Error, KernelId, ModuleId, Result, Runtime};

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_BYTES: usize = 20;

#[derive(Clone)]
pub struct Module {
    device: &'static Device,
    native: Arc<native::Module>,
}

/// An entry point, and how to call it. Each lane makes its own native handle from this.
pub struct Kernel {
    module: Arc<native::Module>,
    indirect: bool,
    pub signature: Arc<Signature>,
}

impl Kernel {
    pub fn bind(&self) -> Result<Binding> {
        let native = native::Kernel::new(&self.module, &self.signature.name, self.indirect)?;
        Ok(Binding::new(native, &self.signature))
    }
}

/// What a kernel needs of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelInfo {
    /// The most items in one of its groups.
    pub max_items: u32,
    /// Bytes of local memory that it declares.
    pub local_memory: u32,
    /// Bytes of scratch memory that each item needs.
    pub spill: u32,
}

impl Runtime {
    /// Builds SPIR-V for a device, or loads the result of an earlier build from the disk cache.
    pub fn create_module(&self, device: u32, spirv: &[u8]) -> Result<ModuleId> {
        let device = self.device(device)?;
        let context = device.context;
        context.usable()?;
        require!(
            spirv.len() >= SPIRV_HEADER_BYTES
                && spirv.len().is_multiple_of(4)
                && spirv.starts_with(&SPIRV_MAGIC.to_ne_bytes()),
            "these {} bytes are not a SPIR-V module, which is whole words after a header",
            spirv.len()
        );
        let identity = context.properties.build_identity.as_bytes();
        let options = native::Module::OPTIONS.to_bytes();
        let entry = (self.cache.as_ref()).map(|cache| cache.entry(&[identity, options, spirv]));
        let saved = entry.as_ref().and_then(cache::Entry::read);
        let native = match saved.map(|code| native::Module::build(context, Format::Native, &code)) {
            Some(Ok(native)) => {
                self.cache_hits.fetch_add(1, Relaxed);
                native
            }
            _ => {
                let native = native::Module::build(context, Format::Spirv, spirv)?;
                if let Some(entry) = entry
                    && let Ok(binary) = native.binary()
                {
                    entry.write(&binary);
                }
                native
            }
        };
        self.compilations.fetch_add(1, Relaxed);
        let native = Arc::new(native);
        Ok(self.modules.insert(Module { device, native }))
    }

    /// Lets go of a module. Its kernels keep working.
    pub fn destroy_module(&self, module: ModuleId) -> Result {
        self.modules.remove(module).map(drop)
    }

    /// Makes a kernel of a module's entry point. `indirect` must be set if it reaches memory other
    /// than through its pointer arguments.
    pub fn create_kernel(
        &self,
        module: ModuleId,
        name: &CStr,
        parameters: &[Parameter],
        indirect: bool,
    ) -> Result<KernelId> {
        let Module { device, native } = self.modules.lock(module)?.clone();
        device.context.usable()?;
        let limits = match native::Kernel::new(&native, name, indirect) {
            Err(Error::Driver {
                result: ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
                ..
            }) => Err(Error::InvalidArgument(format!(
                "the module has no kernel named {name:?}"
            ))),
            trial => trial?.limits(),
        }?;
        let signature = Signature::new(device, CString::from(name), parameters, indirect, &limits)?;
        Ok(self.kernels.insert(Arc::new(Kernel {
            module: native,
            indirect,
            signature: Arc::new(signature),
        })))
    }

    pub(crate) fn kernel(&self, kernel: KernelId) -> Result<Arc<Kernel>> {
        Ok(self.kernels.lock(kernel)?.clone())
    }

    /// What a kernel needs of a launch.
    pub fn kernel_info(&self, kernel: KernelId) -> Result<KernelInfo> {
        Ok(self.kernel(kernel)?.signature.info)
    }

    /// Lets go of a kernel. It never waits: launches and graphs keep what they need.
    pub fn destroy_kernel(&self, id: KernelId) -> Result {
        let kernel = self.kernels.remove(id)?;
        for lane in kernel.signature.device.roster.iter() {
            lane.visit(|state| state.forget_kernel(id));
        }
        Ok(())
    }
}
