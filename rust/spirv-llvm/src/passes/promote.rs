//! Takes private variables out of memory.
//!
//! A variable that is only loaded and stored at fixed offsets becomes values, one for each of its
//! *fields*. A copy of a kernel's argument that is never written gives way to the argument. Either
//! way the items of a CPU's vector no longer have a copy each, which would have to be gathered.

use std::collections::BTreeMap;
use std::mem::take;

use super::prune::Aliases;
use crate::ir::{ENTRY, Kernel, Label, Node, Operation, Passing, Scalar, Space, Value};

/// The most parameters that promoting may add to a kernel's blocks.
const MOST_PARAMETERS: usize = 1 << 18;

/// A pointer into a private variable, with its offset if that is a constant.
type Pointer = (usize, Option<u64>);

/// How a private variable is used.
#[derive(Clone, Default)]
struct VariableUse {
    /// The scalar at each fixed offset.
    fields: BTreeMap<u64, Scalar>,
    /// Some access is at a computed offset or is volatile, or one field has two types.
    is_irregular: bool,
    /// Its address goes somewhere that is not followed here.
    escapes: bool,
    writes: Vec<Value>,
}

/// Says whether anything changed.
pub fn run(kernel: &mut Kernel) -> bool {
    if !kernel
        .variables
        .iter()
        .any(|variable| variable.space == Space::Private)
    {
        return false;
    }
    let order = kernel.order();
    let (pointers, usages) = survey(kernel, &order);
    let mut fields = BTreeMap::new();
    for (variable, usage) in usages
        .iter()
        .enumerate()
        .filter(|(_, usage)| !usage.escapes)
    {
        let fits = (fields.len() + usage.fields.len()) * order.len() <= MOST_PARAMETERS;
        if usage.is_regular() && fits {
            fields.extend(
                usage
                    .fields
                    .iter()
                    .map(|(&offset, &scalar)| ((variable, Some(offset)), scalar)),
            );
        } else if let [write] = usage.writes[..] {
            forward_argument(kernel, variable, write);
        }
    }
    replace_fields(kernel, &order, &pointers, &fields);
    true
}

impl VariableUse {
    fn note_access(&mut self, offset: Option<u64>, scalar: Scalar, volatile: bool) {
        let other = offset.and_then(|offset| self.fields.insert(offset, scalar));
        self.is_irregular |=
            volatile || offset.is_none() || other.is_some_and(|other| other != scalar);
    }

    fn is_regular(&self) -> bool {
        let mut neighbours = self.fields.iter().zip(self.fields.keys().skip(1));
        !self.is_irregular
            && neighbours.all(|((offset, scalar), next)| next - offset >= scalar.bytes())
    }
}

fn survey(kernel: &Kernel, order: &[Label]) -> (Vec<Option<Pointer>>, Vec<VariableUse>) {
    let root = |node: &Node| match node.operation {
        Operation::Variable(index) if kernel.variables[index].space == Space::Private => {
            Some((index, Some(0)))
        }
        _ => None,
    };
    let mut pointers: Vec<Option<Pointer>> = kernel.nodes.iter().map(root).collect();
    let mut usages = vec![VariableUse::default(); kernel.variables.len()];
    for block in order.iter().map(|&label| &kernel.blocks[label]) {
        for &value in &block.body {
            let Node {
                operation,
                scalar,
                operands,
            } = &kernel[value];
            for (index, operand) in operands.iter().enumerate() {
                let Some((variable, offset)) = pointers[operand.0] else {
                    continue;
                };
                let usage = &mut usages[variable];
                match (*operation, index) {
                    (Operation::Offset, 0) => {
                        let moved = offset.zip(kernel.constant(operands[1]));
                        pointers[value.0] =
                            Some((variable, moved.map(|(from, by)| from.wrapping_add(by))));
                    }
                    (Operation::Load(access), 0) => {
                        usage.note_access(offset, *scalar, access.volatile)
                    }
                    (Operation::Store(access), 0) => {
                        usage.note_access(offset, kernel[operands[1]].scalar, access.volatile);
                        usage.writes.push(value);
                    }
                    (Operation::Copy, _) => {
                        usage.is_irregular = true;
                        usage.writes.extend((index == 0).then_some(value));
                    }
                    _ => usage.escapes = true,
                }
            }
        }
        for (variable, _) in block
            .exit
            .operands()
            .filter_map(|operand| pointers[operand.0])
        {
            usages[variable].escapes = true;
        }
    }
    (pointers, usages)
}

/// If `write` fills `variable` from an argument, makes the variable's address the argument's.
fn forward_argument(kernel: &mut Kernel, variable: usize, write: Value) {
    let Node {
        operation: Operation::Copy,
        operands,
        ..
    } = &kernel[write]
    else {
        return;
    };
    let (to, from) = (operands[0], kernel[operands[1]].operation);
    let own = kernel.variables[variable];
    if let Operation::Argument(index) = from
        && let Passing::Bytes { bytes, alignment } = kernel.parameters[index].passing
        && (kernel[to].operation, bytes) == (Operation::Variable(variable), own.bytes)
        && alignment >= own.alignment
    {
        kernel[to].operation = from;
        kernel
            .blocks
            .iter_mut()
            .for_each(|block| block.body.retain(|&value| value != write));
    }
}

/// Every block takes every field as a parameter, and pruning then removes those that it need not.
fn replace_fields(
    kernel: &mut Kernel,
    order: &[Label],
    pointers: &[Option<Pointer>],
    fields: &BTreeMap<Pointer, Scalar>,
) {
    let mut loads = Vec::new();
    for &block in order {
        let initial = |(&field, &scalar)| match block {
            ENTRY => (field, kernel.add(Operation::Constant(0), scalar, &[])),
            _ => (field, kernel.add_parameter(block, scalar)),
        };
        let mut contents: BTreeMap<Pointer, Value> = fields.iter().map(initial).collect();
        let mut body = take(&mut kernel.blocks[block].body);
        body.retain(|&value| {
            let Node {
                operation,
                operands,
                ..
            } = &kernel[value];
            let field = operands
                .first()
                .and_then(|address| contents.get_mut(&pointers[address.0]?));
            match (operation, field) {
                (Operation::Load(_), Some(content)) => loads.push((value, *content)),
                (Operation::Store(_), Some(content)) => *content = operands[1],
                _ => return true,
            }
            false
        });
        kernel.blocks[block].body = body;
        for edge in kernel.blocks[block].exit.edges_mut() {
            edge.arguments.extend(contents.values());
        }
    }
    let mut aliases = Aliases::new(kernel);
    loads
        .into_iter()
        .for_each(|(load, content)| aliases.set(load, content));
    aliases.apply(kernel);
}
