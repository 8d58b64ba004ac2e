//! Fourier transforms of arrays on the host's cores, by rustfft and realfft.
//!
//! Those transform one contiguous *line* at a time. This crate takes an array through them one dimension
//! after another, and shares the lines among threads. It depends on nothing else of ours, so that
//! rustfft's generic code, which is slow to compile, is built only once.

mod pass;

use rustfft::FftNum;

use pass::Pass;

/// Which transform it is. None is normalised.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Complex numbers, with a negative exponent.
    Forward,
    /// Complex numbers, with a positive exponent.
    Backward,
    /// From real numbers to the first `length / 2 + 1` frequencies of the first transformed dimension.
    FromReal,
    /// The reverse of that. Its input must be that of a real array, and may be destroyed.
    ToReal,
}

/// A transform of a column-major array whose dimensions are `inner`, then `lengths`, then `outer`.
///
/// `inner` is 1 unless the transform is complex and has one dimension. Only a complex one is `in_place`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transform {
    /// Which transform it is.
    pub kind: Kind,
    /// Whether the numbers have 64 bits, rather than 32.
    pub double: bool,
    /// Whether the output is the input. Otherwise the two do not overlap.
    pub in_place: bool,
    /// The transformed dimensions, each at least 2, and then zeros. They are those of the real side.
    pub lengths: [usize; 3],
    /// How many arrays are interleaved.
    pub inner: usize,
    /// How many follow one another.
    pub outer: usize,
}

impl Transform {
    /// The transformed dimensions.
    pub fn lengths(&self) -> &[usize] {
        let rank = self.lengths.iter().take_while(|&&n| n > 0).count();
        &self.lengths[..rank]
    }

    /// Whether one side is real.
    pub fn is_real(&self) -> bool {
        matches!(self.kind, Kind::FromReal | Kind::ToReal)
    }

    /// The size of a complex number.
    pub fn complex_bytes(&self) -> usize {
        if self.double { 16 } else { 8 }
    }

    /// The sizes of the input and the output, unless the transform breaks its rules or cannot fit in memory.
    pub fn bytes(&self) -> Option<[usize; 2]> {
        let (&first, rest) = self.lengths().split_first()?;
        let is_valid = !self.lengths.contains(&1)
            && self.lengths[1 + rest.len()..].iter().all(|&n| n == 0)
            && self.inner.min(self.outer) > 0
            && (self.inner == 1 || rest.is_empty() && !self.is_real())
            && !(self.in_place && self.is_real());
        let bytes = |first: usize, element: usize| {
            let factors = [first, self.inner, self.outer];
            (rest.iter().chain(&factors)).try_fold(element, |bytes, &n| bytes.checked_mul(n))
        };
        let whole = bytes(first, self.complex_bytes()).filter(|_| is_valid)?;
        let half = bytes(first / 2 + 1, self.complex_bytes())?;
        Some(match self.kind {
            Kind::Forward | Kind::Backward => [whole, whole],
            Kind::FromReal => [whole / 2, half],
            Kind::ToReal => [half, whole / 2],
        })
    }
}

/// A transform that is ready to run, on any number of threads at once.
pub struct Plan(Precision);

enum Precision {
    Single(Vec<Pass<f32>>),
    Double(Vec<Pass<f64>>),
}

impl Plan {
    /// Plans a transform for which [`Transform::bytes`] gives sizes.
    pub fn new(transform: &Transform) -> Self {
        Self(match transform.double {
            false => Precision::Single(passes(transform)),
            true => Precision::Double(passes(transform)),
        })
    }

    /// How many bytes of workspace a run needs.
    pub fn workspace(&self) -> usize {
        let most = match &self.0 {
            Precision::Single(passes) => passes.iter().map(Pass::workspace).max(),
            Precision::Double(passes) => passes.iter().map(Pass::workspace).max(),
        };
        most.unwrap_or(0)
    }

    /// Transforms the array at `from` into that at `to`.
    ///
    /// # Safety
    /// The three addresses are aligned and good for their sizes, nobody else writes to them meanwhile or
    /// reads what the transform writes, and they overlap only as the transform says.
    pub unsafe fn run(&self, from: usize, to: usize, workspace: usize) {
        // SAFETY: promised by the caller.
        unsafe {
            match &self.0 {
                Precision::Single(passes) => run(passes, from, to, workspace),
                Precision::Double(passes) => run(passes, from, to, workspace),
            }
        }
    }
}

/// One pass for each dimension. A real pass is the first on the way from real numbers, and else the last.
fn passes<T: FftNum>(transform: &Transform) -> Vec<Pass<T>> {
    let Transform {
        kind, inner, outer, ..
    } = *transform;
    let lengths = transform.lengths();
    let mut complex = lengths.to_vec();
    if transform.is_real() {
        complex[0] = lengths[0] / 2 + 1;
    }
    let pass = |dimension: usize| {
        let kind = match kind {
            Kind::FromReal if dimension > 0 => Kind::Forward,
            Kind::ToReal if dimension > 0 => Kind::Backward,
            kind => kind,
        };
        let inner = inner * complex[..dimension].iter().product::<usize>();
        let outer = outer * complex[dimension + 1..].iter().product::<usize>();
        Pass::new(kind, inner, lengths[dimension], outer)
    };
    let mut passes: Vec<_> = (0..lengths.len()).map(pass).collect();
    if kind == Kind::ToReal {
        passes.reverse();
    }
    passes
}

/// # Safety
/// As for [`Plan::run`].
unsafe fn run<T: FftNum>(passes: &[Pass<T>], mut from: usize, to: usize, workspace: usize) {
    // Complex numbers do not fit in a real output, so the passes before the last stay in the input.
    let stays = passes.last().is_some_and(Pass::gives_real);
    for pass in passes {
        let to = if stays && !pass.gives_real() {
            from
        } else {
            to
        };
        // SAFETY: promised by the caller, since each pass covers the whole of the arrays that it is given.
        unsafe { pass.run(from, to, workspace) };
        from = to;
    }
}
