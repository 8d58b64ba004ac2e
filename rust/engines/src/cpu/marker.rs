//! A marker remembers the place where it was last put, unless its queue was idle then.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::queue::QueueMark;
use super::scratch;
use crate::{Marker, Result, host};

pub struct CpuMarker(Mutex<State>);

struct State {
    place: Option<QueueMark>,
    /// When it was reached, if it is timed.
    time: Option<Arc<AtomicU64>>,
}

impl State {
    /// The cell for the time of a new place. An earlier place that is yet to be reached keeps its own.
    fn renew_time(&mut self) -> Option<&Arc<AtomicU64>> {
        let time = self.time.as_mut()?;
        if Arc::get_mut(time).is_none() {
            *time = Arc::default();
        }
        Some(time)
    }
}

impl CpuMarker {
    pub fn new(timed: bool) -> Self {
        Self(Mutex::new(State {
            place: None,
            time: timed.then(Arc::default),
        }))
    }

    /// Puts it in a queue that has nothing left to do.
    pub fn reach_now(&self) {
        let mut state = self.0.lock();
        state.place = None;
        if let Some(time) = state.renew_time() {
            time.store(host::now(), Relaxed);
        }
    }

    /// Puts it at a place, and gives the cell for the time at which that is reached, if it is timed.
    pub fn move_to(&self, place: QueueMark) -> Option<Arc<AtomicU64>> {
        let mut state = self.0.lock();
        state.place = Some(place);
        state.renew_time().cloned()
    }

    pub fn unreached_place(&self) -> Option<QueueMark> {
        let state = self.0.lock();
        (state.place.as_ref().filter(|place| !place.is_reached())).cloned()
    }
}

impl Marker for CpuMarker {
    fn wait(&self, timeout: Duration) -> Result<bool> {
        let arrives = |place: QueueMark| !timeout.is_zero() && place.wait(timeout);
        let reached = self.unreached_place().is_none_or(arrives);
        scratch::check().map(|()| reached)
    }

    fn time(&self) -> Result<u64> {
        let state = self.0.lock();
        Ok(state.time.as_ref().map_or(0, |time| time.load(Relaxed)))
    }
}
