//! Work whose cost is all overhead: small launches, waits and allocations.

use oneapi_corpus::Result;
use oneapi_corpus::abi::set_batching;
use oneapi_corpus::case::{Case, Launch};
use oneapi_corpus::replay::Replay;
use oneapirs::kernel::ONEAPI_PARAMETER_VALUE;
use oneapirs::memory::ONEAPI_MEMORY_DEVICE;

use crate::{Bench, Contender, Random, SAMPLES, race, row};

const LAUNCHES: usize = 10_000;
const WAITS: usize = 2_000;
const PLAIN: &str = "`cuLaunchKernel` loop";

pub fn run(bench: &Bench) -> Result<()> {
    let plan = bench.plan("add")?;
    let mut adder = Adder::new(bench, &plan)?;
    one_kernel(bench, &mut adder)?;
    several_kernels(bench, &mut adder)?;
    one_at_a_time(bench, &mut adder)?;
    adder.verify(bench)?;
    heat(bench)?;
    allocations(bench)
}

/// Launches the kernels that add to one array, each time with another amount.
struct Adder<'a> {
    replay: Replay<'a>,
    launches: Vec<Launch>,
    /// Where the amount lies in a block.
    offset: usize,
    amount: u64,
    total: u64,
}

impl<'a> Adder<'a> {
    fn new(bench: &'a Bench, plan: &'a Case) -> Result<Self> {
        let replay = bench.replay(plan)?;
        let values = plan.kernels[0]
            .parameters
            .iter()
            .filter(|p| p[0] == ONEAPI_PARAMETER_VALUE);
        let offset = values
            .map(|p| p[1] as usize)
            .max()
            .ok_or("the kernel takes no amount")?;
        bench.stream.upload(&replay.memory[0], 0, &[0; 8])?;
        let launches = replay.launches.clone();
        Ok(Self {
            replay,
            launches,
            offset,
            amount: 0,
            total: 0,
        })
    }

    fn add(&mut self, kernel: usize) -> Result<()> {
        self.amount += 1;
        self.total += self.amount + kernel as u64;
        let launch = &mut self.launches[kernel];
        launch.block[self.offset..][..8].copy_from_slice(&self.amount.to_le_bytes());
        self.replay.launch(launch)
    }

    fn verify(&self, bench: &Bench) -> Result<()> {
        let found = bench.stream.download(&self.replay.memory[0], 0, 8)?;
        (found == self.total.to_le_bytes())
            .then_some(())
            .ok_or("the launches' total is wrong".into())
    }
}

fn plain(bench: &Bench) -> Contender<'_> {
    bench.theirs(|cuda| (cuda.launch_plainly)(LAUNCHES))
}

fn one_kernel(bench: &Bench, adder: &mut Adder) -> Result<()> {
    let ours = bench.ours(|| (0..LAUNCHES).try_for_each(|_| adder.add(0)));
    let graph = bench.theirs(|cuda| (cuda.launch_by_graph)(LAUNCHES));
    let [ours, plain, graph] = race(LAUNCHES, [ours, plain(bench), graph])?;
    row("10,000 dependent launches, each", ours, PLAIN, plain);
    row("the same", ours, "a graph of 32, updated", graph);
    Ok(())
}

fn several_kernels(bench: &Bench, adder: &mut Adder) -> Result<()> {
    let (kernels, mut random) = (adder.launches.len(), Random(2));
    let mut shuffled = |length| {
        (0..length)
            .map(|_| random.below(kernels))
            .collect::<Vec<_>>()
    };
    let programs = [
        ("the same, a loop of 7 kernels", (0..kernels).collect()),
        // It has more phases than the cache has graphs.
        ("the same, a loop of 101", shuffled(101)),
        (
            "the same, never repeating",
            shuffled(LAUNCHES * (SAMPLES + 1)),
        ),
    ];
    for (name, program) in programs {
        let mut endless = program.into_iter().cycle();
        let ours = bench.ours(|| {
            endless
                .by_ref()
                .take(LAUNCHES)
                .try_for_each(|k| adder.add(k))
        });
        let [ours, plain] = race(LAUNCHES, [ours, plain(bench)])?;
        row(name, ours, PLAIN, plain);
    }
    Ok(())
}

fn one_at_a_time(bench: &Bench, adder: &mut Adder) -> Result<()> {
    let mut once = |_| adder.add(0).and_then(|()| Ok(bench.stream.synchronize()?));
    let ours = bench.ours(|| (0..WAITS).try_for_each(&mut once));
    let [ours, theirs] = race(
        WAITS,
        [ours, bench.theirs(|cuda| (cuda.launch_and_wait)(WAITS))],
    )?;
    row(
        "one launch and wait",
        ours,
        "launch, `cuStreamSynchronize`",
        theirs,
    );
    Ok(())
}

/// As in the example, the host reads a sum after every 100 steps.
fn heat(bench: &Bench) -> Result<()> {
    const HUNDREDS: usize = 40;
    let plan = bench.plan("heat")?;
    let replay = &bench.replay(&plan)?;
    let contender = |batching| {
        bench.ours(move || {
            set_batching(batching)?;
            for _ in 0..HUNDREDS {
                replay.launch_all()?;
                bench.stream.download(&replay.memory[0], 0, 4)?;
            }
            Ok(())
        })
    };
    let contenders = [
        bench.theirs(|cuda| (cuda.heat_plainly)(HUNDREDS)),
        bench.theirs(|cuda| (cuda.heat_by_graph)(HUNDREDS)),
        contender(false),
        contender(true),
    ];
    let [plain, graph, unbatched, batched] = race(100 * HUNDREDS, contenders)?;
    row("a heat step at 256²", batched, "batching off", unbatched);
    row("the same", batched, "a loop of plain CUDA launches", plain);
    row("the same", batched, "one graph of 100 steps", graph);
    Ok(())
}

fn allocations(bench: &Bench) -> Result<()> {
    const COUNT: usize = 20_000;
    const BYTES: u64 = 4096;
    let allocate = |_| {
        Ok(bench
            .stream
            .allocate(ONEAPI_MEMORY_DEVICE, BYTES, 16)
            .map(drop)?)
    };
    let ours = bench.ours(|| (0..COUNT).try_for_each(allocate));
    let [ours, theirs] = race(
        COUNT,
        [
            ours,
            bench.theirs(|cuda| (cuda.allocate_and_free)(COUNT, BYTES)),
        ],
    )?;
    row(
        "allocate and free 4 KiB",
        ours,
        "`cuMemAllocAsync`, `cuMemFreeAsync`",
        theirs,
    );
    Ok(())
}
