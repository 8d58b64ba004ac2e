//! Each stage of the compiler, driven with typed IR that is written by hand.

mod emitting;
mod limits;
mod lowering;
mod mutation;
mod preparing;
mod reading;

use oneapi_compiler::typed::Program;
use oneapi_compiler::{Error, Kernel, Options, Prepared};

/// Types and constants for every test, and a kernel that takes an array `a0` and an `Int` `a1`.
const PRELUDE: &str = include_str!("../programs/prelude.ir");

const CAPABLE: Options = Options {
    float64: true,
    float16: true,
    local_memory: 64 << 10,
};

/// Completes the prelude. Statements, which `|` separates, get their numbers here; a piece that
/// starts with `f` and a digit begins another function.
fn text(statements: &str) -> String {
    let mut number = 0;
    let lines = statements.split('|').map(str::trim).map(|line| {
        if line.starts_with('f') && line.as_bytes()[1].is_ascii_digit() {
            number = 0;
            return format!("{line}\n");
        }
        number += 1;
        format!("%{number} {line}\n")
    });
    PRELUDE.to_owned() + &lines.collect::<String>()
}

fn prepared(statements: &str) -> Result<Prepared, Error> {
    let graph = oneapi_compiler::lower(&Program::read(&text(statements))?)?;
    oneapi_compiler::prepare(graph, CAPABLE)
}

fn bytes(kernel: &Kernel) -> Vec<u8> {
    kernel
        .spirv
        .iter()
        .flat_map(|word| word.to_ne_bytes())
        .collect()
}

/// A kernel that `spirv-val` has accepted.
#[track_caller]
fn compiled(text: &str) -> Kernel {
    let kernel = oneapi_compiler::compile(text, CAPABLE).unwrap();
    oneapi_testkit::validate(&bytes(&kernel));
    kernel
}

/// Statements that store the `Int` `value` in the array and return, when they start at `first`.
fn store(value: &str, first: usize) -> String {
    format!("getfield t3 a0 c2 c5 | pointerset t3 %{first} {value} c2 c4 | return c7")
}
