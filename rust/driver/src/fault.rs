//! Failures that are not the program's doing: the one that `ONEAPI_PORTABLE_FAULT` asks for, and
//! the loss of the device, which is permanent.
//!
//! Every call passes [`check`] before it does anything, so a failed call has no effect.
//!
//! A discrete card that is told to lose its device *hangs* instead: every call succeeds, but no
//! event is seen to signal. The hang becomes a loss when something [looks for it](look_for_hang).

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;
use oneapi_settings::Settings;

use crate::device;
use crate::refusal::{Refusal, Result};

/// Whether a call has anything to check for. The first call finds out.
static WATCHFUL: AtomicBool = AtomicBool::new(true);
static INJECTION: OnceLock<Option<Injection>> = OnceLock::new();
static HANG: OnceLock<String> = OnceLock::new();
static LOSS: OnceLock<String> = OnceLock::new();

/// The call to fail.
pub struct Injection {
    function: &'static str,
    call: u64,
    result: ze_result_t,
    calls: AtomicU64,
}

impl Injection {
    /// Reads the setting, which must name a function and a failure that exist.
    pub fn new(settings: &Settings) -> std::result::Result<Option<Self>, String> {
        let Some(fault) = &settings.fault else {
            return Ok(None);
        };
        let unknown =
            |name, what| format!("ONEAPI_PORTABLE_FAULT names {name}, which is no {what}");
        let function = Api::FUNCTIONS.iter().find(|name| **name == fault.function);
        let result =
            ze_result_t::from_name(&fault.result).filter(|&result| result != ZE_RESULT_SUCCESS);
        Ok(Some(Self {
            function: function.ok_or_else(|| unknown(&fault.function, "function of the driver"))?,
            call: fault.call,
            result: result.ok_or_else(|| unknown(&fault.result, "failure in ze_result_t"))?,
            calls: AtomicU64::new(0),
        }))
    }

    fn check(&self, function: &str) -> Result<()> {
        if function != self.function || self.calls.fetch_add(1, Relaxed) + 1 != self.call {
            return Ok(());
        }
        let reason = format!(
            "ONEAPI_PORTABLE_FAULT failed call {} of {function}",
            self.call
        );
        if self.result == ZE_RESULT_ERROR_DEVICE_LOST && device::is_discrete() {
            HANG.get_or_init(|| reason);
            return Ok(());
        }
        Err(match self.result {
            ZE_RESULT_ERROR_DEVICE_LOST => lose_device(&reason),
            result => Refusal::new(result, format_args!("{reason}")),
        })
    }
}

/// Fails a call that is meant to fail, or that comes after the device was lost.
#[inline]
pub fn check(function: &'static str) -> Result<()> {
    if WATCHFUL.load(Relaxed) {
        check_closely(function)
    } else {
        Ok(())
    }
}

#[cold]
fn check_closely(function: &str) -> Result<()> {
    let injection = INJECTION.get_or_init(|| {
        // A bad setting is reported when the devices are asked for.
        let injection = Settings::from_env()
            .ok()
            .and_then(|settings| Injection::new(&settings).ok()?);
        WATCHFUL.store(injection.is_some(), Relaxed);
        injection
    });
    if let Some(injection) = injection {
        injection.check(function)?;
    }
    let cleans_up = function.ends_with("Destroy")
        || matches!(function, "zeMemFree" | "zeDriverGetLastErrorDescription");
    if cleans_up { Ok(()) } else { check_device() }
}

/// Fails if the device was lost.
pub fn check_device() -> Result<()> {
    LOSS.get().map_or(Ok(()), |reason| Err(lost(reason)))
}

/// Makes every later call fail, with the first reason given.
pub fn lose_device(reason: &str) -> Refusal {
    let reason = LOSS.get_or_init(|| reason.into());
    WATCHFUL.store(true, Relaxed);
    lost(reason)
}

#[inline]
pub fn is_hung() -> bool {
    HANG.get().is_some()
}

/// Loses the device if it hangs.
pub fn look_for_hang() -> Result<()> {
    HANG.get().map_or(Ok(()), |reason| Err(lose_device(reason)))
}

pub fn is_device_lost() -> bool {
    LOSS.get().is_some()
}

fn lost(reason: &str) -> Refusal {
    Refusal::new(
        ZE_RESULT_ERROR_DEVICE_LOST,
        format_args!("the device was lost: {reason}"),
    )
}
