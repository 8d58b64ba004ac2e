//! Which commands still name a kernel, an allocation or an event.
//!
//! A timeline and an object that it uses share a *lease*: the tick of the last use. Renewing it is
//! a plain store, and it lapses by itself when that tick is seen, so a launch counts no references
//! and finishing one costs nothing.
//!
//! A regular list is a timeline too, whose step ends at its reset. Until then it pins its kernels.
//! Memory and events may go once it has run, but then it cannot run again.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};

use parking_lot::Mutex;

use super::timeline::{Cause, Point, Points, Timeline};
use crate::refusal::{Result, refuse, require};

/// What has become of a regular list since its reset.
#[derive(Default)]
pub struct Ledger {
    submitted: AtomicBool,
    /// The end of its last submission.
    submission: Mutex<Points>,
    /// Whether something that it names is gone.
    spoiled: AtomicBool,
}

impl Ledger {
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

struct Lease {
    timeline: Arc<Timeline>,
    until: AtomicU64,
    /// If the timeline is a regular list's.
    list: Option<Arc<Ledger>>,
}

impl Lease {
    fn has_lapsed(&self) -> bool {
        self.timeline.has_seen(self.until.load(Relaxed))
    }
}

/// Whether the other party to a lease still exists.
fn is_shared(lease: &Arc<Lease>) -> bool {
    Arc::strong_count(lease) > 1
}

/// The object's side of its leases.
pub struct Usage {
    id: u64,
    leases: Mutex<Vec<Arc<Lease>>>,
}

impl Usage {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT.fetch_add(1, Relaxed),
            leases: Mutex::default(),
        }
    }

    /// A number that no other object has had.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Lets the object, which is a `noun`, go; or refuses because a command still names it.
    pub fn retire(&self, noun: &str, pinned: Pinned) -> Result<()> {
        let leases = self.leases.lock();
        let running = || leases.iter().filter(|lease| !lease.has_lapsed());
        for lease in running() {
            let Some(list) = lease.list.as_ref().filter(|list| !list.is_in_flight()) else {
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
        let lists = running().filter_map(|lease| lease.list.as_ref());
        lists.for_each(|list| list.spoiled.store(true, Relaxed));
        Ok(())
    }
}

/// The appender's side of a timeline: its last step, and its leases.
#[derive(Default)]
pub struct Track {
    timeline: Arc<Timeline>,
    tick: u64,
    list: Option<Arc<Ledger>>,
    leases: HashMap<u64, Arc<Lease>, BuildHasherDefault<IdHasher>>,
}

impl Track {
    /// The main track of a stream, which all that follows comes after.
    pub(super) fn main(stream: u64) -> Self {
        Self {
            timeline: Timeline::new(stream, u64::MAX),
            ..Self::default()
        }
    }

    pub(super) fn strand(stream: u64) -> Self {
        Self {
            timeline: Timeline::new(stream, 0),
            ..Self::default()
        }
    }

    /// The track of a regular list, with its first step begun.
    pub fn recording(ledger: Arc<Ledger>) -> Self {
        Self {
            tick: 1,
            list: Some(ledger),
            ..Self::default()
        }
    }

    /// Lets go of all that a regular list has named.
    pub fn restart(&mut self) {
        self.timeline.skip_to(self.tick);
        if let Some(ledger) = &self.list {
            ledger.submitted.store(false, Relaxed);
            ledger.spoiled.store(false, Relaxed);
        }
        self.step();
    }

    pub(super) fn step(&mut self) {
        self.tick += 1;
    }

    /// Takes a step that waits for `cause`.
    pub(super) fn step_after(&mut self, cause: Cause) {
        self.step();
        self.timeline.add_edge(self.tick, cause);
    }

    /// The end of the last step.
    pub(super) fn tail(&self) -> Point {
        Point {
            timeline: self.timeline.clone(),
            tick: self.tick,
        }
    }

    pub(super) fn holds(&self, point: &Point) -> bool {
        point.is_on(&self.timeline)
    }

    /// Whether the stream's main timeline comes after the last step.
    pub(super) fn is_joined(&self) -> bool {
        self.timeline.is_joined(self.tick)
    }

    pub(super) fn is_seen(&self) -> bool {
        self.timeline.has_seen(self.tick)
    }

    /// Adds the end of the last step to `points`.
    #[inline]
    pub fn note_in(&self, points: &mut Points) {
        points.note(&self.timeline, self.tick);
    }

    /// Keeps an object in use until the last step is seen.
    #[inline]
    pub fn lease(&mut self, usage: &Usage) {
        match self.leases.get(&usage.id) {
            Some(lease) => lease.until.store(self.tick, Relaxed),
            None => self.first_lease(usage),
        }
    }

    /// Each side sheds the leases of departed parties before it grows.
    #[cold]
    fn first_lease(&mut self, usage: &Usage) {
        let lease = Arc::new(Lease {
            timeline: self.timeline.clone(),
            until: AtomicU64::new(self.tick),
            list: self.list.clone(),
        });
        if self.leases.len() == self.leases.capacity() {
            self.leases.retain(|_, lease| is_shared(lease));
            self.leases.reserve(self.leases.len());
        }
        self.leases.insert(usage.id, lease.clone());
        let mut leases = usage.leases.lock();
        if leases.len() == leases.capacity() {
            leases.retain(is_shared);
            let kept = leases.len();
            leases.reserve(kept);
        }
        leases.push(lease);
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
