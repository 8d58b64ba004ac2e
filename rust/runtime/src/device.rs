//! Everything that the runtime keeps for one device.

use std::time::Instant;

use crate::failure::Spoilage;
use crate::gate::Gate;
use crate::lane::{Events, Lane, LaneKind, Roster, State};
use crate::lock::{Mutex, Rank};
use crate::memory::Heap;
use crate::native::Context;
use crate::output::Output;
use crate::profile::{Profiler, Reason};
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
    pub output: Output,
    pub spoilage: Spoilage,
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
            output: Output::new(context),
            spoilage: Spoilage::new(),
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

    /// Takes print buffers back from lanes that have finished, if many are out. Nobody may ever wait
    /// for such a lane, so one that is still at work gets a marker, and is asked again in its turn.
    pub fn reclaim_print_buffers(&self) {
        const LOOKS: usize = 4;
        let holders = std::iter::from_fn(|| self.output.next_to_ask()).take(LOOKS);
        for lane in holders.filter_map(|id| self.roster.get(id)) {
            if matches!(lane.tail().signal(Reason::OtherStream), Ok(None)) {
                lane.visit(State::collect_output);
            }
        }
    }

    /// Refuses more work, and waits for the rest until `deadline`. Says whether the device is idle.
    pub fn stop(&self, deadline: Instant) -> Result<bool> {
        // In this order, so that no other thread submits to a lane that has been drained.
        self.context.end();
        match self.context.is_lost() {
            true => Err(Error::DeviceLost),
            false => self.roster.drain(deadline),
        }
    }

    /// Gives the last objects of a stopped, idle device back to its driver.
    pub fn destroy(&self) {
        self.profiler.clear();
        self.output.clear();
        self.heap.clear();
        self.staging.clear();
        self.events.clear();
        self.context.destroy();
    }
}
