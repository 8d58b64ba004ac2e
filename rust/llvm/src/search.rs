//! Finds LLVM's library, opens it and registers its targets.

use std::error::Error;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use libloading::Library;

use crate::api::Api;
use crate::{Llvm, OLDEST};

/// The newest major version that is looked for by name.
const NEWEST: u32 = 21;

const HOST_TARGET: &str = if cfg!(target_arch = "aarch64") {
    "AArch64"
} else {
    "X86"
};

/// The copies of LLVM that are in the process already.
pub fn loaded() -> Vec<PathBuf> {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        found: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a named object, and `found` is the vector below.
        let (name, found) = unsafe {
            (
                CStr::from_ptr((*info).dlpi_name),
                &mut *found.cast::<Vec<PathBuf>>(),
            )
        };
        let path = Path::new(OsStr::from_bytes(name.to_bytes()));
        let file = path.file_name().unwrap_or_default().as_bytes();
        if file.starts_with(b"libLLVM.") || file.starts_with(b"libLLVM-") {
            found.push(path.to_owned());
        }
        0
    }
    let mut found = Vec::<PathBuf>::new();
    // SAFETY: `visit` takes the vector, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

/// The names under which distributions install it.
pub fn on_library_path() -> Vec<PathBuf> {
    let names = |major| {
        [
            format!("libLLVM.so.{major}.1"),
            format!("libLLVM-{major}.so"),
        ]
    };
    (OLDEST..=NEWEST)
        .flat_map(names)
        .map(PathBuf::from)
        .collect()
}

/// Fails with a reason that names the file.
pub fn open(path: &Path) -> Result<Llvm, String> {
    // SAFETY: LLVM's initialisers only register its own options and passes.
    let library = unsafe { Library::new(path) }.map_err(|error| match error.source() {
        Some(cause) => cause.to_string(),
        None => format!("{}: {error}", path.display()),
    })?;
    let library = &*Box::leak(Box::new(library));
    let api = Api::new(library).map_err(|name| format!("{} has no {name}", path.display()))?;
    let mut llvm = Llvm {
        api,
        has_nvptx: false,
    };
    let (major, ..) = llvm.version();
    if major < OLDEST {
        return Err(format!("{} is LLVM {major}", path.display()));
    }
    if !register(library, HOST_TARGET) {
        return Err(format!("{} has no {HOST_TARGET} target", path.display()));
    }
    llvm.has_nvptx = register(library, "NVPTX");
    Ok(llvm)
}

/// Registers a target, if the library has it. Doing so again changes nothing.
fn register(library: &Library, target: &str) -> bool {
    static REGISTRY: Mutex<()> = Mutex::new(());
    let _alone = REGISTRY.lock().unwrap_or_else(PoisonError::into_inner);
    ["TargetInfo", "Target", "TargetMC", "AsmPrinter"]
        .iter()
        .all(|part| {
            let name = format!("LLVMInitialize{target}{part}");
            // SAFETY: each of these functions takes and returns nothing.
            unsafe {
                library
                    .get::<unsafe extern "C" fn()>(name.as_str())
                    .map(|call| call())
            }
            .is_ok()
        })
}
