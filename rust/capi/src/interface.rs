//! What the Julia package checks a library against, so that a build of other sources is noticed
//! even at the same version number. It is private to the package, and so is not in the header.

/// Each file's path in the package, and then its text. A zero byte follows each, and ends the list.
macro_rules! files {
    ($($path:literal),* $(,)?) => {
        concat!($($path, "\0", include_str!(concat!("../../../", $path)), "\0",)* "\0")
    };
}

/// The files that define the C ABI, the typed IR and the compiler's replies.
static INTERFACE: &str = files![
    "rust/capi/include/oneapirs.h",
    "rust/capi/src/compile.rs",
    "rust/capi/src/interface.rs",
    "rust/compiler/src/kernel.rs",
    "rust/compiler/src/typed/primitive.rs",
    "rust/compiler/src/typed/read.rs",
    "rust/compiler/src/typed/types.rs",
];

/// The files that define what Julia and this library say to each other, as they were at the build.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_private_interface() -> *const u8 {
    INTERFACE.as_ptr()
}
