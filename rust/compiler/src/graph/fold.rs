//! Evaluates integer and logical operations at compile time.
//!
//! The device's compiler does the real optimising. This only has to expose the dead code, which may
//! hold things that cannot be compiled, and the constants that lowering needs.

use rspirv::spirv::Op;

use super::{Graph, Node, Operation, Scalar};

impl Graph {
    /// A constant, or an earlier node, that equals the result of the operation.
    pub(crate) fn fold(
        &mut self,
        operation: Operation,
        scalar: Scalar,
        operands: &[Node],
    ) -> Option<Node> {
        match (operation, operands) {
            (Operation::Pure(op), &[x]) => self.fold_unary(op, scalar, x),
            (Operation::Pure(op), &[x, y]) => self.fold_binary(op, scalar, x, y),
            (Operation::Pure(Op::Select), &[condition, yes, no]) => {
                match self.as_constant(condition) {
                    Some(bits) => Some(if bits == 1 { yes } else { no }),
                    None => (yes == no).then_some(yes),
                }
            }
            (Operation::Offset(_), &[pointer, index]) => {
                (self.as_constant(index) == Some(0)).then_some(pointer)
            }
            (Operation::ToPointer(_), &[address]) => match self[address].operation {
                Operation::Constant(0) => Some(self.constant(scalar, 0)),
                Operation::Pure(Op::ConvertPtrToU) => Some(self[address].operands[0]),
                _ => None,
            },
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: Op, scalar: Scalar, x: Node) -> Option<Node> {
        let undoes = match (op, self[x].operation) {
            (Op::ConvertPtrToU, Operation::ToPointer(_)) => true,
            (Op::LogicalNot | Op::Bitcast, Operation::Pure(inner)) => op == inner,
            _ => false,
        };
        if undoes {
            return Some(self[x].operands[0]);
        }
        let bits = self.as_constant(x)?;
        let result = match op {
            Op::LogicalNot => !bits,
            Op::UConvert | Op::Bitcast | Op::ConvertPtrToU => bits,
            Op::SConvert => signed(bits, self[x].scalar) as u64,
            _ => return None,
        };
        Some(self.constant(scalar, result))
    }

    fn fold_binary(&mut self, op: Op, scalar: Scalar, x: Node, y: Node) -> Option<Node> {
        match (self.as_constant(x), self.as_constant(y)) {
            (Some(a), Some(b)) => {
                let result = evaluate(op, self[x].scalar, a, b)?;
                Some(self.constant(scalar, result))
            }
            (None, Some(bits)) => identity(op, scalar, x, (y, bits)),
            (Some(bits), None) if commutes(op) => identity(op, scalar, y, (x, bits)),
            _ => None,
        }
    }
}

fn signed(bits: u64, scalar: Scalar) -> i64 {
    let unused = 64 - scalar.bits();
    (bits << unused) as i64 >> unused
}

fn commutes(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        IAdd | IMul | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd | LogicalOr
    )
}

fn identity(op: Op, scalar: Scalar, x: Node, (constant, bits): (Node, u64)) -> Option<Node> {
    use Op::*;
    let full = bits == scalar.mask();
    match (op, bits) {
        (IAdd | ISub | BitwiseOr | BitwiseXor | LogicalOr, 0) | (IMul | UDiv | SDiv, 1) => Some(x),
        (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, 0) => Some(x),
        (IMul | BitwiseAnd | LogicalAnd, 0) => Some(constant),
        (BitwiseAnd | LogicalAnd, _) if full => Some(x),
        (BitwiseOr | LogicalOr, _) if full => Some(constant),
        _ => None,
    }
}

/// None where SPIR-V leaves the result undefined. The caller drops the excess high bits.
pub fn evaluate(op: Op, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
    use Op::*;
    let (p, q) = (signed(a, scalar), signed(b, scalar));
    let count = (b < scalar.bits()).then_some(b);
    Some(match op {
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv => p.checked_div(q)? as u64,
        SRem => p.checked_rem(q)? as u64,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseOr | LogicalOr => a | b,
        BitwiseXor | LogicalNotEqual => a ^ b,
        ShiftLeftLogical => a << count?,
        ShiftRightLogical => a >> count?,
        ShiftRightArithmetic => (p >> count?) as u64,
        IEqual => (a == b).into(),
        INotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        ULessThanEqual => (a <= b).into(),
        SLessThan => (p < q).into(),
        SLessThanEqual => (p <= q).into(),
        _ => return None,
    })
}
