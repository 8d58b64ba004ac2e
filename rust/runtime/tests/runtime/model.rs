//! Random programs over several streams give what they would if each step ran in turn: the
//! same values, and faults for exactly those who read what a failed launch had a hand in.

use oneapi_runtime::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::rig::*;

const CELLS: usize = 5;
const KINDS: [StreamKind; 4] = [
    StreamKind::InOrder,
    StreamKind::InOrder,
    StreamKind::Unordered,
    StreamKind::Queue,
];
const MEMORY: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];

/// Fewer than an allocation keeps apart, so that the model need not imitate their merging.
const MAX_FAULTS: u32 = 12;

#[derive(Clone, Copy, Debug)]
struct Launch {
    plus: u64,
    /// How its kernel's parameters describe the output. Only `Update` hides that the input is just read.
    output: Access,
    fails: bool,
}

#[derive(Clone, Debug)]
enum Action {
    Launch(Launch, usize),
    Copy,
    Fill(u8),
    Upload(u64),
    /// Moves a cell's value to new memory, and frees the old.
    Reallocate(usize),
    /// Captures a launch, replays it twice and destroys the graph.
    Replay(Launch),
    Follow(usize),
    Flush,
    Replace,
    Trim,
    Switch(bool, bool),
    Gate,
    Read,
    Synchronize,
}

/// An action, on a stream, to a cell, from a cell.
type Step = (Action, usize, usize, usize);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let outputs = prop::sample::select(&[Access::Write, Access::Overwrite, Access::Update]);
    let launch = (any::<u64>(), outputs, prop::bool::weighted(0.15));
    let launch = launch.prop_map(|(plus, output, fails)| Launch {
        plus,
        output,
        fails,
    });
    let action = prop_oneof![
        8 => (launch.clone(), 1..4usize).prop_map(|(launch, times)| Action::Launch(launch, times)),
        1 => (launch.clone(), 30..70usize).prop_map(|(launch, times)| Action::Launch(launch, times)),
        2 => Just(Action::Copy),
        1 => any::<u8>().prop_map(Action::Fill),
        1 => any::<u64>().prop_map(Action::Upload),
        3 => (0..MEMORY.len()).prop_map(Action::Reallocate),
        1 => launch.prop_map(Action::Replay),
        1 => (0..KINDS.len()).prop_map(Action::Follow),
        1 => prop::sample::select(&[Action::Flush, Action::Replace, Action::Trim]),
        1 => any::<(bool, bool)>().prop_map(|(batching, pool)| Action::Switch(batching, pool)),
        2 => Just(Action::Gate),
        2 => prop::sample::select(&[Action::Read, Action::Synchronize]),
    ];
    prop::collection::vec((action, 0..KINDS.len(), 0..CELLS, 0..CELLS), 1..60)
}

/// A set of faults, each of which has a bit of its own as its site.
type Sites = u64;

/// What a cell holds, and who has had a hand in it.
#[derive(Clone, Copy, Default)]
struct Contents {
    value: u64,
    spoiled_by: Sites,
}

/// What a stream has done to faults, and had done to it.
#[derive(Clone, Copy, Default)]
struct History {
    launched: Sites,
    caught: Sites,
}

struct Machine<'a> {
    rig: &'a Rig,
    /// The rig's `risk`, with no modes in its parameters.
    vague: KernelId,
    streams: [StreamId; KINDS.len()],
    histories: [History; KINDS.len()],
    cells: [MemoryId; CELLS],
    model: [Contents; CELLS],
    faults: u32,
    /// Faults that may have been caused by an earlier one of their stream, and so need not be thrown.
    echoes: Sites,
    /// The faults of streams that have ended.
    orphans: Sites,
    caught_by_anybody: Sites,
    /// Closed gates let later work overtake earlier work, wherever nothing orders the two.
    gates: Vec<Gate>,
}

impl Machine<'_> {
    fn open_gates(&mut self) {
        self.gates.drain(..).for_each(|gate| gate.open());
    }

    /// A new site if the launch is to fail, or else zero.
    fn site_for(&mut self, launch: Launch) -> Sites {
        let fails = launch.fails && self.faults < MAX_FAULTS;
        self.faults += u32::from(fails);
        Sites::from(fails) << self.faults
    }

    fn launch(&self, on: usize, to: usize, from: usize, launch: Launch, site: Sites) -> Result {
        let (kernel, flag) = match launch.output {
            Access::Update => (self.vague, 0),
            Access::Overwrite => (self.rig.risk, OVERWRITES),
            _ => (self.rig.risk, 0),
        };
        let [to, from] = [to, from].map(|cell| u64::from(self.cells[cell]));
        (self.rig).call(
            self.streams[on],
            kernel,
            [to | flag, from, 3, launch.plus, site],
        )
    }

    fn advance_model(&mut self, on: usize, to: usize, from: usize, launch: Launch, site: Sites) {
        let (old, source) = (self.model[to].spoiled_by, self.model[from]);
        let is_vague = launch.output == Access::Update;
        let read = source.spoiled_by | if is_vague { old } else { 0 };
        let kept = if launch.output == Access::Overwrite && site == 0 {
            0
        } else {
            old
        };
        if read & self.histories[on].launched != 0 {
            self.echoes |= site;
        }
        self.histories[on].launched |= site;
        if is_vague {
            self.model[from].spoiled_by |= read | site;
        }
        self.model[to] = Contents {
            value: source.value.wrapping_mul(3).wrapping_add(launch.plus),
            spoiled_by: kept | read | site,
        };
    }

    fn set(&mut self, cell: usize, value: u64) {
        self.model[cell] = Contents {
            value,
            spoiled_by: 0,
        };
    }

    /// Repeats a call until it passes. It may throw only the `allowed` faults, each once.
    fn catch<T>(&mut self, on: usize, allowed: Sites, call: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            match call() {
                Err(Error::KernelFault(site)) => {
                    let caught = &mut self.histories[on].caught;
                    assert_eq!(site & allowed & !*caught, site, "an undue fault");
                    *caught |= site;
                    self.caught_by_anybody |= site;
                }
                result => return result,
            }
        }
    }

    #[track_caller]
    fn assert_among(&self, due: Sites, caught: Sites) {
        assert_eq!(due & !self.echoes & !caught, 0, "a fault was not thrown");
    }

    fn run(&mut self, (action, on, to, from): Step) -> Result {
        let (rig, stream, target, source) =
            (self.rig, self.streams[on], self.cells[to], self.cells[from]);
        match action {
            Action::Launch(launch, times) => {
                for time in 0..times {
                    let site = if time == times / 2 {
                        self.site_for(launch)
                    } else {
                        0
                    };
                    self.launch(on, to, from, launch, site)?;
                    self.advance_model(on, to, from, launch, site);
                }
            }
            Action::Copy if to == from => {}
            Action::Copy => {
                rig.copy(stream, (target, 0), (source, 0), 8)?;
                self.model[to] = self.model[from];
            }
            Action::Fill(byte) => {
                rig.fill(stream, (target, 0), &[byte], 8)?;
                self.set(to, u64::from_ne_bytes([byte; 8]));
            }
            Action::Upload(value) => {
                rig.write(stream, target, value)?;
                self.set(to, value);
            }
            Action::Reallocate(kind) => {
                self.cells[to] = rig.try_memory(stream, MEMORY[kind], 8)?.0;
                rig.try_step(stream, self.cells[to], target, 1, 0)?;
                rig.free(target)?;
            }
            Action::Replay(launch) => {
                let site = self.site_for(launch);
                rig.begin_capture(stream)?;
                self.launch(on, to, from, launch, site)?;
                let graph = rig.end_capture(stream)?;
                // Two failures with one site could not be told apart.
                for on in [on, from % KINDS.len()]
                    .into_iter()
                    .take(if site == 0 { 2 } else { 1 })
                {
                    rig.replay(self.streams[on], graph)?;
                    self.advance_model(on, to, from, launch, site);
                }
                rig.destroy_graph(graph)?;
            }
            Action::Follow(other) => {
                let event = rig.record_event(self.streams[other])?;
                rig.wait_event(stream, event)?;
                rig.destroy_event(event)?;
            }
            Action::Flush => rig.flush(stream)?,
            Action::Replace => {
                rig.finish(stream);
                self.orphans |= std::mem::take(&mut self.histories[on]).launched;
                self.streams[on] = rig.stream_of(KINDS[on]);
            }
            Action::Trim => rig.trim(0)?,
            Action::Switch(batching, pool) => {
                rig.set_batching(batching);
                rig.set_pooling(pool);
            }
            Action::Gate => self.gates.push(rig.gate(stream)),
            Action::Read => {
                self.open_gates();
                let Contents { value, spoiled_by } = self.model[to];
                assert_eq!(
                    self.catch(on, spoiled_by, || rig.try_read(stream, target))?,
                    value
                );
                self.assert_among(spoiled_by, self.histories[on].caught);
            }
            Action::Synchronize => {
                self.open_gates();
                let own = self.histories[on].launched;
                let unheard = self.orphans & !self.caught_by_anybody;
                self.catch(on, own | unheard, || rig.sync_all(stream))?;
                self.assert_among(own, self.histories[on].caught);
                self.assert_among(self.orphans, self.caught_by_anybody);
            }
        }
        Ok(())
    }
}

fn check(rig: &Rig, vague: KernelId, program: Vec<Step>) -> Result {
    let mut machine = Machine {
        rig,
        vague,
        streams: KINDS.map(|kind| rig.stream_of(kind)),
        histories: Default::default(),
        cells: [(); CELLS].map(|()| rig.cell(0)),
        model: Default::default(),
        faults: 0,
        echoes: 0,
        orphans: 0,
        caught_by_anybody: 0,
        gates: Vec::new(),
    };
    let read_all = (0..CELLS).map(|cell| (Action::Read, cell % KINDS.len(), cell, cell));
    let settle_all = (0..KINDS.len()).map(|stream| (Action::Synchronize, stream, 0, 0));
    (program.into_iter().chain(read_all).chain(settle_all))
        .try_for_each(|step| machine.run(step))?;
    rig.remove_gates();
    machine
        .cells
        .into_iter()
        .try_for_each(|cell| rig.free(cell))?;
    machine
        .streams
        .into_iter()
        .try_for_each(|stream| rig.destroy_stream(stream))?;
    rig.block_on(|_| rig.reclaim(0))?;
    assert_eq!(rig.stats().reserved_bytes, 0);
    Ok(())
}

/// `PROPTEST_CASES` runs more; the seed is fixed.
fn check_random_programs(rig: &Rig) {
    let cases = std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mut parameters = RISK;
    parameters[..2].copy_from_slice(&[0, 8].map(|at| Parameter::Memory(at, Access::Update)));
    let vague = rig.kernel(c"risk", &parameters);
    runner
        .run(&steps(), |program| Ok(check(rig, vague, program)?))
        .unwrap();
}

#[test]
fn random_programs_match_the_model() {
    with_defaults(&[], check_random_programs);
}

#[test]
fn random_programs_match_the_model_with_an_eager_timer() {
    with_defaults(&[("ONEAPI_BATCH_TIMEOUT_US", "20")], check_random_programs);
}

#[test]
fn random_programs_match_the_model_with_no_in_order_lists() {
    with_defaults(&[LEGACY], check_random_programs);
}
