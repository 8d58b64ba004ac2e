//! What an immediate list and a command queue both are: somewhere to submit operations.
//!
//! Waits, barriers and in-order commands are steps of the *main* sequence, which holds back all
//! that follows. An unordered command starts after the main sequence but ends on a *strand* of its
//! own, which nothing comes after until a barrier, or a wait for its event, joins it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;
use oneapi_engines::{Batch, Priority};

use super::feed::Feed;
use super::sequence::Predecessor;
use super::signal::Side;
use super::{Signal, Source, StepEnd, StepEnds, Track};
use crate::context::Home;
use crate::event::Event;
use crate::refusal::{Result, require};

/// With this many strands unjoined, the stream joins them, as a GPU has only so many in flight.
const MAX_STRANDS: usize = 64;

/// What an operation does between its waits and its signal.
#[derive(Clone, Copy)]
pub enum Action<Commands> {
    Run(Commands),
    /// Nothing, but what follows waits for the waits.
    Wait,
    /// As `Wait`; with no wait list, it waits for everything before it.
    Barrier,
    /// Nothing.
    Signal,
    Reset(ze_event_handle_t),
}

impl<Commands> Action<Commands> {
    pub fn map<Other>(self, map: impl FnOnce(Commands) -> Other) -> Action<Other> {
        match self {
            Self::Run(commands) => Action::Run(map(commands)),
            Self::Wait => Action::Wait,
            Self::Barrier => Action::Barrier,
            Self::Signal => Action::Signal,
            Self::Reset(event) => Action::Reset(event),
        }
    }
}

/// The events around an operation.
#[derive(Clone, Copy, Default)]
pub struct Events<'a> {
    pub waits: &'a [ze_event_handle_t],
    pub signal: Option<ze_event_handle_t>,
}

impl Events<'_> {
    pub fn is_empty(&self) -> bool {
        self.waits.is_empty() && self.signal.is_none()
    }
}

/// One append.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub action: Action<Batch<'a>>,
    pub events: Events<'a>,
}

pub struct Stream {
    pub home: Home,
    /// A number that no other stream has had; never 0.
    id: u64,
    feed: Arc<Feed>,
    main: Track,
    strands: Vec<Track>,
    /// The last commands that ran anything.
    work: StepEnds,
    /// The most bytes that a hardware thread of any kernel so far has spilled.
    scratch: u32,
    /// For synchronising with the whole stream.
    end: Arc<Signal>,
    end_is_current: bool,
}

impl Stream {
    pub fn new(home: Home, group: u32, priority: Priority) -> Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (id, feed) = (
            NEXT.fetch_add(1, Relaxed),
            home.device.feed(group, priority)?,
        );
        Ok(Self {
            id,
            main: Track::main(id),
            feed,
            home,
            strands: Vec::new(),
            work: StepEnds::default(),
            scratch: 0,
            end: Signal::new(false),
            end_is_current: false,
        })
    }

    /// Submits an operation. `hold` gets the track whose last step it is, to pin what it names.
    #[inline]
    pub fn submit(
        &mut self,
        operation: Operation,
        in_order: bool,
        hold: impl FnOnce(&mut Track),
    ) -> Result<()> {
        let Operation { action, events } = operation;
        self.end_is_current = false;
        if !events.is_empty() {
            self.wait(events)?;
        }
        let on_main = match action {
            Action::Barrier if events.waits.is_empty() => self.order_all().map(|()| true)?,
            Action::Barrier | Action::Wait => true,
            Action::Run(_) | Action::Signal | Action::Reset(_) => in_order,
        };
        let strand = if on_main { None } else { Some(self.fork()?) };
        let track = strand.map_or(&mut self.main, |strand| &mut self.strands[strand]);
        track.step();
        hold(track);
        let batch = match action {
            Action::Run(batch) => {
                track.note_in(&mut self.work);
                batch
            }
            Action::Reset(event) => return Event::lock(event, &self.home)?.reset_at(track.tail()),
            Action::Wait | Action::Barrier | Action::Signal => Batch::EMPTY,
        };
        for &event in events.waits {
            Event::lock(event, &self.home)?.add_waiter(track);
        }
        let signal = events
            .signal
            .map(|event| Event::lock(event, &self.home)?.signal_at(track.tail()));
        let signal = signal.transpose()?;
        if on_main || batch.commands.is_empty() {
            self.feed.run(batch, signal.as_ref())
        } else {
            self.feed.run_late(batch, signal)
        }
    }

    /// Puts waits before, and a signal after, the in-order operations that `inside` submits.
    pub fn bracket(
        &mut self,
        events: Events,
        inside: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if !events.waits.is_empty() {
            let events = Events {
                signal: None,
                ..events
            };
            self.submit(
                Operation {
                    action: Action::Wait,
                    events,
                },
                true,
                |_| (),
            )?;
        }
        let Some(event) = events.signal else {
            return inside(self);
        };
        if let Some(signal) = Event::lock(event, &self.home).map(|event| event.timed_signal())? {
            self.feed.issue(&signal, Side::Start)?;
        }
        inside(self)?;
        self.main.step();
        self.end_is_current = false;
        let signal = Event::lock(event, &self.home)?.signal_at(self.main.tail())?;
        self.feed.issue(&signal, Side::End)
    }

    /// Checks an operation's events before anything is changed.
    pub fn check(&self, events: Events) -> Result<()> {
        if let Some(event) = events.signal {
            Event::lock(event, &self.home)?.check_unsignalled()?;
        }
        for &event in events.waits {
            require!(
                Some(event) != events.signal,
                ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                "the command waits for its own signal"
            );
            Event::lock(event, &self.home)?.check_reset_precedes(&self.main.tail())?;
        }
        Ok(())
    }

    fn wait(&mut self, events: Events) -> Result<()> {
        self.check(events)?;
        for &event in events.waits {
            let signal = Event::lock(event, &self.home)?.signal();
            self.feed.wait(&signal)?;
            match signal.source() {
                Source::Unknown => self.main.step_after(Predecessor::Signal(signal)),
                Source::Command(position) => self.follow(position),
                Source::Host => {}
            }
        }
        Ok(())
    }

    /// Orders the main sequence after a position.
    fn follow(&mut self, position: StepEnd) {
        position.join(self.id);
        if !self.main.holds(&position) && !position.is_seen() {
            self.main.step_after(Predecessor::StepEnd(position));
        }
    }

    /// Orders the main sequence after every strand.
    pub fn order_all(&mut self) -> Result<()> {
        if self.strands.is_empty() {
            return Ok(());
        }
        for index in 0..self.strands.len() {
            if !self.strands[index].is_joined() {
                self.follow(self.strands[index].tail());
            }
        }
        self.feed.release()
    }

    /// Picks a strand whose past adds no order, and starts it from the main sequence.
    #[cold]
    fn fork(&mut self) -> Result<usize> {
        let free = self
            .strands
            .iter()
            .position(|strand| strand.is_joined() || strand.is_seen());
        let index = match free {
            Some(index) => index,
            None if self.strands.len() == MAX_STRANDS => self.order_all().map(|()| 0)?,
            None => {
                self.strands.push(Track::strand(self.id));
                self.strands.len() - 1
            }
        };
        self.strands[index].step_after(Predecessor::StepEnd(self.main.tail()));
        Ok(index)
    }

    /// Makes room for a kernel whose hardware threads spill so many bytes each.
    #[inline]
    pub fn reserve_scratch(&mut self, spill: u32) -> Result<()> {
        if spill > self.scratch {
            require!(
                self.is_drained(),
                ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                "scratch memory cannot grow from {} to {spill} bytes a thread under work in flight; drain the stream first",
                self.scratch
            );
            self.scratch = spill;
        }
        Ok(())
    }

    /// Whether the host has seen the end of all that ran anything.
    pub fn is_drained(&self) -> bool {
        self.work.are_seen()
    }

    fn tracks(&self) -> impl Iterator<Item = &Track> {
        std::iter::once(&self.main).chain(&self.strands)
    }

    /// Refuses while anything submitted is in flight.
    pub fn check_idle(&self) -> Result<()> {
        require!(
            self.tracks().all(Track::is_seen),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "work is in flight: the host has not seen the last command end"
        );
        Ok(())
    }

    /// A signal that comes after all that was submitted, and that nothing else comes after.
    pub fn end(&mut self) -> Result<Arc<Signal>> {
        // A program that polls must find the same marker again, or it might never see one reached.
        if !self.end_is_current {
            self.feed.release()?;
            let position = if self.strands.is_empty() {
                self.main.tail()
            } else {
                let mut end = Track::default();
                self.tracks()
                    .for_each(|track| end.step_after(Predecessor::StepEnd(track.tail())));
                end.tail()
            };
            self.end.renew();
            self.end.promise(position);
            self.feed.run(Batch::EMPTY, Some(&self.end))?;
            self.end_is_current = true;
        }
        Ok(self.end.clone())
    }
}
