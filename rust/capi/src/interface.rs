//! What the Julia package checks a library against, so that a build with another interface is noticed
//! even at the same version number. It is private to the package, and so is not in the header.

use std::ffi::c_char;

/// The digest of all that Julia and this library say to each other, as a static string. The package
/// reads the same file, which `tests/header.rs` keeps current.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_private_interface_digest() -> *const c_char {
    concat!(include_str!("../interface.digest"), "\0")
        .as_ptr()
        .cast()
}
