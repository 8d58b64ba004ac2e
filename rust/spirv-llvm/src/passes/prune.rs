//! Removes blocks that cannot run, parameters that always get one value, jumps that need not be
//! and values that nothing uses.

use std::mem::take;

use crate::ir::{Block, Exit, Kernel, Label, Value};

pub fn prune(kernel: &mut Kernel) {
    let order = kernel.order();
    let mut reached = vec![false; kernel.blocks.len()];
    order.iter().for_each(|&block| reached[block] = true);
    for (block, reached) in kernel.blocks.iter_mut().zip(reached) {
        if !reached {
            *block = Block::default();
        }
    }
    let sources = sources(kernel);
    let mut aliases = Aliases::new(kernel);
    while find_aliases(kernel, &order, &sources, &mut aliases) {}
    aliases.apply(kernel);
    remove_unused(kernel, &order);
    merge_blocks(kernel, &order);
}

/// For each value that is a block's parameter, the arguments that it gets.
fn sources(kernel: &Kernel) -> Vec<Vec<Value>> {
    let mut sources = vec![Vec::new(); kernel.nodes.len()];
    for edge in kernel.blocks.iter().flat_map(|block| block.exit.edges()) {
        for (parameter, &argument) in kernel.blocks[edge.target]
            .parameters
            .iter()
            .zip(&edge.arguments)
        {
            sources[parameter.0].push(argument);
        }
    }
    sources
}

/// For each value, another that can stand for it, or else itself.
pub struct Aliases(Vec<Value>);

impl Aliases {
    pub fn new(kernel: &Kernel) -> Self {
        Self((0..kernel.nodes.len()).map(Value).collect())
    }

    pub fn set(&mut self, value: Value, other: Value) {
        self.0[value.0] = self.resolve(other);
    }

    fn resolve(&self, mut value: Value) -> Value {
        while self.0[value.0] != value {
            value = self.0[value.0];
        }
        value
    }

    pub fn apply(&self, kernel: &mut Kernel) {
        let replace = |value: &mut Value| *value = self.resolve(*value);
        kernel
            .nodes
            .iter_mut()
            .flat_map(|node| &mut node.operands)
            .for_each(replace);
        for Block { exit, .. } in &mut kernel.blocks {
            if let Exit::Branch(condition, _) = exit {
                replace(condition);
            }
            exit.edges_mut()
                .iter_mut()
                .flat_map(|edge| &mut edge.arguments)
                .for_each(replace);
        }
    }
}

/// Finds parameters whose every argument is one other value or the parameter itself.
fn find_aliases(
    kernel: &Kernel,
    order: &[Label],
    sources: &[Vec<Value>],
    aliases: &mut Aliases,
) -> bool {
    let mut found = false;
    for &parameter in order
        .iter()
        .flat_map(|&block| &kernel.blocks[block].parameters)
    {
        let arguments = sources[parameter.0]
            .iter()
            .map(|&argument| aliases.resolve(argument));
        let mut others = arguments.filter(|&argument| argument != parameter);
        if aliases.resolve(parameter) == parameter
            && let Some(first) = others.next()
            && others.all(|other| other == first)
        {
            aliases.set(parameter, first);
            found = true;
        }
    }
    found
}

fn remove_unused(kernel: &mut Kernel, order: &[Label]) {
    let (sources, mut used) = (sources(kernel), vec![false; kernel.nodes.len()]);
    let mut pending = Vec::new();
    for Block { body, exit, .. } in &kernel.blocks {
        pending.extend(
            body.iter()
                .filter(|&&value| kernel[value].operation.has_effect()),
        );
        pending.extend(exit.condition());
    }
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut used[value.0], true) {
            pending.extend(kernel[value].operands.iter().chain(&sources[value.0]));
        }
    }
    for &block in order {
        let mut exit = take(&mut kernel.blocks[block].exit);
        for edge in exit.edges_mut() {
            let mut parameters = kernel.blocks[edge.target].parameters.iter();
            edge.arguments
                .retain(|_| parameters.next().is_some_and(|parameter| used[parameter.0]));
        }
        kernel.blocks[block].exit = exit;
    }
    for block in &mut kernel.blocks {
        block.parameters.retain(|value| used[value.0]);
        block.body.retain(|value| used[value.0]);
    }
}

/// Appends a block to the only one that leads to it. Such a block has lost its parameters by now.
fn merge_blocks(kernel: &mut Kernel, order: &[Label]) {
    let predecessors = kernel.predecessors(order);
    for &block in order {
        while let Exit::Jump(edge) = &kernel.blocks[block].exit
            && predecessors[edge.target].len() == 1
        {
            let target = edge.target;
            let Block { body, exit, .. } = take(&mut kernel.blocks[target]);
            kernel.blocks[block].body.extend(body);
            kernel.blocks[block].exit = exit;
        }
    }
}
