//! OpenCL's functions of floats: LLVM's own, the maths library's, and formulas for the rest.
//!
//! Float16 is computed as Float32.

use std::f64::consts::PI;

use crate::ir::{Cast, Compare, Scalar, Term};
use crate::lower::Options;
use crate::lower::arithmetic::{narrow, widen};
use crate::lower::conversion::round;

pub fn formula<'a>(name: &'static str, terms: &[Term<'a>], options: Options) -> Option<Term<'a>> {
    let scalar = terms[0].scalar;
    let wide: Vec<_> = terms.iter().copied().map(widen).collect();
    let value = match (name, terms) {
        ("ilogb", [_]) => return Some(wide[0].maths(name, &[])),
        ("nextafter", &[x, towards]) => next_after(x, towards),
        // A Float32 sum would be rounded twice. In Float64 it is exact wherever that could show.
        ("fma", &[x, y, z]) if scalar == Scalar::F16 => double(x) * double(y) + double(z),
        _ => match wide[..] {
            [x] => unary(name, x, options)?,
            [x, n] if n.scalar.is_integer() => with_integer(name, x, n)?,
            [x, y] => binary(name, x, y)?,
            [x, y, z] => ternary(name, x, y, z)?,
            _ => return None,
        },
    };
    Some(round(value, scalar, None))
}

fn double(x: Term) -> Term {
    widen(x).convert(Scalar::F64)
}

fn unary<'a>(name: &'static str, x: Term<'a>, options: Options) -> Option<Term<'a>> {
    Some(match name {
        "ceil" | "fabs" | "floor" | "rint" | "sqrt" | "trunc" => x.intrinsic(name, &[]),
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "cosh"
        | "erf" | "erfc" | "exp" | "exp2" | "exp10" | "expm1" | "lgamma" | "log" | "log2"
        | "log10" | "log1p" | "logb" | "sin" | "sinh" | "tan" | "tanh" | "tgamma" => {
            x.maths(name, &[])
        }
        "sinpi" | "cospi" | "rsqrt" if options.has_gpu_maths => x.maths(name, &[]),
        "sinpi" => sin_pi(x, 0.0).unless(
            x.intrinsic("rint", &[]).equals(x) & !x.is_infinite(),
            x * 0.0,
        ),
        "cospi" => sin_pi(x, 1.0) + 0.0,
        "tanpi" => unary("sinpi", x, options)? / unary("cospi", x, options)?,
        "acospi" => x.maths("acos", &[]) / PI,
        "asinpi" => x.maths("asin", &[]) / PI,
        "atanpi" => x.maths("atan", &[]) / PI,
        "round" => {
            let whole = x.intrinsic("trunc", &[]);
            whole.unless(
                x.like(0.5).compare(Compare::Ole, (x - whole).abs()),
                whole + x.like(1.0).with_sign(x),
            )
        }
        "rsqrt" => x.like(1.0) / x.intrinsic("sqrt", &[]),
        "recip" => x.like(1.0) / x,
        "degrees" => x * (180.0 / PI),
        "radians" => x * (PI / 180.0),
        "sign" => x
            .like(1.0)
            .with_sign(x)
            .unless(x.equals(0.0), x)
            .unless(x.is_nan(), 0.0),
        _ => return None,
    })
}

/// The sine of π`x` plus `quarters` right angles. Reducing `x` to within a quarter is exact.
fn sin_pi(x: Term, quarters: f64) -> Term {
    let turn = x - (x * 0.5).intrinsic("trunc", &[]) * 2.0;
    let nearest = (turn * 2.0).intrinsic("rint", &[]);
    let rest = turn - nearest * 0.5;
    let (sine, cosine) = match x.scalar {
        Scalar::F64 => sin_cos_pi(rest),
        _ => ((rest * PI).maths("sin", &[]), (rest * PI).maths("cos", &[])),
    };
    let quadrant = (nearest + quarters).cast(Cast::FpToSi, Scalar::I32);
    let size = (quadrant & 1).equals(0).select(sine, cosine);
    (quadrant & 2).equals(0).select(size, -size)
}

/// The sine and cosine of π`x`, for a Float64 of at most a quarter, to within a unit in the last
/// place. Formulas such as Julia's `cosc` magnify the error, and rounding π`x` first would double it.
/// These are Taylor series, whose first varying term is carried in two parts.
fn sin_cos_pi<'a>(x: Term<'a>) -> (Term<'a>, Term<'a>) {
    /// What the coefficients of the first and second power lose by being rounded.
    const LOST: [f64; 2] = [1.224_646_799_147_353_2e-16, -3.132_647_754_369_855_7e-16];
    let coefficient = |power: u32| {
        let factor = |n: u32| PI / f64::from(n) * if n.is_multiple_of(2) { -1.0 } else { 1.0 };
        x.like((1..=power).map(factor).product::<f64>())
    };
    let fma = |a: Term<'a>, b: Term<'a>, c: Term<'a>| a.intrinsic("fma", &[b, c]);
    let square = x * x;
    // All of a series but the rounded part of its term of the power `first`, divided by that power.
    let small = |first: u32| {
        let later = (1..8).rev().map(|term| coefficient(first + 2 * term));
        let sum = later.fold(coefficient(first + 16), |sum, next| fma(sum, square, next));
        fma(sum, square, x.like(LOST[first as usize - 1]))
    };
    let below = fma(fma(x, x, -square), coefficient(2), square * small(2));
    (
        fma(x, coefficient(1), x * small(1)),
        fma(square, coefficient(2), below) + 1.0,
    )
}

fn binary<'a>(name: &'static str, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let by_size = |small, large, tie| {
        x.intrinsic(tie, &[y])
            .unless(x.abs().below(y.abs()), small)
            .unless(x.abs().above(y.abs()), large)
    };
    Some(match name {
        "atan2" | "fmod" | "pow" | "remainder" => x.maths(name, &[y]),
        "copysign" => x.with_sign(y),
        "fmax" | "fmax_common" => x.intrinsic("maxnum", &[y]),
        "fmin" | "fmin_common" => x.intrinsic("minnum", &[y]),
        "maxmag" => by_size(y, x, "maxnum"),
        "minmag" => by_size(x, y, "minnum"),
        "hypot" => hypot(x, y),
        "atan2pi" => x.maths("atan2", &[y]) / PI,
        "divide" => x / y,
        "fdim" => (x - y).unless(x.compare(Compare::Ole, y), 0.0),
        "step" => y.below(x).select(x.like(0.0), 1.0),
        "powr" => {
            let is_zero_or_infinite = x.equals(0.0) | x.is_infinite();
            let is_undefined =
                is_zero_or_infinite & y.equals(0.0) | x.equals(1.0) & y.is_infinite();
            let is_outside = x.below(0.0) | !x.compare(Compare::Ord, y);
            x.abs()
                .maths("pow", &[y])
                .unless(is_undefined | is_outside, f64::NAN)
        }
        _ => return None,
    })
}

/// Scaling by a power of two keeps the squares in range. The libraries' own versions may overflow
/// where the result does not: CUDA's gives infinity for the greatest Float64 and 0.1.
pub fn hypot<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (limit, factor) = if x.scalar == Scalar::F64 {
        (500, 600)
    } else {
        (50, 90)
    };
    let power = |exponent| 2_f64.powi(exponent);
    let (a, b) = (x.abs(), y.abs());
    let is_ordered = a.above(b);
    let (large, small) = (is_ordered.select(a, b), is_ordered.select(b, a));
    let (is_huge, is_tiny) = (large.above(power(limit)), large.below(power(-limit)));
    let scale = |exponent: i32| {
        x.like(1.0)
            .unless(is_huge, power(-exponent))
            .unless(is_tiny, power(exponent))
    };
    let (large, small) = (large * scale(factor), small * scale(factor));
    let root = large
        .intrinsic("fma", &[large, small * small])
        .intrinsic("sqrt", &[]);
    (root * scale(-factor)).unless(x.is_infinite() | y.is_infinite(), f64::INFINITY)
}

fn with_integer<'a>(name: &str, x: Term<'a>, n: Term<'a>) -> Option<Term<'a>> {
    let real = || n.cast(Cast::SiToFp, Scalar::F64);
    Some(match name {
        "ldexp" => x.maths("ldexp", &[n]),
        "pown" => double(x).maths("pow", &[real()]),
        "rootn" => {
            let (x, is_even) = (double(x), (n & 1).equals(0));
            let size = x.abs().maths("pow", &[x.like(1.0) / real()]);
            is_even
                .select(size, size.with_sign(x))
                .unless(n.equals(0) | is_even & x.below(0.0), f64::NAN)
        }
        _ => return None,
    })
}

fn ternary<'a>(name: &str, x: Term<'a>, y: Term<'a>, z: Term<'a>) -> Option<Term<'a>> {
    let clamp = |x: Term<'a>, low, high| x.intrinsic("maxnum", &[low]).intrinsic("minnum", &[high]);
    Some(match name {
        "fma" => x.intrinsic("fma", &[y, z]),
        "mad" => x.intrinsic("fmuladd", &[y, z]),
        "fclamp" => clamp(x, y, z),
        "mix" => x + (y - x) * z,
        "smoothstep" => {
            let t = clamp((z - x) / (y - x), x.like(0.0), x.like(1.0));
            t * t * (t.like(3.0) - t * 2.0)
        }
        _ => return None,
    })
}

fn next_after<'a>(x: Term<'a>, towards: Term<'a>) -> Term<'a> {
    let (from, to, bits) = (widen(x), widen(towards), x.bits());
    let is_inwards = from.below(to) ^ from.above(0.0);
    let least = towards.bits() & (1 << (x.scalar.bits() - 1)) | 1;
    let next = is_inwards
        .select(bits - 1, bits + 1)
        .unless(from.equals(0.0), least)
        .reinterpret(x.scalar);
    next.unless(from.equals(to), towards)
        .unless(to.is_nan(), towards)
        .unless(from.is_nan(), x)
}

/// What a function returns, and what it stores.
pub fn two_results<'a>(name: &str, terms: &[Term<'a>]) -> Option<(Term<'a>, Term<'a>)> {
    let (scalar, x) = (terms.first()?.scalar, widen(terms[0]));
    let (first, second) = match (name, &terms[1..]) {
        ("sincos", []) => (x.maths("sin", &[]), x.maths("cos", &[])),
        ("modf", []) => {
            let whole = x.intrinsic("trunc", &[]);
            ((x - whole).unless(x.is_infinite(), 0.0).with_sign(x), whole)
        }
        ("fract", []) => {
            let (whole, one) = (x.intrinsic("floor", &[]), terms[0].like(1.0));
            let part = (x - whole).lesser(true, widen((one.bits() - 1).reinterpret(scalar)));
            (
                part.unless(x.equals(0.0) | x.is_infinite(), x.like(0.0).with_sign(x)),
                whole,
            )
        }
        ("frexp", []) => {
            let is_ordinary = x.abs().above(0.0) & !x.is_infinite();
            let exponent = is_ordinary.select(x.maths("ilogb", &[]) + 1, 0);
            (x.maths("ldexp", &[-exponent]), exponent)
        }
        ("lgamma_r", []) => {
            let half = x.intrinsic("floor", &[]) * 0.5;
            let is_odd = !half.intrinsic("floor", &[]).equals(half);
            let is_negative = x.is_negative() & (is_odd | x.equals(0.0));
            (
                x.maths("lgamma", &[]),
                is_negative.resize(true, Scalar::I32) | 1,
            )
        }
        ("remquo", &[y]) => (x.maths("remainder", &[widen(y)]), low_quotient(x, widen(y))),
        _ => return None,
    };
    Some((
        narrow(first, scalar),
        if second.scalar.is_float() {
            narrow(second, scalar)
        } else {
            second
        },
    ))
}

/// The sign and the low seven bits of `x / y` rounded to the nearest integer.
fn low_quotient<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (reduced, divisor) = (x.abs().maths("fmod", &[y.abs() * 128.0]), y.abs());
    let quotient = reduced / divisor - reduced.maths("remainder", &[divisor]) / divisor;
    let size = quotient
        .intrinsic("rint", &[])
        .cast(Cast::FpToSi, Scalar::I32)
        & 127;
    size.unless(x.is_negative() ^ y.is_negative(), -size)
}
