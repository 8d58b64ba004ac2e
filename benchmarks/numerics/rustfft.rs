//! rustfft called directly, as the baseline of `benchmarks/numerics/run.jl` on the CPU.
//!
//! The arguments are a length and a number of dimensions. It prints the least seconds that an in-place
//! transform of ComplexF32s took. Between dimensions the array is transposed, as rustfft's users do.

use std::time::Instant;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

fn main() {
    let number = |place| std::env::args().nth(place)?.parse::<usize>().ok();
    let (length, rank) = number(1)
        .zip(number(2))
        .expect("a length and a number of dimensions");
    let fft = FftPlanner::new().plan_fft_forward(length);
    let mut array = vec![Complex32::ONE; length.pow(rank as u32)];
    let mut turned = if rank > 1 { array.clone() } else { Vec::new() };
    let mut scratch = vec![Complex32::ONE; fft.get_inplace_scratch_len()];
    let time = |_| {
        array.fill(Complex32::ONE);
        let start = Instant::now();
        for _ in 0..rank {
            fft.process_with_scratch(&mut array, &mut scratch);
            if rank > 1 {
                transpose::transpose(&array, &mut turned, length, array.len() / length);
                std::mem::swap(&mut array, &mut turned);
            }
        }
        start.elapsed().as_secs_f64()
    };
    println!("{}", (0..5).map(time).fold(f64::INFINITY, f64::min));
}
