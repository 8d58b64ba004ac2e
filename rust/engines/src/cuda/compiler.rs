//! From SPIR-V, by way of LLVM and PTX, to a card's own code.

use std::ffi::c_void;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{CUjit_option, CUjitInputType};
use oneapi_llvm::{Llvm, Machine};
use oneapi_settings::Settings;
use spirv_llvm::nvptx::{self, Architecture};

use super::call::cuda;
use super::context::Card;
use crate::{Error, Result, host};

/// What makes PTX. It needs no card.
pub struct Toolchain {
    llvm: &'static Llvm,
    /// NVIDIA's maths library, as bitcode.
    libdevice: Vec<u8>,
}

impl Toolchain {
    /// An error says what is missing, and what to do.
    pub fn find(settings: &Settings) -> std::result::Result<Self, String> {
        let llvm = host::llvm(settings)?;
        if !llvm.has_nvptx() {
            return Err(
                "this LLVM has no NVPTX target; set ONEAPI_LLVM_LIBRARY to one that has".into(),
            );
        }
        Ok(Self {
            llvm,
            libdevice: libdevice(settings)?,
        })
    }

    /// The PTX for a module.
    pub fn ptx(&self, spirv: &[u32], architecture: Architecture) -> Result<String> {
        let translation = nvptx::translate(spirv, architecture).map_err(Error::build)?;
        let machine = Machine {
            triple: nvptx::TRIPLE.into(),
            cpu: architecture.name(),
            features: nvptx::FEATURES.into(),
        };
        let library = nvptx::needs_libdevice(&translation).then_some(&self.libdevice[..]);
        let ptx = self
            .llvm
            .assembly(&translation.ir, library, &translation.passes, &machine);
        Ok(nvptx::mend(&ptx.map_err(Error::build)?))
    }
}

/// The file that the settings name, else the one that `deps/setup` found, else a toolkit's.
fn libdevice(settings: &Settings) -> std::result::Result<Vec<u8>, String> {
    if let Some(path) = &settings.libdevice {
        let explain = |error| {
            format!(
                "ONEAPI_LIBDEVICE names {}, which cannot be read: {error}",
                path.display()
            )
        };
        return std::fs::read(path).map_err(explain);
    }
    let read = |prefix: PathBuf| std::fs::read(prefix.join("nvvm/libdevice/libdevice.10.bc")).ok();
    settings.cuda_prefixes("libdevice").find_map(read).ok_or_else(|| {
        "NVIDIA's libdevice was not found; run `deps/setup libdevice`, or set ONEAPI_LIBDEVICE to a libdevice.10.bc".into()
    })
}

pub(super) struct Compiler {
    toolchain: Arc<Toolchain>,
    capability: u32,
    pub architecture: Architecture,
}

impl Compiler {
    /// There is none for a card that is too old. `capability` is 90 for 9.0.
    pub fn new(toolchain: Arc<Toolchain>, capability: u32) -> Option<Self> {
        Some(Self {
            toolchain,
            capability,
            architecture: Architecture::for_card(capability)?,
        })
    }

    /// `driver` is the version of CUDA whose assembler makes the final code.
    pub fn identity(&self, driver: i32) -> String {
        let Toolchain { llvm, libdevice } = &*self.toolchain;
        let mut maths = DefaultHasher::new();
        maths.write(libdevice);
        format!(
            "sm_{}, CUDA {driver}, LLVM {:?}, libdevice {:x}, translator {}",
            self.capability,
            llvm.version(),
            maths.finish(),
            spirv_llvm::REVISION
        )
    }

    /// Gives a cubin, so that a later process need not assemble the PTX again. But the driver hands
    /// out only relocatable code, in which a call costs the whole kernel registers. So PTX that has
    /// functions is kept as it is, for the driver to assemble whole and to cache by itself.
    pub fn compile(&self, card: &'static Card, spirv: &[u32]) -> Result<Vec<u8>> {
        let ptx = self.toolchain.ptx(spirv, self.architecture)? + "\0";
        if ptx.contains(".func") {
            return Ok(ptx.into_bytes());
        }
        card.enter()?;
        assemble(ptx.into_bytes())
    }
}

/// Has the driver assemble PTX, which ends in a zero byte, for the current card.
fn assemble(mut ptx: Vec<u8>) -> Result<Vec<u8>> {
    let mut log = [0_u8; 4096];
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [log.as_mut_ptr().cast(), log.len() as *mut c_void];
    let (mut linker, mut bytes, mut cubin) = (null_mut(), 0, null_mut());
    // SAFETY: the options, their values and the log outlive the linker. The cubin belongs to the
    // linker, and is copied before that is destroyed.
    let outcome = unsafe {
        cuda!(cuLinkCreate_v2(
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
            &mut linker
        ))?;
        let (kind, text, name) = (
            CUjitInputType::CU_JIT_INPUT_PTX,
            ptx.as_mut_ptr().cast(),
            c"kernel".as_ptr(),
        );
        let outcome = cuda!(cuLinkAddData_v2(
            linker,
            kind,
            text,
            ptx.len(),
            name,
            0,
            null_mut(),
            null_mut()
        ))
        .and_then(|()| cuda!(cuLinkComplete(linker, &mut cubin, &mut bytes)))
        .map(|()| std::slice::from_raw_parts(cubin.cast::<u8>(), bytes).to_vec());
        cuda!(cuLinkDestroy(linker)).and(outcome)
    };
    outcome.map_err(|error| match error {
        Error::Failed(text) => {
            let log = log.split(|&byte| byte == 0).next().unwrap_or_default();
            Error::Build(format!("{text}\n{}", String::from_utf8_lossy(log)))
        }
        error => error,
    })
}
