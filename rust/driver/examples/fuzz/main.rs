//! Builds damaged SPIR-V on the device that `ONEAPI_DEVICE` chooses, and counts what comes of it.
//!
//! The builds run in a child, which is started again after each one that ends it. The modules that
//! do so are saved. Each module depends only on its seed and the folder, so a run can be repeated.

#![allow(non_snake_case)]

mod mutation;
#[allow(dead_code)]
#[path = "../../tests/rules/session/mod.rs"]
mod session;

use std::collections::BTreeMap;
use std::error::Error;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::ptr::null_mut;

use mutation::{Random, damage};
use session::*;

const USAGE: &str = "usage: fuzz FOLDER_OF_MODULES FIRST_SEED COUNT FOLDER_FOR_CRASHES";
/// Set in the child.
const CHILD: &str = "_ONEAPI_FUZZ_CHILD";
/// Begins the child's lines, since the engine's compiler may print too.
const OUTCOME: &str = "outcome: ";
/// A build that takes longer counts as a crash.
const PATIENCE_SECONDS: u32 = 30;
/// Larger modules hold no other instructions, and are slow to build.
const MAX_BYTES: usize = 16 << 10;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Modules(Vec<Vec<u32>>);

impl Modules {
    /// Passes over the files that are not SPIR-V.
    fn read(folder: &str) -> Result<Self> {
        let mut modules = Vec::new();
        for entry in Path::new(folder).read_dir()? {
            let entry = entry?;
            if entry.metadata()?.len() <= MAX_BYTES as u64 {
                let bytes = std::fs::read(entry.path())?;
                let words = bytes.as_chunks().0.iter().copied();
                modules.push(words.map(u32::from_ne_bytes).collect::<Vec<_>>());
            }
        }
        modules.retain(|words| words.first() == Some(&rspirv::spirv::MAGIC_NUMBER));
        modules.sort();
        match modules.is_empty() {
            true => Err(format!("{folder} holds no SPIR-V").into()),
            false => Ok(Self(modules)),
        }
    }

    /// A module, and the same damaged.
    fn pair(&self, seed: u64) -> [Vec<u8>; 2] {
        let random = &mut Random(seed);
        let sound = &self.0[random.below(self.0.len())];
        let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        [bytes(sound), bytes(&damage(sound, random))]
    }
}

fn build(z: &Session, spirv: &[u8]) -> &'static str {
    let desc = ze_module_desc_t {
        inputSize: spirv.len(),
        pInputModule: spirv.as_ptr(),
        ..Default::default()
    };
    let mut module = Module::default();
    let result = ze!(
        z,
        zeModuleCreate(z.context, z.device, &desc, &mut module, null_mut())
    );
    if result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE {
        return "refused";
    }
    // Any other error explains nothing, so it ends the child too.
    z.ok(result);
    z.ok(ze!(z, zeModuleDestroy(module)));
    "built"
}

fn build_each(modules: &Modules, seeds: Range<u64>) {
    let z = &Session::of_api(ze_portable::entry_points()).opened();
    println!("{OUTCOME}started");
    for seed in seeds {
        // SAFETY: the signal's default action, which is left in place, ends the process.
        unsafe { libc::alarm(PATIENCE_SECONDS) };
        println!("\n{OUTCOME}{}", build(z, &modules.pair(seed)[1]));
    }
}

/// The outcomes of the first of `seeds`: all, unless the next one ended the child.
fn run_child(folder: &str, seeds: &Range<u64>) -> Result<Vec<String>> {
    let [first, count] = [seeds.start, seeds.end - seeds.start].map(|number| number.to_string());
    let output = Command::new(std::env::current_exe()?)
        .args([folder, &first, &count, ""])
        .env(CHILD, "1")
        .stdin(Stdio::null())
        .output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut outcomes = text.lines().filter_map(|line| line.strip_prefix(OUTCOME));
    match outcomes.next() {
        Some(_) => Ok(outcomes.map(String::from).collect()),
        None => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, first, count, crashes] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let (modules, first) = (Modules::read(folder)?, first.parse()?);
    let mut seeds = first..first + count.parse::<u64>()?;
    if std::env::var_os(CHILD).is_some() {
        build_each(&modules, seeds);
        return Ok(ExitCode::SUCCESS);
    }
    std::fs::create_dir_all(crashes)?;
    let mut tally = BTreeMap::from([("crashed".to_string(), 0)]);
    while !seeds.is_empty() {
        let mut outcomes = run_child(folder, &seeds)?;
        if let Some(seed) = seeds.nth(outcomes.len()) {
            for (name, module) in ["sound", "damaged"].into_iter().zip(modules.pair(seed)) {
                std::fs::write(format!("{crashes}/{seed}-{name}.spv"), module)?;
            }
            outcomes.push("crashed".into());
        }
        for outcome in outcomes {
            *tally.entry(outcome).or_default() += 1;
        }
    }
    println!("from {} modules: {tally:?}", modules.0.len());
    Ok(ExitCode::from(u8::from(tally["crashed"] > 0)))
}
