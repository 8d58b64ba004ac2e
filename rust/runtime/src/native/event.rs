//! Events, and the native pools whose slots they occupy.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use level_zero_sys::*;

use super::context::STATUS_PERIOD;
use super::{Context, call, release};
use crate::error::Result;
use crate::lock::{Mutex, Rank};

/// Who may look at an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Only the device, which makes it cheaper to signal.
    Device,
    /// The host too.
    Host,
}

/// Room for a fixed number of events. Each event keeps its pool alive.
pub struct EventPool {
    context: &'static Context,
    handle: ze_event_pool_handle_t,
    pub visibility: Visibility,
    vacant: Mutex<Vec<u32>>,
}

impl EventPool {
    const SLOTS: u32 = 256;

    pub fn new(context: &'static Context, visibility: Visibility) -> Result<Arc<Self>> {
        let description = ze_event_pool_desc_t {
            flags: match visibility {
                Visibility::Device => 0,
                Visibility::Host => ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            },
            count: Self::SLOTS,
            ..Default::default()
        };
        let (within, mut handle) = (context.handle, Default::default());
        // SAFETY: the handles are live, and the pointers are to locals and one device.
        unsafe {
            call!(
                context,
                zeEventPoolCreate(within, &description, 1, &context.device, &mut handle)
            )
        }?;
        Ok(Arc::new(Self {
            context,
            handle,
            visibility,
            vacant: Mutex::new(Rank::Leaf, (0..Self::SLOTS).rev().collect()),
        }))
    }

    /// Makes an unsignalled event, unless the pool is full.
    pub fn create_event(self: &Arc<Self>) -> Option<Result<Event>> {
        let index = self.vacant.lock().pop()?;
        let scope = match self.visibility {
            Visibility::Device => ZE_EVENT_SCOPE_FLAG_DEVICE,
            Visibility::Host => ZE_EVENT_SCOPE_FLAG_HOST,
        };
        let description = ze_event_desc_t {
            index,
            signal: scope,
            wait: scope,
            ..Default::default()
        };
        let mut handle = Default::default();
        // SAFETY: the pool is live, and no other event has this index.
        let created = unsafe {
            call!(
                self.context,
                zeEventCreate(self.handle, &description, &mut handle)
            )
        };
        if let Err(error) = created {
            self.vacant.lock().push(index);
            return Some(Err(error));
        }
        self.context.events.fetch_add(1, Relaxed);
        let pool = self.clone();
        Some(Ok(Event {
            pool,
            handle,
            index,
        }))
    }
}

impl Drop for EventPool {
    fn drop(&mut self) {
        // SAFETY: its events held the pool, so they are gone.
        unsafe { release!(self.context, zeEventPoolDestroy(self.handle)) }
    }
}

/// A flag that the device sets.
pub struct Event {
    pool: Arc<EventPool>,
    pub(super) handle: ze_event_handle_t,
    index: u32,
}

impl Event {
    pub fn visibility(&self) -> Visibility {
        self.pool.visibility
    }

    /// Whether a host-visible event is signalled.
    pub fn is_signalled(&self) -> Result<bool> {
        // SAFETY: the event is live.
        let result = unsafe { (self.pool.context.api().zeEventQueryStatus)(self.handle) };
        self.readiness("zeEventQueryStatus", result)
    }

    /// Waits for a host-visible event, and says whether it was signalled in time.
    pub fn wait(&self, mut timeout: Duration) -> Result<bool> {
        let context = self.pool.context;
        loop {
            let slice = timeout.min(STATUS_PERIOD);
            let nanos = slice.as_nanos() as u64;
            // SAFETY: the event is live.
            let result = unsafe { (context.api().zeEventHostSynchronize)(self.handle, nanos) };
            if self.readiness("zeEventHostSynchronize", result)? {
                return Ok(true);
            }
            context.check_status()?;
            timeout -= slice;
            if timeout.is_zero() {
                return Ok(false);
            }
        }
    }

    fn readiness(&self, call: &'static str, result: ze_result_t) -> Result<bool> {
        if result == ZE_RESULT_NOT_READY {
            return Ok(false);
        }
        self.pool.context.check(call, result).map(|()| true)
    }

    /// Clears the event. Every waiter holds a reference, so `&mut` shows that all have passed.
    pub fn reset(&mut self) -> Result {
        // SAFETY: the event is live, and nobody waits for it.
        unsafe { call!(self.pool.context, zeEventHostReset(self.handle)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we own the event.
        unsafe { release!(self.pool.context, zeEventDestroy(self.handle)) }
        self.pool.context.events.fetch_sub(1, Relaxed);
        self.pool.vacant.lock().push(self.index);
    }
}
