//! One signal of an event: its life from one reset to the next.
//!
//! A signal first gets a *source*, when the command that gives it is appended, and is later
//! *issued*, when that command reaches the engine. Only then is there a marker to wait for, so a
//! feed that comes earlier is held, and is resumed by whoever issues the signal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use oneapi_engines::{self as engine, Marker, Queue};
use parking_lot::{Condvar, Mutex};

use super::feed::Feed;
use super::{StepEnd, reorder};
use crate::device::Device;
use crate::fault;
use crate::refusal::{Refusal, Result, refuse};

/// Who gives a signal.
#[derive(Clone, Default)]
pub enum Source {
    #[default]
    Unknown,
    Host,
    Command(StepEnd),
}

impl Source {
    pub fn into_position(self) -> Option<StepEnd> {
        match self {
            Self::Command(position) => Some(position),
            Self::Unknown | Self::Host => None,
        }
    }
}

/// The two sides of a command. Only a timed signal marks its start.
#[derive(Clone, Copy)]
pub enum Side {
    Start,
    End,
}

/// How long the host is willing to wait.
#[derive(Clone, Copy)]
pub struct Timeout(pub u64);

impl Timeout {
    pub const NEVER: Self = Self(u64::MAX);
    /// A wait looks this often whether the device was lost.
    const SLICE: Duration = Duration::from_millis(100);
    /// Only a wait that has lasted this long looks for a hang.
    const SUSPICIOUS: Duration = Duration::from_millis(500);
}

pub struct Signal {
    pub(super) timed: bool,
    state: Mutex<State>,
    on_issue: Condvar,
}

#[derive(Default)]
struct State {
    source: Source,
    issued: bool,
    /// The feeds that wait for the issue.
    held: Vec<Arc<Feed>>,
    /// For each [`Side`]. They are kept when the signal is renewed.
    markers: [Option<Arc<dyn Marker>>; 2],
    /// The device that made the markers, and the feed that placed them.
    place: Option<(&'static Device, u64)>,
}

impl State {
    fn marker(&self, side: Side) -> &Arc<dyn Marker> {
        self.markers[side as usize]
            .as_ref()
            .expect("a command that was issued placed its markers")
    }
}

impl Signal {
    pub fn new(timed: bool) -> Arc<Self> {
        Arc::new(Self {
            timed,
            state: Mutex::default(),
            on_issue: Condvar::new(),
        })
    }

    /// Makes this a signal that nobody has given. Whoever still holds the old one keeps it.
    pub fn renew(self: &mut Arc<Self>) {
        match Arc::get_mut(self) {
            Some(signal) => {
                let state = signal.state.get_mut();
                (state.source, state.issued) = (Source::Unknown, false);
            }
            None => *self = Self::new(self.timed),
        }
    }

    pub fn source(&self) -> Source {
        self.state.lock().source.clone()
    }

    /// Looks at the source without copying it.
    pub fn with_source<T>(&self, look: impl FnOnce(&Source) -> T) -> T {
        look(&self.state.lock().source)
    }

    pub fn is_unpromised(&self) -> bool {
        self.with_source(|source| matches!(source, Source::Unknown))
    }

    pub fn promise(&self, position: StepEnd) {
        self.state.lock().source = Source::Command(position);
    }

    pub(super) fn is_issued(&self) -> bool {
        self.state.lock().issued
    }

    /// Gives the signal from the host, and returns the feeds to resume.
    pub fn give(&self) -> Vec<Arc<Feed>> {
        let mut state = self.state.lock();
        (state.source, state.issued) = (Source::Host, true);
        self.on_issue.notify_all();
        std::mem::take(&mut state.held)
    }

    /// Marks one side of the command in a feed's queue, and adds the feeds to resume to `woken`.
    pub(super) fn issue(
        &self,
        side: Side,
        feed: &Feed,
        queue: &mut dyn Queue,
        woken: &mut Vec<Arc<Feed>>,
    ) -> engine::Result<()> {
        let mut state = self.state.lock();
        let earlier = state.place.replace((feed.device, feed.id));
        if earlier.is_some_and(|(device, _)| !std::ptr::eq(device, feed.device)) {
            state.markers = [None, None];
        }
        let marker = match &mut state.markers[side as usize] {
            Some(marker) => marker,
            none => none.insert(feed.device.engine.marker(self.timed)?.into()),
        };
        queue.mark(&**marker)?;
        if let Side::End = side {
            state.issued = true;
            woken.append(&mut state.held);
            self.on_issue.notify_all();
        }
        Ok(())
    }

    /// Makes a feed's queue wait for the signal. If it is not issued, holds the feed and says no.
    pub(super) fn pass(&self, feed: &Arc<Feed>, queue: &mut dyn Queue) -> engine::Result<bool> {
        let mut state = self.state.lock();
        if !state.issued {
            state.held.push(feed.clone());
        } else if matches!(&state.source, Source::Command(position) if !position.is_seen())
            && state.place.is_some_and(|(_, id)| id != feed.id)
        {
            queue.wait(&**state.marker(Side::End))?;
        }
        Ok(state.issued)
    }

    /// Waits on the host. Success means that the host has seen the source end.
    pub fn wait(&self, timeout: Timeout) -> Result<()> {
        if self.wait_for(Duration::ZERO)? {
            return Ok(());
        }
        if timeout.0 > 0 {
            let (start, timeout) = (Instant::now(), Duration::from_nanos(timeout.0));
            while let Some(left) = timeout.checked_sub(start.elapsed()) {
                if self.wait_for(left.min(Timeout::SLICE))? {
                    return Ok(());
                }
                fault::check_device()?;
                if start.elapsed() >= Timeout::SUSPICIOUS {
                    fault::look_for_hang()?;
                }
            }
        }
        Err(Refusal::NOT_READY)
    }

    /// May give up early.
    fn wait_for(&self, time: Duration) -> Result<bool> {
        if fault::is_hung() {
            std::thread::sleep(time);
            return Ok(false);
        }
        let mut state = self.state.lock();
        if !state.issued {
            drop(state);
            reorder::release_all();
            state = self.state.lock();
        }
        let position = match &state.source {
            Source::Host => return Ok(true),
            Source::Command(position) if position.is_seen() => return Ok(true),
            Source::Command(position) if state.issued => position.clone(),
            _ if time.is_zero() => return Ok(false),
            _ => {
                self.on_issue.wait_for(&mut state, time);
                return Ok(false);
            }
        };
        let marker = state.marker(Side::End).clone();
        drop(state);
        let reached = marker.wait(time)?;
        if reached {
            position.see();
        }
        Ok(reached)
    }

    /// When the command of a timed signal started and ended, in nanoseconds.
    pub fn times(&self) -> Result<[u64; 2]> {
        self.wait(Timeout(0))?;
        let state = self.state.lock();
        if !matches!(state.source, Source::Command(_) if state.issued) {
            refuse!(
                ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                "no command signalled the event, so it has no times"
            );
        }
        Ok([
            state.marker(Side::Start).time()?,
            state.marker(Side::End).time()?,
        ])
    }
}
