//! The timeline: one mechanism for ordering, lifetime and reuse.
//!
//! A lane numbers its operations from 1 and never starts again. Completion only moves forward, so an
//! operation that is done stays done, and anybody may keep its number for as long as they like.

mod waited;

use std::collections::VecDeque;
use std::ops::Add;
use std::sync::atomic::{AtomicU64, Ordering};

pub use waited::Waited;

/// The number of an operation on its lane. Zero comes before them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seq(pub u64);

impl Seq {
    /// How many operations this lies beyond `earlier`.
    pub fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<u64> for Seq {
    type Output = Self;

    fn add(self, operations: u64) -> Self {
        Self(self.0 + operations)
    }
}

/// A [`Seq`] that is written under its lane's lock and read without it.
#[derive(Default)]
pub struct Published(AtomicU64);

impl Published {
    #[inline]
    pub fn get(&self) -> Seq {
        Seq(self.0.load(Ordering::Acquire))
    }

    #[inline]
    pub fn set(&self, seq: Seq) {
        self.0.store(seq.0, Ordering::Release);
    }
}

/// A lane's place among those of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneId(pub u32);

/// A [`Point`](crate::Point) within a device: one operation of one of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanePoint {
    pub lane: LaneId,
    pub seq: Seq,
}

/// A lane's numbers, the events `E` that report on them, and the things `H` that are kept until they
/// complete. It is plain data: `completed <= submitted <= recorded`, and marks and holds are sorted by
/// number.
pub struct Timeline<E, H> {
    recorded: Seq,
    submitted: Seq,
    completed: Seq,
    /// Each event signals that its operation, and so every earlier one, has completed.
    marks: VecDeque<(Seq, E)>,
    holds: VecDeque<(Seq, H)>,
}

impl<E, H> Timeline<E, H> {
    /// A timeline that goes on from `completed`.
    pub fn new(completed: Seq) -> Self {
        Self {
            recorded: completed,
            submitted: completed,
            completed,
            marks: VecDeque::new(),
            holds: VecDeque::new(),
        }
    }

    pub fn recorded(&self) -> Seq {
        self.recorded
    }

    pub fn submitted(&self) -> Seq {
        self.submitted
    }

    pub fn completed(&self) -> Seq {
        self.completed
    }

    /// How many operations are not known to have completed.
    pub fn backlog(&self) -> u64 {
        self.recorded.since(self.completed)
    }

    /// How many operations no event covers yet.
    pub fn unmarked(&self) -> u64 {
        let covered = self.marks.back().map_or(self.completed, |mark| mark.0);
        self.recorded.since(covered)
    }

    /// Spends numbers, and returns the last.
    pub fn record(&mut self, operations: u64) -> Seq {
        self.recorded = self.recorded + operations;
        self.recorded
    }

    /// Notes that all that is recorded was handed to the driver, whatever the driver answered.
    pub fn submit(&mut self) {
        self.submitted = self.recorded;
    }

    /// Notes that `event` signals the end of all that is submitted.
    pub fn mark(&mut self, event: E) {
        self.marks.push_back((self.submitted, event));
    }

    /// The earliest mark at or past `seq`.
    pub fn mark_covering(&self, seq: Seq) -> Option<&(Seq, E)> {
        self.marks
            .get(self.marks.partition_point(|mark| mark.0 < seq))
    }

    /// The marks, oldest first.
    pub fn marks(&self) -> impl Iterator<Item = &(Seq, E)> {
        self.marks.iter()
    }

    /// Keeps something until `seq` has completed.
    pub fn hold(&mut self, seq: Seq, held: H) {
        let place = self.holds.partition_point(|hold| hold.0 <= seq);
        self.holds.insert(place, (seq, held));
    }

    /// What is held, soonest to go first.
    pub fn holds(&self) -> impl Iterator<Item = &(Seq, H)> {
        self.holds.iter()
    }

    /// Notes that `seq` has completed. News may come late, and then changes nothing.
    pub fn complete(&mut self, seq: Seq) {
        debug_assert!(seq <= self.submitted);
        self.completed = self.completed.max(seq);
    }

    /// Takes out an event that has served.
    pub fn pop_passed_mark(&mut self) -> Option<E> {
        let completed = self.completed;
        Some(self.marks.pop_front_if(|mark| mark.0 <= completed)?.1)
    }

    /// Takes out something that the device no longer needs.
    pub fn pop_passed_hold(&mut self) -> Option<H> {
        let completed = self.completed;
        Some(self.holds.pop_front_if(|hold| hold.0 <= completed)?.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked_at(marks: &[u64]) -> Timeline<u64, char> {
        let mut timeline = Timeline::new(Seq(0));
        for &mark in marks {
            timeline.record(mark - timeline.recorded().0);
            timeline.submit();
            timeline.mark(mark);
        }
        timeline
    }

    #[test]
    fn a_use_is_covered_by_the_earliest_mark_at_or_past_it() {
        let timeline = marked_at(&[32, 64]);
        let covering = |seq| timeline.mark_covering(Seq(seq)).map(|mark| mark.1);
        assert_eq!(
            [1, 32, 33, 64, 65].map(covering),
            [Some(32), Some(32), Some(64), Some(64), None]
        );
    }

    #[test]
    fn things_are_let_go_by_their_last_use_and_not_by_arrival() {
        let mut timeline = marked_at(&[10, 20]);
        timeline.hold(Seq(15), 'b');
        timeline.hold(Seq(5), 'a');
        assert_eq!(timeline.pop_passed_hold(), None);
        timeline.complete(Seq(10));
        assert_eq!(timeline.pop_passed_hold(), Some('a'));
        assert_eq!(timeline.pop_passed_hold(), None);
        assert_eq!(timeline.pop_passed_mark(), Some(10));
        assert_eq!(timeline.pop_passed_mark(), None);
    }

    #[test]
    fn late_news_does_not_undo_completion() {
        let mut timeline = marked_at(&[10, 20]);
        timeline.complete(Seq(20));
        timeline.complete(Seq(10));
        assert_eq!((timeline.completed(), timeline.backlog()), (Seq(20), 0));
    }

    #[test]
    fn a_failed_submission_leaves_its_numbers_unmarked() {
        let mut timeline = marked_at(&[10]);
        timeline.record(5);
        timeline.submit();
        assert_eq!(timeline.unmarked(), 5);
        assert!(timeline.mark_covering(Seq(11)).is_none());
    }
}
