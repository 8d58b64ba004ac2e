//! A transform as the batches that cuFFT and oneMKL take.
//!
//! Their arrays in a batch are evenly spaced. A transform has two such spacings, `inner` and `outer`, so
//! the longer of the two makes a batch, and the shorter a loop over batches.

#![forbid(unsafe_code)]

use crate::Transform;

#[derive(Clone, Copy)]
pub struct FftBatches {
    /// How many arrays a batch has.
    pub size: usize,
    /// The complex numbers from one of them to the next, if the transform is complex.
    pub distance: usize,
    count: usize,
    /// The bytes from one batch to the next.
    step: usize,
}

impl FftBatches {
    pub fn of(transform: &Transform) -> Self {
        let Transform { inner, outer, .. } = *transform;
        let slab = inner * transform.lengths().iter().product::<usize>();
        let (size, distance, count, step) = match inner > 1 && inner >= outer {
            true => (inner, 1, outer, slab),
            false => (outer, slab, inner, 1),
        };
        Self {
            size,
            distance,
            count,
            step: step * transform.complex_bytes(),
        }
    }

    /// Where each batch starts, in bytes, in both the input and the output.
    pub fn offsets(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |batch| (batch * self.step) as u64)
    }
}
