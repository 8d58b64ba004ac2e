//! The C ABI of oneAPIRs: handles and status codes, and no logic.
//!
//! A function that can fail returns null or an owned [`error::Error`], and gives its results
//! through pointers. No panic crosses the boundary. The runtime starts at the first call that needs
//! it. Numbers and layouts that are here stay as they are; a struct that is passed with its size
//! may grow at its end. That holds too for the few `repr(C)` structs of the runtime that C sees as
//! they are, under the names that `cbindgen.toml` gives them.
//!
//! # Safety
//!
//! Every pointer is null or valid for its type, and for the count that goes with it. Handles need
//! no such care: a null, stale or wrong one is an error.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
/// cbindgen:ignore
pub mod compile;
pub mod device;
pub mod error;
pub mod graph;
/// cbindgen:ignore
pub mod interface;
pub mod kernel;
pub mod library;
pub mod memory;
pub mod numerics;
pub mod process;
pub mod profile;
pub mod stream;
pub mod wait;
