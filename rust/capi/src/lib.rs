//! The C ABI of oneAPIRs: handles and status codes, and no logic.

pub mod error;

/// The library's version, as a static string such as `0.1.0`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
