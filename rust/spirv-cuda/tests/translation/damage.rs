//! A damaged module is translated or refused; it never panics.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use spirv_cuda::translate;

use crate::modules::FEATURES;
use crate::sheet::kernel;
use crate::tools::assemble;

const MUTANTS: u64 = 6000;

fn mutate(words: &mut Vec<u32>, random: &mut StdRng) {
    let [here, there] = [(); 2].map(|()| random.random_range(5..words.len()));
    match random.random_range(0..8) {
        0 => words[here] ^= 1 << random.random_range(0..32),
        1 => words[here] = [0, u32::MAX, 1 << 31, random.random()][there % 4],
        // Another opcode, or another id, leaves the module well-formed enough to go far.
        2 | 3 => words[here] = words[here] & 0xffff_0000 | random.random_range(0..400),
        4 | 5 => words[here] = words[here] & 0xffff_0000 | random.random_range(0..80),
        6 => words.swap(here, there),
        _ => drop(words.remove(here)),
    }
}

#[test]
fn mutated_modules_never_panic() {
    let operations = kernel(&[
        "f32x4 VectorShuffle f32x4:? f32x4:? 7 0 1 2",
        "f32x4 fract f32x4:? *f32x4",
        "pair SMulExtended i64:1 i64:2",
        "i32 GroupIAdd i32:3 Reduce i32:1",
        "f16 FConvert f64:1",
    ]);
    let originals = [assemble(FEATURES), assemble(&operations)];
    let mut refused = 0;
    for seed in 0..MUTANTS {
        let mut random = StdRng::seed_from_u64(seed);
        let mut words = originals[seed as usize % 2].clone();
        for _ in 0..random.random_range(1..3) {
            mutate(&mut words, &mut random);
        }
        let outcome = std::panic::catch_unwind(|| translate(&words));
        refused += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")).is_err());
    }
    // Both outcomes are common, so the mutants reach past the first checks.
    assert!(
        (MUTANTS / 20..MUTANTS * 19 / 20).contains(&refused),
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
