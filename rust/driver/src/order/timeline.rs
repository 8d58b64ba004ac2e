//! The order of work, and how much of it the host has seen end.
//!
//! A timeline numbers steps that end in order. An edge says that a step comes after a point of
//! another timeline. A point is seen only once everything before it is, on every timeline.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::*};

use parking_lot::Mutex;

use super::Signal;

#[derive(Default)]
pub struct Timeline {
    /// The id of its stream's feed, or 0.
    stream: u64,
    /// Whatever that stream does from now on comes after this tick.
    joined: AtomicU64,
    seen: AtomicU64,
    /// Those of steps not yet seen, by rising tick, each with a tick of its own.
    edges: Mutex<VecDeque<(u64, Cause)>>,
}

/// What a step comes after.
#[derive(Clone)]
pub enum Cause {
    Point(Point),
    /// Whatever will give this signal, which was not known when the wait was appended.
    Signal(Arc<Signal>),
}

impl Cause {
    fn point(self) -> Option<Point> {
        match self {
            Self::Point(point) => Some(point),
            Self::Signal(signal) => signal.source().into_point(),
        }
    }
}

impl Timeline {
    pub fn new(stream: u64, joined: u64) -> Arc<Self> {
        Arc::new(Self {
            stream,
            joined: joined.into(),
            ..Self::default()
        })
    }

    pub fn is_joined(&self, tick: u64) -> bool {
        self.joined.load(Relaxed) >= tick
    }

    pub fn has_seen(&self, tick: u64) -> bool {
        self.seen.load(Acquire) >= tick
    }

    /// As [`Self::see`], for a timeline with no edges and one writer.
    pub fn skip_to(&self, tick: u64) {
        self.seen.store(tick, Release);
    }

    pub fn add_edge(&self, tick: u64, cause: Cause) {
        self.edges.lock().push_back((tick, cause));
    }

    /// Something unseen that comes before `tick`. Edges from seen points are dropped on the way.
    fn unseen_cause(&self, tick: u64) -> Option<Point> {
        let mut passed = 0;
        loop {
            let mut edges = self.edges.lock();
            while edges.pop_front_if(|(at, _)| *at <= passed).is_some() {}
            let (at, cause) = edges.front().filter(|(at, _)| *at <= tick)?.clone();
            drop(edges);
            match cause.point() {
                Some(point) if !point.is_seen() => return Some(point),
                _ => passed = at,
            }
        }
    }

    /// The last edge up to `tick`.
    fn last_edge(&self, tick: u64) -> Option<(u64, Cause)> {
        let edges = self.edges.lock();
        let count = edges.partition_point(|&(at, _)| at <= tick);
        edges.get(count.checked_sub(1)?).cloned()
    }

    /// Notes that the host has seen a step end. Its causes are marked first, so that a thread that
    /// finds a point seen finds them seen as well.
    pub fn see(&self, tick: u64) {
        let mut causes: Vec<Point> = Vec::new();
        loop {
            let (timeline, tick) = causes
                .last()
                .map_or((self, tick), |point| (&point.timeline, point.tick));
            if let Some(cause) = timeline.unseen_cause(tick) {
                causes.push(cause);
                continue;
            }
            timeline.seen.fetch_max(tick, Release);
            if causes.pop().is_none() {
                return;
            }
        }
    }
}

/// The end of one step.
#[derive(Clone)]
pub struct Point {
    pub(super) timeline: Arc<Timeline>,
    pub(super) tick: u64,
}

impl Point {
    pub fn is_seen(&self) -> bool {
        self.timeline.has_seen(self.tick)
    }

    pub fn see(&self) {
        self.timeline.see(self.tick);
    }

    pub(super) fn is_on(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline)
    }

    /// Notes that the stream's main timeline now comes after this point, if it is of that stream.
    pub(super) fn join(&self, stream: u64) {
        if self.timeline.stream == stream {
            self.timeline.joined.fetch_max(self.tick, Relaxed);
        }
    }

    /// Whether this point is sure to be passed before `later`, the newest step of a stream, is.
    pub fn precedes(&self, later: &Self) -> bool {
        let covered = |by: &Self| by.is_on(&self.timeline) && self.tick <= by.tick;
        let is_joined =
            self.timeline.stream == later.timeline.stream && self.timeline.is_joined(self.tick);
        if is_joined || self.is_seen() {
            return true;
        }
        // Backwards and breadth first: the edge sought is nearly always among the last few.
        let mut frontier = VecDeque::from([later.clone()]);
        let mut followed = HashSet::new();
        while let Some(point) = frontier.pop_front() {
            if covered(&point) {
                return true;
            }
            if let Some((tick, cause)) = point.timeline.last_edge(point.tick)
                && followed.insert((Arc::as_ptr(&point.timeline), tick))
            {
                frontier.extend(cause.point());
                frontier.push_back(Self {
                    tick: tick - 1,
                    ..point
                });
            }
        }
        // Another thread may have seen the path, and dropped its edges, meanwhile.
        self.is_seen()
    }
}

/// Some points, of which only the last on each timeline is kept.
#[derive(Default)]
pub struct Points(Vec<Point>);

impl Points {
    #[inline]
    pub(super) fn note(&mut self, timeline: &Arc<Timeline>, tick: u64) {
        match self.0.iter_mut().find(|point| point.is_on(timeline)) {
            Some(point) => point.tick = point.tick.max(tick),
            None => self.add(timeline, tick),
        }
    }

    fn add(&mut self, timeline: &Arc<Timeline>, tick: u64) {
        self.0.retain(|point| !point.is_seen());
        self.0.push(Point {
            timeline: timeline.clone(),
            tick,
        });
    }

    pub fn are_seen(&self) -> bool {
        self.0.iter().all(Point::is_seen)
    }

    pub fn precede(&self, later: &Point) -> bool {
        self.0.iter().all(|point| point.precedes(later))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
