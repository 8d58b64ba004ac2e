//! Where a kernel waits for the grid before it.
//!
//! The *prologue* is what an item can do before that grid has ended: reading its arguments and its
//! position, and computing addresses. It ends at the first operation that could touch global
//! memory, or where paths meet. So each path waits exactly once, and never inside a loop.

use std::mem::{replace, take};

use crate::ir::{ENTRY, Exit, Kernel, Label, Operation, Scalar, Space};

pub fn insert(kernel: &mut Kernel) {
    let predecessors = kernel.predecessors(&kernel.order());
    let mut prologue = vec![ENTRY];
    while let Some(block) = prologue.pop() {
        let body = &kernel.blocks[block].body;
        let first_late = body
            .iter()
            .position(|&value| !can_run_early(kernel[value].operation));
        let returns = kernel.blocks[block].exit.edges().is_empty();
        if let Some(index) = first_late.or(returns.then_some(body.len())) {
            wait(kernel, block, index);
            continue;
        }
        let mut exit = take(&mut kernel.blocks[block].exit);
        for edge in exit.edges_mut() {
            if predecessors[edge.target].len() == 1 {
                prologue.push(edge.target);
            } else {
                let between = kernel.add_block();
                kernel.blocks[between].exit = Exit::Jump(replace(edge, between.into()));
                wait(kernel, between, 0);
            }
        }
        kernel.blocks[block].exit = exit;
    }
}

fn wait(kernel: &mut Kernel, block: Label, index: usize) {
    let wait = kernel.add(Operation::AwaitGrid, Scalar::Void, &[]);
    kernel.blocks[block].body.insert(index, wait);
}

fn can_run_early(operation: Operation) -> bool {
    match operation {
        Operation::Load(access) | Operation::Store(access) => access.space == Space::Private,
        _ => operation.is_pure(),
    }
}
