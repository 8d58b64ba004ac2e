//! A strict, portable Level Zero driver.
//!
//! It is asynchronous like a GPU's driver, and refuses, with a description, whatever a GPU's driver
//! forbids or silently gets wrong. From the top down:
//!
//! - `api`: the C entry points, which turn pointers and handles into objects.
//! - `list`, `event`, `program`, `memory`, `context`, `device`: the objects and their rules.
//! - `discrete`: the ways of Intel's driver for a discrete card, which two profiles imitate.
//! - `order`: what comes after what, what is still in use, and what must be held back.
//! - [`oneapi_engines`], a crate of its own: what runs the work.

mod api;
mod context;
mod device;
mod discrete;
mod event;
mod fault;
mod list;
mod memory;
mod order;
mod program;
mod refusal;
mod spirv;
mod table;

pub use api::entry_points;
pub use device::substitute_engine;
