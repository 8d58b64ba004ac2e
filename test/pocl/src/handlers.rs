//! Keeps the process's signal handlers.
//!
//! PoCL carries an LLVM that installs its crash handlers when it starts or first
//! compiles. Julia needs its own: it stops threads for the collector with `SIGSEGV`.

use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use parking_lot::Mutex;

/// The standard signals; PoCL does not touch the real-time ones.
const SIGNALS: std::ops::Range<i32> = 1..32;

/// Overlapping calls share one saved copy, so that none saves the handlers of another's LLVM.
struct Saved {
    callers: usize,
    handlers: Vec<(i32, libc::sigaction)>,
}

static SAVED: Mutex<Saved> = Mutex::new(Saved {
    callers: 0,
    handlers: Vec::new(),
});

/// Runs `call`, and puts back the handlers that were there before.
pub fn preserving<T>(call: impl FnOnce() -> T) -> T {
    let mut saved = SAVED.lock();
    if saved.callers == 0 {
        saved.handlers = SIGNALS
            .filter_map(|signal| Some((signal, handler(signal)?)))
            .collect();
    }
    saved.callers += 1;
    drop(saved);

    let result = call();

    let mut saved = SAVED.lock();
    saved.callers -= 1;
    for (signal, before) in &saved.handlers {
        if handler(*signal).is_some_and(|now| now.sa_sigaction != before.sa_sigaction) {
            // SAFETY: this is the handler that the process itself had installed.
            unsafe { libc::sigaction(*signal, before, null_mut()) };
        }
    }
    result
}

fn handler(signal: i32) -> Option<libc::sigaction> {
    let mut action = MaybeUninit::zeroed();
    // SAFETY: this only reads the handler, into a structure for which zeroes are valid.
    unsafe {
        (libc::sigaction(signal, null(), action.as_mut_ptr()) == 0).then(|| action.assume_init())
    }
}
