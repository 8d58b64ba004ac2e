//! Finding a shared library, and taking functions from it. A library is never unloaded.

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::os::unix as dl;
use oneapi_runtime::{Error, Result};

#[derive(Clone, Copy)]
pub struct Library(&'static dl::Library);

impl Library {
    /// Loads the first of `names` that is in one of `folders`, taken in turn, or else on the system's
    /// library path.
    pub fn find(folders: &[PathBuf], names: &[&str]) -> Result<Self, String> {
        let paths = folders
            .iter()
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let mut problem = None;
        for path in paths
            .filter(|path| path.exists())
            .chain(names.iter().map(PathBuf::from))
        {
            match Self::open(&path, 0) {
                Ok(library) => return Ok(library),
                Err(error) => problem = problem.or(Some(error)),
            }
        }
        Err(problem.unwrap_or_default())
    }

    /// Takes a library that the process has loaded already.
    pub fn loaded(name: &str) -> Result<Self, String> {
        Self::open(name.as_ref(), libc::RTLD_NOLOAD)
    }

    pub fn open(path: &Path, flags: i32) -> Result<Self, String> {
        // SAFETY: the path is a vendor's library, or the shim that `deps/setup` built.
        let opened =
            unsafe { dl::Library::open(Some(path), dl::RTLD_LAZY | dl::RTLD_LOCAL | flags) };
        let library = opened.map_err(|error| error.source().unwrap_or(&error).to_string())?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// # Safety
    /// `F` is the type of a pointer to that function, or `usize`.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Result<F, String> {
        // SAFETY: promised by the caller.
        let function = unsafe { self.0.get::<F>(name) };
        function
            .map(|it| *it)
            .map_err(|_| format!("the library lacks {name}"))
    }
}

/// Declares a struct of a library's functions, and `load`, which fills it.
macro_rules! functions {
    ($table:ident -> $result:ty { $($name:ident($($argument:ty),* $(,)?);)* }) => {
        #[allow(non_snake_case)]
        struct $table {
            $($name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $table {
            fn load(library: $crate::library::Library) -> Result<Self, String> {
                // SAFETY: each function is declared as in its library's header.
                Ok(unsafe { Self { $($name: library.function(stringify!($name))?,)* } })
            }
        }
    };
}
pub(crate) use functions;

/// A library that is loaded at its first use. A failure is kept too, so that a program which can do
/// without the library does not search for it again and again.
pub struct Lazy<T>(OnceLock<Result<T, String>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Lazy<T> {
    /// `component` is what `deps/setup` calls the library `name`.
    pub fn get(
        &self,
        name: &str,
        component: &str,
        load: impl FnOnce() -> Result<T, String>,
    ) -> Result<&T> {
        self.0.get_or_init(load).as_ref().map_err(|problem| {
            Error::Unsupported(format!(
                "this needs {name}, which could not be loaded: {problem}. \
                 Install it with `deps/setup {component}`, and start the program again"
            ))
        })
    }
}
