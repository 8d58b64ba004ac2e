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

use oneapi_testkit::{WITHOUT_LOADER, isolated};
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

/// For what the engine does: on the CPU, or on the device that the test's environment chooses.
#[track_caller]
fn on_device(test: impl FnOnce(&Session)) {
    isolated(&[], || test(&Session::new()));
}
