//! The runtime against the strict driver, behind Intel's loader with its checks on.
//!
//! Wherever timing would decide, the device is held at a gate event. A test runs under all four
//! settings of the two switches, or both of one switch if it is about the other.

mod batching;
mod devices;
mod discrete;
mod failures;
mod faults;
mod graphs;
mod kernels;
mod legacy;
mod libraries;
mod misuse;
mod model;
mod ownership;
mod pool;
mod profile;
mod rig;
mod sharing;
mod spoiling;
mod streams;
mod transfers;

#[global_allocator]
static ALLOCATOR: oneapi_testkit::CountingAllocator = oneapi_testkit::CountingAllocator;
