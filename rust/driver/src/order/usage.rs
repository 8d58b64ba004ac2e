//! Which commands still name a kernel, an allocation or an event.
//!
//! A sequence and an object that it uses share a *pin*, which holds the tick of the last use. The
//! object cannot be destroyed until that tick is seen. Using it again is a plain store, and the pin
//! expires by itself, so a launch counts no references and finishing one costs nothing.
//!
//! A regular list is a sequence too, whose step ends at its reset. Until then it pins its kernels.
//! Memory and events may go once it has run, but then it cannot run again.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

use parking_lot::Mutex;

use super::sequence::{Predecessor, Sequence, StepEnd, StepEnds};
use crate::refusal::{Result, refuse, require};

/// What has become of a regular list since its reset.
#[derive(Default)]
pub struct ListStatus {
    submitted: AtomicBool,
    /// The end of its last submission.
    submission: Mutex<StepEnds>,
    /// Whether something that it names is gone.
    spoiled: AtomicBool,
}

impl ListStatus {
    /// Notes that the list is in flight until the last step of `track` is seen.
    pub fn submit(&self, track: &Track) {
        track.note_in(&mut self.submission.lock());
        self.submitted.store(true, Release);
    }

    pub fn is_in_flight(&self) -> bool {
        self.submitted.load(Acquire) && !self.submission.lock().are_seen()
    }

    pub fn is_spoiled(&self) -> bool {
        self.spoiled.load(Relaxed)
    }

    fn has_run(&self) -> bool {
        self.submitted.load(Acquire) && self.submission.lock().are_seen()
    }
}

/// How long a regular list pins an object that it names.
#[derive(Clone, Copy, PartialEq)]
pub enum Pinned {
    UntilRun,
    UntilReset,
}

struct Pin {
    sequence: Arc<Sequence>,
    until: AtomicU64,
    /// If the sequence is a regular list's.
    list: Option<Arc<ListStatus>>,
}

impl Pin {
    fn has_expired(&self) -> bool {
        self.sequence.has_seen(self.until.load(Relaxed))
    }
}

/// Whether the other party to a pin still exists.
fn is_shared(pin: &Arc<Pin>) -> bool {
    Arc::strong_count(pin) > 1
}

/// The object's side of its pins.
pub struct Usage {
    id: u64,
    pins: Mutex<Vec<Arc<Pin>>>,
}

impl Usage {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT.fetch_add(1, Relaxed),
            pins: Mutex::default(),
        }
    }

    /// A number that no other object has had.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Lets the object, which is a `noun`, go; or refuses because a command still names it.
    pub fn retire(&self, noun: &str, pinned: Pinned) -> Result<()> {
        let pins = self.pins.lock();
        let running = || pins.iter().filter(|pin| !pin.has_expired());
        for pin in running() {
            let Some(list) = pin.list.as_ref().filter(|list| !list.is_in_flight()) else {
                refuse!(
                    ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                    "a command in flight names the {noun}: the host has not seen it end"
                );
            };
            require!(
                pinned == Pinned::UntilRun && list.has_run(),
                ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                "a regular list names the {noun}, and has not been reset"
            );
        }
        let lists = running().filter_map(|pin| pin.list.as_ref());
        lists.for_each(|list| list.spoiled.store(true, Relaxed));
        Ok(())
    }
}

/// The appender's side of a sequence: its last step, and its pins.
#[derive(Default)]
pub struct Track {
    sequence: Arc<Sequence>,
    tick: u64,
    list: Option<Arc<ListStatus>>,
    pins: HashMap<u64, Arc<Pin>, BuildHasherDefault<IdHasher>>,
}

impl Track {
    /// The main track of a stream, which all that follows comes after.
    pub(super) fn main(stream: u64) -> Self {
        Self {
            sequence: Sequence::new(stream, u64::MAX),
            ..Self::default()
        }
    }

    pub(super) fn strand(stream: u64) -> Self {
        Self {
            sequence: Sequence::new(stream, 0),
            ..Self::default()
        }
    }

    /// The track of a regular list, with its first step begun.
    pub fn recording(status: Arc<ListStatus>) -> Self {
        Self {
            tick: 1,
            list: Some(status),
            ..Self::default()
        }
    }

    /// Lets go of all that a regular list has named.
    pub fn restart(&mut self) {
        self.sequence.skip_to(self.tick);
        if let Some(status) = &self.list {
            status.submitted.store(false, Relaxed);
            status.spoiled.store(false, Relaxed);
        }
        self.step();
    }

    pub(super) fn step(&mut self) {
        self.tick += 1;
    }

    /// Takes a step that waits for `cause`.
    pub(super) fn step_after(&mut self, cause: Predecessor) {
        self.step();
        self.sequence.add_edge(self.tick, cause);
    }

    /// The end of the last step.
    pub(super) fn tail(&self) -> StepEnd {
        StepEnd {
            sequence: self.sequence.clone(),
            tick: self.tick,
        }
    }

    pub(super) fn holds(&self, position: &StepEnd) -> bool {
        position.is_on(&self.sequence)
    }

    /// Whether the stream's main sequence comes after the last step.
    pub(super) fn is_joined(&self) -> bool {
        self.sequence.is_joined(self.tick)
    }

    pub(super) fn is_seen(&self) -> bool {
        self.sequence.has_seen(self.tick)
    }

    /// Adds the end of the last step to `positions`.
    #[inline]
    pub fn note_in(&self, positions: &mut StepEnds) {
        positions.note(&self.sequence, self.tick);
    }

    /// Keeps an object in use until the last step is seen.
    #[inline]
    pub fn pin(&mut self, usage: &Usage) {
        match self.pins.get(&usage.id) {
            Some(pin) => pin.until.store(self.tick, Relaxed),
            None => self.first_pin(usage),
        }
    }

    /// Each side sheds the pins of departed parties before it grows.
    #[cold]
    fn first_pin(&mut self, usage: &Usage) {
        let pin = Arc::new(Pin {
            sequence: self.sequence.clone(),
            until: AtomicU64::new(self.tick),
            list: self.list.clone(),
        });
        if self.pins.len() == self.pins.capacity() {
            self.pins.retain(|_, pin| is_shared(pin));
            self.pins.reserve(self.pins.len());
        }
        self.pins.insert(usage.id, pin.clone());
        let mut pins = usage.pins.lock();
        if pins.len() == pins.capacity() {
            pins.retain(is_shared);
            let kept = pins.len();
            pins.reserve(kept);
        }
        pins.push(pin);
    }
}

/// Ids are consecutive numbers of our own, so one multiplication spreads them well enough.
#[derive(Default)]
struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, id: u64) {
        self.0 = (self.0 ^ id).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
