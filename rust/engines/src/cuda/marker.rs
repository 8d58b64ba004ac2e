//! A marker is an event. Like a marker, a CUDA event may be recorded again while it is pending, and
//! a stream's wait keeps to the earlier recording.

use std::time::Duration;

use super::clock::Clock;
use super::context::{Card, Event};
use crate::{Marker, Result};

pub(super) struct CudaMarker {
    pub event: Event,
    clock: &'static Clock,
}

impl CudaMarker {
    pub fn new(card: &'static Card, clock: &'static Clock, timed: bool) -> Result<Self> {
        card.enter()?;
        let event = Event::new(card, timed)?;
        Ok(Self { event, clock })
    }
}

impl Marker for CudaMarker {
    fn wait(&self, timeout: Duration) -> Result<bool> {
        let card = self.event.card;
        card.enter()?;
        let reached = self.event.wait(timeout)?;
        if reached {
            card.disposal.free_if_idle();
        }
        Ok(reached)
    }

    fn time(&self) -> Result<u64> {
        self.event.card.enter()?;
        self.clock.time_of(&self.event)
    }
}
