//! Replays launches that were recorded from Julia, on any device, through the C ABI.
//!
//! This is how the kernels of the Julia compiler reach a machine that has no Julia.
//! test/support/corpus/ records the cases.

pub mod abi;
pub mod case;
pub mod compare;
pub mod replay;
pub mod verdict;

/// The outcome of anything here; an error is only ever shown.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
