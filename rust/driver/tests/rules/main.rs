//! The driver as a Level Zero program meets it: what it runs, and what it refuses.
//!
//! Every test runs in processes of its own, through Intel's loader unless it says otherwise.

#![allow(non_snake_case)]

mod allocations;
mod bounds;
mod events;
mod lists;
mod memory;
mod process;
mod programs;
mod running;
mod session;

use oneapi_testkit::{WITHOUT_LOADER, isolated, pocl_library};
use session::Session;

const NULL: (&str, &str) = ("ONEAPI_DEVICE", "null");
const LEGACY: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "legacy");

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

/// For what the engine does: on the chosen device, and if that is the CPU, on PoCL as well.
#[track_caller]
fn on_engines(test: impl Fn(&Session)) {
    isolated(&[], || test(&Session::new()));
    if std::env::var("ONEAPI_DEVICE").is_ok_and(|device| device != "cpu") {
        return;
    }
    isolated(&[("ONEAPI_OPENCL_LIBRARY", &pocl_library())], || {
        test(&Session::new())
    });
}
