//! Running a graph: as one native list where the driver allows, else step by step.
//!
//! A list cannot be submitted again while it is in flight, so the graph keeps its steps and records
//! another when all of its lists are busy. It has kernel handles of its own, which no lane retains;
//! a lane holds the whole graph instead, until the replay has completed.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Recording, Step};
use crate::device::Device;
use crate::error::require;
use crate::kernel::{Binding, Launch, Parameter};
use crate::lane::{Held, Report, State};
use crate::lock::{Mutex, Rank};
use crate::memory::Claim;
use crate::native::{Command, List};
use crate::timeline::Use;
use crate::{Error, GraphId, KernelId, Result, Runtime, StreamId};

/// A closed list of all the steps.
struct Recorded {
    list: List,
    /// The report whose addresses are among its arguments.
    report: u64,
    last: Use,
}

/// The steps, with the native kernels that turn them into commands.
struct Program {
    recording: Recording,
    bindings: FxHashMap<KernelId, Binding>,
}

/// Fields drop in order: lists before the kernels that they name.
struct Graph {
    /// Least recently submitted first.
    lists: Vec<Recorded>,
    program: Program,
    launches: u64,
    spill: u32,
    /// Some kernel draws random numbers, so each replay needs new arguments.
    seeded: bool,
    destroyed: bool,
}

#[derive(Clone)]
pub struct SharedGraph {
    device: &'static Device,
    graph: Arc<Mutex<Graph>>,
}

impl SharedGraph {
    pub(super) fn new(device: &'static Device, recording: Recording) -> Self {
        let signatures = recording.steps.iter().filter_map(|step| match step {
            Step::Launch { kernel, .. } => Some(&kernel.signature),
            Step::Transfer(_) => None,
        });
        let graph = Graph {
            lists: Vec::new(),
            launches: signatures.clone().count() as u64,
            spill: signatures.clone().map(|s| s.info.spill).max().unwrap_or(0),
            seeded: signatures
                .clone()
                .any(|s| s.arguments.contains(&Parameter::Seed)),
            destroyed: false,
            program: Program {
                recording,
                bindings: FxHashMap::default(),
            },
        };
        let graph = Arc::new(Mutex::new(Rank::Graph, graph));
        Self { device, graph }
    }
}

impl Program {
    fn len(&self) -> usize {
        self.recording.steps.len()
    }

    /// The command of one step, which must be appended before the next is asked for.
    fn command(&mut self, index: usize, seed: u64, report: &mut Report) -> Result<Command<'_>> {
        match &self.recording.steps[index] {
            Step::Transfer(transfer) => Ok(transfer.command()),
            Step::Launch {
                id,
                kernel,
                grid,
                block,
                bases,
            } => {
                let binding = match self.bindings.entry(*id) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(kernel.bind()?),
                };
                let launch = Launch {
                    kernel: *id,
                    signature: &kernel.signature,
                    grid: *grid,
                    block,
                    bases,
                    seed: seed.wrapping_add(index as u64),
                };
                binding.prepare(&launch, report)
            }
        }
    }
}

impl Graph {
    fn run(&mut self, state: &mut State, seed: u64) -> Result {
        state.admit()?;
        state.admit_spill(self.spill)?;
        if self.program.len() == 0 {
            return Ok(());
        }
        if state.runs_lists() {
            let list = self.idle_list(state, seed)?;
            let issued = state.issue(c"[graph]", Command::Run(&list), self.program.len() as u64);
            let (report, last) = (state.report.serial, state.tail());
            self.lists.push(Recorded { list, report, last });
            issued?;
        } else {
            for index in 0..self.program.len() {
                let command = self.program.command(index, seed, &mut state.report);
                // Once a step has gone out, the rest cannot be taken back or tried again.
                let command = command.map_err(|e| if index > 0 { state.fail(e) } else { e })?;
                state.issue(c"[step of a graph]", command, 1)?;
            }
        }
        state.count_launches(self.launches);
        Ok(())
    }

    /// A closed list of the steps that is not in flight.
    fn idle_list(&mut self, state: &mut State, seed: u64) -> Result<List> {
        state.poll()?;
        let idle = self.lists.iter().position(|list| list.last.is_done());
        let mut list = match idle.map(|index| self.lists.remove(index)) {
            Some(idle) if idle.report == state.report.serial && !self.seeded => {
                return Ok(idle.list);
            }
            Some(Recorded { mut list, .. }) => list.reset().map(|()| list)?,
            None => List::regular(state.tail().lane.device.context)?,
        };
        for index in 0..self.program.len() {
            list.push(self.program.command(index, seed, &mut state.report)?)?;
        }
        list.close().map(|()| list)
    }
}

impl Runtime {
    /// Runs a graph on a stream of its device, as one operation.
    pub fn replay(&self, stream: StreamId, id: GraphId) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        if route.capture()?.is_some() {
            return Err(Error::InvalidState(
                "a graph cannot be replayed inside a capture",
            ));
        }
        let shared = self.graphs.lock(id)?.clone();
        require!(
            shared.device.is(route.device),
            "the graph was captured on device {}, but the stream is on device {}",
            shared.device.index,
            route.device.index
        );
        let mut graph = shared.graph.lock();
        if graph.destroyed {
            return Err(crate::handle::Handle::invalid(id));
        }
        let Recording { memory, after, .. } = &mut graph.program.recording;
        after.retain(|work| !work.is_done());
        for &work in &*after {
            route.lanes.iter().try_for_each(|lane| lane.follow(work))?;
        }
        let mut claim = Claim::default();
        claim.lock_for_graph(self, memory.iter().copied())?;
        let seed = route.seed;
        route.run(&mut claim, |state| {
            let ran = graph.run(state, seed);
            state.hold(state.tail().seq, Held::Graph(shared.graph.clone()));
            ran
        })?;
        route.seed = seed.wrapping_add(graph.program.len() as u64);
        Ok(())
    }

    /// Lets go of a graph. It never waits: a replay that is running keeps what it needs.
    pub fn destroy_graph(&self, graph: GraphId) -> Result {
        let shared = self.graphs.remove(graph)?;
        let mut graph = shared.graph.lock();
        graph.destroyed = true;
        graph.program.recording.release_memory(self);
        Ok(())
    }
}
