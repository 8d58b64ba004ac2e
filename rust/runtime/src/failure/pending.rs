//! The failures that a synchronisation has yet to throw.
//!
//! A failure that has spoiled some allocation must stay itself here, so that a throw from either
//! side counts for both. The others are merged, which bounds the list by the spoiled allocations.

use std::sync::Arc;

use super::Failure;

/// A shorter list is not worth merging.
const FEWEST_TO_MERGE: usize = 16;
/// Merging keeps so many different errors apart. A foreign kernel can make up any number.
const DISTINCT_ERRORS: usize = 256;

/// Failures, oldest first, each with the place `P` in its stream at which it happened.
pub struct Pending<P> {
    entries: Vec<(P, Arc<Failure>)>,
    merge_at: usize,
}

impl<P> Default for Pending<P> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            merge_at: FEWEST_TO_MERGE,
        }
    }
}

impl<P: Copy> Pending<P> {
    pub fn push(&mut self, place: P, failure: Arc<Failure>) {
        if self.entries.len() >= self.merge_at {
            self.merge();
        }
        self.entries.push((place, failure));
    }

    fn merge(&mut self) {
        // Where the failures that no allocation holds have gone in the new list.
        let mut merged: Vec<usize> = Vec::new();
        for (place, failure) in std::mem::take(&mut self.entries) {
            if Arc::strong_count(&failure) == 1 {
                let is_alike = |&&index: &&usize| self.entries[index].1.error == failure.error;
                let overflow = merged.get(DISTINCT_ERRORS - 1);
                if let Some(&index) = merged.iter().find(is_alike).or(overflow) {
                    let kept = &mut self.entries[index].1;
                    *kept = kept.merged(&failure);
                    continue;
                }
                merged.push(self.entries.len());
            }
            self.entries.push((place, failure));
        }
        self.merge_at = FEWEST_TO_MERGE.max(2 * self.entries.len());
    }

    pub fn iter(&self) -> impl Iterator<Item = (P, &Arc<Failure>)> {
        self.entries.iter().map(|(place, it)| (*place, it))
    }

    pub fn remove(&mut self, is_settled: impl Fn(&Failure) -> bool) {
        self.entries.retain(|(_, failure)| !is_settled(failure));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::failure::StreamSerial;

    fn fault(site: u64) -> Arc<Failure> {
        Failure::new(Error::KernelFault(site), StreamSerial::new())
    }

    fn check(test: fn(&mut Pending<u64>)) {
        shuttle::check_random(move || test(&mut Pending::default()), 1);
    }

    #[test]
    fn merging_keeps_each_error_and_each_failure_that_data_holds() {
        check(|pending| {
            let held = fault(1);
            pending.push(0, held.clone());
            (1..1000).for_each(|place| pending.push(place, fault(place % 3)));
            assert!(pending.iter().count() <= FEWEST_TO_MERGE);
            assert!(pending.iter().any(|(_, it)| Arc::ptr_eq(it, &held)));
            let firsts: Vec<_> = pending.iter().take(4).map(|(place, _)| place).collect();
            assert_eq!(firsts, [0, 1, 2, 3]);
        });
    }

    #[test]
    fn an_unthrown_failure_is_not_lost_among_thrown_ones() {
        check(|pending| {
            for place in 0..100 {
                let failure = fault(1);
                (place != 5).then(|| failure.note_thrown());
                pending.push(place, failure);
            }
            pending.remove(Failure::is_thrown);
            assert_eq!(pending.iter().count(), 1);
        });
    }

    #[test]
    fn ever_new_errors_do_not_grow_the_list() {
        check(|pending| {
            (0..2000).for_each(|place| pending.push(place, fault(place)));
            assert!(pending.iter().count() <= 2 * DISTINCT_ERRORS);
        });
    }
}
