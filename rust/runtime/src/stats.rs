//! Counts of what the runtime has done and holds. Each is kept under a lock that is taken anyway.

use std::ops::AddAssign;

/// Counts over all devices.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Kernels launched.
    pub launches: u64,
    /// Appends to an immediate list or a queue.
    pub submissions: u64,
    /// Slabs and blocks asked of the driver for the program's allocations.
    pub driver_allocations: u64,
    /// Bytes of those that are held now.
    pub reserved_bytes: u64,
    /// Bytes of those that live allocations occupy.
    pub used_bytes: u64,
    /// Distinct kernels with unfinished launches, summed over streams.
    pub retained_kernels: u64,
    /// Native events alive.
    pub native_events: u64,
    /// Immediate lists and queues alive.
    pub native_lists: u64,
    /// Modules made.
    pub compilations: u64,
    /// Those of them that came from the disk cache.
    pub cache_hits: u64,
    /// Allocations made.
    pub allocations: u64,
    /// Bytes that those have added up to.
    pub allocated_bytes: u64,
}

/// A lane's share of the counts.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub launches: u64,
    pub submissions: u64,
}

impl Counts {
    pub fn add_to(self, stats: &mut Stats) {
        stats.launches += self.launches;
        stats.submissions += self.submissions;
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.launches += other.launches;
        self.submissions += other.submissions;
    }
}
