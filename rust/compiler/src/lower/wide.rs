//! 128-bit integers as pairs of 64-bit words. Division needs a loop, so julia/device has it.

use rspirv::spirv::{Op, OpenclStd100Op as LibraryOp};

use crate::Cause;
use crate::graph::{Builder, Node, Scalar};
use crate::typed::Integer;

#[derive(Clone, Copy)]
pub struct Wide {
    low: Node,
    high: Node,
}

impl Wide {
    /// One word, as a shift's count is, stands for both halves.
    pub fn new(words: &[Node]) -> Self {
        let (low, high) = (words[0], words[words.len() - 1]);
        Self { low, high }
    }
}

impl Builder<'_> {
    /// The words of the result, if it has an integer, and its Bool, if it has one.
    pub(super) fn wide(
        &mut self,
        op: Integer,
        x: Wide,
        y: Wide,
    ) -> Result<(Vec<Node>, Option<Node>), Cause> {
        let mut flag = None;
        let result = match op {
            Integer::Divide(_)
            | Integer::Arithmetic(Op::UDiv)
            | Integer::Overflowing { op: Op::IMul, .. } => {
                return Err(Cause::Unsupported("run this intrinsic on 128 bits"));
            }
            Integer::Compare(op) => return Ok((Vec::new(), Some(self.wide_compare(op, x, y)))),
            Integer::Overflowing { op, signed } => {
                let result = self.wide_sum(op, x, y);
                flag = Some(match (op, signed) {
                    (_, true) => self.sum_overflows(op, [x.high, y.high, result.high]),
                    (Op::IAdd, false) => self.wide_compare(Op::ULessThan, result, x),
                    (_, false) => self.wide_compare(Op::ULessThan, x, y),
                });
                result
            }
            Integer::Arithmetic(op @ (Op::IAdd | Op::ISub)) => self.wide_sum(op, x, y),
            Integer::Arithmetic(Op::IMul) => self.wide_product(x, y),
            Integer::Arithmetic(op) => self.word_by_word(op, x, y),
            Integer::Shift(op) => self.wide_shift(op, x, y.low),
            Integer::Not => {
                let ones = self.like(x.low, u64::MAX);
                self.word_by_word(Op::BitwiseXor, x, Wide::new(&[ones]))
            }
            Integer::Negate => {
                let zero = self.like(x.low, 0);
                self.wide_sum(Op::ISub, Wide::new(&[zero]), x)
            }
            Integer::FlipSign => {
                let sign = Wide::new(&[self.sign_fill(y.high)]);
                let inverted = self.word_by_word(Op::BitwiseXor, x, sign);
                self.wide_sum(Op::ISub, inverted, sign)
            }
            Integer::CountOnes => {
                let (low, high) = (self.count_ones(x.low), self.count_ones(x.high));
                Wide::new(&[self.binary(Op::IAdd, low, high), self.like(low, 0)])
            }
            Integer::CountZeros(function) => self.wide_zeros(function, x),
            Integer::SwapBytes => Wide::new(&[self.swap_bytes(x.high), self.swap_bytes(x.low)]),
        };
        Ok((vec![result.low, result.high], flag))
    }

    fn word_by_word(&mut self, op: Op, x: Wide, y: Wide) -> Wide {
        Wide {
            low: self.binary(op, x.low, y.low),
            high: self.binary(op, x.high, y.high),
        }
    }

    fn wide_sum(&mut self, op: Op, x: Wide, y: Wide) -> Wide {
        let Wide { low, high } = self.word_by_word(op, x, y);
        let carries = match op {
            Op::IAdd => self.compare(Op::ULessThan, low, x.low),
            _ => self.compare(Op::ULessThan, x.low, y.low),
        };
        let carry = self.bits_of(carries);
        let carry = self.resize(carry, Scalar::I64, false);
        let high = self.binary(op, high, carry);
        Wide { low, high }
    }

    fn wide_product(&mut self, x: Wide, y: Wide) -> Wide {
        let low = self.binary(Op::IMul, x.low, y.low);
        let mut high = self.multiply_high(x.low, y.low, false);
        for (a, b) in [(x.low, y.high), (x.high, y.low)] {
            let cross = self.binary(Op::IMul, a, b);
            high = self.binary(Op::IAdd, high, cross);
        }
        Wide { low, high }
    }

    fn wide_compare(&mut self, op: Op, x: Wide, y: Wide) -> Node {
        let unsigned = match op {
            Op::SLessThan => Op::ULessThan,
            Op::SLessThanEqual => Op::ULessThanEqual,
            other => other,
        };
        let tied = self.compare(Op::IEqual, x.high, y.high);
        let by_low = self.compare(unsigned, x.low, y.low);
        let by_high = self.compare(op, x.high, y.high);
        self.select(tied, by_low, by_high)
    }

    fn wide_shift(&mut self, op: Op, x: Wide, count: Node) -> Wide {
        use Op::{ShiftLeftLogical as Left, ShiftRightLogical as Right};
        // Bits leave the `source` word for the `sink`.
        let (source, sink, onwards, back) = match op {
            Left => (x.low, x.high, Left, Right),
            _ => (x.high, x.low, Right, Left),
        };
        let width = self.like(count, 64);
        let (short_of, beyond) = (
            self.binary(Op::ISub, width, count),
            self.binary(Op::ISub, count, width),
        );
        let (kept, crossing) = (
            self.shift(onwards, sink, count),
            self.shift(back, source, short_of),
        );
        let (near, far) = (
            self.binary(Op::BitwiseOr, kept, crossing),
            self.shift(op, source, beyond),
        );
        let is_near = self.compare(Op::ULessThan, count, width);
        let (source, sink) = (
            self.shift(op, source, count),
            self.select(is_near, near, far),
        );
        Wide::new(&if op == Left {
            [source, sink]
        } else {
            [sink, source]
        })
    }

    fn wide_zeros(&mut self, function: LibraryOp, x: Wide) -> Wide {
        let (first, second) = match function {
            LibraryOp::clz => (x.high, x.low),
            _ => (x.low, x.high),
        };
        let runs_on = self.compare_with(Op::IEqual, first, 0);
        let [short, rest] = [first, second].map(|word| self.library(function, &[word]));
        let long = self.binary_with(Op::IAdd, rest, 64);
        Wide::new(&[self.select(runs_on, long, short), self.like(first, 0)])
    }
}
