//! Loads, stores, pointer arithmetic and atomics.

use rspirv::spirv::Op;

use super::{Lowered, Lowering, Value};
use crate::Cause;
use crate::graph::{Node, Operation, Scalar, Space};
use crate::typed::{Field, Kind, Memory, TypeId};

impl Lowering<'_> {
    pub(super) fn memory(&mut self, op: Memory, ty: TypeId, operands: &[Value]) -> Lowered {
        let pointer = self.single(&operands[0], Scalar::Pointer)?;
        match op {
            Memory::Load => {
                let (element, field, alignment) = self.element(pointer, ty, &operands[1..])?;
                self.read(element, field, alignment)
            }
            Memory::Store => {
                let value = &operands[1];
                let (element, field, alignment) =
                    self.element(pointer, value.ty, &operands[2..])?;
                self.write(element, field, alignment, value)?;
                Ok(operands[0].clone())
            }
            Memory::Advance { backwards } => {
                let mut bytes = self.single(&operands[1], Scalar::I64)?;
                if backwards {
                    bytes = self.build.negate(bytes);
                }
                let advanced = self.build.offset(pointer, bytes, 1);
                Ok(Value::new(operands[0].ty, [advanced]))
            }
            Memory::Atomic(op) => self.atomic(op, ty, pointer, &operands[1..]),
        }
    }

    /// The address, place and alignment of an element, given its index from 1 and an alignment.
    fn element(
        &mut self,
        pointer: Node,
        ty: TypeId,
        operands: &[Value],
    ) -> Lowered<(Node, Field, u32)> {
        if !self.types.is_plain(ty) || matches!(self.types.kind(ty), Kind::Union(..)) {
            return Err(Cause::Opaque.into());
        }
        let index = self.single(&operands[0], Scalar::I64)?;
        let index = self.build.binary_with(Op::ISub, index, 1);
        let size = self.types.size(ty);
        let promised = self.known(&operands[1])?.unwrap_or(1).max(1);
        let alignment = 1 << (promised | u64::from(size) | 8).trailing_zeros();
        let offset = Some(0);
        let element = self.build.offset(pointer, index, size);
        Ok((element, Field { ty, offset }, alignment))
    }

    /// Turns what memory held into a `scalar`.
    pub(super) fn restore(&mut self, stored: Node, scalar: Scalar, space: Option<Space>) -> Node {
        match self.build.scalar(stored) == scalar {
            true => stored,
            false => self.build.with_bits(stored, scalar, space),
        }
    }

    /// Reads a field of the object at `base`, which has `alignment`.
    pub(super) fn read(&mut self, base: Node, field: Field, alignment: u32) -> Lowered {
        let leaves = self.layout(field)?.leaves;
        let scalars = leaves.iter().map(|leaf| {
            let address = self.build.offset_by(base, leaf.offset);
            let stored = self
                .build
                .load(address, leaf.stored(), leaf.alignment(alignment));
            self.restore(stored, leaf.scalar, leaf.space)
        });
        Ok(Value::new(field.ty, scalars))
    }

    /// Writes `value`, which is of the field's type. Padding is left as it was.
    pub(super) fn write(
        &mut self,
        base: Node,
        field: Field,
        alignment: u32,
        value: &Value,
    ) -> Lowered<()> {
        for (leaf, &node) in self.layout(field)?.leaves.iter().zip(value.scalars.iter()) {
            let address = self.build.offset_by(base, leaf.offset);
            let alignment = leaf.alignment(alignment);
            let mut stored = node;
            if leaf.stored() != leaf.scalar || !leaf.guards.is_empty() {
                stored = self.build.bits_of(node);
            }
            // A union's members overlap, so an absent one writes back what is there.
            for &(tag, expected) in &leaf.guards {
                let present = self
                    .build
                    .compare_with(Op::IEqual, value.scalars[tag], expected);
                let old = self
                    .build
                    .load(address, self.build.scalar(stored), alignment);
                stored = self.build.select(present, stored, old);
            }
            self.build.store(address, stored, alignment);
        }
        Ok(())
    }

    fn atomic(&mut self, op: Op, ty: TypeId, pointer: Node, values: &[Value]) -> Lowered {
        let scalar = match (op, self.types.kind(ty)) {
            (Op::AtomicFAddEXT, Kind::Float(4)) => Scalar::F32,
            (Op::AtomicFAddEXT, _) => return Err(Cause::Atomic.into()),
            (_, Kind::Int(size @ (4 | 8)) | Kind::Float(size @ (4 | 8))) => Scalar::integer(*size),
            _ => return Err(Cause::Atomic.into()),
        };
        let element = self.types.scalars(ty)[0];
        let mut operands = vec![pointer];
        // SPIR-V's compare-exchange takes the new value before the expected one.
        for value in values.iter().rev() {
            let node = self.single(value, element)?;
            operands.push(match scalar {
                Scalar::F32 => node,
                _ => self.build.bits_of(node),
            });
        }
        let old = self.build.push(Operation::Atomic(op), scalar, &operands);
        let old = self.restore(old, element, None);
        self.result(ty, &[old])
    }
}
