//! Work on 2^28 floats, whose cost is all memory traffic. Both sides use the same memory, and the
//! quickest of the hand-written variants counts.

use oneapi_corpus::Result;
use oneapi_corpus::case::Shape;
use oneapi_corpus::replay::Replay;

use crate::{Bench, Contender, race, row};

const SIDE: u64 = 1 << 14;
const LENGTH: usize = (SIDE * SIDE) as usize;
const REPEATS: usize = 10;

pub fn run(bench: &Bench) -> Result<()> {
    triad(bench)?;
    stencil(bench)?;
    sum(bench)
}

/// The card's speed does not drift as the host's does, so these need not take turns.
fn time(contender: Contender) -> Result<f64> {
    race(REPEATS, [contender]).map(|[time]| time)
}

fn repeat(bench: &Bench, replay: &Replay) -> Result<f64> {
    time(bench.ours(|| (0..REPEATS).try_for_each(|_| replay.launch_all())))
}

fn quickest(times: impl IntoIterator<Item = Result<f64>>) -> Result<f64> {
    times
        .into_iter()
        .try_fold(f64::INFINITY, |best, time| Ok(best.min(time?)))
}

fn report(work: &str, arrays: usize, ours: f64, baseline: &str, theirs: f64) {
    let terabytes_per_second = (4 * arrays * LENGTH) as f64 / ours / 1e6;
    row(
        &format!("{work} ({terabytes_per_second:.2} TB/s)"),
        ours,
        baseline,
        theirs,
    );
}

/// Fails unless `theirs` leaves `result` with the sum that it has now.
fn agreeing(bench: &Bench, result: u64, theirs: impl FnOnce() -> Result<f64>) -> Result<f64> {
    let digest = || (bench.cuda.sum)(1, result, LENGTH);
    let (before, time, after) = (digest(), theirs()?, digest());
    (before == after)
        .then_some(time)
        .ok_or(format!("the results sum to {before} and {after}").into())
}

fn triad(bench: &Bench) -> Result<()> {
    let plan = bench.plan("triad")?;
    let replay = bench.replay(&plan)?;
    let [a, b, c] = replay.pointers(&replay.launches[0])[..] else {
        return Err("a triad has three arrays".into());
    };
    let ours = repeat(bench, &replay)?;
    let variant =
        |vectors| time(bench.theirs(|cuda| (cuda.triad)(REPEATS, a, b, c, LENGTH, vectors)));
    let theirs = agreeing(bench, a, || quickest([false, true].map(variant)))?;
    report(
        "`a .= b .+ 3 .* c`",
        3,
        ours,
        "CUDA, scalar or `float4`",
        theirs,
    );
    Ok(())
}

fn stencil(bench: &Bench) -> Result<()> {
    const GROUPS: [[u64; 2]; 4] = [[256, 1], [128, 2], [64, 4], [32, 8]];
    let plan = bench.plan("stencil")?;
    let mut replay = bench.replay(&plan)?;
    let [next, u] = replay.pointers(&replay.launches[0])[..] else {
        return Err("a stencil has two arrays".into());
    };
    let ours = quickest(GROUPS.map(|[across, down]| {
        let (groups, items) = ([SIDE / across, SIDE / down, 1], [across, down, 1]);
        replay.launches[0].shape = Shape::Groups { groups, items };
        repeat(bench, &replay)
    }))?;
    let variant = |[across, down]: [u64; 2]| {
        time(bench.theirs(|cuda| (cuda.stencil)(REPEATS, next, u, SIDE, across, down)))
    };
    let theirs = agreeing(bench, next, || quickest(GROUPS.map(variant)))?;
    report(
        "five-point stencil",
        2,
        ours,
        "the same kernel in CUDA",
        theirs,
    );
    Ok(())
}

fn sum(bench: &Bench) -> Result<()> {
    let plan = bench.plan("sum")?;
    let replay = bench.replay(&plan)?;
    // Each pass names its results first, and then what it reads.
    let passes: Vec<_> = replay
        .launches
        .iter()
        .map(|pass| replay.pointers(pass))
        .collect();
    let (values, total) = (passes[0][1], passes[passes.len() - 1][0]);
    let total = replay.memory.iter().find(|memory| memory.address == total);
    let total = total.ok_or("the total does not start a buffer")?;
    let (mut found, mut expected) = (Vec::new(), 0.0);
    let ours = time(bench.ours(|| {
        (0..REPEATS).try_for_each(|_| {
            replay.launch_all()?;
            found = bench.stream.download(total, 0, 4)?;
            Ok(())
        })
    }))?;
    let theirs = time(bench.theirs(|cuda| expected = (cuda.sum)(REPEATS, values, LENGTH)))?;
    let found = f32::from_le_bytes(found[..].try_into()?);
    if !(0.9999..1.0001).contains(&(found / expected)) {
        return Err(format!("the sum is {found}, and CUB's is {expected}").into());
    }
    report("`sum`", 1, ours, "CUB", theirs);
    Ok(())
}
