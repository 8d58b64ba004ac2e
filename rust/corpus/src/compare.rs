//! Whether memory holds what it did on the recording device.
//!
//! Every byte must be the same, except in floats: maths libraries round differently, atomic sums
//! run in any order, and devices make different NaNs. A complex number's error is measured against
//! its larger part, as in docs/kernels.md, since the smaller may be what is left of a cancellation.

#![forbid(unsafe_code)]

use crate::case::Array;

/// How far apart two floats may be, in units of the last place. OpenCL allows each device 16.
const TOLERANCE: u64 = 32;
/// The same for Float16, which is computed in Float32 and rounded.
const HALF_TOLERANCE: u64 = 1;

/// How well results agree, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// Bit for bit.
    Exact,
    /// Within rounding.
    Close,
}

/// Compares the contents of a buffer, and describes the first difference that matters.
pub fn compare(found: &[u8], expected: &[u8], arrays: &[Array]) -> Result<Agreement, String> {
    if found == expected {
        return Ok(Agreement::Exact);
    }
    if found.len() != expected.len() {
        return Err(format!("{} bytes, not {}", found.len(), expected.len()));
    }
    for at in (0..found.len()).filter(|&at| found[at] != expected[at]) {
        let mut floats = arrays.iter().filter_map(|array| float_around(array, at));
        let field = floats.clone().next().unwrap_or((at, 1));
        let both = |(start, size)| [found, expected].map(|bytes| bits(bytes, start, size));
        let is_rounding = floats.any(|field| are_close(both(field), field.1))
            || arrays
                .iter()
                .filter_map(|array| complex_around(array, at))
                .any(|[start, size, ulps]| {
                    let parts = [start, start + size].map(|start| both((start, size)));
                    are_close_complexes(parts, size, ulps as u64)
                });
        if !is_rounding {
            let ([found, expected], (start, _)) = (both(field), field);
            return Err(format!("{found:#x} at byte {start}, not {expected:#x}"));
        }
    }
    Ok(Agreement::Close)
}

/// The start of the array's element that holds the byte `at`.
fn element_around(array: &Array, at: usize) -> Option<usize> {
    let inside = at
        .checked_sub(array.start)
        .filter(|&inside| inside < array.bytes)?;
    Some(at - inside.checked_rem(array.stride)?)
}

/// The start and size of the array's float that holds the byte `at`.
fn float_around(array: &Array, at: usize) -> Option<(usize, usize)> {
    let element = element_around(array, at)?;
    let floats = array.floats.iter();
    floats
        .map(|&[offset, size]| (element + offset, size))
        .find(|&(start, size)| (start..start + size).contains(&at))
}

/// The same for a complex number, with the size of one part and the error allowed.
fn complex_around(array: &Array, at: usize) -> Option<[usize; 3]> {
    let element = element_around(array, at)?;
    let complexes = array.complexes.iter();
    complexes
        .map(|&[offset, size, ulps]| [element + offset, size, ulps])
        .find(|&[start, size, _]| (start..start + 2 * size).contains(&at))
}

fn bits(bytes: &[u8], start: usize, size: usize) -> u64 {
    let field = bytes[start..].iter().take(size).rev();
    field.fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// An IEEE format.
#[derive(Clone, Copy)]
struct Format {
    fraction_bits: u32,
    exponent_bits: u32,
}

impl Format {
    fn of(size: usize) -> Option<Self> {
        let (fraction_bits, exponent_bits) = match size {
            2 => (10, 5),
            4 => (23, 8),
            8 => (52, 11),
            _ => return None,
        };
        Some(Self {
            fraction_bits,
            exponent_bits,
        })
    }

    fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn magnitude(self, bits: u64) -> u64 {
        bits & ((1 << (self.exponent_bits + self.fraction_bits)) - 1)
    }

    /// A subnormal has that of the least normal number.
    fn exponent(self, bits: u64) -> u64 {
        (self.magnitude(bits) >> self.fraction_bits).max(1)
    }

    /// A finite number, in units of the last place of another.
    fn in_ulps(self, bits: u64, other: u64) -> f64 {
        let (magnitude, exponent) = (self.magnitude(bits), self.exponent(bits));
        let significand = magnitude - ((exponent - 1) << self.fraction_bits);
        let scale = 2_f64.powi(exponent as i32 - self.exponent(other) as i32);
        let sign = if bits == magnitude { 1.0 } else { -1.0 };
        sign * significand as f64 * scale
    }
}

/// Float16 is held to its own tolerance, whatever the wider types are allowed.
fn tolerance(size: usize, ulps: u64) -> u64 {
    if size == 2 { HALF_TOLERANCE } else { ulps }
}

fn are_close([a, b]: [u64; 2], size: usize) -> bool {
    let Some(format) = Format::of(size) else {
        return false;
    };
    match [a, b].map(|bits| format.magnitude(bits) > format.infinity()) {
        [true, true] => true,
        // Floats of one sign are ordered as their bits; those of different signs are far apart.
        [false, false] => a.abs_diff(b) <= tolerance(size, TOLERANCE),
        _ => false,
    }
}

/// Each of `parts` is a pair of the found and the expected. This is the tests' own measure, which
/// applies to finite numbers that differ in more than the sign of a zero.
fn are_close_complexes(parts: [[u64; 2]; 2], size: usize, ulps: u64) -> bool {
    let Some(format) = Format::of(size) else {
        return false;
    };
    let magnitudes = parts.map(|pair| pair.map(|bits| format.magnitude(bits)));
    let larger = magnitudes[0][1].max(magnitudes[1][1]);
    let error = |[found, expected]: [u64; 2]| {
        (format.in_ulps(found, larger) - format.in_ulps(expected, larger)).abs()
    };
    let differs = |&[found, expected]: &[u64; 2]| {
        found != expected && format.magnitude(found | expected) != 0
    };
    let is_finite = |&magnitude: &u64| magnitude < format.infinity();
    magnitudes.as_flattened().iter().all(is_finite)
        && parts.iter().any(differs)
        && parts
            .into_iter()
            .all(|pair| error(pair) <= tolerance(size, ulps) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares two elements of `struct { u32, f32 }`, of which only the second differs.
    fn judge(found: (u32, f32), expected: (u32, f32)) -> Option<Agreement> {
        let image =
            |(integer, float): (u32, f32)| [0, 0, integer, float.to_bits()].map(u32::to_le_bytes);
        let array = Array {
            start: 0,
            bytes: 16,
            stride: 8,
            floats: vec![[4, 4]],
            complexes: Vec::new(),
        };
        compare(
            image(found).as_flattened(),
            image(expected).as_flattened(),
            &[array],
        )
        .ok()
    }

    #[test]
    fn floats_may_differ_by_rounding_and_in_their_nans() {
        assert_eq!(judge((1, 2.0), (1, 2.0)), Some(Agreement::Exact));
        assert_eq!(
            judge((1, 2.0), (1, 2_f32.next_down())),
            Some(Agreement::Close)
        );
        assert_eq!(judge((1, f32::NAN), (1, -f32::NAN)), Some(Agreement::Close));
    }

    #[test]
    fn nothing_else_may_differ() {
        assert_eq!(judge((1, 2.0), (2, 2.0)), None);
        for (found, expected) in [(2.0, 2.0001), (0.0, -0.0), (f32::NAN, f32::INFINITY)] {
            assert_eq!(judge((1, found), (1, expected)), None);
        }
    }

    /// Whether two numbers of `N`-byte parts agree, as a complex number that may be `ulps` out.
    fn agree<const N: usize>(
        found: [[u8; N]; 2],
        expected: [[u8; N]; 2],
        ulps: Option<usize>,
    ) -> bool {
        let array = Array {
            start: 0,
            bytes: 2 * N,
            stride: 2 * N,
            floats: vec![[0, N], [N, N]],
            complexes: ulps.map(|ulps| [0, N, ulps]).into_iter().collect(),
        };
        compare(found.as_flattened(), expected.as_flattened(), &[array]).is_ok()
    }

    #[test]
    fn a_complex_error_is_measured_against_the_larger_part() {
        let singles = |found: [f32; 2], expected: [f32; 2], ulps| {
            agree(
                found.map(f32::to_le_bytes),
                expected.map(f32::to_le_bytes),
                ulps,
            )
        };
        let (ulp, small) = (4.0 * f32::EPSILON, 1.0 / 64.0);
        assert!(singles([-5.0, small + 32.0 * ulp], [-5.0, small], Some(32)));
        assert!(!singles(
            [-5.0, small + 33.0 * ulp],
            [-5.0, small],
            Some(32)
        ));
        assert!(singles([small - 64.0 * ulp, 5.0], [small, 5.0], Some(64)));
        assert!(singles([-ulp, 5.0], [ulp, 5.0], Some(32)));
        assert!(!singles([5.0 + 65.0 * ulp, small], [5.0, small], Some(64)));
        // Two floats that merely lie side by side are judged apart.
        assert!(!singles([-5.0, small + ulp], [-5.0, small], None));

        let doubles = |found: [f64; 2], expected: [f64; 2]| {
            agree(
                found.map(f64::to_le_bytes),
                expected.map(f64::to_le_bytes),
                Some(32),
            )
        };
        assert!(doubles([1.5, 32.0 * f64::EPSILON], [1.5, 0.0]));
        assert!(!doubles([1.5, 33.0 * f64::EPSILON], [1.5, 0.0]));
        assert!(!doubles([1.5, -0.0], [1.5, 0.0]));
        assert!(!doubles([0.0, f64::MAX], [0.0, 0.0]));
        assert!(!doubles([f64::INFINITY, 1.0], [f64::INFINITY, 2.0]));
        assert!(!doubles([1.5, f64::NAN], [1.5, 0.0]));

        // 1 + 0i in Float16, against an imaginary part of 2^-10 and of 2^-9.
        let halves = |part: u16| {
            let [found, expected] = [[0x3c00, part], [0x3c00, 0]].map(|z| z.map(u16::to_le_bytes));
            agree(found, expected, Some(32))
        };
        assert!(halves(0x1400) && !halves(0x1800));
    }
}
