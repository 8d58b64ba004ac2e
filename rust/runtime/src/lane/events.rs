//! A device's supply of events.
//!
//! Each lane and each host waiter holds its own reference to an event. It is reset and reused only
//! by whoever gives back the last one, so never under a waiter.

use std::sync::Arc;

use crate::error::Result;
use crate::lock::{Mutex, Rank};
use crate::native::{Context, Event, EventPool, Visibility};

/// Unsignalled events kept for reuse.
const SPARE_EVENTS: usize = 64;

/// The event that a lane keeps for itself, so that busy lanes share no cache line for theirs.
#[derive(Default)]
pub struct OwnEvent(Option<Arc<Event>>);

pub struct Events {
    context: &'static Context,
    pools: Mutex<Vec<Arc<EventPool>>>,
    spare: Mutex<Vec<Arc<Event>>>,
}

impl Events {
    pub fn new(context: &'static Context) -> Self {
        Self {
            context,
            pools: Mutex::new(Rank::Pool, Vec::new()),
            spare: Mutex::new(Rank::Leaf, Vec::with_capacity(SPARE_EVENTS)),
        }
    }

    /// An unsignalled event that the host can wait for.
    pub fn take(&self, own: &mut OwnEvent) -> Result<Arc<Event>> {
        let spare = own.0.take().or_else(|| self.spare.lock().pop());
        spare.map_or_else(|| self.create(Visibility::Host), Ok)
    }

    pub fn create(&self, visibility: Visibility) -> Result<Arc<Event>> {
        let mut pools = self.pools.lock();
        loop {
            let mut fitting = pools.iter().filter(|pool| pool.visibility == visibility);
            if let Some(created) = fitting.find_map(EventPool::create_event) {
                return created.map(Arc::new);
            }
            pools.push(EventPool::new(self.context, visibility)?);
        }
    }

    /// Gives back a reference to an event that its holder has passed.
    pub fn recycle(&self, mut event: Arc<Event>, own: &mut OwnEvent) {
        let reusable =
            |event: &mut Event| event.visibility() == Visibility::Host && event.reset().is_ok();
        if Arc::get_mut(&mut event).is_some_and(reusable)
            && let Some(event) = own.0.replace(event)
        {
            let mut spare = self.spare.lock();
            if spare.len() < SPARE_EVENTS {
                spare.push(event);
            }
        }
    }

    pub fn clear(&self) {
        let spare = std::mem::take(&mut *self.spare.lock());
        drop(spare);
        self.pools.lock().clear();
    }
}
