//! What the Rust tests share: a process of their own, the tools, and a count of allocations.
//!
//! Everything here panics when it cannot do its job, which fails the test that asked.

mod allocator;
mod child;
mod tools;

pub use allocator::{CountingAllocator, allocations};
pub use child::{
    Environment, WITHOUT_LOADER, is_cpu_chosen, isolated, isolated_each, isolated_output,
};
pub use tools::{assemble, driver_path, llvm, setup, validate};
