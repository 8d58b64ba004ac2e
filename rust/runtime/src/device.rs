//! Everything that the runtime keeps for one device.

use std::collections::VecDeque;
use std::time::Instant;

use crate::gate::Gate;
use crate::lane::{Events, Lane, LaneKind, Roster};
use crate::lock::{Mutex, Rank};
use crate::memory::Heap;
use crate::native::Context;
use crate::profile::Profiler;
use crate::timer::Timer;
use crate::{Error, Result, Settings};

/// A device. Like its lanes it lives for ever, so that the hot path counts no references.
pub struct Device {
    pub index: u32,
    pub context: &'static Context,
    pub settings: Settings,
    pub roster: Roster,
    pub events: Events,
    pub timer: Timer,
    pub profiler: Profiler,
    /// The program's memory.
    pub heap: Heap,
    /// Pinned memory that transfers pass through.
    pub staging: Heap,
    /// Print buffers that the program has not taken yet.
    pub output: Mutex<VecDeque<Vec<u8>>>,
    courier: Mutex<Option<&'static Lane>>,
}

impl Device {
    pub fn new(
        index: u32,
        context: &'static Context,
        gate: &'static Gate,
        settings: &Settings,
    ) -> &'static Self {
        let total = context.properties.memory;
        let limit = settings.memory_limit.map_or(total, |limit| limit.of(total));
        Box::leak(Box::new(Self {
            index,
            context,
            settings: settings.clone(),
            roster: Roster::new(),
            events: Events::new(context),
            timer: Timer::new(settings.batch_timeout),
            profiler: Profiler::new(),
            heap: Heap::new(context, gate, limit),
            staging: Heap::new(context, gate, total),
            output: Mutex::new(Rank::Leaf, VecDeque::new()),
            courier: Mutex::new(Rank::Courier, None),
        }))
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// The lane that fetches clean memory for the host. It never waits for another lane, so a
    /// download is not held up by work that has nothing to do with it.
    pub fn courier(&'static self) -> Result<&'static Lane> {
        let mut courier = self.courier.lock();
        match *courier {
            Some(lane) => Ok(lane),
            None => Ok(*courier.insert(self.roster.acquire(self, LaneKind::default())?)),
        }
    }

    /// Refuses more work, and waits for the rest until `deadline`. Says whether the device is idle.
    pub fn stop(&self, deadline: Instant) -> bool {
        // In this order, so that no other thread submits to a lane that has been drained.
        let usable = self.context.usable();
        self.context.end();
        let drained = usable.and_then(|()| self.roster.drain(deadline));
        if drained == Ok(true) {
            // Nobody waited for these kernels, so what they printed is still in their lanes.
            for lane in self.roster.iter() {
                lane.visit(|state| state.report.collect_output());
            }
        }
        drained.unwrap_or_else(|error| error == Error::DeviceLost)
    }

    /// Gives the last objects of a stopped, idle device back to its driver.
    pub fn destroy(&self) {
        self.profiler.clear();
        self.heap.clear();
        self.staging.clear();
        self.events.clear();
        self.context.destroy();
    }
}
