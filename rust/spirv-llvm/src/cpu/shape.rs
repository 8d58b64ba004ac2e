//! How each value differs between the lanes of a vector whose items have all taken the same path.
//!
//! A *linear* value in lane `k` is `base + k * stride`, with wrapping, and a *uniform* one is linear
//! with no stride. Those need only scalar code, and a linear address needs no gather. A value may
//! also be linear as a *guess*, which comes with a scalar that says whether it holds. For example
//! `i <= n` is guessed to be uniform, and `max(i - 1, 1)` to have the stride of `i`.

use super::scratch;
use crate::MAX_ITEMS;
use crate::ir::{Binary, Cast, Compare, Kernel, Node, Operation, Position, Scalar, Space, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum VectorShape {
    Linear(i64),
    Guess(i64),
    Varying,
}

pub const UNIFORM: VectorShape = VectorShape::Linear(0);

impl VectorShape {
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Linear(stride) | Self::Guess(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    /// The shape that covers both.
    fn join(self, other: Self) -> Self {
        match (self.stride(), other.stride()) {
            _ if self == other => self,
            (Some(a), Some(b)) if a == b => Self::Guess(a),
            _ => Self::Varying,
        }
    }
}

/// Why a node's result is linear, given that its operands are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// It always is, and the same operation gives its base.
    Always,
    /// It widens an integer, whose lanes must not wrap round.
    Widens { signed: bool },
    /// It compares for order. If neither side wraps round, then what holds in the first and the last
    /// lane holds between them.
    Orders { signed: bool },
    /// It compares for equality, and the guess is that no lane is equal.
    Differs,
    /// It divides by a uniform number, and the guess is that all lanes get one quotient.
    Divides { signed: bool },
    /// It selects, and the guess is the operand with this index, which is the one with a stride.
    Prefers(usize),
}

/// The least and the greatest that a signed integer can be.
type Range = (i128, i128);

pub struct Shapes<'a> {
    kernel: &'a Kernel,
    lanes: u32,
    shapes: Vec<Option<VectorShape>>,
    ranges: Vec<Option<Range>>,
}

impl<'a> Shapes<'a> {
    pub fn of(kernel: &'a Kernel, lanes: u32) -> Self {
        let shapes = kernel
            .nodes
            .iter()
            .map(|node| floating_shape(kernel, node.operation))
            .collect();
        let ranges = kernel.nodes.iter().map(floating_range).collect();
        let (mut this, order) = (
            Self {
                kernel,
                lanes,
                shapes,
                ranges,
            },
            kernel.order(),
        );
        for &value in order.iter().flat_map(|&block| &kernel.blocks[block].body) {
            this.ranges[value.0] = this.range(&kernel[value]);
        }
        // Shapes only ever widen, and each can do so twice.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in order.iter().map(|&block| &kernel.blocks[block]) {
                for &value in &block.body {
                    changed |= this.widen(value, this.derive(&kernel[value]));
                }
                for edge in block.exit.edges() {
                    for (&parameter, &argument) in kernel.blocks[edge.target]
                        .parameters
                        .iter()
                        .zip(&edge.arguments)
                    {
                        changed |= this.widen(parameter, this.shape(argument));
                    }
                }
            }
        }
        this
    }

    pub fn shape(&self, value: Value) -> VectorShape {
        self.shapes[value.0].unwrap_or(VectorShape::Varying)
    }

    fn widen(&mut self, value: Value, shape: VectorShape) -> bool {
        let old = self.shapes[value.0];
        self.shapes[value.0] = Some(old.map_or(shape, |old| old.join(shape)));
        self.shapes[value.0] != old
    }

    fn derive(&self, node: &Node) -> VectorShape {
        let is_exact = node
            .operands
            .iter()
            .all(|&operand| matches!(self.shape(operand), VectorShape::Linear(_)));
        match self.rule(node) {
            Some((Rule::Always, stride)) if is_exact => VectorShape::Linear(stride),
            Some((_, stride)) if !node.scalar.is_float() && node.operation.is_pure() => {
                VectorShape::Guess(stride)
            }
            _ => VectorShape::Varying,
        }
    }

    /// The rule that makes a node linear, and its stride.
    pub fn rule(&self, node: &Node) -> Option<(Rule, i64)> {
        let strides = node
            .operands
            .iter()
            .map(|&operand| self.shape(operand).stride());
        let strides: Vec<i64> = strides.collect::<Option<_>>()?;
        let constant = |index: usize| self.kernel.constant(node.operands[index]);
        let always = |stride: i64| Some((Rule::Always, node.scalar.signed(stride as u64)));
        let is_narrow = || {
            node.operands
                .iter()
                .zip(&strides)
                .all(|(&x, &stride)| self.is_narrow(x, stride))
        };
        match (node.operation, &strides[..]) {
            (Operation::Binary(binary), &[_, 0]) if binary.divides() => {
                self.division(node, binary, is_narrow())
            }
            _ if strides.iter().all(|&stride| stride == 0) => always(0),
            (Operation::Binary(Binary::Add) | Operation::Offset, &[a, b]) => {
                always(a.wrapping_add(b))
            }
            (Operation::Binary(Binary::Sub), &[a, b]) => always(a.wrapping_sub(b)),
            (Operation::Binary(Binary::Mul), &[a, 0]) => {
                always(a.wrapping_mul(constant(1)? as i64))
            }
            (Operation::Binary(Binary::Mul), &[0, b]) => {
                always(b.wrapping_mul(constant(0)? as i64))
            }
            (Operation::Binary(Binary::Shl), &[a, 0]) => {
                always(a.wrapping_shl(constant(1)? as u32))
            }
            (Operation::Cast(Cast::Trunc | Cast::PtrToInt | Cast::IntToPtr), &[a]) => always(a),
            (Operation::Select, &[0, a, b]) if a == b => always(a),
            (Operation::Select, &[0, a, 0]) => Some((Rule::Prefers(1), a)),
            (Operation::Select, &[0, 0, b]) => Some((Rule::Prefers(2), b)),
            _ if !is_narrow() => None,
            (Operation::Cast(cast @ (Cast::SExt | Cast::ZExt)), &[a]) => {
                let signed = cast == Cast::SExt;
                Some((
                    if self.never_wraps(node.operands[0], signed) {
                        Rule::Always
                    } else {
                        Rule::Widens { signed }
                    },
                    a,
                ))
            }
            (Operation::Compare(Compare::Eq | Compare::Ne), &[a, b]) if a == b => always(0),
            (Operation::Compare(Compare::Eq | Compare::Ne), _) => Some((Rule::Differs, 0)),
            (Operation::Compare(compare), _) => Some((
                Rule::Orders {
                    signed: matches!(compare, Compare::Slt | Compare::Sle),
                },
                0,
            )),
            _ => None,
        }
    }

    fn division(&self, node: &Node, binary: Binary, is_narrow: bool) -> Option<(Rule, i64)> {
        if node
            .operands
            .iter()
            .all(|&operand| self.shape(operand) == UNIFORM)
        {
            return Some((Rule::Always, 0));
        }
        let is_promising = self
            .kernel
            .constant(node.operands[1])
            .is_none_or(|by| by >= self.lanes.into());
        let is_quotient = matches!(binary, Binary::UDiv | Binary::SDiv);
        (is_quotient && is_narrow && is_promising).then_some((
            Rule::Divides {
                signed: binary == Binary::SDiv,
            },
            0,
        ))
    }

    /// Whether the lanes cover less than a quarter of the type's range. Then they have wrapped round
    /// exactly if the last is on the wrong side of the first.
    fn is_narrow(&self, value: Value, stride: i64) -> bool {
        let span = u128::from(stride.unsigned_abs()) * u128::from(self.lanes);
        span * 4 < 1 << self.kernel[value].scalar.bits()
    }

    /// Whether a narrow value is known to keep clear of the ends of its type.
    pub fn never_wraps(&self, value: Value, signed: bool) -> bool {
        let quarter = 1_i128 << self.kernel[value].scalar.bits() >> 2;
        let floor = if signed { -quarter } else { 0 };
        self.ranges[value.0].is_some_and(|(least, greatest)| floor <= least && greatest < quarter)
    }

    fn range(&self, node: &Node) -> Option<Range> {
        let of = |index: usize| self.ranges[node.operands[index].0];
        let (least, greatest) = match node.operation {
            Operation::Binary(Binary::Add) => (of(0)?.0 + of(1)?.0, of(0)?.1 + of(1)?.1),
            Operation::Binary(Binary::Sub) => (of(0)?.0 - of(1)?.1, of(0)?.1 - of(1)?.0),
            Operation::Binary(Binary::Mul) if of(0)?.0 >= 0 && of(1)?.0 >= 0 => {
                (of(0)?.0 * of(1)?.0, of(0)?.1 * of(1)?.1)
            }
            Operation::Cast(Cast::Trunc | Cast::SExt) => of(0)?,
            Operation::Cast(Cast::ZExt) if of(0)?.0 >= 0 => of(0)?,
            _ => return None,
        };
        let half = 1_i128 << (node.scalar.bits() - 1);
        (-half <= least && greatest < half).then_some((least, greatest))
    }
}

fn floating_shape(kernel: &Kernel, operation: Operation) -> Option<VectorShape> {
    operation.floats().then(|| match operation {
        Operation::Position(Position::Global(0) | Position::Local(0) | Position::Linear) => {
            VectorShape::Linear(1)
        }
        Operation::Variable(index) if kernel.variables[index].space == Space::Private => {
            VectorShape::Linear(scratch::stride(kernel.variables[index]) as i64)
        }
        _ => UNIFORM,
    })
}

fn floating_range(node: &Node) -> Option<Range> {
    let (items, groups) = (i128::from(MAX_ITEMS), i128::from(u32::MAX));
    match node.operation {
        Operation::Constant(bits) if node.scalar != Scalar::Pointer => {
            let number = node.scalar.signed(bits).into();
            Some((number, number))
        }
        Operation::Position(Position::Global(_)) => Some((0, items * groups)),
        Operation::Position(Position::Group(_) | Position::Groups(_)) => Some((0, groups)),
        Operation::Position(_) => Some((0, items)),
        _ => None,
    }
}
