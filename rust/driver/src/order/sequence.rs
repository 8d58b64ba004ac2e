//! The order of work, and how much of it the host has seen end.
//!
//! A *sequence* is a series of steps that end in order, and a step's number in it is its *tick*. A
//! *position* is a sequence and a tick. An *edge* says that a step comes after a position of
//! another sequence. A position is seen only once everything before it is, on every sequence.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::*};

use parking_lot::Mutex;

use super::Signal;

#[derive(Default)]
pub struct Sequence {
    /// The id of its stream, or 0.
    stream: u64,
    /// Whatever that stream does from now on comes after this tick.
    joined: AtomicU64,
    seen: AtomicU64,
    /// Those of steps not yet seen, by rising tick, each with a tick of its own.
    edges: Mutex<VecDeque<(u64, Predecessor)>>,
}

/// What a step comes after.
#[derive(Clone)]
pub enum Predecessor {
    StepEnd(StepEnd),
    /// Whatever will give this signal, which was not known when the wait was appended.
    Signal(Arc<Signal>),
}

impl Predecessor {
    fn position(self) -> Option<StepEnd> {
        match self {
            Self::StepEnd(position) => Some(position),
            Self::Signal(signal) => signal.source().into_position(),
        }
    }
}

impl Sequence {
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

    /// As [`Self::see`], for a sequence with no edges and one writer.
    pub fn skip_to(&self, tick: u64) {
        self.seen.store(tick, Release);
    }

    pub fn add_edge(&self, tick: u64, cause: Predecessor) {
        self.edges.lock().push_back((tick, cause));
    }

    /// Something unseen that comes before `tick`. Edges from seen positions are dropped on the way.
    fn unseen_cause(&self, tick: u64) -> Option<StepEnd> {
        let mut passed = 0;
        loop {
            let mut edges = self.edges.lock();
            while edges.pop_front_if(|(at, _)| *at <= passed).is_some() {}
            let (at, cause) = edges.front().filter(|(at, _)| *at <= tick)?.clone();
            drop(edges);
            match cause.position() {
                Some(position) if !position.is_seen() => return Some(position),
                _ => passed = at,
            }
        }
    }

    /// The last edge up to `tick`.
    fn last_edge(&self, tick: u64) -> Option<(u64, Predecessor)> {
        let edges = self.edges.lock();
        let count = edges.partition_point(|&(at, _)| at <= tick);
        edges.get(count.checked_sub(1)?).cloned()
    }

    /// Notes that the host has seen a step end. Its causes are marked first, so that a thread that
    /// finds a position seen finds them seen as well.
    pub fn see(&self, tick: u64) {
        let mut causes: Vec<StepEnd> = Vec::new();
        loop {
            let (sequence, tick) = causes
                .last()
                .map_or((self, tick), |position| (&position.sequence, position.tick));
            if let Some(cause) = sequence.unseen_cause(tick) {
                causes.push(cause);
                continue;
            }
            sequence.seen.fetch_max(tick, Release);
            if causes.pop().is_none() {
                return;
            }
        }
    }
}

/// The end of one step.
#[derive(Clone)]
pub struct StepEnd {
    pub(super) sequence: Arc<Sequence>,
    pub(super) tick: u64,
}

impl StepEnd {
    pub fn is_seen(&self) -> bool {
        self.sequence.has_seen(self.tick)
    }

    pub fn see(&self) {
        self.sequence.see(self.tick);
    }

    pub(super) fn is_on(&self, sequence: &Arc<Sequence>) -> bool {
        Arc::ptr_eq(&self.sequence, sequence)
    }

    /// Notes that the stream's main sequence now comes after this position, if it is of that
    /// stream.
    pub(super) fn join(&self, stream: u64) {
        if self.sequence.stream == stream {
            self.sequence.joined.fetch_max(self.tick, Relaxed);
        }
    }

    /// Whether this position is sure to be passed before `later`, the newest step of a stream, is.
    pub fn precedes(&self, later: &Self) -> bool {
        let covered = |by: &Self| by.is_on(&self.sequence) && self.tick <= by.tick;
        let is_joined =
            self.sequence.stream == later.sequence.stream && self.sequence.is_joined(self.tick);
        if is_joined || self.is_seen() {
            return true;
        }
        // Backwards and breadth first: the edge sought is nearly always among the last few.
        let mut frontier = VecDeque::from([later.clone()]);
        let mut followed = HashSet::new();
        while let Some(position) = frontier.pop_front() {
            if covered(&position) {
                return true;
            }
            if let Some((tick, cause)) = position.sequence.last_edge(position.tick)
                && followed.insert((Arc::as_ptr(&position.sequence), tick))
            {
                frontier.extend(cause.position());
                frontier.push_back(Self {
                    tick: tick - 1,
                    ..position
                });
            }
        }
        // Another thread may have seen the path, and dropped its edges, meanwhile.
        self.is_seen()
    }
}

/// Some positions, of which only the last on each sequence is kept.
#[derive(Default)]
pub struct StepEnds(Vec<StepEnd>);

impl StepEnds {
    #[inline]
    pub(super) fn note(&mut self, sequence: &Arc<Sequence>, tick: u64) {
        match self.0.iter_mut().find(|position| position.is_on(sequence)) {
            Some(position) => position.tick = position.tick.max(tick),
            None => self.add(sequence, tick),
        }
    }

    fn add(&mut self, sequence: &Arc<Sequence>, tick: u64) {
        self.0.retain(|position| !position.is_seen());
        self.0.push(StepEnd {
            sequence: sequence.clone(),
            tick,
        });
    }

    pub fn are_seen(&self) -> bool {
        self.0.iter().all(StepEnd::is_seen)
    }

    pub fn precede(&self, later: &StepEnd) -> bool {
        self.0.iter().all(|position| position.precedes(later))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
