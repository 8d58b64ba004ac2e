//! Making and destroying modules and kernels.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Runtime;
use crate::error::Result;
use crate::handle::{KernelId, ModuleId};
use crate::kernel::{Kernel, KernelInfo, Module, Parameter};

impl Runtime {
    /// Builds SPIR-V for a device, or loads the result of an earlier build from the disk cache.
    pub fn create_module(&self, device: u32, spirv: &[u8]) -> Result<ModuleId> {
        let module = Module::build(self.device(device)?.context, spirv, self.cache.as_ref())?;
        self.compilations.fetch_add(1, Relaxed);
        self.cache_hits.fetch_add(module.was_cached.into(), Relaxed);
        Ok(self.modules.insert(module))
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
        let module = self.modules.get(module)?;
        let kernel = Kernel::new(module, name, parameters, indirect)?;
        Ok(self.kernels.insert(Arc::new(kernel)))
    }

    /// What a kernel needs of a launch.
    pub fn kernel_info(&self, kernel: KernelId) -> Result<KernelInfo> {
        Ok(self.kernels.get(kernel)?.signature.info)
    }

    /// Lets go of a kernel. It never waits: launches and graphs keep what they need.
    pub fn destroy_kernel(&self, id: KernelId) -> Result {
        let kernel = self.kernels.remove(id)?;
        for lane in self.device(kernel.signature.context.index)?.lanes.iter() {
            lane.visit(|state| state.forget_kernel(id));
        }
        Ok(())
    }
}
