//! Graphs: work that is recorded once and run many times, as one native list where the driver allows,
//! and else step by step.
//!
//! A list cannot be submitted again while it is in flight, so the graph keeps its steps and records
//! another when all of its lists are busy. It has kernel handles of its own, which no lane retains;
//! a lane holds the whole graph instead, until the replay has completed.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::device::Device;
use crate::error::{Result, require};
use crate::handle::{GraphId, Handle, KernelId};
use crate::kernel::{Launch, Parameter};
use crate::lane::{Binding, Effect, FaultWords, Held, Reports, State, Use};
use crate::lock::{Mutex, Rank};
use crate::memory::{Allocations, Claim};
use crate::native::{Address, Command, Context, List};
use crate::operand::Operand;
use crate::output::PrintBuffer;
use crate::stream::{Recording, Route, Step, Work};

/// A list of all the steps.
struct Recorded {
    list: List,
    /// The fault word of each step that can fail. They are among the list's arguments, and so are its
    /// own, whichever lane runs it.
    faults: Box<[Option<Address>]>,
    /// The print buffer that is among its arguments.
    output: Option<PrintBuffer>,
    /// Its latest replay, if it is closed and has had one.
    last: Option<Use>,
}

type Bindings = FxHashMap<KernelId, Binding>;

/// Fields drop in order: lists before the kernels and the words that they name.
struct Graph {
    /// Least recently submitted first.
    lists: Vec<Recorded>,
    recording: Recording,
    bindings: Bindings,
    words: FaultWords,
    launches: u64,
    spill: u32,
    /// Some kernel draws random numbers, so each replay needs new arguments.
    seeded: bool,
    prints: bool,
    /// No step is a call that its library must make straight on the stream's list.
    can_be_recorded: bool,
    destroyed: bool,
}

#[derive(Clone)]
pub struct SharedGraph {
    device: &'static Device,
    graph: Arc<Mutex<Graph>>,
}

impl SharedGraph {
    pub fn new(device: &'static Device, recording: Recording) -> Self {
        let signatures = || recording.steps.iter().filter_map(Step::signature);
        let launches = signatures().count() as u64;
        let spill = signatures().map(|it| it.info.spill).max().unwrap_or(0);
        let seeded = signatures().any(|it| it.arguments.contains(&Parameter::Seed));
        let prints = signatures().any(|it| it.prints);
        let graph = Graph {
            lists: Vec::new(),
            can_be_recorded: recording.steps.iter().all(Step::can_be_recorded),
            recording,
            bindings: Bindings::default(),
            words: FaultWords::default(),
            launches,
            spill,
            seeded,
            prints,
            destroyed: false,
        };
        let graph = Arc::new(Mutex::new(Rank::Graph, graph));
        Self { device, graph }
    }

    /// Runs the graph, whose handle is `id`, on a stream. It is ordered like one launch.
    pub fn replay(&self, route: &mut Route, table: &Allocations, id: GraphId) -> Result {
        require!(
            self.device.context.is(route.device.context),
            "the graph was captured on device {}, but the stream is on device {}",
            self.device.context.index,
            route.device.context.index
        );
        let mut graph = self.graph.lock();
        if graph.destroyed {
            return Err(id.invalid());
        }
        if graph.prints {
            route.prepare_to_print();
        }
        let Recording { memory, after, .. } = &mut graph.recording;
        after.retain(|work| !work.is_done());
        for &work in &*after {
            route.lanes.iter().try_for_each(|lane| lane.follow(work))?;
        }
        let mut claim = Claim::default();
        let operands = memory.iter().map(|(&id, &access)| Operand::new(id, access));
        claim.lock_for_graph(table, operands)?;
        let counts = claim.iter_mut().map(|(_, it)| u64::from(it.rearrangements));
        require!(
            counts.sum::<u64>() == graph.recording.rearrangements,
            "a vector whose memory this graph uses has been resized since the capture, and the graph \
             still has its old place and length; capture the work again"
        );
        let seed = route.seed;
        route.run(&mut claim, |state| {
            let ran = graph.run(state, seed);
            state.hold(state.tail().seq, Held::Graph(self.graph.clone()));
            ran
        })?;
        route.seed = seed.wrapping_add(graph.recording.steps.len() as u64);
        Ok(())
    }

    /// Lets go of the graph's memory. A replay that is running keeps what it needs.
    pub fn destroy(self, table: &Allocations) {
        let mut graph = self.graph.lock();
        graph.destroyed = true;
        graph.recording.release_memory(table);
    }
}

impl Step {
    /// The step's command, which must be appended before the next is asked for.
    fn command(&self, bindings: &mut Bindings, seed: u64, reports: Reports) -> Result<Command<'_>> {
        match &self.work {
            Work::Transfer(transfer) => Ok(transfer.command()),
            Work::Call(call) => Ok(Command::Call(call, reports.fault.expect("it can fail"))),
            Work::Launch {
                id,
                kernel,
                grid,
                block,
                bases,
            } => {
                let binding = match bindings.entry(*id) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(Binding::new(kernel)?),
                };
                let launch = Launch {
                    kernel: *id,
                    signature: &kernel.signature,
                    grid: *grid,
                    block,
                    bases,
                    operands: &self.operands,
                    seed,
                };
                binding.prepare(&launch, reports)
            }
        }
    }

    /// Where the step would report to as a lane's next operation.
    fn reports(&self, state: &mut State) -> Result<Reports> {
        match self.signature() {
            Some(signature) => state.reports(signature),
            None => Ok(Reports {
                fault: self.can_fail().then(|| state.fault_word()).transpose()?,
                output: None,
            }),
        }
    }

    fn effect(&self, fault: Option<Address>) -> Effect<'_> {
        let footprint = self.footprint();
        Effect { footprint, fault }
    }
}

impl Graph {
    fn run(&mut self, state: &mut State, seed: u64) -> Result {
        state.admit()?;
        state.admit_spill(self.spill)?;
        if self.recording.steps.is_empty() {
            return Ok(());
        }
        match state.runs_lists() && self.can_be_recorded {
            true => self.run_as_list(state, seed)?,
            false => self.run_step_by_step(state, seed)?,
        }
        state.count_launches(self.launches);
        Ok(())
    }

    fn run_step_by_step(&mut self, state: &mut State, seed: u64) -> Result {
        let steps = &self.recording.steps;
        for (index, step) in steps.iter().enumerate() {
            let mut issue = || {
                let (reports, seed) = (step.reports(state)?, seed.wrapping_add(index as u64));
                let command = step.command(&mut self.bindings, seed, reports)?;
                state.issue(
                    c"[step of a graph]",
                    command,
                    1,
                    [step.effect(reports.fault)],
                )
            };
            match issue() {
                // Once a step has gone out, the rest cannot be taken back or tried again.
                Err(error) if index > 0 || state.check().is_err() => {
                    return Err(state.forgo(steps[index..].iter().map(Step::footprint), error));
                }
                issued => issued?,
            }
        }
        Ok(())
    }

    fn run_as_list(&mut self, state: &mut State, seed: u64) -> Result {
        state.poll()?;
        let output = self.prints.then(|| state.print_buffer()).transpose()?;
        let is_idle = |recorded: &Recorded| recorded.last.is_none_or(Use::is_done);
        let mut recorded = match self.lists.iter().position(is_idle) {
            Some(index) => self.lists.remove(index),
            None => self.new_list(state.tail().lane.services.context)?,
        };
        let mut issue = || {
            if recorded.last.is_none() || recorded.output != output || self.seeded {
                self.record(&mut recorded, seed, output)?;
            }
            let steps = self.recording.steps.iter().zip(&recorded.faults);
            let effects = steps.map(|(step, &fault)| step.effect(fault));
            let weight = recorded.faults.len() as u64;
            let issued = state.issue(c"[graph]", Command::Run(&recorded.list), weight, effects);
            recorded.last = Some(state.tail());
            issued
        };
        let issued = issue();
        self.lists.push(recorded);
        issued
    }

    fn new_list(&mut self, context: &'static Context) -> Result<Recorded> {
        let mut take_word = || {
            let word = self.words.peek(context)?;
            self.words.take(word);
            Ok(word)
        };
        let faults = (self.recording.steps.iter()).map(|step| step.can_fail().then(&mut take_word));
        Ok(Recorded {
            list: List::regular(context)?,
            faults: faults.map(Option::transpose).collect::<Result<_>>()?,
            output: None,
            last: None,
        })
    }

    /// Fills and closes a list that is not in flight.
    fn record(&mut self, into: &mut Recorded, seed: u64, output: Option<PrintBuffer>) -> Result {
        (into.last, into.output) = (None, output);
        into.list.reset()?;
        let output = output.map(|buffer| buffer.address);
        for (index, (step, &fault)) in (0..).zip(self.recording.steps.iter().zip(&into.faults)) {
            let (seed, reports) = (seed.wrapping_add(index), Reports { fault, output });
            into.list
                .push(step.command(&mut self.bindings, seed, reports)?)?;
        }
        into.list.close()
    }
}
