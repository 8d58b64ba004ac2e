//! The part of the Level Zero API that oneAPIRs uses, under the names of `ze_api.h`.
//!
//! Declarations only: nothing is linked, and the [specification] documents each name. [`Api`]
//! holds the entry points, taken at run time from Intel's loader or straight from one driver.
//! `Default` gives a null handle, or a zeroed structure whose `stype` is already right.
//!
//! [specification]: https://oneapi-src.github.io/level-zero-spec/

#![allow(missing_docs, non_camel_case_types, non_snake_case)]

mod api;
mod constants;
mod handles;
#[cfg(test)]
mod header;
mod library_calls;
mod result;
mod structures;

pub use api::{Api, LoadError, Table};
pub use constants::*;
pub use handles::*;
pub use library_calls::*;
pub use result::*;
pub use structures::*;
