//! Compiles LLVM IR and loads the result, through LLVM's C API as found at run time.
//!
//! The library is usually Julia's, which goes on using it. So nothing here sets a global option or
//! installs a handler, and each build has a context of its own. Builds may run in parallel.

mod api;
mod compile;
mod load;
mod search;

use std::path::{Path, PathBuf};

use api::Api;
pub use load::{Code, vector_maths};

/// The oldest major version that reads the IR and the pass names that this project writes.
pub const OLDEST: u32 = 18;

/// Why LLVM could not do something.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// No usable library was found; the text lists what was tried.
    #[error("LLVM {OLDEST} or later was not found: {0}")]
    Missing(String),
    /// LLVM refused the IR, the passes or the machine.
    #[error("LLVM could not compile the module: {0}")]
    Compile(String),
    /// An object could not be linked into the process.
    #[error("LLVM could not load the code: {0}")]
    Load(String),
}

/// What to compile for, in LLVM's terms.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Such as `x86_64-unknown-linux-gnu`.
    pub triple: String,
    /// Such as `znver3`.
    pub cpu: String,
    /// Such as `+avx2,-avx512f`.
    pub features: String,
}

/// A loaded LLVM.
pub struct Llvm {
    api: Api,
    has_nvptx: bool,
}

impl Llvm {
    /// Opens the library `named`, if there is one. Otherwise it takes the one that the process has
    /// loaded, or else the first on the library path, or else the first of `installed`.
    ///
    /// LLVM cannot be unloaded safely, so it stays for the life of the process.
    pub fn open(named: Option<&Path>, installed: &[PathBuf]) -> Result<&'static Self, Error> {
        let candidates = match named {
            Some(path) => vec![path.to_owned()],
            None => [&search::loaded(), &search::on_library_path(), installed].concat(),
        };
        let mut reasons = Vec::new();
        for candidate in candidates {
            match search::open(&candidate) {
                Ok(llvm) => return Ok(Box::leak(Box::new(llvm))),
                Err(reason) => reasons.push(reason),
            }
        }
        Err(Error::Missing(reasons.join("; ")))
    }

    /// The major, minor and patch numbers.
    pub fn version(&self) -> (u32, u32, u32) {
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: it only writes the three numbers.
        unsafe { (self.api.LLVMGetVersion)(&mut major, &mut minor, &mut patch) };
        (major, minor, patch)
    }

    /// Whether it can write PTX for NVIDIA's cards.
    pub fn has_nvptx(&self) -> bool {
        self.has_nvptx
    }

    /// The machine that this process runs on.
    pub fn host(&self) -> Machine {
        let api = &self.api;
        // SAFETY: each call returns a message that the caller owns.
        unsafe {
            Machine {
                triple: api.take_message((api.LLVMGetDefaultTargetTriple)()),
                cpu: api.take_message((api.LLVMGetHostCPUName)()),
                features: api.take_message((api.LLVMGetHostCPUFeatures)()),
            }
        }
    }
}
