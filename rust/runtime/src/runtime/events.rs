//! Order by hand: events, and synchronising the host with a stream.

use super::{Progress, Runtime};
use crate::error::Result;
use crate::failure::throw_next;
use crate::handle::{EventId, StreamId};
use crate::profile::Reason;
use crate::stream::Event;

/// What a synchronisation waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The stream's own work.
    Stream,
    /// That, and what finished tasks have left behind on its device.
    AndLeftovers,
}

impl Runtime {
    /// Submits a stream's work, and makes an event that stands for all of it.
    pub fn record_event(&self, stream: StreamId) -> Result<EventId> {
        let route = &mut self.streams.lock(stream)?.route;
        let mut event = Event {
            capture: route.capture()?,
            ..Event::default()
        };
        if event.capture.is_none() {
            route.each_lane(|state| {
                event.pinned.extend(state.pin_tail()?);
                event.work.push(state.tail());
                Ok(())
            })?;
        }
        Ok(self.events.insert(event))
    }

    /// Makes a stream's later work come after an event, without blocking the host; only an event of
    /// another device has to be waited for first. An event of a capture draws the stream into it.
    pub fn wait_event(&self, stream: StreamId, event: EventId) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        let event = self.events.get(event)?;
        let own = route.capture()?;
        if let Some(capture) = event.capture.as_ref().filter(|capture| capture.is_open()) {
            return route.join(capture, own);
        }
        for work in event.running_work()? {
            if !work.lane.services.context.is(route.device.context) {
                work.conclude()?;
            } else if let Some(capture) = &own {
                capture.add_dependency(work)?;
            } else {
                route.lanes.iter().try_for_each(|lane| lane.follow(work))?;
            }
        }
        route.each_lane(|state| state.check())
    }

    /// Passes once an event's work is done. Answering *would block* makes this a query as well.
    ///
    /// Then it throws a failure of that work which its stream has not settled, unless `caller`, the
    /// stream of whoever asks, was thrown it already.
    pub fn synchronize_event(&self, event: EventId, caller: Option<StreamId>) -> Result {
        let (event, mut failures) = (self.events.get(event)?, Vec::new());
        for work in event.running_work()? {
            work.lane.services.context.usable()?;
            // So that asking again and again comes to an end.
            work.signal(Reason::Host)?;
            work.conclude()?;
            failures.extend(work.failures());
        }
        self.as_caller(caller, |caller| throw_next(&failures, caller))
    }

    /// Lets go of an event. Waits for it are not affected.
    pub fn destroy_event(&self, event: EventId) -> Result {
        self.events.remove(event).map(drop)
    }

    /// Passes once the work that a stream had at the first try is done, and leaves the stream working.
    ///
    /// It throws the stream's oldest failure that `caller`, the stream of whoever asks, has not been
    /// thrown. A failure of another kind stays for the next synchronisation.
    pub fn synchronize(
        &self,
        stream: StreamId,
        wait: Wait,
        caller: StreamId,
        progress: &mut Progress,
    ) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        let lanes = route.device.lanes;
        route.ready_to_wait()?;
        route.device.context.usable()?;
        let goal = progress.held::<EventId>();
        let mut work = match goal {
            Some(goal) => std::mem::take(&mut self.events.lock(goal)?.work),
            None => route.tails().collect(),
        };
        if goal.is_none() {
            if wait == Wait::AndLeftovers {
                lanes.leftovers(&mut work);
            }
            work.iter().for_each(|work| work.submit());
        }
        self.abandon(progress);
        while let Some(&last) = work.last() {
            if !last.poll()? {
                let goal = Event {
                    work,
                    ..Event::default()
                };
                progress.held = self.events.insert(goal).into();
                return Err(last.would_block());
            }
            work.pop();
        }
        self.as_caller(Some(caller), |caller| {
            route.settle(caller)?;
            match wait {
                Wait::Stream => Ok(()),
                Wait::AndLeftovers => lanes.settle_leftovers(caller),
            }
        })
    }
}
