//! A strict, portable Level Zero driver.

pub mod engine;
