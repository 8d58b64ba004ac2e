//! Which commands still name a kernel, an allocation or an event.
//!
//! A timeline and an object that it uses share a *lease*: the tick of the last use. Renewing it is
//! a plain store, and it lapses by itself when that tick is seen, so a launch counts no references
//! and finishing one costs nothing. A regular list is a timeline too, whose step ends at its reset.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::timeline::{Cause, Point, Points, Timeline};
use crate::refusal::{Result, refuse};

struct Lease {
    timeline: Arc<Timeline>,
    until: AtomicU64,
    /// Whether the timeline is a regular list's.
    recorded: bool,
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

    /// Refuses while a command names the object, which is a `noun`.
    pub fn check_idle(&self, noun: &str) -> Result<()> {
        match self.leases.lock().iter().find(|lease| !lease.has_lapsed()) {
            None => Ok(()),
            Some(lease) if lease.recorded => refuse!(
                ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                "a regular list names the {noun}, and has not been reset"
            ),
            Some(_) => refuse!(
                ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                "a command in flight names the {noun}: the host has not seen it end"
            ),
        }
    }
}

/// The appender's side of a timeline: its last step, and its leases.
#[derive(Default)]
pub struct Track {
    timeline: Arc<Timeline>,
    tick: u64,
    recorded: bool,
    leases: HashMap<u64, Arc<Lease>, BuildHasherDefault<IdHasher>>,
}

impl Track {
    /// The track of a regular list, with its first step begun.
    pub fn recording() -> Self {
        Self {
            tick: 1,
            recorded: true,
            ..Self::default()
        }
    }

    /// Lets go of all that a regular list has named.
    pub fn restart(&mut self) {
        self.timeline.see(self.tick);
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

    pub(super) fn ends_at(&self, point: &Point) -> bool {
        self.holds(point) && point.tick == self.tick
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
            recorded: self.recorded,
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
