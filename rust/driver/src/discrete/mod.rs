//! The ways of Intel's driver for a discrete card, which the profiles `discrete` and
//! `discrete-24.52` imitate. Level Zero allows most of them, and a program that does not expect
//! them fails only on such a card. Where that driver silently gives wrong results, this one
//! refuses.
//!
//! docs/intel.md lists them all. Those that belong to one object are with it, behind
//! [`is_discrete`](crate::device::is_discrete).

pub mod migration;

use std::sync::Arc;

use crate::device::is_old_discrete;
use crate::program::{Kernel, Module};
use crate::refusal::{Result, require};

/// The PCI vendor id.
pub const INTEL: u32 = 0x8086;
/// The longest copy between host and device memory that the calling thread makes.
pub const BLOCKING_COPY_BYTES: usize = 64 << 10;

const ROUNDED_DIVISION: &str = "-ze-fp32-correctly-rounded-divide-sqrt";

/// A constant plus the build number, of release 24.52 or 26.27.
pub fn driver_version() -> u32 {
    0x0103_0000 + if is_old_discrete() { 32_224 } else { 39_122 }
}

/// Refuses a module that divides floats, unless the build asks for correct rounding.
pub fn check_rounding(module: &Module, flags: &str) -> Result<()> {
    let is_rounded = flags.split_whitespace().any(|it| it == ROUNDED_DIVISION);
    require!(
        is_rounded || !module.interface.divides_floats,
        ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
        "the module's quotients would be approximate without {ROUNDED_DIVISION}"
    );
    Ok(())
}

/// Refuses a module with too much local memory at once, with Intel's result and in Intel's words.
pub fn check_local_memory(module: &Arc<Module>, available: u32) -> Result<()> {
    for entry in &module.interface.entries {
        let needed = Kernel::new(module.clone(), &entry.name)?
            .properties
            .local_memory;
        require!(
            needed <= available,
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            "Size of SLM ({needed}) larger than available ({available})"
        );
    }
    Ok(())
}
