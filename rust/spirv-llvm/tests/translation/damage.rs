//! A damaged module is refused, or else it builds; nothing panics, and LLVM never objects.
//!
//! `ONEAPI_TEST_MUTANTS=200000` makes a longer run, and `ONEAPI_TEST_MODULES` names a folder of
//! further modules to damage.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::sheet::kernel;
use crate::tools::{FEATURES, assemble, object, ptx_for, translate, words};

fn mutate(words: &mut Vec<u32>, random: &mut StdRng) {
    let [here, there] = [(); 2].map(|()| random.random_range(5..words.len()));
    match random.random_range(0..10) {
        0 => words[here] ^= 1 << random.random_range(0..32),
        1 => words[here] = [0, u32::MAX, 1 << 31, random.random()][there % 4],
        // Another opcode, or another id, leaves the module well-formed enough to go far.
        2 | 3 => words[here] = words[here] & 0xffff_0000 | random.random_range(0..400),
        4 | 5 => words[here] = words[here] & 0xffff_0000 | random.random_range(0..words[3]),
        6 | 7 => words[here] = words[here].wrapping_add_signed(random.random_range(-3..4)),
        8 => words.swap(here, there),
        _ => drop(words.remove(here)),
    }
}

#[test]
fn mutated_modules_are_refused_or_built() {
    let mutants = std::env::var("ONEAPI_TEST_MUTANTS").map_or(600, |count| count.parse().unwrap());
    let operations = kernel(&[
        "f32x4 VectorShuffle f32x4:? f32x4:? 7 0 1 2",
        "f32x4 fract f32x4:? *f32x4",
        "pair SMulExtended i64:1 i64:2",
        "i32 GroupIAdd i32:3 Reduce i32:1",
        "f16 FConvert f64:1",
        "i16 AtomicUMax *i16 i32:1 i32:16 i16:?",
        "i64 SMod i64:? i64:?",
        "f64 ldexp f64:? i32:?",
    ]);
    let mut originals = vec![assemble(FEATURES), assemble(&operations)];
    if let Some(folder) = std::env::var_os("ONEAPI_TEST_MODULES") {
        let files = std::fs::read_dir(folder)
            .unwrap()
            .map(|file| file.unwrap().path());
        let files: BTreeSet<_> = files.collect();
        originals.extend(
            files
                .iter()
                .map(|file| words(&std::fs::read(file).unwrap())),
        );
    }
    let mut refused = 0;
    for seed in 0..mutants {
        let mut random = StdRng::seed_from_u64(seed);
        let mut words = originals[seed as usize / 2 % originals.len()].clone();
        for _ in 0..random.random_range(1..3) {
            mutate(&mut words, &mut random);
        }
        let outcome = std::panic::catch_unwind(|| match seed % 2 {
            0 => object(&words).is_err(),
            _ => ptx_for(&words, 90).is_err(),
        });
        refused += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    // Both outcomes are common, so the mutants reach past the first checks.
    assert!(
        (mutants / 20..mutants * 19 / 20).contains(&refused),
        "{refused}"
    );
}

#[test]
fn a_module_cut_short_of_its_entry_point_s_end_is_refused() {
    let words = assemble(&kernel(&["i32 IAdd i32:? i32:1"]));
    assert!(translate(&words).is_ok());
    for length in 0..words.len() {
        let outcome = translate(&words[..length]);
        assert!(outcome.is_err() || length < 20, "{length}");
    }
}
