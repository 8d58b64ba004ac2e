//! Times launches that were recorded from Julia against hand-written CUDA, and prints a table.
//!
//! Our side goes through the C ABI. Each figure is a median, and includes the final wait.

mod bandwidth;
mod baselines;
mod launches;

use std::path::PathBuf;
use std::time::Instant;

use baselines::Baselines;
use oneapi_corpus::Result;
use oneapi_corpus::abi::{Device, Stream};
use oneapi_corpus::case::Case;
use oneapi_corpus::replay::Replay;
use oneapirs::memory::ONEAPI_MEMORY_DEVICE;

const SAMPLES: usize = 21;

struct Bench {
    plans: PathBuf,
    device: Device,
    stream: Stream,
    cuda: Baselines,
}

impl Bench {
    fn plan(&self, name: &str) -> Result<Case> {
        Case::read(&self.plans.join(name).with_extension("toml"))
    }

    /// Sets a plan up with random floats from 0 to 1, since zeros can be quicker than real data.
    fn replay<'a>(&'a self, plan: &'a Case) -> Result<Replay<'a>> {
        let replay = Replay::new(plan, &self.device, &self.stream, ONEAPI_MEMORY_DEVICE)?;
        let mut random = Random(1);
        for (buffer, memory) in plan.buffers.iter().zip(&replay.memory) {
            let floats = (0..1_000_003).map(|_| random.below(1 << 24) as f32 / (1 << 24) as f32);
            let tile: Vec<u8> = floats.flat_map(f32::to_le_bytes).collect();
            for start in (0..buffer.bytes).step_by(tile.len()) {
                let piece = &tile[..tile.len().min(buffer.bytes - start)];
                self.stream.upload(memory, start as u64, piece)?;
            }
        }
        self.stream.synchronize()?;
        Ok(replay)
    }

    /// A contender that does `work` on our side, and waits for it.
    fn ours<'a>(&'a self, mut work: impl FnMut() -> Result<()> + 'a) -> Contender<'a> {
        Box::new(move || work().and_then(|()| Ok(self.stream.synchronize()?)))
    }

    fn theirs<'a>(&'a self, mut work: impl FnMut(&Baselines) + 'a) -> Contender<'a> {
        Box::new(move || {
            work(&self.cuda);
            Ok(())
        })
    }
}

type Contender<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

/// The microseconds that each contender takes for one of its `count` things. They take turns, since
/// the host's speed drifts, and the first round is not counted.
fn race<const N: usize>(count: usize, mut contenders: [Contender; N]) -> Result<[f64; N]> {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..=SAMPLES {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let start = Instant::now();
            contender()?;
            samples.push(start.elapsed());
        }
    }
    Ok(samples.map(|mut samples| {
        samples[1..].sort();
        samples[1 + SAMPLES / 2].as_secs_f64() * 1e6 / count as f64
    }))
}

/// A linear congruential generator, with Knuth's constants.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

fn row(work: &str, ours: f64, baseline: &str, theirs: f64) {
    println!(
        "| {work} | {ours:.3} | {baseline} | {theirs:.3} | {:.2}× |",
        theirs / ours
    );
}

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let Ok([plans, baselines]) = <[_; 2]>::try_from(arguments) else {
        return Err("usage: oneapi-nvidia-benchmarks PLANS BASELINES.so".into());
    };
    let device = Device::open(0)?;
    let (stream, cuda) = (device.stream()?, Baselines::load(&baselines)?);
    let bench = Bench {
        plans,
        device,
        stream,
        cuda,
    };
    println!("{}\n", bench.device.name);
    println!("| work | oneAPIRs, µs | baseline | its µs | speed-up |\n|---|--:|---|--:|--:|");
    launches::run(&bench)?;
    bandwidth::run(&bench)
}
