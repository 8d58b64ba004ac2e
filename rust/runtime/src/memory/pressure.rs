//! When device memory should make the caller's garbage collector run.
//!
//! A collector sees only the few bytes of each array's handle, so left alone it would let dead
//! arrays fill the device. The allowance between collections grows with what survives them, which
//! keeps their cost in step with allocation.

#![forbid(unsafe_code)]

use crate::error::Collection;

/// The least allocation between collections, where the limit allows.
const ALLOWANCE: u64 = 128 << 20;
/// What was found needed shrinks by one part in so many whenever it puts off a collection.
const TRUST: u64 = 1024;

pub struct Pressure {
    allowance: u64,
    /// The least use since the last collection.
    floor: u64,
    /// The least use since the last full collection.
    full_floor: u64,
    /// What survived the last collection, or `None` until the next call has seen that.
    needed: Option<u64>,
}

impl Pressure {
    pub fn new(limit: u64) -> Self {
        Self {
            allowance: ALLOWANCE.min(limit / 4),
            floor: 0,
            full_floor: 0,
            needed: Some(0),
        }
    }

    /// The collection that is due with `used` bytes in use. It is taken to follow, so a caller with
    /// no collector is asked ever more rarely.
    #[inline]
    pub fn due(&mut self, used: u64) -> Option<Collection> {
        let needed = self.needed.get_or_insert(used);
        self.floor = self.floor.min(used);
        self.full_floor = self.full_floor.min(used);
        if used - self.floor <= self.allowance.max(self.floor / 2) {
            return None;
        }
        // A loop that frees its own large arrays rises from the floor in every round, with no garbage.
        // So a use that has been found needed is trusted, though a little less each time.
        if used <= *needed + self.allowance {
            *needed -= *needed / TRUST;
            return None;
        }
        self.needed = None;
        // Quick collections that free too little mean that the garbage is old.
        let survivors = std::mem::replace(&mut self.floor, used);
        if survivors - self.full_floor <= self.allowance.max(self.full_floor) {
            return Some(Collection::Quick);
        }
        self.full_floor = used;
        Some(Collection::Full)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: u64 = 4 << 20;

    /// Allocates 10,000 times. Returns the peak use and the number of collections.
    fn simulate(collect: impl Fn(Collection, u64) -> u64) -> (u64, u32) {
        let (mut pressure, mut used, mut peak, mut collections) = (Pressure::new(1 << 40), 0, 0, 0);
        for _ in 0..10_000 {
            while let Some(collection) = pressure.due(used) {
                used = collect(collection, used);
                collections += 1;
            }
            used += STEP;
            peak = peak.max(used);
        }
        (peak, collections)
    }

    #[test]
    fn young_garbage_stays_within_the_allowance() {
        assert_eq!(simulate(|_, _| 0).0, ALLOWANCE + STEP);
    }

    #[test]
    fn old_garbage_brings_on_a_full_collection() {
        let (peak, _) = simulate(|how, used| if how == Collection::Full { 0 } else { used });
        assert_eq!(peak, 2 * (ALLOWANCE + STEP));
    }

    #[test]
    fn a_loop_that_frees_its_own_arrays_is_seldom_collected() {
        let (mut pressure, mut asked) = (Pressure::new(1 << 40), Vec::new());
        for parts in [2, 6, 10].repeat(100) {
            while let Some(collection) = pressure.due(parts * ALLOWANCE) {
                asked.push(collection);
            }
        }
        assert!(asked.len() < 5 && !asked[2..].contains(&Collection::Full));
    }

    #[test]
    fn live_data_is_collected_only_logarithmically_often() {
        assert!(simulate(|_, used| used).1 < 20);
    }
}
