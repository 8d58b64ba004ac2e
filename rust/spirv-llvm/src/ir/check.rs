//! The typing rules. The builder applies them to everything that it makes, so the lowering of an
//! instruction need not check its operands, and whatever passes is valid for LLVM too.

use super::{Atomic, Binary, Cast, Compare, Operation, Scalar};
use Scalar::{Bool, F32, F64, I32, I64, Pointer, Void};

pub fn is_well_typed(operation: Operation, result: Scalar, operands: &[Scalar]) -> bool {
    let all_alike = operands.iter().all(|&operand| operand == result);
    let is_stored = |scalar| !matches!(scalar, Void | Bool);
    match (operation, operands) {
        (Operation::Binary(binary), [_, _]) => all_alike && binary_takes(binary, result),
        (Operation::Compare(compare), &[a, b]) => a == b && compare_takes(compare, a),
        (Operation::Cast(cast), &[from]) => cast_takes(cast, from, result),
        (Operation::Negate, [_]) => all_alike && result.is_float(),
        (Operation::Select, &[Bool, a, b]) => a == b && a != Void,
        (Operation::Offset, [Pointer, I64]) => true,
        (Operation::HighProduct { .. }, [_, _]) => all_alike && result.is_integer(),
        (Operation::Intrinsic(name), _) => all_alike && intrinsic_takes(name, result),
        (Operation::Maths("ilogb"), [F32 | F64]) => result == I32,
        (Operation::Maths("ldexp"), &[x @ (F32 | F64), exponent]) => x == result && exponent == I32,
        (Operation::Maths(_), _) => all_alike && matches!(result, F32 | F64),
        (Operation::Load(_), [Pointer]) => is_stored(result),
        (Operation::Store(_), &[Pointer, value]) => is_stored(value),
        (Operation::Copy, [Pointer, Pointer, I64]) => true,
        (
            Operation::Atomic {
                atomic: Atomic::Store,
                ..
            },
            &[Pointer, value],
        ) => value.is_integer(),
        (Operation::Atomic { atomic, .. }, [Pointer, values @ ..]) => {
            let takes = if atomic == Atomic::FAdd {
                Scalar::is_float
            } else {
                Scalar::is_integer
            };
            takes(result) && values.iter().all(|&value| value == result)
        }
        (Operation::Fence { .. } | Operation::Barrier { .. }, []) => true,
        (Operation::Shuffle, [I32, I32]) | (Operation::Ballot, [Bool]) => true,
        _ => false,
    }
}

fn binary_takes(binary: Binary, scalar: Scalar) -> bool {
    match binary {
        Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv => scalar.is_float(),
        Binary::And | Binary::Or | Binary::Xor => scalar.is_integer() || scalar == Bool,
        _ => scalar.is_integer(),
    }
}

fn compare_takes(compare: Compare, scalar: Scalar) -> bool {
    match compare {
        Compare::Eq | Compare::Ne => scalar.is_integer() || scalar == Bool,
        Compare::Ult | Compare::Ule | Compare::Slt | Compare::Sle => scalar.is_integer(),
        _ => scalar.is_float(),
    }
}

fn cast_takes(cast: Cast, from: Scalar, to: Scalar) -> bool {
    let widens = from.bits() < to.bits();
    match cast {
        Cast::Trunc => from.is_integer() && to.is_integer() && from.bits() > to.bits(),
        Cast::ZExt | Cast::SExt => (from.is_integer() || from == Bool) && to.is_integer() && widens,
        Cast::FpTrunc => from.is_float() && to.is_float() && from.bits() > to.bits(),
        Cast::FpExt => from.is_float() && to.is_float() && widens,
        Cast::FpToSi | Cast::FpToUi => from.is_float() && to.is_integer(),
        Cast::SiToFp | Cast::UiToFp => from.is_integer() && to.is_float(),
        Cast::Bitcast => from.is_float() && from.word() == to || to.is_float() && to.word() == from,
        Cast::PtrToInt => (from, to) == (Pointer, I64),
        Cast::IntToPtr => (from, to) == (I64, Pointer),
    }
}

fn intrinsic_takes(name: &str, scalar: Scalar) -> bool {
    match name {
        "ctpop" | "ctlz" | "cttz" | "bitreverse" | "fshl" => scalar.is_integer(),
        _ if name.ends_with(".sat") => scalar.is_integer(),
        _ => matches!(scalar, F32 | F64),
    }
}
