//! Where an OpenCL runtime for the CPU may be, and how to open one.

use std::error::Error;
use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;
use oneapi_settings::Settings;

use super::cl::{Raw, Status};

/// The libraries to try, in order. The variable, if set, is the only one.
pub fn candidates(settings: &Settings) -> Vec<PathBuf> {
    if let Some(library) = &settings.opencl_library {
        return vec![library.clone()];
    }
    let system = std::env::var_os("OCL_ICD_VENDORS").filter(|folder| !folder.is_empty());
    let system = system.map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let installed = ["cpu", "pocl"]
        .into_iter()
        .filter_map(|component| settings.installed(component));
    let folders =
        std::iter::once(system).chain(installed.map(|prefix| prefix.join("etc/OpenCL/vendors")));
    // Only these two are known to work, and a GPU's runtime is slow to start. Intel's is faster.
    let libraries: Vec<PathBuf> = folders.flat_map(|folder| registered(&folder)).collect();
    let named = |part: &'static str| {
        libraries.iter().filter(move |library| {
            library
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains(part))
        })
    };
    named("intelocl").chain(named("pocl")).cloned().collect()
}

/// The libraries that the `.icd` files of a folder name.
fn registered(folder: &Path) -> Vec<PathBuf> {
    let files = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<PathBuf> = files
        .filter(|file| file.extension().is_some_and(|ending| ending == "icd"))
        .collect();
    files.sort();
    let library = |file| {
        Some(
            std::fs::read_to_string(file)
                .ok()?
                .lines()
                .next()?
                .trim()
                .into(),
        )
    };
    files.into_iter().filter_map(library).collect()
}

type GetPlatforms = unsafe extern "C" fn(u32, *mut Raw, *mut u32) -> Status;

/// Loads a vendor's library, or an ICD loader, for good, and gives its platforms.
pub fn platforms(path: &Path) -> Result<Vec<Raw>, String> {
    // SAFETY: the user or the system registered this library as an OpenCL runtime.
    let library = unsafe { Library::new(path) }
        .map_err(|error| error.source().unwrap_or(&error).to_string())?;
    let library = std::mem::ManuallyDrop::new(library);
    let get = vendor_function(&library, c"clIcdGetPlatformIDsKHR");
    // SAFETY: this is the function's signature.
    let get =
        get.or_else(|| unsafe { Some(*library.get::<GetPlatforms>("clGetPlatformIDs").ok()?) });
    let get = get.ok_or("it is not an OpenCL library")?;
    let (mut platforms, mut count) = (vec![Raw::NULL; 16], 0);
    // SAFETY: there is room for as many platforms as we say.
    let status = unsafe { get(platforms.len() as u32, platforms.as_mut_ptr(), &mut count) };
    platforms.truncate(if status == 0 { count as usize } else { 0 });
    Ok(platforms)
}

fn vendor_function(library: &Library, name: &CStr) -> Option<GetPlatforms> {
    type GetAddress = unsafe extern "C" fn(*const c_char) -> *mut c_void;
    // SAFETY: these are the signatures in `cl_khr_icd`.
    unsafe {
        let address = library
            .get::<GetAddress>("clGetExtensionFunctionAddress")
            .ok()?(name.as_ptr());
        std::mem::transmute::<*mut c_void, Option<GetPlatforms>>(address)
    }
}
