//! The times of events on the card's own clock.
//!
//! CUDA gives only the interval between two events, as a 32-bit float. So the clock keeps an
//! *anchor*, an event whose time a kernel has read, and replaces it before the interval from it
//! grows too long to hold microseconds.

use parking_lot::Mutex;

use super::context::{Card, Event, Stream};
use super::memory::Allocation;
use crate::{Memory, MemoryKind, Priority, Result};

/// Up to here, a float of milliseconds is exact to half a microsecond.
const ANCHOR_REACH_MS: f32 = 8192.0;

pub(super) struct Clock {
    card: &'static Card,
    anchor: Mutex<Option<Anchor>>,
}

struct Anchor {
    stream: Stream,
    event: Event,
    reading: Allocation,
    nanoseconds: u64,
}

impl Clock {
    pub fn new(card: &'static Card) -> Self {
        let anchor = Mutex::new(None);
        Self { card, anchor }
    }

    pub fn time_of(&self, event: &Event) -> Result<u64> {
        let mut slot = self.anchor.lock();
        let mut anchor = slot.take().map_or_else(|| Anchor::new(self.card), Ok)?;
        if event.since(&anchor.event)? > ANCHOR_REACH_MS {
            anchor.move_to_now()?;
        }
        let anchor = slot.insert(anchor);
        let interval = f64::from(event.since(&anchor.event)?) * 1e6;
        Ok(anchor.nanoseconds.saturating_add_signed(interval as i64))
    }
}

impl Anchor {
    fn new(card: &'static Card) -> Result<Self> {
        let mut anchor = Self {
            stream: Stream::new(card, Priority::High)?,
            event: Event::new(card, true)?,
            reading: Allocation::new(card, MemoryKind::Host, 8, 8)?,
            nanoseconds: 0,
        };
        anchor.move_to_now()?;
        Ok(anchor)
    }

    fn move_to_now(&mut self) -> Result<()> {
        let (stream, reading) = (&self.stream, self.reading.address());
        stream.card.builtins()?.timestamp(stream, reading)?;
        stream.record(&self.event)?;
        stream.synchronize()?;
        // SAFETY: it is aligned host memory of ours, which the kernel has finished writing.
        self.nanoseconds = unsafe { (reading as *const u64).read() };
        Ok(())
    }
}
