//! Markers, as native kernels that raise a flag.
//!
//! So a look is one load, and a wait sleeps and can time out, neither of which OpenCL offers.
//!
//! Intel's runtime starts one worker fewer than there are cores, and counts on the waiting thread
//! to join in. A host that has waited a while therefore lends its core through one helper thread.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::*};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Runtime;
use super::cl::{Owned, Raw};
use crate::{Marker, Result, host};

/// Work that ends sooner than this is not worth waking the helper for.
const PATIENCE: Duration = Duration::from_micros(50);
/// Kernels run on the helper's stack, and Intel's runtime assumes 8 MiB of it.
const HELPER_STACK: usize = 16 << 20;

pub struct CpuMarker {
    runtime: &'static Runtime,
    flag: Arc<Flag>,
    /// That of the last placing.
    event: Mutex<Option<Owned>>,
}

/// Placings are numbered, because an earlier one may be reached after a later one was made.
#[derive(Default)]
struct Flag {
    timed: bool,
    placed: AtomicU64,
    reached: AtomicU64,
    time: Mutex<u64>,
    on_reach: Condvar,
}

impl Flag {
    fn is_raised(&self) -> bool {
        self.reached.load(Acquire) == self.placed.load(Relaxed)
    }
}

/// A reference to a flag, and the number of one placing.
type Placing = (*const Flag, u64);

/// # Safety
/// `placing` points to a [`Placing`], whose reference is given up.
unsafe extern "C" fn raise(placing: *mut c_void) {
    // SAFETY: promised by the caller.
    let (flag, number) = unsafe {
        let (flag, number) = placing.cast::<Placing>().read_unaligned();
        (Arc::from_raw(flag), number)
    };
    let mut time = flag.time.lock();
    if number > flag.reached.load(Relaxed) {
        *time = if flag.timed { host::now() } else { 0 };
        flag.reached.store(number, Release);
    }
    drop(time);
    flag.on_reach.notify_all();
}

impl CpuMarker {
    pub fn new(runtime: &'static Runtime, timed: bool) -> Self {
        Self {
            runtime,
            flag: Arc::new(Flag {
                timed,
                ..Flag::default()
            }),
            event: Mutex::default(),
        }
    }

    /// # Safety
    /// The queue is alive.
    pub unsafe fn place(&self, queue: Raw) -> Result<()> {
        let number = self.flag.placed.fetch_add(1, Relaxed) + 1;
        let placing: Placing = (Arc::into_raw(self.flag.clone()), number);
        let mut event = Raw::NULL;
        // SAFETY: `raise` takes the flag's reference if it is enqueued, and we get the event's.
        unsafe {
            self.runtime
                .call(queue, raise, &placing, &mut event)
                .inspect_err(|_| drop(Arc::from_raw(placing.0)))?;
            *self.event.lock() = Some(Owned::new(event, self.runtime.cl.clReleaseEvent));
            self.runtime.flush(queue)
        }
    }

    /// Whether it is reached within `timeout`, with no help from the host.
    pub fn sleep(&self, timeout: Duration) -> bool {
        let flag = &self.flag;
        flag.on_reach
            .wait_while_for(&mut flag.time.lock(), |_| !flag.is_raised(), timeout);
        flag.is_raised()
    }

    /// The OpenCL event to wait for, unless the marker has been reached.
    pub fn pending_event(&self) -> Option<Owned> {
        let event = self.event.lock();
        let (cl, event) = (
            &self.runtime.cl,
            event.as_ref().filter(|_| !self.flag.is_raised())?,
        );
        // SAFETY: the event is alive, and the new reference is the one that is released.
        unsafe {
            ((cl.clRetainEvent)(event.raw) == 0).then(|| Owned::new(event.raw, cl.clReleaseEvent))
        }
    }

    /// A helper that is already busy is lent enough, and without one the work is merely slower.
    fn lend_core(&self) {
        static HELPER: OnceLock<SyncSender<Owned>> = OnceLock::new();
        let helper = HELPER.get_or_init(|| {
            let (sender, events) = mpsc::sync_channel::<Owned>(1);
            let wait = self.runtime.cl.clWaitForEvents;
            let help = move || {
                for event in events {
                    // SAFETY: the list is one live event.
                    unsafe { wait(1, &event.raw) };
                }
            };
            let _ = std::thread::Builder::new()
                .name("ze-cpu-helper".into())
                .stack_size(HELPER_STACK)
                .spawn(help);
            sender
        });
        if let Some(event) = self.pending_event() {
            let _ = helper.try_send(event);
        }
    }
}

impl Marker for CpuMarker {
    fn wait(&self, timeout: Duration) -> Result<bool> {
        if timeout.is_zero() {
            return Ok(self.flag.is_raised());
        }
        if timeout > PATIENCE && !self.sleep(PATIENCE) {
            self.lend_core();
        }
        Ok(self.sleep(timeout))
    }

    fn time(&self) -> Result<u64> {
        Ok(*self.flag.time.lock())
    }
}
