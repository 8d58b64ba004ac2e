//! Julia's integer intrinsics, with Julia's answers where SPIR-V has none: for over-wide shifts,
//! division by zero, and the least integer divided by -1.

use rspirv::spirv::{Op, OpenclStd100Op as LibraryOp};

use super::wide::Wide;
use super::{Lowered, Lowering, Value};
use crate::Exception;
use crate::graph::{Builder, Node, Operation, Scalar};
use crate::typed::{Integer, Kind, TypeId};

impl Lowering<'_> {
    /// The bits of any primitive value: one integer, or two for 128 bits.
    pub(super) fn words(&mut self, value: &Value) -> Lowered<Vec<Node>> {
        match self.types.kind(value.ty) {
            Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Pointer(_) => Ok(value
                .scalars
                .iter()
                .map(|&x| self.build.bits_of(x))
                .collect()),
            _ => Err(self.unsuitable(value.ty)),
        }
    }

    /// Undoes `words`.
    pub(super) fn with_words(&mut self, ty: TypeId, words: &[Node]) -> Lowered {
        let space = match self.types.kind(ty) {
            Kind::Pointer(space) => *space,
            Kind::Bool | Kind::Int(_) | Kind::Float(_) => None,
            _ => return Err(self.unsuitable(ty)),
        };
        let bytes = words.iter().map(|&word| self.build.scalar(word).bytes());
        self.require(bytes.sum::<u32>() == self.types.size(ty))?;
        let pairs = words.iter().zip(self.types.scalars(ty));
        let scalars = pairs.map(|(&word, scalar)| self.build.with_bits(word, scalar, space));
        Ok(Value::new(ty, scalars))
    }

    pub(super) fn integer(&mut self, op: Integer, ty: TypeId, operands: &[Value]) -> Lowered {
        if let Some(node) = self.logical(op, operands) {
            return self.result(ty, &[node]);
        }
        // A unary operation has its one operand for both.
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        let (x, mut y) = (self.words(first)?, self.words(last)?);
        if let Integer::Shift(_) = op {
            y = vec![self.build.shift_count(&y)];
        } else {
            self.require(self.types.size(first.ty) == self.types.size(last.ty))?;
        }
        let (words, flag) = match x[..] {
            [x] => self.build.integer(op, x, y[0]),
            _ => self.build.wide(op, Wide::new(&x), Wide::new(&y))?,
        };
        let mut scalars = match words.is_empty() {
            true => Vec::new(),
            false => self.with_words(first.ty, &words)?.scalars.to_vec(),
        };
        scalars.extend(flag);
        self.result(ty, &scalars)
    }

    /// The operations on Bool that need no byte.
    fn logical(&mut self, op: Integer, operands: &[Value]) -> Option<Node> {
        let x = self.single(operands.first()?, Scalar::Bool).ok()?;
        let y = self.single(operands.last()?, Scalar::Bool).ok()?;
        let logical = match op {
            Integer::Not => return Some(self.build.not(x)),
            Integer::Arithmetic(Op::BitwiseAnd) => Op::LogicalAnd,
            Integer::Arithmetic(Op::BitwiseOr) => Op::LogicalOr,
            Integer::Arithmetic(Op::BitwiseXor) => Op::LogicalNotEqual,
            _ => return None,
        };
        Some(self.build.binary(logical, x, y))
    }
}

impl Builder<'_> {
    /// The words of the result, if it has an integer, and its Bool, if it has one.
    fn integer(&mut self, op: Integer, x: Node, y: Node) -> (Vec<Node>, Option<Node>) {
        let word = match op {
            Integer::Compare(op) => return (Vec::new(), Some(self.compare(op, x, y))),
            Integer::Overflowing { op, signed } => {
                let result = self.binary(op, x, y);
                return (
                    vec![result],
                    Some(self.overflows(op, signed, [x, y, result])),
                );
            }
            Integer::Arithmetic(op) => self.binary(op, x, y),
            Integer::Shift(op) => self.shift(op, x, y),
            Integer::Divide(op) => self.divide(op, x, y),
            Integer::Not => self.binary_with(Op::BitwiseXor, x, u64::MAX),
            Integer::Negate => self.negate(x),
            Integer::FlipSign => {
                let (negative, negated) = (self.is_negative(y), self.negate(x));
                self.select(negative, negated, x)
            }
            Integer::CountOnes => self.count_ones(x),
            Integer::CountZeros(function) => self.library(function, &[x]),
            Integer::SwapBytes => self.swap_bytes(x),
        };
        (vec![word], None)
    }

    pub(super) fn negate(&mut self, x: Node) -> Node {
        let zero = self.like(x, 0);
        self.binary(Op::ISub, zero, x)
    }

    pub(super) fn is_negative(&mut self, x: Node) -> Node {
        self.compare_with(Op::SLessThan, x, 0)
    }

    /// All ones if `x` is negative, and otherwise zero.
    pub(super) fn sign_fill(&mut self, x: Node) -> Node {
        self.binary_with(Op::ShiftRightArithmetic, x, self.scalar(x).bits() - 1)
    }

    pub(super) fn count_ones(&mut self, x: Node) -> Node {
        self.push(Operation::Pure(Op::BitCount), self.scalar(x), &[x])
    }

    /// An unsigned count of any width as 64 bits, which stay too large if it was.
    fn shift_count(&mut self, words: &[Node]) -> Node {
        let low = self.resize(words[0], Scalar::I64, false);
        let Some(&high) = words.get(1) else {
            return low;
        };
        let (small, huge) = (
            self.compare_with(Op::IEqual, high, 0),
            self.like(low, u64::MAX),
        );
        self.select(small, low, huge)
    }

    /// Shifts by a 64-bit `count`. Past the width, every bit is shifted out.
    pub(super) fn shift(&mut self, op: Op, x: Node, count: Node) -> Node {
        let scalar = self.scalar(x);
        let within = self.compare_with(Op::ULessThan, count, scalar.bits());
        let count = self.resize(count, scalar, false);
        let count = self.binary_with(Op::BitwiseAnd, count, scalar.bits() - 1);
        let shifted = self.binary(op, x, count);
        let emptied = match op {
            Op::ShiftRightArithmetic => self.sign_fill(x),
            _ => self.like(x, 0),
        };
        self.select(within, shifted, emptied)
    }

    fn divide(&mut self, op: Op, x: Node, mut y: Node) -> Node {
        let mut fails = self.compare_with(Op::IEqual, y, 0);
        let by_minus_one = self.compare_with(Op::IEqual, y, u64::MAX);
        if op == Op::SDiv {
            let is_least = self.compare_with(Op::IEqual, x, self.scalar(x).sign_bit());
            let overflows = self.and(is_least, by_minus_one);
            fails = self.or(fails, overflows);
        } else if op == Op::SRem {
            let one = self.like(y, 1);
            y = self.select(by_minus_one, one, y);
        }
        self.throw_if(fails, Exception::DivideError);
        self.binary(op, x, y)
    }

    fn overflows(&mut self, op: Op, signed: bool, [x, y, result]: [Node; 3]) -> Node {
        match (op, signed) {
            (Op::IMul, _) => {
                let high = self.multiply_high(x, y, signed);
                let expected = match signed {
                    true => self.sign_fill(result),
                    false => self.like(result, 0),
                };
                self.compare(Op::INotEqual, high, expected)
            }
            (_, true) => self.sum_overflows(op, [x, y, result]),
            (Op::IAdd, false) => self.compare(Op::ULessThan, result, x),
            (_, false) => self.compare(Op::ULessThan, x, y),
        }
    }

    /// Whether a signed sum or difference overflowed, from the top words of its terms and result.
    pub(super) fn sum_overflows(&mut self, op: Op, [x, y, result]: [Node; 3]) -> Node {
        let changed = self.binary(Op::BitwiseXor, x, result);
        let should_not = self.binary(Op::BitwiseXor, y, if op == Op::IAdd { result } else { x });
        let both = self.binary(Op::BitwiseAnd, changed, should_not);
        self.is_negative(both)
    }

    pub(super) fn multiply_high(&mut self, x: Node, y: Node, signed: bool) -> Node {
        let mut high = self.library(LibraryOp::u_mul_hi, &[x, y]);
        if signed {
            // Read as unsigned, a negative factor adds the other one to the high half.
            for (factor, other) in [(x, y), (y, x)] {
                let negative = self.sign_fill(factor);
                let excess = self.binary(Op::BitwiseAnd, negative, other);
                high = self.binary(Op::ISub, high, excess);
            }
        }
        high
    }

    pub(super) fn swap_bytes(&mut self, x: Node) -> Node {
        let bits = self.scalar(x).bits();
        let mut swapped = self.like(x, 0);
        for from in (0..bits).step_by(8) {
            let byte = self.binary_with(Op::ShiftRightLogical, x, from);
            let byte = self.binary_with(Op::BitwiseAnd, byte, 0xff);
            let byte = self.binary_with(Op::ShiftLeftLogical, byte, bits - 8 - from);
            swapped = self.binary(Op::BitwiseOr, swapped, byte);
        }
        swapped
    }
}
