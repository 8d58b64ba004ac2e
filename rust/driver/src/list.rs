//! Command lists and command queues.
//!
//! An immediate list submits each operation to its stream at once. A regular list records them,
//! and is submitted whole, by a queue or an immediate list, once it is closed. It names what it
//! recorded until it is reset, which cannot happen in flight; so submitting it leases nothing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;

use crate::context::Home;
use crate::device;
use crate::engine::{Batch, Launch, Priority};
use crate::event::Event;
use crate::order::{Action, Events, Ledger, Operation, Recording, Stream, Timeout, Track};
use crate::refusal::{Result, refuse, require};
use crate::table::{Kind, Table};

pub static LISTS: Table<List> = Table::new(Kind::List);
pub static QUEUES: Table<Queue> = Table::new(Kind::Queue);

pub enum List {
    Immediate(Queue),
    Regular(Regular),
}

impl List {
    pub fn home(&self) -> &Home {
        match self {
            Self::Immediate(queue) => &queue.stream.home,
            Self::Regular(list) => &list.home,
        }
    }

    /// The present recording, if the list is a regular one.
    pub fn stamp(&self) -> Stamp {
        match self {
            Self::Regular(list) => list.stamp,
            Self::Immediate(_) => Stamp::default(),
        }
    }

    /// The short cut for a launch that was checked, and all of it leased, under `stamp`: records
    /// it if this is still that recording and the launch just lengthens it.
    #[inline(always)]
    pub fn repeat(&mut self, stamp: Stamp, launch: Launch, arguments: &[u8]) -> bool {
        let Self::Regular(list) = self else {
            return false;
        };
        if list.stamp != stamp || list.closed {
            return false;
        }
        let Some(end) = list.open_run() else {
            return false;
        };
        *end += 1;
        list.recording.push_launch(launch, arguments);
        true
    }

    /// Appends an operation whose items spill so many bytes each. `hold` leases what it names.
    #[inline]
    pub fn append(
        &mut self,
        operation: Operation,
        spill: u32,
        hold: impl FnOnce(&mut Track),
    ) -> Result<()> {
        match self {
            Self::Immediate(queue) => {
                queue.stream.reserve_scratch(spill)?;
                queue.stream.submit(operation, queue.in_order, hold)?;
                queue.finish_if_synchronous()
            }
            Self::Regular(list) => {
                list.record(operation)?;
                list.spill = list.spill.max(spill);
                hold(&mut list.track);
                Ok(())
            }
        }
    }

    pub fn immediate(&mut self) -> Result<&mut Queue> {
        match self {
            Self::Immediate(queue) => Ok(queue),
            Self::Regular(_) => refuse!(
                ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                "the list is not an immediate one"
            ),
        }
    }

    pub fn regular(&mut self) -> Result<&mut Regular> {
        match self {
            Self::Regular(list) => Ok(list),
            Self::Immediate(_) => refuse!(
                ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                "the list is not a regular one"
            ),
        }
    }

    /// Refuses while the list's work is in flight.
    pub fn check_idle(&self) -> Result<()> {
        match self {
            Self::Immediate(queue) => queue.stream.check_idle(),
            Self::Regular(list) => list.check_idle(),
        }
    }
}

fn check_ordinal(ordinal: u32) -> Result<()> {
    require!(
        ordinal == 0,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "there is no queue group {ordinal}, only 0"
    );
    Ok(())
}

/// A command queue, or the inside of an immediate list.
pub struct Queue {
    pub stream: Stream,
    in_order: bool,
    synchronous: bool,
}

impl Queue {
    pub fn new(home: Home, desc: &ze_command_queue_desc_t) -> Result<Self> {
        check_ordinal(desc.ordinal)?;
        require!(
            desc.index == 0,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the group has no queue {}, only 0",
            desc.index
        );
        require!(
            desc.mode <= ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "{} is no queue mode",
            desc.mode
        );
        let priority = match desc.priority {
            ZE_COMMAND_QUEUE_PRIORITY_NORMAL => Priority::Normal,
            ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW => Priority::Low,
            ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH => Priority::High,
            other => refuse!(
                ZE_RESULT_ERROR_INVALID_ENUMERATION,
                "{other} is no queue priority"
            ),
        };
        Ok(Self {
            stream: Stream::new(home, priority)?,
            in_order: desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0 && !device::is_legacy(),
            synchronous: desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
        })
    }

    /// Submits closed lists, as a command queue does.
    pub fn execute(&mut self, lists: &[ze_command_list_handle_t]) -> Result<()> {
        self.admit(lists, |_| Ok(()))?;
        for list in lists {
            LISTS.claim(list.0)?.regular()?.submit(&mut self.stream)?;
            if self.in_order {
                self.stream.order_all()?;
            }
        }
        self.finish_if_synchronous()
    }

    /// Submits closed lists between waits and a signal, as an immediate list does.
    pub fn append_lists(
        &mut self,
        lists: &[ze_command_list_handle_t],
        events: Events,
    ) -> Result<()> {
        self.stream.check(events)?;
        self.admit(lists, |list| {
            require!(
                list.in_order,
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the regular list lacks the in-order flag"
            );
            Ok(())
        })?;
        require!(
            self.in_order,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the immediate list lacks the in-order flag"
        );
        self.stream.bracket(events, |stream| {
            lists
                .iter()
                .try_for_each(|list| LISTS.claim(list.0)?.regular()?.submit(stream))
        })?;
        self.finish_if_synchronous()
    }

    /// Checks every list before any is submitted.
    fn admit(
        &mut self,
        lists: &[ze_command_list_handle_t],
        rule: impl Fn(&Regular) -> Result<()>,
    ) -> Result<()> {
        require!(
            !lists.is_empty(),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "there is no list to submit"
        );
        for (index, handle) in lists.iter().enumerate() {
            let mut list = LISTS.claim(handle.0)?;
            let list = list.regular()?;
            self.stream.home.admit(&list.home, "list")?;
            require!(
                list.closed,
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the list is not closed"
            );
            require!(
                !lists[..index].contains(handle),
                ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                "the list is given twice, so it would be in flight"
            );
            list.check_idle()?;
            require!(
                !list.ledger.is_spoiled(),
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "memory or an event that the list names is gone; reset the list"
            );
            rule(list)?;
            self.stream.reserve_scratch(list.spill)?;
        }
        Ok(())
    }

    #[inline]
    fn finish_if_synchronous(&mut self) -> Result<()> {
        if self.synchronous {
            self.stream.end()?.wait(Timeout::NEVER)
        } else {
            Ok(())
        }
    }
}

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
    home: Home,
    in_order: bool,
    closed: bool,
    entries: Vec<Entry>,
    recording: Recording,
    waits: Vec<ze_event_handle_t>,
    /// The most bytes that an item of any of its kernels spills.
    spill: u32,
    track: Track,
    ledger: Arc<Ledger>,
    stamp: Stamp,
}

impl Regular {
    pub fn new(home: Home, desc: &ze_command_list_desc_t) -> Result<Self> {
        check_ordinal(desc.commandQueueGroupOrdinal)?;
        let ledger = Arc::<Ledger>::default();
        Ok(Self {
            home,
            in_order: desc.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0 && !device::is_legacy(),
            closed: false,
            entries: Vec::new(),
            recording: Recording::default(),
            waits: Vec::new(),
            spill: 0,
            track: Track::recording(ledger.clone()),
            stamp: Stamp::first(),
            ledger,
        })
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
            self.lease_events(events, reset)?;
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

    fn lease_events(&mut self, events: Events, reset: Option<ze_event_handle_t>) -> Result<()> {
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
            Event::lock(event, &self.home).map(|event| self.track.lease(&event.usage))
        })
    }

    /// The rules for events are checked as each operation is submitted, so a refusal may leave a
    /// first part of the list in flight.
    fn submit(&mut self, stream: &mut Stream) -> Result<()> {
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
                self.ledger.submit(track)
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

    fn check_idle(&self) -> Result<()> {
        require!(
            !self.ledger.is_in_flight(),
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
