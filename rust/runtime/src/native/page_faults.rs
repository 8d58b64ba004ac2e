//! Keeps a driver's handler of SIGSEGV from breaking the program's.
//!
//! On a discrete card, Intel's driver protects the pages of shared memory that is on the device,
//! and fetches them in a handler of SIGSEGV. Any other fault it passes to the handler that it
//! replaced. Two things are wrong with that. Its handler does not use the alternate stack, so a
//! stack overflow ends the process. And it counts the handlers that it has entered in one variable
//! for all threads, so the process also ends if two threads are in the program's handler at once.
//! Julia stops every thread for its collector by just such a fault.
//!
//! So our handler goes in front. It *asks* the driver's, one thread at a time. If the driver passes
//! the fault on, it reaches us again, and we only note that and return. The program's handler is
//! called once the driver's has returned:
//!
//! ```text
//! system -> front -> the driver's -> behind       the driver declines
//!                 -> the program's
//! ```
//!
//! Only the driver knows all its shared memory, some of which other libraries allocate. That is why
//! it is asked, and no table of addresses is kept here.
//!
//! Before release 25.05, the driver looks which handler is installed whenever it moves memory to the
//! device, and puts its own back in front. Undoing that afterwards would leave a gap as long as the
//! move. So that driver is told, whenever it looks, that its own handler is still installed.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::*};
use std::{mem, ptr};

use libc::{SIGSEGV, sigaction, siginfo_t};
use parking_lot::Mutex;

use super::imports;

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The program's handler. Each start of a driver leaks a record, which a running handler may be
/// reading.
static PROGRAM: AtomicPtr<sigaction> = AtomicPtr::new(ptr::null_mut());
static DRIVER: OnceLock<sigaction> = OnceLock::new();
/// The thread that is asking the driver's handler, or zero.
static ASKING: AtomicUsize = AtomicUsize::new(0);
/// Whether the driver has passed that thread's fault on.
static DECLINED: AtomicBool = AtomicBool::new(false);

/// Runs `start`, which starts drivers. If one installs a handler, ours then goes in front of it.
///
/// Until this returns, the driver's handler is in front, with its flaws. So the program must not
/// make its threads fault meanwhile.
pub fn containing_handlers<T>(start: impl FnOnce() -> T) -> T {
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock();
    if DRIVER.get().is_some() {
        return start();
    }
    let program = installed();
    PROGRAM.store(Box::into_raw(Box::new(program)), Release);
    let stand_in = like_the_programs(behind);
    install(&stand_in);
    let started = start();
    match installed() {
        now if now.sa_sigaction == stand_in.sa_sigaction => install(&program),
        driver => {
            DRIVER.get_or_init(|| driver);
            install(&like_the_programs(front));
        }
    }
    started
}

/// Keeps a driver that has just installed its handler from doing so again. Says whether it could.
pub fn prevent_reinstalling() -> bool {
    let handler = DRIVER.get().copied().unwrap_or_else(installed).sa_sigaction;
    // Where the system itself moves shared memory, the driver has installed none.
    if handler == behind as Handler as usize {
        return true;
    }
    let replacement: unsafe extern "C" fn(_, _, _) -> _ = sigaction_for_driver;
    // SAFETY: drivers are never unloaded, and the replacement keeps the contract of `sigaction`.
    unsafe { imports::redirect(handler, c"sigaction", replacement as usize) }
}

/// `sigaction`, except that a mere look at SIGSEGV finds the driver's handler.
unsafe extern "C" fn sigaction_for_driver(
    signal: c_int,
    new: *const sigaction,
    old: *mut sigaction,
) -> c_int {
    // SAFETY: the arguments are valid for `sigaction`.
    unsafe {
        match (DRIVER.get(), old.as_mut()) {
            (Some(driver), Some(old)) if signal == SIGSEGV && new.is_null() => {
                *old = *driver;
                0
            }
            _ => sigaction(signal, new, old),
        }
    }
}

fn program() -> &'static sigaction {
    // SAFETY: it is stored before either handler is installed, and is never freed.
    unsafe { &*PROGRAM.load(Acquire) }
}

/// `handler` with the stack and the blocked signals that the program's handler expects.
fn like_the_programs(handler: Handler) -> sigaction {
    let mut action = *program();
    action.sa_sigaction = handler as usize;
    action.sa_flags = action.sa_flags & !libc::SA_RESETHAND | libc::SA_SIGINFO;
    action
}

fn installed() -> sigaction {
    // SAFETY: zeros are a valid action, and with a null new action the call only reads.
    unsafe {
        let mut action = mem::zeroed();
        sigaction(SIGSEGV, ptr::null(), &mut action);
        action
    }
}

fn install(action: &sigaction) {
    // SAFETY: the action is one that was installed before, or has a handler of this module.
    unsafe { sigaction(SIGSEGV, action, ptr::null_mut()) };
}

fn this_thread() -> usize {
    // SAFETY: it only reads a register.
    unsafe { libc::pthread_self() as usize }
}

/// What the system calls.
unsafe extern "C" fn front(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let thread = this_thread();
    let Some(driver) = DRIVER.get().filter(|_| ASKING.load(Relaxed) != thread) else {
        // SAFETY: the arguments are the system's.
        return unsafe { behind(signal, info, context) };
    };
    // SAFETY: the arguments are the system's, and `errno` is this thread's own.
    unsafe {
        let errno = *libc::__errno_location();
        while (ASKING.compare_exchange(0, thread, Acquire, Relaxed)).is_err() {
            libc::sched_yield();
        }
        call(driver, signal, info, context);
        let is_declined = DECLINED.swap(false, Relaxed);
        ASKING.store(0, Release);
        *libc::__errno_location() = errno;
        if is_declined {
            call(program(), signal, info, context);
        }
    }
}

/// What the driver takes for the program's handler.
unsafe extern "C" fn behind(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    if ASKING.load(Relaxed) == this_thread() {
        DECLINED.store(true, Relaxed);
    } else {
        // SAFETY: the arguments are the system's.
        unsafe { call(program(), signal, info, context) }
    }
}

/// Does what the system would do with `action` installed.
///
/// # Safety
/// The arguments are those of a running handler, and `action` was read from the system.
unsafe fn call(action: &sigaction, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the flag says which of the two signatures the handler has.
    unsafe {
        match action.sa_sigaction {
            // The signal is blocked here, and arrives again on return.
            libc::SIG_DFL | libc::SIG_IGN => {
                install(action);
                libc::raise(signal);
            }
            handler if action.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        }
    }
}
