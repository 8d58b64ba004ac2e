//! The transform along one dimension of an array whose dimensions are `inner`, `length` and `outer`.
//!
//! The work comes in *units* that share no element, and each thread takes a run of them. A unit is a
//! line if lines are contiguous. Otherwise it is a *tile*: a few neighbouring lines, which are gathered
//! together so that each cache line is fetched once.

use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{Arc, LazyLock};

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftNum, FftPlanner};

use crate::Kind;

/// The bytes of a tile that stays in a core's own cache.
const TILE: usize = 128 << 10;
/// The fewest and the most bytes in one row of a tile. Rows lie far apart, so longer ones are fetched
/// more cheaply, up to a point.
const SHORTEST_ROW: usize = 128;
const LONGEST_ROW: usize = 512;
/// So many elements take several times as long as starting a thread does.
const ELEMENTS_FOR_A_THREAD: usize = 1 << 16;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

enum Lines<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

pub struct Pass<T> {
    lines: Lines<T>,
    inner: usize,
    length: usize,
    /// How many lines a unit has, at most.
    width: usize,
    units: usize,
    threads: usize,
    /// How many complex numbers of the workspace each thread has.
    room: usize,
}

impl<T: FftNum> Pass<T> {
    pub fn new(kind: Kind, inner: usize, length: usize, outer: usize) -> Self {
        let lines = match kind {
            Kind::Forward => Lines::Complex(FftPlanner::new().plan_fft_forward(length)),
            Kind::Backward => Lines::Complex(FftPlanner::new().plan_fft_inverse(length)),
            Kind::FromReal => Lines::FromReal(RealFftPlanner::new().plan_fft_forward(length)),
            Kind::ToReal => Lines::ToReal(RealFftPlanner::new().plan_fft_inverse(length)),
        };
        let row = (TILE / length.next_power_of_two()).clamp(SHORTEST_ROW, LONGEST_ROW);
        let row = row / size_of::<Complex<T>>();
        let width = inner.min(row);
        let room = match &lines {
            Lines::Complex(fft) if inner > 1 => width * length + fft.get_inplace_scratch_len(),
            Lines::Complex(fft) => fft
                .get_inplace_scratch_len()
                .max(fft.get_immutable_scratch_len()),
            Lines::FromReal(fft) => length.div_ceil(2) + fft.get_scratch_len(),
            Lines::ToReal(fft) => fft.get_scratch_len(),
        };
        let units = inner.div_ceil(width) * outer;
        let threads = (inner * length * outer / ELEMENTS_FOR_A_THREAD).clamp(1, units.min(*CORES));
        // Threads then share no cache line of the workspace.
        let room = room.next_multiple_of(row).max(row);
        Self {
            lines,
            inner,
            length,
            width,
            units,
            threads,
            room,
        }
    }

    pub fn gives_real(&self) -> bool {
        matches!(self.lines, Lines::ToReal(_))
    }

    pub fn workspace(&self) -> usize {
        self.threads * self.room * size_of::<Complex<T>>()
    }

    /// # Safety
    /// As for [`Plan::run`](crate::Plan::run). Only a complex pass may have `from` equal to `to`.
    pub unsafe fn run(&self, from: usize, to: usize, workspace: usize) {
        let share = |thread: usize| {
            let boundary = |thread: usize| self.units * thread / self.threads;
            // SAFETY: promised by the caller, and no two threads have the same units or room.
            unsafe {
                let room = (workspace as *mut Complex<T>).add(thread * self.room);
                let room = from_raw_parts_mut(room, self.room);
                self.run_units(boundary(thread)..boundary(thread + 1), from, to, room);
            }
        };
        if self.threads == 1 {
            return share(0);
        }
        std::thread::scope(|scope| {
            for thread in 1..self.threads {
                let builder = std::thread::Builder::new();
                if builder.spawn_scoped(scope, move || share(thread)).is_err() {
                    share(thread);
                }
            }
            share(0);
        });
    }

    /// # Safety
    /// As for [`Self::run`], for these units.
    unsafe fn run_units(
        &self,
        units: Range<usize>,
        from: usize,
        to: usize,
        room: &mut [Complex<T>],
    ) {
        let (length, half) = (self.length, self.length / 2 + 1);
        // SAFETY: promised by the caller, and each slice is made of the given units.
        unsafe {
            match &self.lines {
                Lines::Complex(fft) if self.inner > 1 => {
                    units.for_each(|unit| self.run_tile(&**fft, unit, from as _, to as _, room));
                }
                Lines::Complex(fft) if from == to => {
                    fft.process_with_scratch(lines_mut(to, length, units), room);
                }
                Lines::Complex(fft) => {
                    let input = lines(from, length, units.clone());
                    fft.process_immutable_with_scratch(input, lines_mut(to, length, units), room);
                }
                Lines::FromReal(fft) => {
                    // realfft destroys its input, so it is given a copy.
                    let (copy, scratch) = room.split_at_mut(length.div_ceil(2));
                    let copy = from_raw_parts_mut(copy.as_mut_ptr().cast(), length);
                    let inputs = lines::<T>(from, length, units.clone()).chunks(length);
                    for (input, output) in inputs.zip(lines_mut(to, half, units).chunks_mut(half)) {
                        copy.copy_from_slice(input);
                        (fft.process_with_scratch(copy, output, scratch)).expect("the sizes fit");
                    }
                }
                Lines::ToReal(fft) => {
                    let inputs =
                        lines_mut::<Complex<T>>(from, half, units.clone()).chunks_mut(half);
                    for (input, output) in
                        inputs.zip(lines_mut(to, length, units).chunks_mut(length))
                    {
                        // Rounding leaves a little in the parts that must be zero, which realfft refuses.
                        input[0].im = T::zero();
                        if length.is_multiple_of(2) {
                            input[half - 1].im = T::zero();
                        }
                        (fft.process_with_scratch(input, output, room)).expect("the sizes fit");
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`], for this unit.
    unsafe fn run_tile(
        &self,
        fft: &dyn Fft<T>,
        unit: usize,
        from: *const Complex<T>,
        to: *mut Complex<T>,
        room: &mut [Complex<T>],
    ) {
        let Self { inner, length, .. } = *self;
        let across = inner.div_ceil(self.width);
        let first = unit % across * self.width;
        let (start, width) = (
            unit / across * inner * length + first,
            self.width.min(inner - first),
        );
        let (tile, scratch) = room.split_at_mut(width * length);
        // SAFETY: each row is `width` elements of the unit, and the tile has `length` such rows.
        unsafe {
            transpose(
                from.add(start),
                inner,
                tile.as_mut_ptr(),
                length,
                [width, length],
            );
            fft.process_with_scratch(tile, scratch);
            transpose(tile.as_ptr(), length, to.add(start), inner, [length, width]);
        }
    }
}

/// Copies a column-major matrix of that size to its transpose. It goes by blocks, because a whole row
/// at a stride that is a power of two would not stay in the cache.
///
/// # Safety
/// Each pointer is good for its matrix, whose columns are so many elements apart.
#[inline(always)]
unsafe fn transpose<E: Copy>(
    from: *const E,
    from_leading: usize,
    to: *mut E,
    to_leading: usize,
    [rows, columns]: [usize; 2],
) {
    const BLOCK: usize = 4;
    let copy = |rows: Range<usize>, columns: Range<usize>| {
        for row in rows {
            for column in columns.clone() {
                // SAFETY: promised by the caller.
                unsafe {
                    *to.add(column + row * to_leading) = *from.add(row + column * from_leading)
                };
            }
        }
    };
    let block = |row: usize, column: usize| match row + BLOCK <= rows && column + BLOCK <= columns {
        true => copy(row..row + BLOCK, column..column + BLOCK),
        false => copy(
            row..rows.min(row + BLOCK),
            column..columns.min(column + BLOCK),
        ),
    };
    // The short side is the inner loop, so the large array is gone through once, in order.
    for long in (0..rows.max(columns)).step_by(BLOCK) {
        for short in (0..rows.min(columns)).step_by(BLOCK) {
            if rows < columns {
                block(short, long)
            } else {
                block(long, short)
            }
        }
    }
}

/// # Safety
/// The array at `start` has these lines, and nobody writes to them meanwhile.
unsafe fn lines<'a, E>(start: usize, length: usize, lines: Range<usize>) -> &'a [E] {
    // SAFETY: promised by the caller.
    unsafe {
        from_raw_parts(
            (start as *const E).add(lines.start * length),
            lines.len() * length,
        )
    }
}

/// # Safety
/// The array at `start` has these lines, and nobody else uses them meanwhile.
unsafe fn lines_mut<'a, E>(start: usize, length: usize, lines: Range<usize>) -> &'a mut [E] {
    // SAFETY: promised by the caller.
    unsafe {
        from_raw_parts_mut(
            (start as *mut E).add(lines.start * length),
            lines.len() * length,
        )
    }
}
