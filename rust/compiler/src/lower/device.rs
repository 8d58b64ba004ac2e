//! The primitives that only a device has.

use rspirv::spirv::Op;

use super::{Lowered, Lowering, Value};
use crate::graph::{ENTRY, Node, Operation, Scalar, Space, Variable};
use crate::typed::{Device, Field, TypeId};
use crate::{Cause, Parameter, ParameterKind, limits};

/// Local arrays are at least this aligned, so that they can be reinterpreted.
const LOCAL_ALIGNMENT: u32 = 16;

impl Lowering<'_> {
    pub(super) fn device(&mut self, op: Device, ty: TypeId, operands: &[Value]) -> Lowered {
        let node = match op {
            Device::Coordinate(variable) => {
                let axis = self.known(&operands[0])?.filter(|&axis| axis < 3);
                self.require(axis.is_some())?;
                let operation = Operation::BuiltIn(variable, axis.map(|axis| axis as u32));
                self.build.push(operation, Scalar::I64, &[])
            }
            Device::SubGroup(variable) => {
                let operation = Operation::BuiltIn(variable, None);
                self.build.push(operation, Scalar::I32, &[])
            }
            Device::Barrier(scope) => {
                return self.order(ty, &operands[0], |global| Operation::Barrier {
                    scope,
                    global,
                });
            }
            Device::Fence(scope) => {
                return self.order(ty, &operands[0], |global| Operation::Fence {
                    scope,
                    global,
                });
            }
            Device::Shuffle => return self.shuffle(&operands[0], &operands[1]),
            Device::LocalMemory => self.local_memory(&operands[0])?,
            Device::OutputBuffer => self.supplied(ParameterKind::Output, Scalar::Pointer),
            Device::Seed => self.supplied(ParameterKind::Seed, Scalar::I64),
            Device::NextDraw => self.next_draw(),
        };
        self.result(ty, &[node])
    }

    /// A barrier or a fence, which orders global memory unless `global` is known to be false.
    fn order(&mut self, ty: TypeId, global: &Value, of: impl Fn(bool) -> Operation) -> Lowered {
        let global = self.single(global, Scalar::Bool)?;
        let global = self.build.graph.as_constant(global) != Some(0);
        self.build.push(of(global), Scalar::Void, &[]);
        self.result(ty, &[])
    }

    fn supplied(&mut self, kind: ParameterKind, scalar: Scalar) -> Node {
        let argument = Operation::Argument(Parameter::supplied(kind));
        self.build.graph.floating(argument, scalar)
    }

    fn local_memory(&mut self, bytes: &Value) -> Lowered<Node> {
        let bytes = self.known(bytes)?.filter(|&bytes| bytes as i64 >= 0);
        let bytes = bytes.ok_or(Cause::LocalSize)?;
        let limit = limits::OBJECT_BYTES as usize;
        Cause::bound(bytes as usize, limit, "bytes in a local array")?;
        // An atomic operation on a byte takes the whole word around it.
        let bytes = (bytes as u32).next_multiple_of(4);
        let variable = Variable::uninitialized(Space::Local, bytes, LOCAL_ALIGNMENT);
        Ok(self.build.graph.add_variable(variable))
    }

    fn next_draw(&mut self) -> Node {
        let counter = *self.draws.get_or_insert_with(|| {
            let mut build = self.build.at(ENTRY);
            let counter = Variable::uninitialized(Space::Private, 8, 8);
            let counter = build.graph.add_variable(counter);
            let zero = build.constant(Scalar::I64, 0);
            build.store(counter, zero, 8);
            counter
        });
        let draws = self.build.load(counter, Scalar::I64, 8);
        let more = self.build.binary_with(Op::IAdd, draws, 1);
        self.build.store(counter, more, 8);
        draws
    }

    fn shuffle(&mut self, value: &Value, lane: &Value) -> Lowered {
        let (ty, offset) = (value.ty, Some(0));
        if !self.types.is_plain(ty) {
            return Err(Cause::Opaque.into());
        }
        let lane = self.single(lane, Scalar::I32)?;
        let leaves = self.layout(Field { ty, offset })?.leaves;
        let scalars = leaves.iter().zip(value.scalars.iter()).map(|(leaf, &x)| {
            let bits = self.build.bits_of(x);
            let bits = self.shuffle_bits(bits, lane);
            self.build.with_bits(bits, leaf.scalar, leaf.space)
        });
        Ok(Value::new(ty, scalars))
    }

    /// Every device can shuffle 32 bits at a time.
    fn shuffle_bits(&mut self, bits: Node, lane: Node) -> Node {
        let build = &mut self.build;
        let scalar = build.scalar(bits);
        let mut whole = build.constant(scalar, 0);
        for shift in (0..scalar.bits()).step_by(32) {
            let word = build.binary_with(Op::ShiftRightLogical, bits, shift);
            let word = build.resize(word, Scalar::I32, false);
            let word = build.push(Operation::Shuffle, Scalar::I32, &[word, lane]);
            let word = build.resize(word, scalar, false);
            let word = build.binary_with(Op::ShiftLeftLogical, word, shift);
            whole = build.binary(Op::BitwiseOr, whole, word);
        }
        whole
    }
}
