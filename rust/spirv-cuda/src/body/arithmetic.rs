//! Arithmetic, logic and comparisons: a formula for each instruction.
//!
//! `wide` keeps C++ from promoting a narrow integer to a signed `int`, whose overflow is undefined.
//! A `Half` computes in `float` and is rounded once, which for these operations is exact.

use rspirv::spirv::Op;

use super::{Body, Taken};
use crate::binary::Instruction;

impl Body<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Instruction) -> Taken {
        let op = inst.op;
        let Some(formula) = integer(op).or(float(op)).or(logic(op)).or(comparison(op)) else {
            return Ok(false);
        };
        self.apply(inst, formula, inst.operands)?;
        Ok(true)
    }
}

fn integer(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "$0 + $1",
        Op::ISub => "$0 - $1",
        Op::IMul => "wide($0) * $1",
        Op::SNegate => "0 - $0",
        Op::UDiv => "$0 / $1",
        Op::SDiv => "as_signed($0) / as_signed($1)",
        Op::UMod => "$0 % $1",
        Op::SRem => "as_signed($0) % as_signed($1)",
        Op::SMod => "floored(as_signed($0) % as_signed($1), as_signed($1))",
        Op::ShiftLeftLogical => "wide($0) << $1",
        Op::ShiftRightLogical => "wide($0) >> $1",
        Op::ShiftRightArithmetic => "as_signed($0) >> $1",
        Op::BitwiseAnd => "$0 & $1",
        Op::BitwiseOr => "$0 | $1",
        Op::BitwiseXor => "$0 ^ $1",
        Op::Not => "~$0",
        Op::BitCount => "count_ones($0)",
        Op::BitReverse => "__brevll($0) >> (64 - bits<$T>)",
        _ => return None,
    })
}

fn float(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::FAdd => "$0 + $1",
        Op::FSub => "$0 - $1",
        Op::FMul | Op::VectorTimesScalar => "$0 * $1",
        Op::FDiv => "$0 / $1",
        Op::FRem => "fmod(real($0), real($1))",
        Op::FMod => "copysign(floored(fmod(real($0), real($1)), real($1)), real($1))",
        Op::FNegate => "negate($0)",
        Op::IsNan => "$0 != $0",
        Op::IsInf => "isinf(real($0))",
        Op::IsFinite => "isfinite(real($0))",
        Op::IsNormal => "is_normal($0)",
        Op::SignBitSet => "as_signed(bits_of($0)) < 0",
        _ => return None,
    })
}

fn logic(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::LogicalAnd => "$0 & $1",
        Op::LogicalOr => "$0 | $1",
        Op::LogicalNot => "!$0",
        Op::Select => "$0 ? $1 : $2",
        Op::CopyObject | Op::ExpectKHR => "$0",
        Op::Undef => "$T{}",
        Op::Any => "any_lane($0)",
        Op::All => "all_lanes($0)",
        Op::Dot => "dot($0, $1)",
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual | Op::FOrdEqual => "$0 == $1",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual | Op::FUnordNotEqual => "$0 != $1",
        Op::ULessThan | Op::FOrdLessThan => "$0 < $1",
        Op::ULessThanEqual | Op::FOrdLessThanEqual => "$0 <= $1",
        Op::UGreaterThan | Op::FOrdGreaterThan => "$0 > $1",
        Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual => "$0 >= $1",
        Op::SLessThan => "as_signed($0) < as_signed($1)",
        Op::SLessThanEqual => "as_signed($0) <= as_signed($1)",
        Op::SGreaterThan => "as_signed($0) > as_signed($1)",
        Op::SGreaterThanEqual => "as_signed($0) >= as_signed($1)",
        Op::FOrdNotEqual | Op::LessOrGreater => "$0 < $1 || $0 > $1",
        Op::FUnordEqual => "!($0 < $1 || $0 > $1)",
        Op::FUnordLessThan => "!($0 >= $1)",
        Op::FUnordLessThanEqual => "!($0 > $1)",
        Op::FUnordGreaterThan => "!($0 <= $1)",
        Op::FUnordGreaterThanEqual => "!($0 < $1)",
        Op::Ordered => "$0 == $0 && $1 == $1",
        Op::Unordered => "$0 != $0 || $1 != $1",
        _ => return None,
    })
}
