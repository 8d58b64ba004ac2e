//! Takes the kernel's arguments from the launch's argument block. Each scalar is a native argument
//! of its own, so the ones that the kernel never reads simply vanish.

use super::layout::Leaf;
use super::{Lowered, Lowering, Value};
use crate::graph::{Node, Operation, Scalar, Space};
use crate::{Parameter, ParameterKind};

impl Lowering<'_> {
    pub(super) fn lower_arguments(&mut self) -> Lowered<Vec<Value>> {
        let mut values = Vec::new();
        for &argument in &self.program.arguments {
            let layout = self.layout(argument)?;
            let arrays = &mut self.build.graph.arrays;
            arrays.extend(layout.handles.iter().map(|&handle| (handle, Vec::new())));
            let scalars = layout.leaves.iter().map(|leaf| self.argument(leaf));
            values.push(Value::new(argument.ty, scalars));
        }
        Ok(values)
    }

    fn argument(&mut self, leaf: &Leaf) -> Node {
        let parameter = |kind| {
            let (offset, size) = (leaf.offset, leaf.scalar.bytes());
            Operation::Argument(Parameter { kind, offset, size })
        };
        if let (Some(handle), Some(Space::Global)) = (leaf.handle, leaf.space) {
            let graph = &mut *self.build.graph;
            let pointer = graph.floating(parameter(ParameterKind::Pointer), Scalar::Pointer);
            graph.arrays.entry(handle).or_default().push(pointer);
            return pointer;
        }
        let value = parameter(ParameterKind::Value);
        let stored = self.build.graph.floating(value, leaf.stored());
        // The host can point at nothing but global memory.
        let space = leaf.space.or(Some(Space::Global));
        self.restore(stored, leaf.scalar, space)
    }
}
