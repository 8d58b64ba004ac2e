//! NVRTC's entry points. The library is never unloaded, so they stay valid.

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use crate::Error;

type Status = c_int;
type Text = *const c_char;
pub(crate) type Program = *mut c_void;
pub(crate) type ReadSize = unsafe extern "C" fn(Program, *mut usize) -> Status;
pub(crate) type Read = unsafe extern "C" fn(Program, *mut u8) -> Status;

pub(crate) struct Library {
    pub version: unsafe extern "C" fn(*mut u32, *mut u32) -> Status,
    pub count_architectures: unsafe extern "C" fn(*mut u32) -> Status,
    pub architectures: unsafe extern "C" fn(*mut u32) -> Status,
    pub create:
        unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> Status,
    pub compile: unsafe extern "C" fn(Program, c_int, *const Text) -> Status,
    pub destroy: unsafe extern "C" fn(*mut Program) -> Status,
    pub log: (ReadSize, Read),
    pub ptx: (ReadSize, Read),
    pub cubin: (ReadSize, Read),
    status_name: unsafe extern "C" fn(Status) -> Text,
}

impl Library {
    pub fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: NVRTC's initialisers ask nothing of us, and the types are those of nvrtc.h.
        let opened = unsafe { Self::bind(path) };
        opened.map_err(|error| error.source().unwrap_or(&error).to_string())
    }

    unsafe fn bind(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: as in `open`.
        unsafe {
            let library = ManuallyDrop::new(libloading::Library::new(path)?);
            let reader = |what: &str| {
                let size = *library.get(format!("nvrtcGet{what}Size"))?;
                Ok::<_, libloading::Error>((size, *library.get(format!("nvrtcGet{what}"))?))
            };
            Ok(Self {
                version: *library.get("nvrtcVersion")?,
                count_architectures: *library.get("nvrtcGetNumSupportedArchs")?,
                architectures: *library.get("nvrtcGetSupportedArchs")?,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: reader("ProgramLog")?,
                ptx: reader("PTX")?,
                cubin: reader("CUBIN")?,
                status_name: *library.get("nvrtcGetErrorString")?,
            })
        }
    }

    pub fn describe(&self, status: Status) -> String {
        // SAFETY: it answers a static string for any status.
        let name = unsafe { CStr::from_ptr((self.status_name)(status)) };
        name.to_string_lossy().into_owned()
    }

    pub fn check(&self, status: Status) -> Result<(), Error> {
        match status {
            0 => Ok(()),
            _ => Err(Error::Refused {
                log: self.describe(status),
            }),
        }
    }
}

/// Loads the library of built-in functions that lies beside NVRTC. NVRTC asks for it by name, which
/// fails outside the system's search path unless it is loaded already; if it cannot be had at all,
/// NVRTC's log says so.
pub(crate) fn open_builtins(nvrtc: &Path, major: u32, minor: u32) {
    let path = nvrtc.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
    // SAFETY: it holds only data.
    std::mem::forget(unsafe { libloading::Library::new(path) });
}
