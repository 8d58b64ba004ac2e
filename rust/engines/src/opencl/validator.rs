//! Khronos's validator, from SPIRV-Tools, where that is installed.
//!
//! The runtimes compile inside this process, and end it on much that is not valid SPIR-V. The
//! driver's own checks cover the common damage; this covers the specification. It is loaded at the
//! first build, so a program whose kernels are all in the disk cache never pays for it.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::OnceLock;

use libloading::Library;
use oneapi_settings::Settings;

use crate::{Error, Result};

const FILE: &str = "libSPIRV-Tools-shared.so";
/// `SPV_ENV_UNIVERSAL_1_6`, which takes every earlier version too.
const ENVIRONMENT: i32 = 24;

/// `spv_diagnostic_t`, as far as it is read.
#[repr(C)]
struct Diagnostic {
    position: [usize; 3],
    error: *const c_char,
}

struct Functions {
    create_context: unsafe extern "C" fn(i32) -> *mut c_void,
    destroy_context: unsafe extern "C" fn(*mut c_void),
    validate: unsafe extern "C" fn(*mut c_void, *const u32, usize, *mut *mut Diagnostic) -> i32,
    destroy_diagnostic: unsafe extern "C" fn(*mut Diagnostic),
}

impl Functions {
    /// Loads the library for good.
    fn open(path: &PathBuf) -> Option<Self> {
        // SAFETY: the library is SPIRV-Tools, and these are the signatures in its `libspirv.h`.
        unsafe {
            let library = std::mem::ManuallyDrop::new(Library::new(path).ok()?);
            Some(Self {
                create_context: *library.get("spvContextCreate").ok()?,
                destroy_context: *library.get("spvContextDestroy").ok()?,
                validate: *library.get("spvValidateBinary").ok()?,
                destroy_diagnostic: *library.get("spvDiagnosticDestroy").ok()?,
            })
        }
    }

    /// What is wrong with a module, if anything. A library from before SPIR-V 1.6 has no opinion.
    fn complaint(&self, spirv: &[u32]) -> Option<String> {
        // SAFETY: the pointer and length are those of one slice. A diagnostic is null or ours, and
        // holds a C string. Each object is destroyed once, after its last use.
        unsafe {
            let context = (self.create_context)(ENVIRONMENT);
            if context.is_null() {
                return None;
            }
            let mut diagnostic = null_mut();
            let status = (self.validate)(context, spirv.as_ptr(), spirv.len(), &mut diagnostic);
            let text = diagnostic
                .as_ref()
                .map(|diagnostic| CStr::from_ptr(diagnostic.error).to_string_lossy().into());
            (self.destroy_diagnostic)(diagnostic);
            (self.destroy_context)(context);
            (status < 0).then(|| text.unwrap_or_else(|| format!("error {status}")))
        }
    }
}

pub struct Validator {
    candidates: Vec<PathBuf>,
    functions: OnceLock<Option<Functions>>,
}

impl Validator {
    /// It will be the one that `deps/setup` installed, else the one on the library path.
    pub fn new(settings: &Settings) -> Self {
        let installed = settings.installed("spirv-tools");
        let installed = installed.map(|prefix| prefix.join("lib").join(FILE));
        Self {
            candidates: installed.into_iter().chain([FILE.into()]).collect(),
            functions: OnceLock::new(),
        }
    }

    pub fn check(&self, spirv: &[u32]) -> Result<()> {
        let open = || self.candidates.iter().find_map(Functions::open);
        let functions = self.functions.get_or_init(open).as_ref();
        match functions.and_then(|functions| functions.complaint(spirv)) {
            Some(text) => Err(Error::Build(format!("the SPIR-V is not valid: {text}"))),
            None => Ok(()),
        }
    }
}
