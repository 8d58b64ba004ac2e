//! Runs one command to its end: on this thread alone if it is short, and else on all cores.
//!
//! How long a launch will take is guessed from the kernel's last launch. A wrong guess costs time,
//! never a wrong result.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::program::{CpuKernel, volume};
use super::threads::Threads;
use crate::{Batch, Command, Launch, Pattern, downcast, host};

/// Work of at most this [`cost`] is *brief*. It takes about as long as waking a thread does, so it
/// is neither timed nor spread.
const BRIEF: u64 = 256 << 10;
/// So many brief commands may run on the thread that submits them. Handing a small launch to another
/// core moves its arguments and its data between caches, which costs more than the overlap gains.
const BRIEF_COMMANDS: u64 = 32;
/// The fewest nanoseconds of work that are worth a piece of their own, which another core may take.
const PIECE: f32 = 2500.0;
/// With this many pieces for each core, cores that are given unequal work still end together.
const PIECES_PER_CORE: usize = 16;
/// A launch that is expected to be short is timed after one in so many of its groups.
const SAMPLE: u64 = 8;
/// Copies and fills are cut at multiples of this many bytes, which suits every pattern.
const PAGE: usize = 256 * Pattern::MAX;
/// About the nanoseconds that copying or filling so many bytes takes, within the cache.
const PAGE_TIME: f32 = 80.0;

/// An upper bound on a command's work: a kernel's instructions before vectorising, or bytes moved.
#[inline]
fn cost(command: &Command) -> u64 {
    match command {
        Command::Launch(launch) => launch_cost(downcast(launch.kernel.get()), launch),
        Command::Copy { bytes, .. } | Command::Fill { bytes, .. } => *bytes as u64,
        Command::Timestamp { .. } => 0,
        Command::Call(_) => u64::MAX,
    }
}

#[inline]
fn launch_cost(kernel: &CpuKernel, launch: &Launch) -> u64 {
    (kernel.item_cost() * volume(launch.items)).saturating_mul(volume(launch.groups))
}

/// Whether each command is brief, and all of them together end within some tens of microseconds.
#[inline]
pub fn are_brief(commands: &[Command]) -> bool {
    let spend = |left: u64, cost| left.checked_sub(cost).filter(|_| cost <= BRIEF);
    let mut costs = commands.iter().map(cost);
    costs.try_fold(BRIEF_COMMANDS * BRIEF, spend).is_some()
}

/// Runs a command whose arguments are in `batch`.
///
/// # Safety
/// The command is valid, and what it names is alive. Unless it is brief, this thread is a runner.
#[inline]
pub unsafe fn execute(threads: &Threads, command: &Command, batch: Batch) {
    match command {
        Command::Launch(launch) => {
            let (kernel, block) = (downcast(launch.kernel.get()), launch.arguments(batch));
            // SAFETY: promised by the caller.
            let run = |groups| unsafe { CpuKernel::run(kernel, launch, block, groups) };
            let groups = volume(launch.groups);
            if groups == 1 || threads.cores() == 1 || launch_cost(kernel, launch) <= BRIEF {
                return run(0..groups);
            }
            let items = volume(launch.items) as f32;
            let time = run_timed(threads, groups, kernel.item_time() * items, run);
            kernel.set_item_time(time as f32 / (groups as f32 * items));
        }
        Command::Copy { bytes, .. } | Command::Fill { bytes, .. } if *bytes as u64 > BRIEF => {
            let pages = 0..bytes.div_ceil(PAGE) as u64;
            let byte = |page: u64| (page as usize * PAGE).min(*bytes);
            // SAFETY: promised by the caller, and the parts lie inside the command's range.
            spread(threads, pages, PAGE_TIME, &|pages| unsafe {
                host::transfer(&command.part(byte(pages.start)..byte(pages.end)));
            });
        }
        // SAFETY: promised by the caller.
        _ => unsafe { host::transfer(command) },
    }
}

/// Runs at least two groups, each expected to take `group_time`, and gives the nanoseconds that they
/// took on all cores together.
fn run_timed(
    threads: &Threads,
    groups: u64,
    mut group_time: f32,
    run: impl Fn(Range<u64>) + Sync,
) -> u64 {
    let is_short = |groups: u64, group_time: f32| groups as f32 * group_time < 2.0 * PIECE;
    let (mut done, mut time) = (0, 0);
    if is_short(groups, group_time) {
        // The arguments may ask for much more work than last time, so a sample checks the guess.
        let start = host::now();
        done = groups.div_ceil(SAMPLE);
        run(0..done);
        time = host::now() - start;
        group_time = time as f32 / done as f32;
        if is_short(groups - done, group_time) {
            run(done..groups);
            return host::now() - start;
        }
    }
    let time = AtomicU64::new(time);
    spread(threads, done..groups, group_time, &|groups| {
        let start = host::now();
        run(groups);
        time.fetch_add(host::now() - start, Relaxed);
    });
    time.into_inner()
}

/// Calls `run` on pieces of a range whose units each take about `unit_time` nanoseconds.
fn spread(threads: &Threads, range: Range<u64>, unit_time: f32, run: &(dyn Fn(Range<u64>) + Sync)) {
    let pieces = ((range.end - range.start) as f32 * unit_time / PIECE) as usize;
    threads.start_helpers();
    let most = PIECES_PER_CORE * threads.cores();
    halve(range, pieces.clamp(1, most), run);
}

/// This thread goes on with the first half while another may take the second. So from one launch to
/// the next a core tends to get the same part of an array, which is still in its cache.
fn halve(range: Range<u64>, pieces: usize, run: &(dyn Fn(Range<u64>) + Sync)) {
    let middle = range.start.midpoint(range.end);
    if pieces < 2 || middle == range.start {
        return run(range);
    }
    rayon_core::join(
        || halve(range.start..middle, pieces / 2, run),
        || halve(middle..range.end, pieces / 2, run),
    );
}
