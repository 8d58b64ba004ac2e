//! NVIDIA's run-time compiler, found and loaded at run time.
//!
//! It needs neither a card nor a driver. cudarc's binding is not used, since that cannot be told
//! which file to load.

mod library;

use std::ffi::{CString, c_char};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use library::{Library, Program, Read, ReadSize};
use oneapi_settings::Settings;

/// The major versions that are looked for, the best first.
const VERSIONS: [u32; 2] = [13, 12];

/// Why there is no compiler, or no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// No usable library was found.
    #[error(
        "NVRTC, NVIDIA's run-time compiler, was not found. Run `deps/setup nvrtc`, or install \
         conda-forge's cuda-nvrtc or PyPI's nvidia-cuda-nvrtc, of CUDA {newest} at most, and set \
         ONEAPI_NVRTC_LIBRARY to its libnvrtc.so"
    )]
    Missing {
        /// The newest major version that would do.
        newest: u32,
    },
    /// The library that the user named cannot be used.
    #[error("ONEAPI_NVRTC_LIBRARY names {path:?}, which cannot be used as NVRTC: {reason}")]
    Unusable {
        /// What the variable holds.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// The source was refused.
    #[error("NVRTC failed:\n{log}")]
    Refused {
        /// The compiler's messages.
        log: String,
    },
}

/// What to compile for: a compute capability, such as 90 for 9.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Machine code for exactly this capability.
    Cubin(u32),
    /// PTX for this capability and later ones, ending in a zero byte.
    Ptx(u32),
}

/// A loaded NVRTC. Several threads may compile at once.
pub struct Nvrtc {
    library: Library,
    version: (u32, u32),
}

impl Nvrtc {
    /// Loads the library that the settings name, else the system's, else that of `deps/setup`.
    ///
    /// A driver cannot load the work of a later major version, so none after `newest` is taken.
    pub fn find(settings: &Settings, newest: u32) -> Result<Self, Error> {
        if let Some(path) = settings.nvrtc_library.clone() {
            return Self::open(&path, newest).map_err(|reason| Error::Unusable { path, reason });
        }
        let installed = settings.installed("nvrtc");
        let installed = installed
            .iter()
            .flat_map(|prefix| ["lib", "lib64"].map(|l| prefix.join(l)));
        std::iter::once(PathBuf::new())
            .chain(installed)
            .flat_map(|folder| VERSIONS.map(|major| folder.join(format!("libnvrtc.so.{major}"))))
            .find_map(|path| Self::open(&path, newest).ok())
            .ok_or(Error::Missing { newest })
    }

    fn open(path: &Path, newest: u32) -> Result<Self, String> {
        let library = Library::open(path)?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both point to integers.
        unsafe { (library.version)(&mut major, &mut minor) };
        if !(VERSIONS[1]..=newest).contains(&major) {
            return Err(format!(
                "its version is {major}.{minor}, and the driver needs one from 12 to {newest}"
            ));
        }
        library::open_builtins(path, major, minor);
        let version = (major, minor);
        Ok(Self { library, version })
    }

    /// The major and minor version.
    pub fn version(&self) -> (u32, u32) {
        self.version
    }

    /// The best target for a card, unless the card is older than all that this NVRTC knows.
    pub fn target(&self, capability: u32) -> Option<Target> {
        let mut count = 0;
        // SAFETY: it points to an integer.
        unsafe { (self.library.count_architectures)(&mut count) };
        let mut known = vec![0; count as usize];
        // SAFETY: there is room for as many as were counted.
        unsafe { (self.library.architectures)(known.as_mut_ptr()) };
        match known
            .into_iter()
            .filter(|&known| known <= capability)
            .max()?
        {
            exact if exact == capability => Some(Target::Cubin(exact)),
            earlier => Some(Target::Ptx(earlier)),
        }
    }

    /// Compiles one translation unit that includes no header.
    pub fn compile(
        &self,
        source: &str,
        target: Target,
        options: &[&str],
    ) -> Result<Vec<u8>, Error> {
        let library = &self.library;
        let (architecture, output) = match target {
            Target::Cubin(capability) => (format!("-arch=sm_{capability}"), library.cubin),
            Target::Ptx(capability) => (format!("-arch=compute_{capability}"), library.ptx),
        };
        let options = options
            .iter()
            .copied()
            .chain([&*architecture])
            .map(c_string);
        let options = options.collect::<Result<Vec<_>, _>>()?;
        let options: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let unit = Unit::new(library, &c_string(source)?)?;
        // SAFETY: the program is live, and the options are as many C strings as is said.
        match unsafe { (library.compile)(unit.program, options.len() as i32, options.as_ptr()) } {
            0 => unit.read(output),
            status => {
                let log = unit.read(library.log)?;
                let log = String::from_utf8_lossy(&log);
                let log = format!("{}{}", log.trim_end_matches('\0'), library.describe(status));
                Err(Error::Refused { log })
            }
        }
    }
}

fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|error| Error::Refused {
        log: error.to_string(),
    })
}

/// Owns one of NVRTC's programs.
struct Unit<'a> {
    library: &'a Library,
    program: Program,
}

impl<'a> Unit<'a> {
    fn new(library: &'a Library, source: &CString) -> Result<Self, Error> {
        let (mut program, name) = (null_mut(), c"module.cu".as_ptr());
        // SAFETY: the source and the name are C strings, and there are no headers.
        let status =
            unsafe { (library.create)(&mut program, source.as_ptr(), name, 0, null(), null()) };
        library.check(status)?;
        Ok(Self { library, program })
    }

    fn read(&self, (size, read): (ReadSize, Read)) -> Result<Vec<u8>, Error> {
        let mut length = 0;
        // SAFETY: the program is live.
        let status = unsafe { size(self.program, &mut length) };
        self.library.check(status)?;
        let mut bytes = vec![0; length];
        // SAFETY: there is room for the length that was given.
        let status = unsafe { read(self.program, bytes.as_mut_ptr()) };
        self.library.check(status)?;
        Ok(bytes)
    }
}

impl Drop for Unit<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        unsafe { (self.library.destroy)(&mut self.program) };
    }
}
