//! Translates OpenCL-flavoured SPIR-V to LLVM IR, for a CPU or for an NVIDIA card.
//!
//! Translation is a pure function, in stages:
//!
//! | stage | gives |
//! |---|---|
//! | `read` | the module's types, constants and functions, by id |
//! | `lower` | each kernel as one function of scalars, in the small language of `ir` |
//! | `passes` | the same, with no dead code and with private variables as values |
//! | [`cpu`] or [`nvptx`] | LLVM IR, by way of `text` |
//!
//! Every check is made by the time that lowering ends, so LLVM only ever sees valid IR. No input
//! panics, and the work is bounded by [`limits`].

#![deny(unsafe_code)]

pub mod cpu;
mod error;
mod ir;
mod lower;
pub mod nvptx;
mod passes;
#[allow(missing_docs, reason = "it is public only for the driver")]
pub mod read;
mod text;

pub use error::Error;

/// Changes whenever the translation may: part of the key of a cached binary.
pub const REVISION: &str = env!("SOURCE_HASH");

/// Items in a full sub-group, on every device. They are neighbours in column-major order.
pub const SUB_GROUP_SIZE: u32 = 32;

/// The most items in a group.
pub const MAX_ITEMS: u32 = 1024;

/// What a module may not exceed.
pub mod limits {
    /// Bytes in a type.
    pub const TYPE_BYTES: u64 = 1 << 31;
    /// Bytes in a variable's initial value, unless it is all zero.
    pub const CONSTANT_BYTES: u64 = 4 << 20;
    /// Scalars in one value.
    pub const VALUE_SCALARS: u64 = 1 << 16;
    /// Levels of calls.
    pub const CALL_DEPTH: u64 = 1 << 10;
    /// Levels of `OpSpecConstantOp` within one another.
    pub const EXPRESSION_DEPTH: u64 = 16;
    /// Instructions read and scalars moved, once every call is inlined.
    pub const WORK: u64 = 1 << 23;
    /// The sum over a kernel's blocks of the values that are live in each.
    pub const LIVE_VALUES: u64 = 1 << 26;
    /// Bytes of LLVM IR.
    pub const TEXT_BYTES: u64 = 128 << 20;
}

/// A translated module.
#[derive(Clone, Debug)]
pub struct Translation {
    /// LLVM IR, as text.
    pub ir: String,
    /// The passes that suit it, in the syntax of `opt -passes`.
    pub passes: String,
}

/// The symbol of the entry point `name`. Different names have different symbols, and a symbol has
/// only letters, digits and underscores, whatever a user has called the kernel.
pub fn symbol(name: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() && byte != b'Z' || byte == b'_' {
        true => char::from(byte).to_string(),
        false => format!("Z{byte:02x}"),
    };
    format!("kernel_{}", name.bytes().map(escape).collect::<String>())
}

/// The stages that the targets share.
fn prepare(spirv: &[u32], options: lower::Options) -> Result<ir::Program, Error> {
    let parsed = read::parse(spirv)?;
    let module = read::Module::new(&parsed)?;
    let mut program = lower::lower(&module, options)?;
    program.kernels.iter_mut().for_each(passes::run);
    Ok(program)
}
