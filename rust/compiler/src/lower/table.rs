//! Indexing a tuple at run time, one scalar of the element type at a time.

use rspirv::spirv::Op;

use super::{Lowered, Lowering, Value};
use crate::graph::{ENTRY, Node, Scalar, Space, Variable};
use crate::limits;
use crate::typed::TypeId;

/// Up to this many entries, a chain of selects beats memory.
const SELECTED_ENTRIES: usize = 8;

impl Lowering<'_> {
    /// `entries` are of type `ty`, and not empty. An index out of range gives one of them.
    pub(super) fn look_up(&mut self, ty: TypeId, entries: &[Value], index: Node) -> Lowered {
        let mut scalars = Vec::new();
        for position in 0..self.types.width(ty) {
            self.spend(entries.len())?;
            let column = entries.iter().map(|entry| entry.scalars[position]);
            scalars.push(self.look_up_scalar(column.collect(), index));
        }
        Ok(Value::new(ty, scalars))
    }

    fn look_up_scalar(&mut self, column: Vec<Node>, index: Node) -> Node {
        let (first, count) = (column[0], column.len());
        let scalar = self.build.scalar(first);
        if column.iter().all(|&entry| entry == first) {
            return first;
        }
        // A pointer that passed through memory would lose its address space.
        if count <= SELECTED_ENTRIES || scalar == Scalar::Pointer {
            return (1..)
                .zip(&column[1..])
                .fold(first, |others, (position, &entry)| {
                    let chosen = self.build.compare_with(Op::IEqual, index, position);
                    self.build.select(chosen, entry, others)
                });
        }
        let table = match self.tables.get(&column) {
            Some(&table) => table,
            None => self.make_table(&column, scalar.bytes()),
        };
        self.tables.insert(column, table);

        let inside = self.build.compare_with(Op::ULessThan, index, count as u64);
        let zero = self.build.like(index, 0);
        let index = self.build.select(inside, index, zero);
        let entry = self.build.offset(table, index, scalar.bytes());
        let bits = Scalar::integer(scalar.bytes());
        let bits = self.build.load(entry, bits, scalar.bytes());
        self.build.with_bits(bits, scalar, None)
    }

    fn make_table(&mut self, column: &[Node], stride: u32) -> Node {
        let graph = &mut *self.build.graph;
        let variable =
            Variable::uninitialized(Space::Private, stride * column.len() as u32, stride);
        let known: Option<Vec<u64>> = column.iter().map(|&x| graph.as_constant(x)).collect();
        if let Some(entries) = known.filter(|entries| entries.len() <= limits::TABLE_ENTRIES) {
            return graph.add_variable(Variable {
                space: Space::Constant,
                entries,
                ..variable
            });
        }
        // Each entry is stored where it is computed, so a loop over a tuple does not copy it.
        let table = graph.add_variable(variable);
        for (position, &entry) in (0..).zip(column) {
            let home = self.build.graph[entry].block.unwrap_or(ENTRY);
            let mut build = self.build.at(home);
            let (slot, bits) = (
                build.offset_by(table, position * stride),
                build.bits_of(entry),
            );
            build.store(slot, bits, stride);
        }
        table
    }
}
