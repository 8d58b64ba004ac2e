//! A *use*: one operation of one lane, and all the ways to wait for it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Held, Lane, State};
use crate::error::{Error, Point, Result};
use crate::failure::Failure;
use crate::native::Event;
use crate::profile::Reason;
use crate::timeline::{LanePoint, Seq};

/// An operation on a lane.
#[derive(Clone, Copy)]
pub struct Use {
    pub lane: &'static Lane,
    pub seq: Seq,
}

impl Use {
    /// Whether the operation is known to have completed. Asks no driver and takes no lock.
    #[inline]
    pub fn is_done(self) -> bool {
        self.lane.completed() >= self.seq
    }

    pub fn is_on(self, lane: &Lane) -> bool {
        std::ptr::eq(self.lane, lane)
    }

    #[inline]
    pub fn place(self) -> LanePoint {
        let (lane, seq) = (self.lane.id, self.seq);
        LanePoint { lane, seq }
    }

    /// The answer of a call that cannot go on before this operation is done.
    pub fn would_block(self) -> Error {
        Error::WouldBlock(Point {
            device: self.lane.services.context.index,
            lane: self.lane.id.0,
            number: self.seq.0,
        })
    }

    /// Whether the operation has completed, as far as events that are already under way can tell.
    pub fn poll(self) -> Result<bool> {
        if !self.is_done() {
            self.lane.visit(State::poll).transpose()?;
        }
        if !self.is_done() {
            self.lane.services.context.check_status()?;
        }
        Ok(self.is_done())
    }

    /// Submits the operation, if it is only recorded. A refusal stays on the lane, for its stream.
    pub fn submit(self) {
        self.lane.visit(|state| {
            (state.timeline.submitted() < self.seq).then(|| state.submit_batch(Reason::Host))
        });
    }

    /// Whether a wait for this operation would be a wait for all of its lane's work anyway.
    pub fn is_signalled_last(self) -> bool {
        let is_last = |state: &mut State| {
            let mark = state.timeline.mark_covering(self.seq);
            mark.is_none_or(|mark| mark.0 == state.timeline.recorded())
        };
        self.lane.visit(is_last).unwrap_or(false)
    }

    /// Submits the operation, and gives the earliest event that covers it, unless it is done.
    pub fn signal(self, reason: Reason) -> Result<Option<(Seq, Arc<Event>)>> {
        let signal = self.lane.visit(|state| {
            state.poll()?;
            state.cover(self.seq, reason)
        });
        signal.unwrap_or(Ok(None))
    }

    /// Submits the operation and waits for it, locking nobody out. Says whether it completed in time.
    pub fn wait(self, timeout: Duration) -> Result<bool> {
        self.lane.services.context.usable()?;
        self.wait_regardless(timeout)
    }

    /// The same on a device that refuses more work.
    pub(super) fn wait_regardless(self, timeout: Duration) -> Result<bool> {
        /// How often to look at a lane that is lent out, and so can take no marker.
        const LENT_PAUSE: Duration = Duration::from_micros(100);

        let profiler = &self.lane.services.profiler;
        profiler.note_wait(self.place());
        let (seq, event) = match self.signal(Reason::Host) {
            Ok(Some(signal)) => signal,
            Ok(None) => return Ok(true),
            Err(Error::WouldBlock(_)) => {
                std::thread::sleep(timeout.min(LENT_PAUSE));
                return Ok(false);
            }
            Err(error) => return Err(error),
        };
        let signalled = event.wait(timeout)?;
        profiler.note_wait(self.place());
        // The lane can reuse the event only if its reference is the last.
        drop(event);
        if signalled {
            self.lane.visit(|state| state.complete(seq));
        }
        Ok(signalled)
    }

    /// Passes once the operation is done, on behalf of a host that waits for it.
    #[inline]
    pub fn conclude(self) -> Result {
        if self.lane.concluded.get() >= self.seq {
            return Ok(());
        }
        if !self.poll()? {
            return Err(self.would_block());
        }
        self.lane.visit(State::conclude);
        Ok(())
    }

    /// The failures that the lane's stream has met up to this operation, and not yet settled.
    pub fn failures(self) -> Vec<Arc<Failure>> {
        let failures = |state: &mut State| state.failures_up_to(self.seq).collect();
        self.lane.visit(failures).unwrap_or_default()
    }

    /// Keeps something until the operation is done.
    pub fn hold(self, held: Held) {
        self.lane.visit(|state| state.hold(self.seq, held));
    }
}

impl fmt::Debug for Use {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on lane {}", self.seq.0, self.lane.id.0)
    }
}
