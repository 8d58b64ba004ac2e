//! Damaged IR gives an error or valid SPIR-V, and never a panic.

use std::collections::HashSet;

use fastrand::Rng;
use oneapi_compiler::{Kernel, Site};

use crate::{CAPABLE, PRELUDE, bytes};

const PROGRAMS: [&str; 2] = [
    include_str!("../programs/values.ir"),
    include_str!("../programs/barriers.ir"),
];

const NUMBERS: [&str; 6] = ["0", "1", "3", "16", "4294967295", "18446744073709551615"];

const MUTANTS: u64 = 3000;

/// Mostly swaps a word for one of its own kind, which gets past the reader to the later stages.
fn mutate(rng: &mut Rng, lines: &mut Vec<Vec<&'static str>>, vocabulary: &[&'static str]) {
    let line = rng.usize(..lines.len());
    if lines[line].len() < 2 {
        return;
    }
    let position = rng.usize(1..lines[line].len());
    let kind = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "").len().min(3);
    let old = lines[line][position];
    let alike = |new: &&&str| kind(new) == kind(old) && (kind(old) != 1 || new[..1] == old[..1]);
    match rng.u8(..20) {
        0 => lines.truncate(line + 1),
        1 => lines[line].truncate(position),
        2 => lines[line].insert(position, old),
        3 => lines[line][position] = NUMBERS[rng.usize(..NUMBERS.len())],
        4 => lines[line][position] = vocabulary[rng.usize(..vocabulary.len())],
        _ => {
            let choices: Vec<_> = vocabulary.iter().filter(alike).collect();
            lines[line][position] = rng.choice(choices).unwrap_or(&old);
        }
    }
}

fn words(line: &'static str) -> Vec<&'static str> {
    line.split(';').next().unwrap().split_whitespace().collect()
}

/// Most survivors differ in nothing else, and need not be validated again.
fn without_site_ids(kernel: &Kernel) -> Vec<u32> {
    let halves = |site: &Site| [site.id as u32, (site.id >> 32) as u32];
    let ids: Vec<u32> = kernel.sites.iter().flat_map(halves).collect();
    let mut words = kernel.spirv.clone();
    words.retain(|word| !ids.contains(word));
    words
}

#[test]
fn mutants_compile_to_valid_modules_or_fail_cleanly() {
    let everything = PROGRAMS.into_iter().chain([PRELUDE]);
    let vocabulary: Vec<_> = everything.flat_map(str::lines).flat_map(words).collect();
    let (mut modules, mut refusals) = (HashSet::new(), 0);
    for seed in 0..MUTANTS {
        let mut rng = Rng::with_seed(seed);
        let program = PROGRAMS[rng.usize(..PROGRAMS.len())];
        let mut lines: Vec<_> = PRELUDE.lines().chain(program.lines()).map(words).collect();
        for _ in 0..rng.usize(1..3) {
            mutate(&mut rng, &mut lines, &vocabulary);
        }
        let text: String = lines.iter().map(|line| line.join(" ") + "\n").collect();
        let checked =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(
                || match oneapi_compiler::compile(&text, CAPABLE) {
                    Ok(kernel) if modules.insert(without_site_ids(&kernel)) => {
                        oneapi_testkit::validate(&bytes(&kernel));
                    }
                    Ok(_) => {}
                    Err(_) => refusals += 1,
                },
            ));
        assert!(checked.is_ok(), "seed {seed}:\n{text}");
    }
    assert!(
        modules.len() > 100 && refusals > 1000,
        "{} and {refusals}",
        modules.len()
    );
}
