//! Works out which arrays a kernel reads, and which it writes.
//!
//! The runtime lets launches that only read an array run side by side, and counts the arrays that a
//! failed launch writes as spoiled. So an answer may claim too much, but never too little.

use std::collections::HashSet;

use super::Spaces;
use crate::graph::{Graph, Node, Operation, Scalar, Space};
use crate::{Parameter, ParameterKind};

/// Whether the kernel makes a global pointer from an integer, which could then point anywhere.
pub fn is_indirect(graph: &Graph, spaces: &Spaces) -> bool {
    graph.placed().into_iter().any(|node| {
        matches!(graph[node].operation, Operation::ToPointer(_)) && spaces.of(node) == Space::Global
    })
}

/// A parameter for each allocation that the kernel touches, whose kind says what is done to it, and
/// another for each that it uses atomic operations on, which not all memory has.
pub fn uses(graph: &Graph, indirect: bool, can_throw: bool) -> Vec<Parameter> {
    let read = sources(graph, |it| {
        matches!(it, Operation::Load(_) | Operation::Atomic(_))
    });
    let written = sources(graph, |it| {
        matches!(it, Operation::Store(_) | Operation::Atomic(_))
    });
    let is_in = |set: &HashSet<Node>, pointers: &[Node]| pointers.iter().any(|it| set.contains(it));
    // Julia drops the code after a call that always throws, stores included. So a kernel that can
    // throw and writes nothing may have been meant to, and its failure must not go unnoticed.
    let has_lost_stores = can_throw && !graph.arrays.values().any(|it| is_in(&written, it));

    let parameter = |(&offset, pointers): (&u32, &Vec<Node>)| {
        let kind = match (is_in(&read, pointers), is_in(&written, pointers)) {
            _ if indirect || pointers.is_empty() => ParameterKind::Uses,
            (true, writes) if writes || has_lost_stores => ParameterKind::Uses,
            (false, writes) if writes || has_lost_stores => ParameterKind::Writes,
            (true, _) => ParameterKind::Reads,
            (false, _) => return None,
        };
        Some(Parameter {
            offset,
            ..Parameter::supplied(kind)
        })
    };
    let atomic = sources(graph, |it| matches!(it, Operation::Atomic(_)));
    let atomics = (graph.arrays.iter()).filter(|(_, pointers)| is_in(&atomic, pointers));
    let atomics = atomics.map(|(&offset, _)| Parameter {
        offset,
        ..Parameter::supplied(ParameterKind::Atomics)
    });
    (graph.arrays.iter().filter_map(parameter).chain(atomics)).collect()
}

/// Every pointer from which the address of some such access is derived.
fn sources(graph: &Graph, is_access: impl Fn(Operation) -> bool) -> HashSet<Node> {
    let accesses = (graph.placed().into_iter()).filter(|&node| is_access(graph[node].operation));
    let mut pending: Vec<Node> = accesses.map(|node| graph[node].operands[0]).collect();
    let (inputs, mut found) = (graph.inputs(), HashSet::new());
    while let Some(node) = pending.pop() {
        if graph[node].scalar == Scalar::Pointer && found.insert(node) {
            pending.extend(&inputs[node.0]);
        }
    }
    found
}
