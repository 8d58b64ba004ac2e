//! Work whose cost is all overhead: small launches, waits and allocations.

use oneapi_corpus::Result;
use oneapi_corpus::abi::set_batching;
use oneapi_corpus::case::{Case, Launch};
use oneapi_corpus::replay::Replay;
use oneapirs::kernel::ONEAPI_PARAMETER_VALUE;
use oneapirs::memory::ONEAPI_MEMORY_DEVICE;

use crate::{Bench, Random, row};

const LAUNCHES: usize = 10_000;
const WAITS: usize = 2_000;
const PLAIN: &str = "`cuLaunchKernel` loop";

pub fn run(bench: &Bench) -> Result<()> {
    let plan = bench.plan("add")?;
    let mut adder = Adder::new(bench, &plan)?;
    chains(bench, &mut adder)?;
    let ours = bench.time(WAITS, || {
        (0..WAITS).try_for_each(|_| adder.add(0).and_then(|()| Ok(bench.stream.synchronize()?)))
    })?;
    let theirs = bench.baseline(WAITS, |cuda| (cuda.launch_and_wait)(WAITS))?;
    row(
        "one launch and wait",
        ours,
        "launch, `cuStreamSynchronize`",
        theirs,
    );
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

fn chains(bench: &Bench, adder: &mut Adder) -> Result<()> {
    let kernels = adder.launches.len();
    let mut chain = |choose: &mut dyn FnMut(usize) -> usize| {
        bench.time(LAUNCHES, || {
            (0..LAUNCHES).try_for_each(|index| adder.add(choose(index)))
        })
    };
    let plain = bench.baseline(LAUNCHES, |cuda| (cuda.launch_plainly)(LAUNCHES))?;
    let graph = bench.baseline(LAUNCHES, |cuda| (cuda.launch_by_graph)(LAUNCHES))?;
    let ours = chain(&mut |_| 0)?;
    row("10,000 dependent launches, each", ours, PLAIN, plain);
    row("the same", ours, "a graph of 32, updated", graph);
    row(
        "the same, a loop of 7 kernels",
        chain(&mut |index| index % kernels)?,
        PLAIN,
        plain,
    );
    // Its 1,009 phases are more than the cache holds.
    let mut random = Random(2);
    let long: Vec<usize> = (0..1009).map(|_| random.below(kernels)).collect();
    let mut endless = long.iter().copied().cycle();
    row(
        "the same, a loop of 1,009",
        chain(&mut |_| endless.next().unwrap_or(0))?,
        PLAIN,
        plain,
    );
    row(
        "the same, never repeating",
        chain(&mut |_| random.below(kernels))?,
        PLAIN,
        plain,
    );
    Ok(())
}

/// As in the example, the host reads a sum after every 100 steps.
fn heat(bench: &Bench) -> Result<()> {
    const HUNDREDS: usize = 40;
    let plan = bench.plan("heat")?;
    let replay = bench.replay(&plan)?;
    let time = |batching| {
        set_batching(batching)?;
        bench.time(100 * HUNDREDS, || {
            (0..HUNDREDS).try_for_each(|_| {
                replay.launch_all()?;
                bench.stream.download(&replay.memory[0], 0, 4)?;
                Ok(())
            })
        })
    };
    let (unbatched, batched) = (time(false)?, time(true)?);
    row("a heat step at 256²", batched, "batching off", unbatched);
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
    let ours = bench.time(COUNT, || (0..COUNT).try_for_each(allocate))?;
    let theirs = bench.baseline(COUNT, |cuda| (cuda.allocate_and_free)(COUNT, BYTES))?;
    row(
        "allocate and free 4 KiB",
        ours,
        "`cuMemAllocAsync`, `cuMemFreeAsync`",
        theirs,
    );
    Ok(())
}
