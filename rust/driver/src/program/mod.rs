//! Modules and their kernels. A module outlives its kernels.

mod arguments;
mod kernel;
mod native;

use std::sync::{Arc, OnceLock};

use level_zero_sys::*;
use oneapi_engines as engine;

pub use kernel::{KERNELS, Kernel};
pub use native::fingerprint;

use crate::context::Home;
use crate::refusal::{Refusal, Result, refuse, require};
use crate::spirv::Interface;
use crate::table::{Kind, Table};

pub static MODULES: Table<Arc<Module>> = Table::new(Kind::Module);
pub static BUILD_LOGS: Table<String> = Table::new(Kind::BuildLog);

/// The build flag without which a kernel addresses only the first 4 GiB of an allocation.
const LARGE_BUFFERS: &str = "-ze-opt-greater-than-4GB-buffer-required";

pub struct Module {
    program: Box<dyn engine::Program>,
    home: Home,
    pub interface: Interface,
    source: ModuleSource,
    /// Kept, since a program asks first for its size and then for its bytes.
    binary: OnceLock<Vec<u8>>,
}

/// What a module is built from.
struct ModuleSource {
    spirv: Vec<u32>,
    large_buffers: bool,
}

impl Module {
    pub fn from_spirv(home: Home, bytes: &[u8], flags: &str) -> Result<Self> {
        let Some(spirv) = words(bytes) else {
            refuse!(
                ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
                "the SPIR-V is damaged: its {} bytes are not whole words",
                bytes.len()
            );
        };
        let large_buffers = flags.split_whitespace().any(|flag| flag == LARGE_BUFFERS);
        Self::new(
            home,
            ModuleSource {
                spirv,
                large_buffers,
            },
            None,
        )
    }

    pub fn from_native(home: Home, bytes: &[u8]) -> Result<Self> {
        let (source, binary) = native::unpack(bytes, &home.device.properties)?;
        Self::new(home, source, Some(binary))
    }

    fn new(home: Home, source: ModuleSource, binary: Option<&[u8]>) -> Result<Self> {
        let engine = &home.device.engine;
        let program = match binary {
            None => engine.build(&source.spirv)?,
            Some(binary) => engine
                .load(&source.spirv, binary)
                .map_err(|error| match error {
                    engine::Error::Build(log) => {
                        Refusal::new(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, format_args!("{log}"))
                    }
                    other => other.into(),
                })?,
        };
        // The engine has refused any damage, so the reader need not expect it.
        let interface = Interface::read(&source.spirv).map_err(engine::Error::build)?;
        check_limits(&interface, &home.device.properties)?;
        Ok(Self {
            program,
            home,
            interface,
            source,
            binary: OnceLock::new(),
        })
    }

    pub fn native_binary(&self) -> Result<&[u8]> {
        if let Some(binary) = self.binary.get() {
            return Ok(binary);
        }
        let binary = native::pack(
            &self.source,
            &self.program.binary()?,
            &self.home.device.properties,
        );
        Ok(self.binary.get_or_init(|| binary))
    }

    pub fn check_unused(self: &Arc<Self>) -> Result<()> {
        let kernels = Arc::strong_count(self) - 1;
        require!(
            kernels == 0,
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the module still has {kernels} kernels"
        );
        Ok(())
    }
}

fn words(bytes: &[u8]) -> Option<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    rest.is_empty()
        .then(|| words.iter().copied().map(u32::from_ne_bytes).collect())
}

fn check_limits(interface: &Interface, device: &engine::Properties) -> Result<()> {
    for (name, needed, present) in [
        ("Float16", interface.needs_float16, device.float16),
        ("Float64", interface.needs_float64, device.float64),
    ] {
        require!(
            present || !needed,
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            "the module uses {name}, which the device lacks"
        );
    }
    for entry in &interface.entries {
        let bytes: usize = entry
            .parameters
            .iter()
            .map(|parameter| parameter.bytes)
            .sum();
        require!(
            bytes <= device.max_argument_bytes as usize,
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
            "the arguments of {:?} take {bytes} bytes, and the device passes at most {}",
            entry.name,
            device.max_argument_bytes
        );
    }
    Ok(())
}
