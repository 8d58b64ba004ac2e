//! Replays cases on the device that `ONEAPI_DEVICE` chooses, several at once.

#![forbid(unsafe_code)]

mod ptx;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use oneapi_corpus::Result;
use oneapi_corpus::abi::{self, Device};
use oneapi_corpus::case::Case;
use oneapi_corpus::compare::Agreement;
use oneapi_corpus::verdict::{Demand, Verdict, check};
use oneapirs::memory::{ONEAPI_MEMORY_DEVICE, ONEAPI_MEMORY_HOST, ONEAPI_MEMORY_SHARED};

const USAGE: &str = "\
usage: oneapi-corpus [--memory=device|shared|host] [--device=N] [--jobs=N] CASE_OR_FOLDER...
       oneapi-corpus --dry CASE_OR_FOLDER...      build and launch, on a device that executes nothing
       oneapi-corpus --ptx CASE_OR_FOLDER...      only make the kernels' PTX for an NVIDIA card";

struct Options {
    memory: u32,
    device: u32,
    jobs: NonZero<usize>,
    demand: Demand,
    only_build: bool,
    cases: Vec<PathBuf>,
}

impl Options {
    fn parse(arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            memory: ONEAPI_MEMORY_DEVICE,
            device: 0,
            jobs: std::thread::available_parallelism()?,
            demand: Demand::Results,
            only_build: false,
            cases: Vec::new(),
        };
        for argument in arguments {
            match argument.split_once('=') {
                _ if !argument.starts_with('-') => options.add(argument.as_ref())?,
                Some(("--memory", "device")) => options.memory = ONEAPI_MEMORY_DEVICE,
                Some(("--memory", "shared")) => options.memory = ONEAPI_MEMORY_SHARED,
                Some(("--memory", "host")) => options.memory = ONEAPI_MEMORY_HOST,
                Some(("--device", index)) => options.device = index.parse().or(Err(USAGE))?,
                Some(("--jobs", count)) => options.jobs = count.parse().or(Err(USAGE))?,
                None if argument == "--dry" => options.demand = Demand::Acceptance,
                None if argument == "--ptx" => options.only_build = true,
                _ => return Err(USAGE.into()),
            }
        }
        if options.cases.is_empty() {
            return Err(format!("there is no case to replay\n{USAGE}").into());
        }
        options.cases.sort();
        Ok(options)
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        if !path.is_dir() {
            self.cases.push(path.into());
            return Ok(());
        }
        for entry in path.read_dir()? {
            let path = entry?.path();
            if path
                .extension()
                .is_some_and(|extension| extension == "toml")
            {
                self.cases.push(path);
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Tally {
    passed: usize,
    exact: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    fn add(&mut self, case: &Path, outcome: Result<Verdict>) {
        match outcome {
            Ok(Verdict::Passed(agreement)) => {
                self.passed += 1;
                self.exact += usize::from(agreement == Agreement::Exact);
            }
            Ok(Verdict::Accepted) => self.passed += 1,
            Ok(Verdict::Skipped(reason)) => {
                self.skipped += 1;
                println!("skipped {}: {reason}", case.display());
            }
            Err(reason) => {
                self.failed += 1;
                println!("FAILED {}: {reason}", case.display());
            }
        }
    }
}

fn replay(options: &Options, device: &Device) -> Tally {
    let (left, tally) = (
        Mutex::new(options.cases.iter()),
        Mutex::new(Tally::default()),
    );
    let next = || left.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..options.jobs.get() {
            scope.spawn(|| {
                while let Some(path) = next() {
                    let outcome = Case::read(path)
                        .and_then(|case| check(&case, device, options.memory, options.demand));
                    tally
                        .lock()
                        .expect("counting does not panic")
                        .add(path, outcome);
                }
            });
        }
    });
    tally.into_inner().expect("counting does not panic")
}

fn run() -> Result<bool> {
    let options = Options::parse(std::env::args().skip(1))?;
    if options.only_build {
        return ptx::build_all(&options.cases);
    }
    let device = Device::open(options.device)?;
    let Tally {
        passed,
        exact,
        failed,
        skipped,
    } = replay(&options, &device);
    let stats = abi::stats()?;
    println!(
        "{}: {} launches in {} submissions",
        device.name, stats.launches, stats.submissions
    );
    let success = match options.demand {
        Demand::Results => format!("passed ({exact} bit for bit)"),
        Demand::Acceptance => "accepted".into(),
    };
    println!("{passed} {success}, {failed} failed, {skipped} skipped");
    let patience = Duration::from_secs(10).as_nanos() as u64;
    Ok(oneapirs::process::oneapi_shutdown(patience) && failed == 0)
}

fn main() -> ExitCode {
    match run() {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
