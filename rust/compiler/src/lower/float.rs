//! Julia's floating-point intrinsics, and the device's maths library.
//!
//! Float16 is computed in Float32 and rounded after each step. Float32 has more than twice the
//! digits, so the four operations and the square root still round correctly.

use rspirv::spirv::Op;

use super::{Lowered, Lowering, Value};
use crate::graph::{Builder, Node, Operation, Scalar};
use crate::typed::{Float, Kind, TypeId};

impl Lowering<'_> {
    /// A float of any size as one that the device computes in.
    pub(super) fn widened(&mut self, value: &Value) -> Lowered<Node> {
        match self.types.kind(value.ty) {
            Kind::Float(2) => Ok(self
                .build
                .push(Operation::FromHalf, Scalar::F32, &value.scalars)),
            Kind::Float(_) => Ok(value.scalars[0]),
            _ => Err(self.unsuitable(value.ty)),
        }
    }

    /// Rounds or widens `x`, a Float32 or Float64, to the float type `ty`.
    pub(super) fn rounded(&mut self, x: Node, ty: TypeId) -> Lowered {
        let node = match self.types.kind(ty) {
            Kind::Float(2) => self.build.push(Operation::ToHalf, Scalar::I16, &[x]),
            Kind::Float(size) if *size == self.build.scalar(x).bytes() => x,
            Kind::Float(_) => self
                .build
                .convert(Op::FConvert, self.types.scalars(ty)[0], x),
            _ => return Err(self.unsuitable(ty)),
        };
        Ok(Value::new(ty, [node]))
    }

    pub(super) fn float(&mut self, op: Float, ty: TypeId, operands: &[Value]) -> Lowered {
        let nodes = operands.iter().map(|operand| self.widened(operand));
        let nodes = nodes.collect::<Lowered<Vec<_>>>()?;
        self.require(operands.iter().all(|operand| operand.ty == operands[0].ty))?;
        let build = &mut self.build;
        let node = match op {
            Float::Arithmetic(op) => {
                build.push(Operation::Pure(op), build.scalar(nodes[0]), &nodes)
            }
            Float::Library(function) => build.library(function, &nodes),
            Float::Compare(op) => build.compare_floats(op, nodes[0], nodes[1]),
            Float::IsEqual => build.is_equal(nodes[0], nodes[1]),
            Float::Min => build.extreme(nodes[0], nodes[1], false),
            Float::Max => build.extreme(nodes[0], nodes[1], true),
        };
        match build.scalar(node) {
            Scalar::Bool => self.result(ty, &[node]),
            _ => self.rounded(node, operands[0].ty),
        }
    }
}

impl Builder<'_> {
    /// Compares a widened Float32 with a Float64 constant in Float32, with the same answer. Base
    /// writes `x == Inf` in generic code, and that must not need Float64.
    fn compare_floats(&mut self, op: Op, x: Node, y: Node) -> Node {
        let source = |node: Node| {
            let instruction = &self.graph[node];
            let is_widened = (instruction.operation, instruction.scalar)
                == (Operation::Pure(Op::FConvert), Scalar::F64);
            is_widened.then(|| instruction.operands[0])
        };
        let literal = |node| self.graph.as_constant(node).map(f64::from_bits);
        let is_strict = op == Op::FOrdLessThan;
        let (x, y) = match (source(x), source(y), literal(x), literal(y)) {
            (Some(x), Some(y), ..) => (x, y),
            (Some(x), _, _, Some(bound)) => (x, self.narrowed(op, bound, is_strict)),
            (_, Some(y), Some(bound), _) => (self.narrowed(op, bound, !is_strict), y),
            _ => (x, y),
        };
        self.compare(op, x, y)
    }

    /// The Float32 above or below `bound`, or for an equality one that nothing equals.
    fn narrowed(&mut self, op: Op, bound: f64, upwards: bool) -> Node {
        let nearest = bound as f32;
        let narrow = match op {
            _ if f64::from(nearest) == bound => nearest,
            Op::FOrdEqual | Op::FUnordNotEqual => f32::NAN,
            _ if upwards == (f64::from(nearest) > bound) => nearest,
            _ if upwards => nearest.next_up(),
            _ => nearest.next_down(),
        };
        self.constant(Scalar::F32, narrow.to_bits().into())
    }

    fn is_nan(&mut self, x: Node) -> Node {
        self.compare(Op::FUnordNotEqual, x, x)
    }

    fn is_equal(&mut self, x: Node, y: Node) -> Node {
        let (x_bits, y_bits) = (self.bits_of(x), self.bits_of(y));
        let same_bits = self.compare(Op::IEqual, x_bits, y_bits);
        let (x_is_nan, y_is_nan) = (self.is_nan(x), self.is_nan(y));
        let both_nan = self.and(x_is_nan, y_is_nan);
        self.or(same_bits, both_nan)
    }

    /// Unlike OpenCL's `fmin` and `fmax`, Julia's pass a NaN on, and put -0.0 below 0.0.
    fn extreme(&mut self, x: Node, y: Node, greatest: bool) -> Node {
        let (below, above) = if greatest { (y, x) } else { (x, y) };
        let (x_wins, x_is_nan) = (self.compare(Op::FOrdLessThan, below, above), self.is_nan(x));
        let take_x = self.or(x_wins, x_is_nan);
        let winner = self.select(take_x, x, y);

        let (x_bits, y_bits) = (self.bits_of(x), self.bits_of(y));
        let combine = if greatest {
            Op::BitwiseAnd
        } else {
            Op::BitwiseOr
        };
        let combined = self.binary(combine, x_bits, y_bits);
        let combined = self.with_bits(combined, self.scalar(x), None);
        let tied = self.compare(Op::FOrdEqual, x, y);
        self.select(tied, combined, winner)
    }
}
