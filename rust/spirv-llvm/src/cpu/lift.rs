//! Finds the divisions that have one result for a whole row of items, such as those that turn a
//! column's number into subscripts.
//!
//! They are *lifted*: done once, ahead of the row's loop, and LLVM then moves all that follows from
//! them out of the loop too. It would not move a division past a branch itself, for fear of a trap,
//! but ours have divisors that cannot cause one.

use super::plan::Region;
use crate::ir::{Kernel, Operation, Position, Value};

/// The region's lifted divisions, and all that they are computed from. Each follows its operands.
pub fn values(region: &Region) -> Vec<Value> {
    let kernel = &region.plan.kernel;
    let bodies = |blocks: &[usize]| -> Vec<Value> {
        let values = blocks.iter().flat_map(|&block| &kernel.blocks[block].body);
        values.copied().collect()
    };
    let computed = bodies(&kernel.order());
    let mut is_fixed: Vec<bool> = (kernel.nodes.iter())
        .map(|node| is_given_to_the_row(node.operation))
        .collect();
    for &value in &computed {
        let node = &kernel[value];
        is_fixed[value.0] = node.operation.is_pure()
            && !matches!(node.operation, Operation::Maths(_))
            && node.operands.iter().all(|operand| is_fixed[operand.0]);
    }
    let mut is_needed = vec![false; kernel.nodes.len()];
    for value in bodies(&region.blocks) {
        is_needed[value.0] = is_fixed[value.0] && divides_by_a_variable(kernel, value);
    }
    let mut lifted = Vec::new();
    for &value in computed.iter().rev() {
        if is_needed[value.0] {
            lifted.push(value);
            (kernel[value].operands.iter()).for_each(|operand| is_needed[operand.0] = true);
        }
    }
    lifted.reverse();
    lifted
}

/// A row runs through several groups only in a kernel that never asks for its group.
fn is_given_to_the_row(operation: Operation) -> bool {
    match operation {
        Operation::Position(Position::Global(0) | Position::Local(0) | Position::Linear) => false,
        Operation::Position(_) | Operation::Constant(_) | Operation::Argument(_) => true,
        _ => false,
    }
}

fn divides_by_a_variable(kernel: &Kernel, value: Value) -> bool {
    let node = &kernel[value];
    matches!(node.operation, Operation::Binary(binary) if binary.divides())
        && kernel.constant(node.operands[1]).is_none()
}
