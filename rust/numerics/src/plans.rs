//! The plans of Fourier transforms: those that the program holds, and a few recent ones.
//!
//! A program that just calls `fft(x)` plans anew each time. Keeping the recent plans makes that cheap.

#![forbid(unsafe_code)]

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use oneapi_runtime::{Error, Result};
use parking_lot::Mutex;

use crate::{Location, Prepared, Transform, require};

/// How many plans are kept although the program may hold none of them.
const RECENT: usize = 16;

/// Names a plan. No number is used twice, and none is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlanId(pub u64);

pub struct Plan {
    pub device: u32,
    pub transform: Transform,
    /// The sizes of the input and the output.
    pub bytes: [u64; 2],
    pub prepared: Prepared,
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

/// Making a plan and dropping one can both be slow, so neither happens under the lock.
#[derive(Default)]
pub struct Plans(Mutex<Table>);

#[derive(Default)]
struct Table {
    held: HashMap<PlanId, Arc<Plan>>,
    /// The latest first.
    recent: VecDeque<Arc<Plan>>,
    issued: u64,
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
        let known = self
            .0
            .lock()
            .recent
            .iter()
            .find(|plan| suits(plan))
            .cloned();
        let plan = known.map_or_else(|| make().map(Arc::new), Ok)?;

        let mut table = self.0.lock();
        let place = table.recent.iter().position(suits).unwrap_or(RECENT - 1);
        let displaced = table.recent.remove(place);
        table.recent.push_front(plan.clone());
        table.issued += 1;
        let id = PlanId(table.issued);
        table.held.insert(id, plan);
        drop(table);
        drop(displaced);
        Ok(id)
    }

    pub fn get(&self, id: PlanId) -> Result<Arc<Plan>> {
        self.0.lock().held.get(&id).cloned().ok_or(UNKNOWN)
    }

    pub fn remove(&self, id: PlanId) -> Result {
        let plan = self.0.lock().held.remove(&id);
        plan.map(drop).ok_or(UNKNOWN)
    }
}

const UNKNOWN: Error = Error::InvalidHandle {
    kind: "plan",
    problem: "is null or stale",
};
