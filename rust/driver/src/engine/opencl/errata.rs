//! Turns off what Intel's CPU compiler gets wrong.
//!
//! Its pass `sycl-kernel-wg-loop-bound` turns a kernel's first bounds check into the bounds of the
//! loop over a group. Given `i + 1 <= m && j + 1 <= n`, it skips every group whose first item is the
//! last one in range. The pass can be turned off only through the environment.

const VARIABLE: &str = "CL_CONFIG_LLVM_OPTIONS";
const OPTIONS: &str = "-opt-disable=sycl-kernel-wg-loop-bound -opt-bisect-verbose=false";
/// The first LLVM with `-opt-disable`. An older one would end the process on meeting it.
const FIRST_LLVM: u32 = 22;

/// Call before the first context is made. Gives the options that the runtime will compile with.
pub fn avoid(driver_version: &str) -> String {
    let given = std::env::var(VARIABLE).unwrap_or_default();
    if given.contains(OPTIONS) || intel_llvm(driver_version).is_none_or(|llvm| llvm < FIRST_LLVM) {
        return given;
    }
    let options = format!("{OPTIONS} {given}").trim_end().to_string();
    // SAFETY: glibc never frees a value, so only a `getenv` that is walking the list of variables at
    // this very moment could be upset. This happens once, and there is no other way in.
    unsafe { std::env::set_var(VARIABLE, &options) };
    options
}

/// Intel's versions are the year and then LLVM's, as in `2026.22.10.0`.
fn intel_llvm(driver_version: &str) -> Option<u32> {
    let mut numbers = driver_version
        .split('.')
        .map(|number| number.parse::<u32>().ok());
    numbers.next()?.filter(|&year| year >= 2000)?;
    numbers.next()?
}
