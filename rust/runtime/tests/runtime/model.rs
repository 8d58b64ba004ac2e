//! Random programs over several streams give what they would if each step ran in turn.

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

#[derive(Clone, Debug)]
enum Action {
    Launch {
        times: usize,
        plus: u64,
    },
    Copy,
    Fill(u8),
    Upload(u64),
    /// Moves a cell's value to new memory, and frees the old.
    Reallocate(usize),
    /// Captures a launch, replays it twice and destroys the graph.
    Replay(u64),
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
    let action = prop_oneof![
        8 => (1..4usize, any::<u64>()).prop_map(|(times, plus)| Action::Launch { times, plus }),
        1 => (30..70usize, any::<u64>()).prop_map(|(times, plus)| Action::Launch { times, plus }),
        2 => Just(Action::Copy),
        1 => any::<u8>().prop_map(Action::Fill),
        1 => any::<u64>().prop_map(Action::Upload),
        3 => (0..MEMORY.len()).prop_map(Action::Reallocate),
        1 => any::<u64>().prop_map(Action::Replay),
        1 => (0..KINDS.len()).prop_map(Action::Follow),
        1 => prop::sample::select(&[Action::Flush, Action::Replace, Action::Trim]),
        1 => any::<(bool, bool)>().prop_map(|(batching, pool)| Action::Switch(batching, pool)),
        2 => Just(Action::Gate),
        1 => prop::sample::select(&[Action::Read, Action::Synchronize]),
    ];
    prop::collection::vec((action, 0..KINDS.len(), 0..CELLS, 0..CELLS), 1..60)
}

struct Machine<'a> {
    rig: &'a Rig,
    streams: [StreamId; KINDS.len()],
    cells: [MemoryId; CELLS],
    model: [u64; CELLS],
    /// Closed gates let later work overtake earlier work, wherever nothing orders the two.
    gates: Vec<Gate>,
}

impl Machine<'_> {
    fn open_gates(&mut self) {
        self.gates.drain(..).for_each(|gate| gate.open());
    }

    fn advance_model(&mut self, to: usize, from: usize, times: usize, plus: u64) {
        for _ in 0..times {
            self.model[to] = self.model[from].wrapping_mul(3).wrapping_add(plus);
        }
    }

    fn run(&mut self, (action, on, to, from): Step) -> Result {
        let (rig, stream, target, source) =
            (self.rig, self.streams[on], self.cells[to], self.cells[from]);
        match action {
            Action::Launch { times, plus } => {
                (0..times).try_for_each(|_| rig.try_step(stream, target, source, 3, plus))?;
                self.advance_model(to, from, times, plus);
            }
            Action::Copy if to == from => {}
            Action::Copy => {
                rig.copy(stream, (target, 0), (source, 0), 8)?;
                self.model[to] = self.model[from];
            }
            Action::Fill(byte) => {
                rig.fill(stream, (target, 0), &[byte], 8)?;
                self.model[to] = u64::from_ne_bytes([byte; 8]);
            }
            Action::Upload(value) => {
                rig.write(stream, target, value)?;
                self.model[to] = value;
            }
            Action::Reallocate(kind) => {
                self.cells[to] = rig.try_memory(stream, MEMORY[kind], 8)?.0;
                rig.try_step(stream, self.cells[to], target, 1, 0)?;
                rig.free(target)?;
            }
            Action::Replay(plus) => {
                rig.begin_capture(stream)?;
                rig.try_step(stream, target, source, 3, plus)?;
                let graph = rig.end_capture(stream)?;
                rig.replay(stream, graph)?;
                rig.replay(self.streams[from % KINDS.len()], graph)?;
                rig.destroy_graph(graph)?;
                self.advance_model(to, from, 2, plus);
            }
            Action::Follow(other) => {
                let event = rig.record_event(self.streams[other])?;
                rig.wait_event(stream, event)?;
                rig.destroy_event(event)?;
            }
            Action::Flush => rig.flush(stream)?,
            Action::Replace => {
                rig.finish(stream);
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
                assert_eq!(rig.try_read(stream, target)?, self.model[to]);
            }
            Action::Synchronize => {
                self.open_gates();
                rig.sync_all(stream)?;
            }
        }
        Ok(())
    }
}

fn check(rig: &Rig, program: Vec<Step>) -> Result {
    let mut machine = Machine {
        rig,
        streams: KINDS.map(|kind| rig.stream_of(kind)),
        cells: [(); CELLS].map(|()| rig.cell(0)),
        model: [0; CELLS],
        gates: Vec::new(),
    };
    let read_all = (0..CELLS).map(|cell| (Action::Read, cell % KINDS.len(), cell, cell));
    program
        .into_iter()
        .chain(read_all)
        .try_for_each(|step| machine.run(step))?;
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
    runner
        .run(&steps(), |program| Ok(check(rig, program)?))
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
