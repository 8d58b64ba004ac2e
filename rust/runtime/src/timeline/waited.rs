//! What a lane has already made the device wait for. Forgetting costs only a repeated wait.

use smallvec::SmallVec;

use super::{LaneId, Seq};

const CAPACITY: usize = 8;

/// The furthest operation waited for on each of the last few other lanes, oldest first.
#[derive(Default)]
pub struct Waited(SmallVec<[(LaneId, Seq); CAPACITY]>);

impl Waited {
    pub fn covers(&self, lane: LaneId, seq: Seq) -> bool {
        self.0.iter().any(|&(id, upto)| id == lane && upto >= seq)
    }

    pub fn note(&mut self, lane: LaneId, seq: Seq) {
        self.0.retain(|entry| entry.0 != lane);
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push((lane, seq));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_covers_earlier_work_of_that_lane_only() {
        let mut waited = Waited::default();
        waited.note(LaneId(1), Seq(10));
        assert!(waited.covers(LaneId(1), Seq(10)));
        assert!(!waited.covers(LaneId(1), Seq(11)));
        assert!(!waited.covers(LaneId(2), Seq(1)));
    }

    #[test]
    fn the_oldest_lane_is_forgotten_first() {
        let mut waited = Waited::default();
        (0..=CAPACITY as u32).for_each(|lane| waited.note(LaneId(lane), Seq(1)));
        assert!(!waited.covers(LaneId(0), Seq(1)));
        assert!(waited.covers(LaneId(1), Seq(1)));
    }
}
