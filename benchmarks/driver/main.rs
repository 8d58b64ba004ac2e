//! What a launch costs at the Level Zero API, beside a baseline from the same run.
//!
//! `ONEAPI_DEVICE=null cargo run --release --example driver-benchmark` compares with an uncontended
//! lock, and so does `ONEAPI_DEVICE=cpu`, which runs the work. Under `deps/dry-gpu` it measures Intel's
//! driver. Each launch sets a pointer that differs from the last, within one slab.

#![allow(non_snake_case)]

#[allow(dead_code)]
#[path = "../../rust/driver/tests/rules/session/mod.rs"]
mod session;

use std::hint::black_box;
use std::time::Instant;

use oneapi_settings::{DeviceChoice, Settings};
use session::*;

const BATCH: usize = 32;
const BATCHES: usize = 8;
/// The launches in one sample, after which the host waits.
const LAUNCHES: usize = BATCH * BATCHES;
const ROUNDS: usize = 400;

type Work<'a> = (&'a str, Box<dyn Fn() + 'a>);

fn main() {
    let settings = Settings::from_env().unwrap();
    let z = &Session::new();
    let (slab, kernel, stream) = (z.array(&[0; 64]), z.kernel("affine"), z.immediate());
    let arrays = [slab, Array(slab.0 + 256)];
    let (batches, events) = ([(); BATCHES].map(|()| z.regular()), z.events::<BATCHES>());
    z.affine(kernel, arrays[0], 1, 1);
    let launch = |list, count| {
        for index in 0..count {
            z.ok(z.set(kernel, 0, arrays[index % 2]));
            z.ok(z.launch(list, kernel));
        }
    };
    let retire = |event| {
        z.wait(event);
        z.ok(ze!(z, zeEventHostReset(event)));
    };
    let direct = || {
        launch(stream, LAUNCHES);
        z.ok(z.barrier(stream, events[0], &[]));
        retire(events[0]);
    };
    let batched = || {
        for (batch, event) in batches.into_iter().zip(events) {
            launch(batch, BATCH);
            z.close(batch);
            z.ok(z.append_list(stream, batch, event));
        }
        for (batch, event) in batches.into_iter().zip(events).rev() {
            retire(event);
            z.ok(ze!(z, zeCommandListReset(batch)));
        }
    };

    let on_cpu = settings.device == DeviceChoice::Cpu;
    let lock = std::sync::Mutex::new(());
    let locking = || (0..LAUNCHES).for_each(|_| drop(black_box(&lock).lock()));
    compare(&[
        ("lock and unlock", Box::new(locking)),
        ("direct", Box::new(direct)),
        ("batched", Box::new(batched)),
    ]);
    if on_cpu {
        assert_eq!(arrays.map(Array::read), [[(ROUNDS * LAUNCHES) as u64]; 2]);
    }
}

/// Runs the works in turn, and prints the quartiles of each and its median's ratio to the first.
fn compare(works: &[Work]) {
    let mut samples = vec![Vec::new(); works.len()];
    for _ in 0..ROUNDS {
        for ((_, work), samples) in works.iter().zip(&mut samples) {
            let start = Instant::now();
            work();
            samples.push(start.elapsed().as_nanos() as f64 / LAUNCHES as f64);
        }
    }
    samples
        .iter_mut()
        .for_each(|samples| samples.sort_by(f64::total_cmp));
    let baseline = samples[0][ROUNDS / 2];
    for ((name, _), samples) in works.iter().zip(&samples) {
        let [low, median, high] = [1, 2, 3].map(|quarter| samples[ROUNDS * quarter / 4]);
        println!(
            "{name:16} {median:7.1} ns  ({low:.1} to {high:.1})  {:.2}x",
            median / baseline
        );
    }
}
