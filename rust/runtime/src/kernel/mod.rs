//! Modules and kernels, from any SPIR-V.

mod cache;
mod launch;
mod shape;
mod signature;

use std::ffi::{CStr, CString};
use std::sync::Arc;

use level_zero_sys::ZE_RESULT_ERROR_INVALID_KERNEL_NAME;

pub use cache::ModuleCache;
pub use launch::Launch;
pub use shape::{Grid, Shape};
pub use signature::{KernelInfo, OVERWRITES, Parameter, Signature, word_at};

use crate::error::{Error, Result, require};
use crate::native::{self, Context, Format};

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_BYTES: usize = 20;

/// SPIR-V that is built for one device.
#[derive(Clone)]
pub struct Module {
    context: &'static Context,
    native: Arc<native::Module>,
    /// It was loaded from the disk cache, and not compiled.
    pub was_cached: bool,
}

impl Module {
    pub fn build(
        context: &'static Context,
        spirv: &[u8],
        cache: Option<&ModuleCache>,
    ) -> Result<Self> {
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
        let entry = cache.map(|cache| cache.entry(&[identity, options, spirv]));
        let saved = entry.as_ref().and_then(cache::Entry::read);
        let loaded =
            saved.and_then(|code| native::Module::build(context, Format::Native, &code).ok());
        let was_cached = loaded.is_some();
        let native =
            loaded.map_or_else(|| native::Module::build(context, Format::Spirv, spirv), Ok)?;
        if let Some(entry) = entry.filter(|_| !was_cached)
            && let Ok(binary) = native.binary()
        {
            entry.write(&binary);
        }
        Ok(Self {
            context,
            native: Arc::new(native),
            was_cached,
        })
    }
}

/// An entry point, and how to call it.
pub struct Kernel {
    module: Arc<native::Module>,
    indirect: bool,
    pub signature: Arc<Signature>,
}

impl Kernel {
    pub fn new(
        module: Module,
        name: &CStr,
        parameters: &[Parameter],
        indirect: bool,
    ) -> Result<Self> {
        module.context.usable()?;
        let limits = match native::Kernel::new(&module.native, name, indirect) {
            Err(Error::Driver {
                result: ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
                ..
            }) => Err(Error::InvalidArgument(format!(
                "the module has no kernel named {name:?}"
            ))),
            trial => trial?.limits(),
        }?;
        let signature = Signature::new(
            module.context,
            CString::from(name),
            parameters,
            indirect,
            &limits,
        )?;
        Ok(Self {
            module: module.native,
            indirect,
            signature: Arc::new(signature),
        })
    }

    /// A new handle of the driver's. A handle holds arguments, so each lane and graph has its own.
    pub fn native(&self) -> Result<native::Kernel> {
        native::Kernel::new(&self.module, &self.signature.name, self.indirect)
    }
}
