//! OpenCL's functions of integers, and those that only move bits.

use crate::ir::{Scalar, Term};
use crate::lower::conversion::greatest;

/// The functions that take integers and floats alike.
pub fn bitwise<'a>(name: &str, terms: &[Term<'a>], is_vector: bool) -> Option<Term<'a>> {
    Some(match (name, terms) {
        ("select", &[x, y, choice]) if is_vector => choice.is_negative().select(y, x),
        ("select", &[x, y, choice]) => choice.equals(0).select(x, y),
        ("bitselect", &[x, y, mask]) => {
            (x.bits() & !mask.bits() | y.bits() & mask.bits()).reinterpret(x.scalar)
        }
        _ => return None,
    })
}

pub fn formula<'a>(name: &str, result: Scalar, terms: &[Term<'a>]) -> Option<Term<'a>> {
    Some(match (name, terms) {
        ("clz", &[x]) => x.intrinsic("ctlz", &[]),
        ("ctz", &[x]) => x.intrinsic("cttz", &[]),
        ("popcount", &[x]) => x.intrinsic("ctpop", &[]),
        ("rotate", &[x, count]) => x.intrinsic("fshl", &[x, count]),
        ("nan", &[x]) => x
            .builder
            .constant(Scalar::F32, f32::NAN.to_bits().into())
            .convert(result),
        _ => match name.split_once('_')? {
            (sign @ ("s" | "u"), name) => of_either_sign(name, sign == "s", result, terms)?,
            _ => return None,
        },
    })
}

/// The functions that come as `s_name` and `u_name`.
fn of_either_sign<'a>(
    name: &str,
    signed: bool,
    result: Scalar,
    terms: &[Term<'a>],
) -> Option<Term<'a>> {
    let half = |x: Term<'a>| x.shift_right(signed, 1);
    Some(match (name, terms) {
        ("abs", &[x]) if signed => x.unless(x.is_negative(), -x),
        ("abs", &[x]) => x,
        ("abs_diff", &[x, y]) => x.greater(signed, y) - x.lesser(signed, y),
        ("min", &[x, y]) => x.lesser(signed, y),
        ("max", &[x, y]) => x.greater(signed, y),
        ("clamp", &[x, low, high]) => x.greater(signed, low).lesser(signed, high),
        ("add_sat", &[x, y]) => x.intrinsic(if signed { "sadd.sat" } else { "uadd.sat" }, &[y]),
        ("sub_sat", &[x, y]) => x.intrinsic(if signed { "ssub.sat" } else { "usub.sat" }, &[y]),
        ("hadd", &[x, y]) => half(x) + half(y) + (x & y & 1),
        ("rhadd", &[x, y]) => half(x) + half(y) + ((x | y) & 1),
        ("mul_hi", &[x, y]) => x.high_product(signed, y),
        ("mad_hi", &[x, y, z]) => x.high_product(signed, y) + z,
        ("mad_sat", &[x, y, z]) => saturating_multiply_add(signed, x, y, z),
        ("mul24", &[x, y]) => x * y,
        ("mad24", &[x, y, z]) => x * y + z,
        ("upsample", &[high, low]) => {
            high.resize(false, result) << (result.bits() / 2) | low.resize(false, result)
        }
        _ => return None,
    })
}

/// The exact result has two words, and fits in one if the upper only extends the lower.
fn saturating_multiply_add<'a>(signed: bool, x: Term<'a>, y: Term<'a>, z: Term<'a>) -> Term<'a> {
    let extension = |word: Term<'a>| match signed {
        true => word.shift_right(true, x.scalar.bits() - 1),
        false => word.like(0),
    };
    let low = x * y + z;
    let high = x.high_product(signed, y) + extension(z) + low.below(z).resize(false, x.scalar);
    high.equals(extension(low))
        .select(low, extension(high) ^ greatest(x.scalar, signed))
}
