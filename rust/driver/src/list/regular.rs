//! A regular list: a recording that is submitted whole once it is closed.
//!
//! It pins what it names as it records, until its reset, which cannot happen in flight. So
//! submitting it pins nothing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;
use oneapi_engines::{Batch, Launch};

use super::check_ordinal;
use crate::context::Home;
use crate::device;
use crate::event::Event;
use crate::order::{Action, Events, ListStatus, Operation, SavedCommands, Stream, Track};
use crate::refusal::{Result, require};

/// Names one recording: a regular list between two resets. The default names none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    list: u64,
    resets: u64,
}

impl Stamp {
    fn first() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            list: NEXT.fetch_add(1, Relaxed),
            resets: 0,
        }
    }
}

/// A recorded operation. In an in-order list, neighbouring commands with no events make one.
struct Entry {
    action: Action<(usize, usize)>,
    waits: Range<usize>,
    signal: Option<ze_event_handle_t>,
}

pub struct Regular {
    pub(super) home: Home,
    pub(super) in_order: bool,
    closed: bool,
    entries: Vec<Entry>,
    recording: SavedCommands,
    waits: Vec<ze_event_handle_t>,
    /// The most bytes that a hardware thread of any of its kernels spills.
    pub(super) spill: u32,
    track: Track,
    status: Arc<ListStatus>,
    pub(super) stamp: Stamp,
}

impl Regular {
    pub fn new(home: Home, desc: &ze_command_list_desc_t) -> Result<Self> {
        check_ordinal(desc.commandQueueGroupOrdinal)?;
        let status = Arc::<ListStatus>::default();
        Ok(Self {
            home,
            in_order: desc.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0 && !device::is_legacy(),
            closed: false,
            entries: Vec::new(),
            recording: SavedCommands::default(),
            waits: Vec::new(),
            spill: 0,
            track: Track::recording(status.clone()),
            stamp: Stamp::first(),
            status,
        })
    }

    /// The short cut for a launch that was checked, and all of it pinned, under `stamp`: records
    /// it if this is still that recording and the launch just lengthens it.
    #[inline(always)]
    pub fn repeat(&mut self, stamp: Stamp, launch: Launch, arguments: &[u8]) -> bool {
        if self.stamp != stamp || self.closed {
            return false;
        }
        let Some(end) = self.open_run() else {
            return false;
        };
        *end += 1;
        self.recording.push_launch(launch, arguments);
        true
    }

    #[inline]
    pub(super) fn append(
        &mut self,
        operation: Operation,
        spill: u32,
        hold: impl FnOnce(&mut Track),
    ) -> Result<()> {
        self.record(operation)?;
        self.spill = self.spill.max(spill);
        hold(&mut self.track);
        Ok(())
    }

    /// The end of the last entry's commands, if more can join them.
    #[inline]
    fn open_run(&mut self) -> Option<&mut usize> {
        match self.entries.last_mut()? {
            Entry {
                action: Action::Run((_, end)),
                signal: None,
                ..
            } if self.in_order => Some(end),
            _ => None,
        }
    }

    fn record(&mut self, operation: Operation) -> Result<()> {
        let Operation { action, events } = operation;
        require!(
            !self.closed,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the list is closed; reset it first"
        );
        let reset = if let Action::Reset(event) = action {
            Some(event)
        } else {
            None
        };
        if !events.is_empty() || reset.is_some() {
            self.pin_events(events, reset)?;
        }
        let action = action.map(|batch| self.recording.extend(batch));
        if let Action::Run((_, end)) = action
            && events.is_empty()
            && let Some(run_end) = self.open_run()
        {
            *run_end = end;
            return Ok(());
        }
        let first_wait = self.waits.len();
        self.waits.extend_from_slice(events.waits);
        self.entries.push(Entry {
            action,
            waits: first_wait..self.waits.len(),
            signal: events.signal,
        });
        Ok(())
    }

    fn pin_events(&mut self, events: Events, reset: Option<ze_event_handle_t>) -> Result<()> {
        let mut named = events
            .waits
            .iter()
            .copied()
            .chain(events.signal)
            .chain(reset);
        named
            .clone()
            .try_for_each(|event| Event::lock(event, &self.home).map(drop))?;
        named.try_for_each(|event| {
            Event::lock(event, &self.home).map(|event| self.track.pin(&event.usage))
        })
    }

    /// Refuses unless the list may be submitted to a stream from `home`.
    pub(super) fn check_submission(&self, home: &Home) -> Result<()> {
        home.admit(&self.home, "list")?;
        require!(
            self.closed,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the list is not closed"
        );
        require!(
            !self.status.is_spoiled(),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "memory or an event that the list names is gone; reset the list"
        );
        self.check_idle()
    }

    /// The rules for events are checked as each operation is submitted, so a refusal may leave a
    /// first part of the list in flight.
    pub(super) fn submit(&mut self, stream: &mut Stream) -> Result<()> {
        let all = self.recording.batch();
        for entry in &self.entries {
            let action = entry.action.map(|(start, end)| Batch {
                commands: &all.commands[start..end],
                ..all
            });
            let events = Events {
                waits: &self.waits[entry.waits.clone()],
                signal: entry.signal,
            };
            stream.submit(Operation { action, events }, self.in_order, |track| {
                self.status.submit(track)
            })?;
        }
        Ok(())
    }

    pub fn close(&mut self) {
        self.closed = true;
    }

    pub fn reset(&mut self) -> Result<()> {
        self.check_idle()?;
        self.entries.clear();
        self.recording.clear();
        self.waits.clear();
        self.track.restart();
        self.stamp.resets += 1;
        (self.closed, self.spill) = (false, 0);
        Ok(())
    }

    pub(super) fn check_idle(&self) -> Result<()> {
        require!(
            !self.status.is_in_flight(),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the list is in flight: the host has not seen its last submission end"
        );
        Ok(())
    }
}

impl Drop for Regular {
    fn drop(&mut self) {
        self.track.restart();
    }
}
