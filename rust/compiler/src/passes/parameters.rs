//! Chooses the native arguments: those that the kernel reads, and no others.

use std::collections::HashMap;

use crate::graph::{Builder, ENTRY, Graph, Node, Operation, Scalar};
use crate::{Cause, Parameter, ParameterKind, limits};

/// With more scalars than this, one copy of their part of the block is passed instead.
const SEPARATE_VALUES: usize = 64;

/// Returns the arguments in order. A `Value` that is a pointer stands for a private copy.
pub fn choose(graph: &mut Graph) -> Result<Vec<Node>, Cause> {
    let mut values = used(graph);
    values.retain(|(parameter, _)| parameter.kind == ParameterKind::Value);
    if values.len() > SEPARATE_VALUES {
        pack(graph, &values);
    }
    let arguments = used(graph);
    let bytes = arguments
        .iter()
        .map(|argument| argument.0.size as usize)
        .sum();
    Cause::bound(bytes, limits::ARGUMENT_BYTES as usize, "bytes of arguments")?;
    Cause::bound(arguments.len(), limits::ARGUMENTS, "native arguments")?;
    Ok(arguments.into_iter().map(|argument| argument.1).collect())
}

fn used(graph: &Graph) -> Vec<(Parameter, Node)> {
    let inputs = graph.inputs();
    let operands = graph.placed().into_iter().flat_map(|node| &inputs[node.0]);
    let mut arguments: Vec<_> = operands
        .filter_map(|&node| match graph[node].operation {
            Operation::Argument(parameter) => Some((parameter, node)),
            _ => None,
        })
        .collect();
    arguments.sort_unstable();
    arguments.dedup();
    arguments
}

fn pack(graph: &mut Graph, values: &[(Parameter, Node)]) {
    let parameters = || values.iter().map(|value| value.0);
    // Julia aligns each scalar to its size and pads the block to match, so this stays inside it.
    let unit = parameters().map(|value| value.size).max().unwrap_or(1);
    let start = parameters().map(|value| value.offset).min().unwrap_or(0) / unit * unit;
    let end = parameters().map(|value| value.offset + value.size).max();
    let copy = Operation::Argument(Parameter {
        kind: ParameterKind::Value,
        offset: start,
        size: end.unwrap_or(0).next_multiple_of(unit) - start,
    });
    let copy = graph.floating(copy, Scalar::Pointer);

    let later = std::mem::take(&mut graph.blocks[ENTRY].body);
    let mut build = Builder::new(graph, ENTRY);
    let mut loads = HashMap::new();
    for &(parameter, node) in values {
        let offset = parameter.offset - start;
        let address = build.offset_by(copy, offset);
        let alignment = 1 << (offset | parameter.size).trailing_zeros();
        loads.insert(node, build.load(address, build.scalar(node), alignment));
    }
    graph.append(ENTRY, later);

    let substitute = |operand: &mut Node| *operand = *loads.get(operand).unwrap_or(operand);
    for node in graph.placed() {
        graph[node].operands.iter_mut().for_each(substitute);
    }
    for block in &mut graph.blocks {
        block.exit.operands_mut().for_each(substitute);
    }
}
