//! Event pools and events, and the rules for signalling, waiting and resetting.
//!
//! An event is signalled at most once between resets, and a reset comes after that signal and
//! after every waiter. An appended reset takes effect here when it is submitted, which is sound
//! because every later use of the event must be ordered after it.

use std::collections::HashSet;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;

use crate::context::{Context, Home};
use crate::order::{self, Pinned, Signal, Source, StepEnd, StepEnds, Track, Usage};
use crate::refusal::{Result, require};
use crate::table::{Kind, Locked, Table};

pub static POOLS: Table<Arc<EventPool>> = Table::new(Kind::EventPool);
pub static EVENTS: Table<Event> = Table::new(Kind::Event);

pub struct EventPool {
    context: Arc<Context>,
    flags: ze_event_pool_flags_t,
    count: u32,
    /// The indices that have an event.
    taken: Mutex<HashSet<u32>>,
}

impl EventPool {
    pub fn new(context: Arc<Context>, flags: ze_event_pool_flags_t, count: u32) -> Result<Self> {
        require!(
            count > 0,
            ZE_RESULT_ERROR_INVALID_SIZE,
            "an event pool cannot be empty"
        );
        require!(
            flags & !(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) == 0,
            ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
            "of the flags {flags:#x}, only HOST_VISIBLE and KERNEL_TIMESTAMP are supported"
        );
        Ok(Self {
            context,
            flags,
            count,
            taken: Mutex::default(),
        })
    }

    pub fn check_empty(&self) -> Result<()> {
        let events = self.taken.lock().len();
        require!(
            events == 0,
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the pool still has {events} events"
        );
        Ok(())
    }

    fn is_timed(&self) -> bool {
        self.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP != 0
    }
}

pub struct Event {
    pool: Arc<EventPool>,
    index: u32,
    signal: Arc<Signal>,
    /// The commands that wait for `signal`.
    waiters: StepEnds,
    /// The appended reset that began `signal`, if one did.
    reset: Option<StepEnd>,
    /// The signal before that reset, if a command waits for it and nobody has promised it yet. The
    /// next signal given is this one: a list may wait at a gate and then close it again.
    awaited: Option<Arc<Signal>>,
    /// By regular lists.
    pub usage: Usage,
}

impl Event {
    pub fn new(pool: Arc<EventPool>, index: u32) -> Result<Self> {
        require!(
            index < pool.count,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "index {index} is beyond a pool of {}",
            pool.count
        );
        require!(
            pool.taken.lock().insert(index),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "index {index} of the pool already has an event"
        );
        let signal = Signal::new(pool.is_timed());
        Ok(Self {
            pool,
            index,
            signal,
            waiters: StepEnds::default(),
            reset: None,
            awaited: None,
            usage: Usage::new(),
        })
    }

    /// Takes an event for a command of a list from `home`.
    pub fn lock(handle: ze_event_handle_t, home: &Home) -> Result<Locked<Self>> {
        let event = EVENTS.lock(handle.0)?;
        require!(
            Arc::ptr_eq(&event.pool.context, &home.context),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the event belongs to another context"
        );
        Ok(event)
    }

    pub fn signal(&self) -> Arc<Signal> {
        self.signal.clone()
    }

    /// The signal that is given next.
    fn next(&self) -> &Arc<Signal> {
        self.awaited.as_ref().unwrap_or(&self.signal)
    }

    /// The signal to give next, if its command's start must be marked.
    pub fn timed_signal(&self) -> Option<Arc<Signal>> {
        self.pool.is_timed().then(|| self.next().clone())
    }

    /// The signal, for the host to query or wait for.
    pub fn host_view(&self) -> Result<&Arc<Signal>> {
        require!(
            self.pool.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE != 0,
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event's pool is not host-visible"
        );
        self.check_reset_seen()?;
        Ok(&self.signal)
    }

    /// When the signalling command started and ended.
    pub fn times(&self) -> Result<[u64; 2]> {
        require!(
            self.pool.is_timed(),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event's pool lacks the KERNEL_TIMESTAMP flag"
        );
        self.host_view()?.times()
    }

    pub fn add_waiter(&mut self, track: &Track) {
        track.note_in(&mut self.waiters);
    }

    pub fn check_unsignalled(&self) -> Result<()> {
        require!(
            self.next().is_unpromised(),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event is signalled again with no reset in between"
        );
        Ok(())
    }

    /// Refuses a command that might run before the event's appended reset.
    pub fn check_reset_precedes(&self, command: &StepEnd) -> Result<()> {
        require!(
            self.reset
                .as_ref()
                .is_none_or(|reset| reset.precedes(command)),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the command is not ordered after the event's appended reset, so it may meet the old signal or lose the new"
        );
        Ok(())
    }

    fn check_reset_seen(&self) -> Result<()> {
        require!(
            self.reset.as_ref().is_none_or(StepEnd::is_seen),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event's appended reset is in flight, so it may still show its old signal"
        );
        Ok(())
    }

    /// Makes the command that ends at `position` the event's source.
    pub fn signal_at(&mut self, position: StepEnd) -> Result<Arc<Signal>> {
        let signal = match self.awaited.take() {
            Some(signal) => signal,
            None => self
                .check_reset_precedes(&position)
                .map(|()| self.signal())?,
        };
        signal.promise(position);
        Ok(signal)
    }

    pub fn signal_from_host(mut event: Locked<Self>) -> Result<()> {
        let woken = match event.awaited.take() {
            Some(signal) => signal.give(),
            None => {
                event.check_reset_seen()?;
                if !event
                    .signal
                    .with_source(|source| matches!(source, Source::Host))
                {
                    event.check_unsignalled()?;
                }
                event.signal.give()
            }
        };
        drop(event);
        order::resume(woken);
        Ok(())
    }

    /// Resets the event by the command that ends at `position`.
    pub fn reset_at(&mut self, position: StepEnd) -> Result<()> {
        self.check_reset_precedes(&position)?;
        require!(
            self.signal
                .source()
                .into_position()
                .is_none_or(|source| source.precedes(&position)),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the reset is not ordered after the command that signals the event"
        );
        require!(
            self.waiters.precede(&position),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the reset is not ordered after every waiter of the event"
        );
        if self.signal.is_unpromised() && !self.waiters.are_seen() {
            require!(
                self.awaited.is_none(),
                ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                "commands wait for two signals of the event, which the host cannot tell apart"
            );
            self.awaited = Some(self.signal());
            self.signal = Signal::new(self.pool.is_timed());
        }
        self.renew(Some(position));
        Ok(())
    }

    pub fn reset_from_host(&mut self) -> Result<()> {
        self.check_settled()?;
        self.renew(None);
        Ok(())
    }

    fn renew(&mut self, reset: Option<StepEnd>) {
        // A host thread may already be waiting for a signal that nobody has promised.
        if !self.signal.is_unpromised() {
            self.signal.renew();
        }
        self.waiters.clear();
        self.reset = reset;
    }

    /// Refuses while a command in flight signals, resets or waits for the event.
    fn check_settled(&self) -> Result<()> {
        self.check_reset_seen()?;
        require!(
            !self.signal.with_source(
                |source| matches!(source, Source::Command(position) if !position.is_seen())
            ),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "the command that signals the event is in flight: the host has not seen it end"
        );
        require!(
            self.waiters.are_seen(),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "a waiter of the event is in flight: the host has not seen it pass"
        );
        Ok(())
    }

    pub fn retire(&self) -> Result<()> {
        self.check_settled()?;
        self.usage.retire("event", Pinned::UntilRun)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.pool.taken.lock().remove(&self.index);
    }
}
