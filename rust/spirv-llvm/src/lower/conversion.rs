//! Conversions, with their rounding and saturation, and casts of bits.

use rspirv::dr::Instruction;
use rspirv::spirv::{FPRoundingMode, Op};

use super::arithmetic::widen;
use super::{Lowering, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Cast, Compare, Scalar, Term};
use crate::read::{Decorations, Operands};

impl<'a> Lowering<'a> {
    pub(super) fn conversion(&mut self, inst: &Instruction) -> Taken {
        let op = inst.class.opcode;
        if op == Op::Bitcast {
            self.bitcast(inst)?;
        } else if (Op::ConvertFToU as u32..=Op::GenericCastToPtr as u32).contains(&(op as u32)) {
            let (operands, how) = (
                self.operands(inst, 0)?,
                self.module.decorations(inst.result()?),
            );
            self.each_lane(inst, &operands, |to, terms| convert(op, terms[0], to, how))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The lanes of the two sides may differ in width. The first lane has the lowest bits.
    fn bitcast(&mut self, inst: &Instruction) -> Result<()> {
        let (source, ty) = (self.operand(inst, 0)?, self.result_type(inst)?);
        let (from, to) = (self.module.lane(source.ty)?, self.module.lane(ty)?);
        fits(from.bits() * source.ty.leaves == to.bits() * ty.leaves)?;
        let scalars = if from == to {
            source.scalars
        } else if from.bits() >= to.bits() {
            let split = |whole: Term<'a>| {
                let shifts = (0..from.bits()).step_by(to.bits() as usize);
                shifts.map(move |shift| match shift {
                    0 => whole.bits(),
                    _ => whole.bits() >> shift,
                })
            };
            let pieces = source.scalars.into_iter().flat_map(split);
            pieces
                .map(|piece| piece.resize(false, to.word()).reinterpret(to))
                .collect()
        } else {
            let join = |pieces: &[Term<'a>]| {
                let widened = pieces
                    .iter()
                    .rev()
                    .map(|piece| piece.bits().resize(false, to.word()));
                widened
                    .reduce(|high, low| high << from.bits() | low)
                    .map(|whole| whole.reinterpret(to))
            };
            source
                .scalars
                .chunks((to.bits() / from.bits()) as usize)
                .filter_map(join)
                .collect()
        };
        self.define(inst, scalars)
    }
}

fn convert(op: Op, x: Term, to: Scalar, how: Decorations) -> Result<Term> {
    fits(x.scalar != Scalar::Bool)?;
    Ok(match op {
        Op::UConvert if how.saturated => saturate(x, false, to, false),
        Op::SConvert if how.saturated => saturate(x, true, to, true),
        Op::SatConvertSToU => saturate(x, true, to, false),
        Op::SatConvertUToS => saturate(x, false, to, true),
        Op::UConvert => x.resize(false, to),
        Op::SConvert => x.resize(true, to),
        Op::ConvertFToU => to_integer(x, to, false, how),
        Op::ConvertFToS => to_integer(x, to, true, how),
        Op::ConvertUToF => from_integer(x, false, to, how.rounding),
        Op::ConvertSToF => from_integer(x, true, to, how.rounding),
        Op::FConvert => round(x, to, how.rounding),
        Op::ConvertPtrToU => x.cast(Cast::PtrToInt, Scalar::I64).resize(false, to),
        Op::ConvertUToPtr => x.resize(false, Scalar::I64).cast(Cast::IntToPtr, to),
        Op::PtrCastToGeneric | Op::GenericCastToPtr => x.offset(0),
        _ => return Err(Problem::unsupported("this conversion")),
    })
}

/// The greatest integer of a type. The least is its complement, or zero.
pub fn greatest(scalar: Scalar, signed: bool) -> u64 {
    scalar.mask() >> u32::from(signed)
}

fn saturate(x: Term, signed: bool, to: Scalar, to_signed: bool) -> Term {
    let (mut x, top) = (x.resize(signed, Scalar::I64), greatest(to, to_signed));
    if signed {
        x = x.greater(true, if to_signed { !top } else { 0 });
    }
    x.lesser(signed && to_signed, top).resize(false, to)
}

fn to_integer(x: Term, to: Scalar, signed: bool, how: Decorations) -> Term {
    let x = match how.rounding {
        None | Some(FPRoundingMode::RTZ) => widen(x),
        Some(FPRoundingMode::RTE) => widen(x).intrinsic("rint", &[]),
        Some(FPRoundingMode::RTP) => widen(x).intrinsic("ceil", &[]),
        Some(FPRoundingMode::RTN) => widen(x).intrinsic("floor", &[]),
    };
    let whole = x.cast(if signed { Cast::FpToSi } else { Cast::FpToUi }, to);
    if !how.saturated {
        return whole;
    }
    let (top, beyond) = (greatest(to, signed), beyond(to, signed));
    let (bottom, floor) = if signed { (!top, -beyond) } else { (0, 0.0) };
    whole
        .unless(!x.below(beyond), top)
        .unless(!x.above(floor), bottom)
        .unless(x.is_nan(), 0)
}

/// The power of two just past an integer type's range.
fn beyond(scalar: Scalar, signed: bool) -> f64 {
    2_f64.powi(scalar.bits() as i32 - i32::from(signed))
}

fn from_integer(x: Term, signed: bool, to: Scalar, mode: Option<FPRoundingMode>) -> Term {
    let (there, back) = if signed {
        (Cast::SiToFp, Cast::FpToSi)
    } else {
        (Cast::UiToFp, Cast::FpToUi)
    };
    // Float32 is exact for every integer in Float16's range.
    if to == Scalar::F16 {
        return round(x.cast(there, Scalar::F32), to, mode);
    }
    let nearest = x.cast(there, to);
    direct(nearest, mode, || {
        let (overflows, whole) = (
            !nearest.below(beyond(x.scalar, signed)),
            nearest.cast(back, x.scalar),
        );
        (
            overflows | x.less(signed, whole),
            !overflows & whole.less(signed, x),
        )
    })
}

/// A float at another width, rounded once.
pub fn round(x: Term, to: Scalar, mode: Option<FPRoundingMode>) -> Term {
    let nearest = match (x.scalar, to) {
        (Scalar::F64, Scalar::F16) => round_to_odd(x).convert(to),
        (Scalar::F16, Scalar::F64) => widen(x).convert(to),
        _ => x.convert(to),
    };
    if to.bits() >= x.scalar.bits() {
        return nearest;
    }
    direct(nearest, mode, || {
        let back = widen(nearest).convert(x.scalar);
        (back.above(x), back.below(x))
    })
}

/// A Float64 as a Float32 whose last bit says whether any were lost. Rounding that to Float16 gives
/// what rounding once would, for which a CPU has no instruction.
fn round_to_odd(x: Term) -> Term {
    let truncated = round(x, Scalar::F32, Some(FPRoundingMode::RTZ));
    let is_inexact = truncated.convert(Scalar::F64).compare(Compare::One, x);
    (truncated.bits() | is_inexact.resize(false, Scalar::I32)).reinterpret(Scalar::F32)
}

/// Moves a result that was rounded to nearest by one step, if that went against `mode`. `error`
/// gives whether it is too great, and whether it is too small.
fn direct<'a>(
    nearest: Term<'a>,
    mode: Option<FPRoundingMode>,
    error: impl FnOnce() -> (Term<'a>, Term<'a>),
) -> Term<'a> {
    let Some(mode) = mode.filter(|&mode| mode != FPRoundingMode::RTE) else {
        return nearest;
    };
    let ((too_great, too_small), bits, negative) = (error(), nearest.bits(), nearest.is_negative());
    let (inwards, outwards) = (bits - 1, bits + 1);
    let directed = match mode {
        FPRoundingMode::RTP => bits.unless(too_small, negative.select(inwards, outwards)),
        FPRoundingMode::RTN => bits.unless(too_great, negative.select(outwards, inwards)),
        _ => bits.unless(negative.select(too_small, too_great), inwards),
    };
    directed.reinterpret(nearest.scalar)
}
