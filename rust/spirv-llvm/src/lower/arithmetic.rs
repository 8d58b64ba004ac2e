//! Arithmetic, logic and comparisons: a formula for each instruction.
//!
//! Float16 is computed as Float32 and rounded once, which for these operations is exact.

use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use super::{Lowering, Options, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Binary, Compare, Scalar, Term};

impl<'a> Lowering<'a> {
    pub(super) fn arithmetic(&mut self, inst: &Instruction) -> Taken {
        let op = inst.class.opcode;
        let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
        match op {
            Op::Select => self.select(inst)?,
            Op::Any | Op::All | Op::Dot => self.reduce(inst)?,
            _ if within(Op::SNegate, Op::VectorTimesScalar)
                || within(Op::IsNan, Op::Not)
                || within(Op::BitReverse, Op::BitCount)
                || within(Op::PtrEqual, Op::PtrNotEqual) =>
            {
                let (operands, options) = (self.operands(inst, 0)?, self.options);
                self.each_lane(inst, &operands, |result, terms| {
                    formula(op, result, terms, options).ok_or_else(Problem::mismatch)
                })?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// One condition may choose between whole composites.
    fn select(&mut self, inst: &Instruction) -> Result<()> {
        let conditions = self.operand(inst, 0)?.scalars;
        let (then, otherwise) = (
            self.operand(inst, 1)?.scalars,
            self.operand(inst, 2)?.scalars,
        );
        fits(then.len() == otherwise.len() && [1, then.len()].contains(&conditions.len()))?;
        let choices = conditions
            .iter()
            .cycle()
            .zip(then.into_iter().zip(otherwise));
        self.define(
            inst,
            choices
                .map(|(condition, (a, b))| condition.select(a, b))
                .collect(),
        )
    }

    fn reduce(&mut self, inst: &Instruction) -> Result<()> {
        let lanes = self.operand(inst, 0)?.scalars;
        let total = match inst.class.opcode {
            Op::Any => lanes.into_iter().reduce(|a, b| a | b),
            Op::All => lanes.into_iter().reduce(|a, b| a & b),
            _ => Some(narrow(
                dot(&lanes, &self.operand(inst, 1)?.scalars)?,
                lanes[0].scalar,
            )),
        };
        self.define(inst, total.into_iter().collect())
    }
}

/// What a float is computed as.
pub fn widen(x: Term) -> Term {
    if x.scalar == Scalar::F16 {
        x.convert(Scalar::F32)
    } else {
        x
    }
}

/// The inverse of [`widen`], for a result that should be a `scalar`.
pub fn narrow(x: Term, scalar: Scalar) -> Term {
    if scalar == Scalar::F16 {
        x.convert(scalar)
    } else {
        x
    }
}

/// The result is widened.
pub fn dot<'a>(a: &[Term<'a>], b: &[Term<'a>]) -> Result<Term<'a>> {
    fits(a.len() == b.len())?;
    let products = a
        .iter()
        .zip(b)
        .map(|(&a, &b)| widen(a).binary(Binary::FMul, widen(b)));
    products
        .reduce(|sum, product| sum + product)
        .ok_or_else(Problem::mismatch)
}

fn formula<'a>(op: Op, result: Scalar, terms: &[Term<'a>], options: Options) -> Option<Term<'a>> {
    match *terms {
        [x] if x.scalar.is_float() => float_unary(op, x),
        [x, y] if x.scalar.is_float() && x.scalar == y.scalar => {
            let (x, y) = (widen(x), widen(y));
            float_binary(op, x, y)
                .map(|z| narrow(z, terms[0].scalar))
                .or_else(|| float_comparison(op, x, y))
        }
        [x] if x.scalar.is_integer() => integer_unary(op, x, result),
        [x, y] if x.scalar.is_integer() => {
            integer_binary(op, x, y, options).or_else(|| integer_comparison(op, x, y))
        }
        [x] if x.scalar == Scalar::Bool => (op == Op::LogicalNot).then(|| !x),
        [x, y] if x.scalar == y.scalar => logic(op, x, y),
        _ => None,
    }
}

fn integer_unary(op: Op, x: Term, result: Scalar) -> Option<Term> {
    Some(match op {
        Op::SNegate => -x,
        Op::Not => !x,
        Op::BitCount => x.intrinsic("ctpop", &[]).resize(false, result),
        Op::BitReverse => x.intrinsic("bitreverse", &[]),
        _ => return None,
    })
}

fn integer_binary<'a>(op: Op, x: Term<'a>, y: Term<'a>, options: Options) -> Option<Term<'a>> {
    let count = || y.resize(false, x.scalar) & (x.scalar.bits() - 1);
    let divide = |binary| x.binary(binary, divisor(binary, x, y, options));
    Some(match op {
        Op::IAdd => x + y,
        Op::ISub => x - y,
        Op::IMul => x * y,
        Op::UDiv => divide(Binary::UDiv),
        Op::SDiv => divide(Binary::SDiv),
        Op::UMod => divide(Binary::URem),
        Op::SRem => divide(Binary::SRem),
        Op::SMod => {
            let remainder = divide(Binary::SRem);
            remainder.unless(
                !remainder.equals(0) & (remainder ^ y).is_negative(),
                remainder + y,
            )
        }
        Op::ShiftLeftLogical => x << count(),
        Op::ShiftRightLogical => x >> count(),
        Op::ShiftRightArithmetic => x.shift_right(true, count()),
        Op::BitwiseAnd => x & y,
        Op::BitwiseOr => x | y,
        Op::BitwiseXor => x ^ y,
        _ => return None,
    })
}

/// `y`, or 1 where dividing by `y` would trap. SPIR-V leaves the result undefined there.
fn divisor<'a>(binary: Binary, x: Term<'a>, y: Term<'a>, options: Options) -> Term<'a> {
    let all_ones = x.scalar.mask();
    if !options.division_traps || y.known().is_some_and(|y| y != 0 && y != all_ones) {
        return y;
    }
    let mut traps = y.equals(0);
    if matches!(binary, Binary::SDiv | Binary::SRem) {
        traps = traps | y.equals(all_ones) & x.equals(all_ones / 2 + 1);
    }
    y.unless(traps, 1)
}

fn integer_comparison<'a>(op: Op, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    Some(match op {
        Op::IEqual => x.compare(Compare::Eq, y),
        Op::INotEqual => x.compare(Compare::Ne, y),
        Op::ULessThan => x.compare(Compare::Ult, y),
        Op::ULessThanEqual => x.compare(Compare::Ule, y),
        Op::UGreaterThan => y.compare(Compare::Ult, x),
        Op::UGreaterThanEqual => y.compare(Compare::Ule, x),
        Op::SLessThan => x.compare(Compare::Slt, y),
        Op::SLessThanEqual => x.compare(Compare::Sle, y),
        Op::SGreaterThan => y.compare(Compare::Slt, x),
        Op::SGreaterThanEqual => y.compare(Compare::Sle, x),
        _ => return None,
    })
}

fn logic<'a>(op: Op, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    Some(match (op, x.scalar) {
        (Op::LogicalAnd, Scalar::Bool) => x & y,
        (Op::LogicalOr, Scalar::Bool) => x | y,
        (Op::LogicalEqual, Scalar::Bool) => !(x ^ y),
        (Op::LogicalNotEqual, Scalar::Bool) => x ^ y,
        (Op::PtrEqual, Scalar::Pointer) => x.bits().compare(Compare::Eq, y.bits()),
        (Op::PtrNotEqual, Scalar::Pointer) => x.bits().compare(Compare::Ne, y.bits()),
        _ => return None,
    })
}

fn float_unary(op: Op, x: Term) -> Option<Term> {
    let least_normal = match x.scalar {
        Scalar::F16 => 2_f64.powi(-14),
        Scalar::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let is_finite = || widen(x).abs().below(f64::INFINITY);
    Some(match op {
        Op::FNegate => -x,
        Op::IsNan => widen(x).is_nan(),
        Op::IsInf => widen(x).is_infinite(),
        Op::IsFinite => is_finite(),
        Op::IsNormal => is_finite() & !widen(x).abs().below(least_normal),
        Op::SignBitSet => x.is_negative(),
        _ => return None,
    })
}

fn float_binary<'a>(op: Op, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    Some(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul | Op::VectorTimesScalar => x * y,
        Op::FDiv => x / y,
        Op::FRem => x.maths("fmod", &[y]),
        Op::FMod => {
            let remainder = x.maths("fmod", &[y]);
            let is_opposed = !remainder.equals(0.0) & (remainder.is_negative() ^ y.is_negative());
            remainder.unless(is_opposed, remainder + y).with_sign(y)
        }
        _ => return None,
    })
}

fn float_comparison<'a>(op: Op, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    Some(match op {
        Op::FOrdEqual => x.compare(Compare::Oeq, y),
        Op::FOrdNotEqual | Op::LessOrGreater => x.compare(Compare::One, y),
        Op::FOrdLessThan => x.compare(Compare::Olt, y),
        Op::FOrdLessThanEqual => x.compare(Compare::Ole, y),
        Op::FOrdGreaterThan => y.compare(Compare::Olt, x),
        Op::FOrdGreaterThanEqual => y.compare(Compare::Ole, x),
        Op::Ordered => x.compare(Compare::Ord, y),
        Op::FUnordEqual => !x.compare(Compare::One, y),
        Op::FUnordNotEqual => !x.compare(Compare::Oeq, y),
        Op::FUnordLessThan => !y.compare(Compare::Ole, x),
        Op::FUnordLessThanEqual => !y.compare(Compare::Olt, x),
        Op::FUnordGreaterThan => !x.compare(Compare::Ole, y),
        Op::FUnordGreaterThanEqual => !x.compare(Compare::Olt, y),
        Op::Unordered => !x.compare(Compare::Ord, y),
        _ => return None,
    })
}
