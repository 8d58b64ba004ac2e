//! Whether memory holds what it did on the recording device.
//!
//! Every byte must be the same, except in floats: maths libraries round differently, atomic sums
//! run in any order, and devices make different NaNs.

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
        if !floats.any(|field| are_close(both(field), field.1)) {
            let ([found, expected], (start, _)) = (both(field), field);
            return Err(format!("{found:#x} at byte {start}, not {expected:#x}"));
        }
    }
    Ok(Agreement::Close)
}

/// The start and size of the array's float that holds the byte `at`.
fn float_around(array: &Array, at: usize) -> Option<(usize, usize)> {
    let inside = at
        .checked_sub(array.start)
        .filter(|&inside| inside < array.bytes)?;
    let within = inside.checked_rem(array.stride)?;
    let holds = |&&[offset, size]: &&[usize; 2]| (offset..offset + size).contains(&within);
    let &[offset, size] = array.floats.iter().find(holds)?;
    Some((at - within + offset, size))
}

fn bits(bytes: &[u8], start: usize, size: usize) -> u64 {
    let field = bytes[start..].iter().take(size).rev();
    field.fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn are_close([a, b]: [u64; 2], size: usize) -> bool {
    let (infinity, tolerance) = match size {
        2 => (0x7c00, HALF_TOLERANCE),
        4 => (f32::INFINITY.to_bits().into(), TOLERANCE),
        8 => (f64::INFINITY.to_bits(), TOLERANCE),
        _ => return false,
    };
    let magnitudes = [a, b].map(|bits| bits & u64::MAX >> (65 - 8 * size));
    match magnitudes.map(|magnitude| magnitude > infinity) {
        [true, true] => true,
        // Floats of one sign are ordered as their bits; those of different signs are far apart.
        [false, false] => a.abs_diff(b) <= tolerance,
        _ => false,
    }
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
}
