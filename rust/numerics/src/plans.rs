//! The plans of Fourier transforms: those that the program holds, and a few recent ones.
//!
//! A program that just calls `fft(x)` plans anew each time. Keeping the recent plans makes that cheap.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::sync::Arc;

use oneapi_runtime::{Location, PlanId, Result, Table, require};
use parking_lot::Mutex;

use crate::{PreparedCall, Transform};

/// How many plans are kept although the program may hold none of them.
const RECENT: usize = 16;

pub struct Plan {
    pub device: u32,
    pub transform: Transform,
    /// The sizes of the input and the output.
    pub bytes: [u64; 2],
    pub prepared: PreparedCall,
}

impl Plan {
    /// Passes if the plan can run on that device, between those places.
    pub fn check(&self, device: u32, to: Location, from: Location) -> Result {
        require!(
            device == self.device,
            "the plan was made for device {}, but the stream is on device {device}",
            self.device
        );
        let alignment = self.transform.complex_bytes() as u64;
        require!(
            to.1.is_multiple_of(alignment) && from.1.is_multiple_of(alignment),
            "the arrays of a transform must be aligned to {alignment} bytes"
        );
        let distance = to.1.abs_diff(from.1);
        let apart = to.0 != from.0 || distance >= self.bytes[usize::from(to.1 < from.1)];
        require!(
            if self.transform.in_place {
                to == from
            } else {
                apart
            },
            "a transform's output must be its input if it is in place, and else not overlap it"
        );
        Ok(())
    }
}

/// Making a plan and dropping one can both be slow, so neither happens under a lock.
#[derive(Default)]
pub struct Plans {
    held: Table<PlanId, Arc<Plan>>,
    /// The latest first.
    recent: Mutex<VecDeque<Arc<Plan>>>,
}

impl Plans {
    /// Names a recent plan for that transform, or else the one that `make` gives.
    pub fn insert(
        &self,
        device: u32,
        transform: Transform,
        make: impl FnOnce() -> Result<Plan>,
    ) -> Result<PlanId> {
        let suits = |plan: &Arc<Plan>| (plan.device, plan.transform) == (device, transform);
        let known = self.recent.lock().iter().find(|it| suits(it)).cloned();
        let plan = known.map_or_else(|| make().map(Arc::new), Ok)?;

        let mut recent = self.recent.lock();
        let place = recent.iter().position(suits).unwrap_or(RECENT - 1);
        let displaced = recent.remove(place);
        recent.push_front(plan.clone());
        drop(recent);
        drop(displaced);
        Ok(self.held.insert(plan))
    }

    pub fn get(&self, id: PlanId) -> Result<Arc<Plan>> {
        self.held.get(id)
    }

    pub fn remove(&self, id: PlanId) -> Result {
        self.held.remove(id).map(drop)
    }
}
