//! Compiles Julia's typed IR to OpenCL-flavoured SPIR-V. A pure function that knows no device.
//!
//! The stages, each of which can be run alone:
//!
//! 1. [`typed::Program::read`] reads the text that Julia wrote and checks its structure.
//! 2. [`lower`] inlines every call and breaks every value into scalars, which gives a
//!    [`Graph`].
//! 3. [`prepare`] simplifies the graph, refuses what a device cannot run, and arranges how a
//!    throwing item leaves.
//! 4. [`emit`] writes SPIR-V.
//!
//! Any input gives either valid SPIR-V or an [`Error`], within the bounds of [`limits`].

#![forbid(unsafe_code)]

mod emit;
mod error;
mod flow;
mod graph;
mod kernel;
pub mod limits;
mod lower;
mod passes;
pub mod typed;

pub use emit::{disassemble, emit};
pub use error::{Cause, Error, Position};
pub use graph::Graph;
pub use kernel::{Exception, Kernel, Options, Parameter, ParameterKind, Site};
pub use lower::lower;
pub use passes::{Prepared, prepare};

/// Runs all the stages.
pub fn compile(text: &str, options: Options) -> Result<Kernel, Error> {
    let program = typed::Program::read(text)?;
    Ok(emit(&prepare(lower(&program)?, options)?))
}
