//! The driver as a Level Zero program meets it: what it runs, and what it refuses.
//!
//! Every test runs in processes of its own, through Intel's loader unless it says otherwise.

#![allow(non_snake_case)]

mod allocations;
mod bounds;
mod damage;
mod events;
mod lists;
mod memory;
mod process;
mod programs;
mod running;
mod session;

use oneapi_testkit::{Environment, WITHOUT_LOADER, is_cpu_chosen, isolated, pocl_library};
use session::Session;

const NULL: (&str, &str) = ("ONEAPI_DEVICE", "null");
const LEGACY: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "legacy");
const SPILLING: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "spilling");

/// For a rule, which is the same on every engine.
#[track_caller]
fn on_null(test: impl FnOnce(&Session)) {
    isolated(&[NULL], || test(&Session::new()));
}

/// For a rule that Intel's validation layer would enforce first.
#[track_caller]
fn on_null_directly(test: impl FnOnce(&Session)) {
    isolated(&[NULL, WITHOUT_LOADER], || test(&Session::new()));
}

/// Calls `part` for the chosen device, and if that is the CPU, with the variable for PoCL as well.
fn for_each_engine(part: impl Fn(Environment)) {
    part(&[]);
    if is_cpu_chosen() {
        part(&[("ONEAPI_OPENCL_LIBRARY", &pocl_library())]);
    }
}

/// For what the engine does.
fn on_engines(test: impl Fn(&Session)) {
    for_each_engine(|engine| isolated(engine, || test(&Session::new())));
}
