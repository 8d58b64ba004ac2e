//! The host's processor: what it is called, and whether a thread computes as kernels expect.

use std::fs::File;
use std::io::{BufRead, BufReader};

/// What the system says about the processor. Arm's kernels say little.
pub struct Processor {
    pub name: Option<String>,
    /// The PCI vendor id, or zero.
    pub vendor: u32,
    /// In MHz, or zero.
    pub clock_rate: u32,
    /// Those that this process may use.
    pub cores: usize,
}

impl Processor {
    pub fn read() -> Self {
        let file = File::open("/proc/cpuinfo").into_iter();
        let lines = file.flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
        let first_core: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let field = |name: &str| {
            let mut fields = first_core.iter().filter_map(|line| line.split_once(':'));
            fields.find_map(|(key, value)| (key.trim() == name).then(|| value.trim()))
        };
        let clock_rate = field("cpu MHz").and_then(|text| text.parse::<f32>().ok());
        Self {
            name: field("model name").map(String::from),
            vendor: match field("vendor_id") {
                Some("GenuineIntel") => 0x8086,
                Some("AuthenticAMD") => 0x1022,
                _ => 0,
            },
            clock_rate: clock_rate.unwrap_or_default() as u32,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

/// The number of the core that this thread is on at the moment.
pub fn current_core() -> i32 {
    // SAFETY: this only asks.
    unsafe { libc::sched_getcpu() }
}

/// Whether this thread rounds to nearest, keeps subnormal numbers and traps on nothing. A program
/// may have changed that, as Julia's `set_zero_subnormals` does.
#[inline]
pub fn has_default_float_mode() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        const DEFAULT: u32 = 0x1f80;
        const EXCEPTION_FLAGS: u32 = 0x3f;
        let mut mode = 0_u32;
        // SAFETY: this only stores the control register in `mode`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
        mode & !EXCEPTION_FLAGS == DEFAULT
    }
    #[cfg(target_arch = "aarch64")]
    {
        let mode: u64;
        // SAFETY: this only reads the control register.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) mode, options(nomem, nostack)) };
        mode == 0
    }
}

/// Gives this thread the default mode. A new thread has that of the thread that started it.
pub fn reset_float_mode() {
    unsafe extern "C" {
        fn fesetenv(environment: *const std::ffi::c_void) -> std::ffi::c_int;
    }
    // SAFETY: this address is the C library's `FE_DFL_ENV`, and Rust expects that mode.
    unsafe { fesetenv(std::ptr::without_provenance(usize::MAX)) };
}
