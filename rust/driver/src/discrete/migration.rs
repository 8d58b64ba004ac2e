//! Shared memory that comes to the host by a page fault, with the flaws of Intel's handler.
//!
//! The whole pages of a new shared allocation are protected until they are first touched. The
//! handler that opens them is installed at the first such allocation, without the alternate stack.
//! It passes other faults to the handler that it replaced, and ends the process if two threads are
//! there at once.

use std::ffi::{c_int, c_void};
use std::mem;
use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use libc::{PROT_NONE, PROT_READ, PROT_WRITE, SIGSEGV, sigaction, siginfo_t};
use parking_lot::Mutex;

type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The pages of each live shared allocation.
static PAGES: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
/// The handlers that ours has replaced, oldest first.
static REPLACED: Mutex<Vec<sigaction>> = Mutex::new(Vec::new());
/// How many of those have been entered and not left, by any thread.
static DEPTH: AtomicUsize = AtomicUsize::new(0);

/// The protected part of a shared allocation. It must be dropped before the memory is.
pub struct Protection(Range<usize>);

impl Protection {
    pub fn new(base: usize, bytes: usize) -> Self {
        static FIRST: Once = Once::new();
        FIRST.call_once(install);
        // SAFETY: it only asks.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let pages = base.next_multiple_of(page)..(base + bytes) / page * page;
        PAGES.lock().push(pages.clone());
        protect(&pages, PROT_NONE);
        Self(pages)
    }
}

impl Drop for Protection {
    fn drop(&mut self) {
        protect(&self.0, PROT_READ | PROT_WRITE);
        PAGES.lock().retain(|pages| *pages != self.0);
    }
}

fn protect(pages: &Range<usize>, access: c_int) {
    if !pages.is_empty() {
        // SAFETY: the pages lie inside a live allocation, and the handler opens them on demand.
        unsafe { libc::mprotect(pages.start as *mut c_void, pages.len(), access) };
    }
}

/// What release 24.52 does at a submission that moves shared memory.
#[cold]
pub fn install_again() {
    // SAFETY: zeros are a valid action, and with a null new action the call only reads.
    let is_installed = || unsafe {
        let mut now: sigaction = mem::zeroed();
        sigaction(SIGSEGV, std::ptr::null(), &mut now);
        now.sa_sigaction == on_fault as Handler as usize
    };
    if !PAGES.lock().is_empty() && !is_installed() {
        install();
    }
}

fn install() {
    let mut replaced = REPLACED.lock();
    // SAFETY: zeros are a valid action, and the handler has the signature that the flag says.
    let (ours, old) = unsafe {
        let [mut ours, mut old]: [sigaction; 2] = mem::zeroed();
        (ours.sa_sigaction, ours.sa_flags) = (on_fault as Handler as usize, libc::SA_SIGINFO);
        sigaction(SIGSEGV, &ours, &mut old);
        (ours, old)
    };
    if (replaced.iter().chain([&ours])).all(|known| known.sa_sigaction != old.sa_sigaction) {
        replaced.push(old);
    }
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the system describes the fault.
    let address = unsafe { (*info).si_addr() }.addr();
    if let Some(pages) = PAGES.lock().iter().find(|pages| pages.contains(&address)) {
        return protect(pages, PROT_READ | PROT_WRITE);
    }
    let depth = DEPTH.fetch_add(1, SeqCst);
    let next = REPLACED.lock().iter().nth_back(depth).copied();
    match next.filter(|next| next.sa_flags & libc::SA_SIGINFO != 0) {
        // SAFETY: the flag says that the handler has this signature.
        Some(next) => unsafe {
            mem::transmute::<usize, Handler>(next.sa_sigaction)(signal, info, context);
        },
        None => std::process::abort(),
    }
    DEPTH.fetch_sub(1, SeqCst);
}
