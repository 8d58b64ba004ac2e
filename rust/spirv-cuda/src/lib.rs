//! Translates OpenCL-flavoured SPIR-V to CUDA C that NVRTC builds with no headers.
//!
//! [`translate`] is a pure function. Each SPIR-V value becomes a variable and each block a label,
//! so the control flow is kept as it is, and optimising is left to NVRTC. Integers are unsigned,
//! and every pointer is a `char*` moved by byte offsets in OpenCL's layout: NVRTC recovers the
//! address spaces.
//!
//! No input panics, and the work is bounded by [`limits`]. The translator is not a validator: a
//! module with ill-typed operands may yield source that NVRTC then refuses.

#![forbid(unsafe_code)]

mod binary;
mod body;
mod constant;
mod entry;
mod error;
mod global;
mod module;
pub mod relay;
mod source;
mod types;

pub use entry::symbol;
pub use error::Error;

/// The options that NVRTC must be given, beside the architecture.
///
/// A product and a sum are fused only where the module asks for `fma` or `mad`.
pub const NVRTC_OPTIONS: &[&str] = &["--std=c++17", "-default-device", "--fmad=false", "-w"];

/// Changes whenever the translation may: part of the key of a cached binary.
pub const REVISION: &str = env!("SOURCE_HASH");

/// What a module may not exceed.
pub mod limits {
    /// How deeply arrays and structs may nest.
    pub const TYPE_DEPTH: u32 = 64;
    /// The size of a type.
    pub const TYPE_BYTES: u64 = 1 << 31;
    /// The size of a composite constant.
    pub const CONSTANT_BYTES: u64 = 4 << 20;
    /// The size of the translated source.
    pub const SOURCE_BYTES: usize = 64 << 20;
}

/// The alignment of dynamic shared memory: that of OpenCL's widest vector.
pub const LOCAL_ALIGNMENT: u32 = 128;

/// Translates a SPIR-V module of the `Kernel` model with 64-bit addresses.
///
/// Each entry point becomes the `__global__` function that [`symbol`] names, with the same
/// parameters, except that a `ByVal` pointer is passed as its value, and a pointer to local memory
/// as a 32-bit offset into the launch's dynamic shared memory.
///
/// From compute capability 9.0 on, a kernel waits for the grid before it ahead of its first use of
/// global memory. So it may be launched with a programmatic dependency, and still sees all that its
/// predecessors wrote. An extra last parameter, a `u32`, says whether it should then let the next
/// grid start early, which costs a nanosecond for each of its groups.
///
/// A small module also gets the kernels of [`relay`].
pub fn translate(spirv: &[u32]) -> Result<String, Error> {
    let instructions = binary::instructions(spirv)?;
    let mut source = source::Source::with_prelude();
    let module = module::Module::read(&instructions, &mut source)?;
    body::write_functions(&module, &mut source)?;
    entry::write_kernels(&module, &mut source)?;
    if spirv.len() <= relay::MOST_WORDS {
        relay::write(&module, &mut source)?;
    }
    Ok(source.into_text())
}
