//! Checks that one variable is enough for each statement that makes mutable objects.
//!
//! It is, unless the statement runs again while its last object can still be reached. The object
//! would have had to go round a loop, either in memory or in a parameter of a block that dominates
//! the statement.

use std::collections::HashSet;

use rspirv::spirv::Op;

use crate::graph::{Graph, Node, Operation, Scalar};
use crate::{Cause, Error};

pub fn check(graph: &Graph) -> Result<(), Error> {
    let placed = graph.placed();
    let is_fresh = |node: &&Node| graph[**node].operation == Operation::Fresh;
    if !placed.iter().any(|node| is_fresh(&node)) {
        return Ok(());
    }
    let (flow, inputs) = (graph.flow(), graph.inputs());
    let dominators = flow.dominators();
    let mut users = vec![Vec::new(); graph.node_count()];
    for &user in &placed {
        inputs[user.0]
            .iter()
            .for_each(|input| users[input.0].push(user));
    }

    for &object in placed.iter().filter(is_fresh) {
        let home = graph[object].block.unwrap_or_default();
        let is_retained = |holder: Node, user: Node| match graph[user].operation {
            Operation::BlockParameter => graph[user]
                .block
                .is_some_and(|block| dominators.dominates(block, home)),
            Operation::Store(_) => graph[user].operands[1] == holder,
            _ => false,
        };
        let is_in_loop = || flow.reaching(flow.predecessors[home].iter().copied(), |_| true)[home];
        if any_use(graph, &users, object, is_retained) && is_in_loop() {
            return Err(graph.error(Cause::Escape, graph[object].origin));
        }
    }
    Ok(())
}

/// Whether `test` holds for some value derived from the object's address, and one of its users.
fn any_use(
    graph: &Graph,
    users: &[Vec<Node>],
    object: Node,
    test: impl Fn(Node, Node) -> bool,
) -> bool {
    let (mut pending, mut seen) = (vec![object], HashSet::new());
    while let Some(holder) = pending.pop() {
        for &user in &users[holder.0] {
            if test(holder, user) {
                return true;
            }
            let carries_address = match graph[user].operation {
                Operation::Pure(Op::ISub) => graph[user].operands[0] == holder,
                Operation::Pure(_) => graph[user].scalar != Scalar::Bool,
                Operation::Offset(_) | Operation::ToPointer(_) | Operation::BlockParameter => true,
                _ => false,
            };
            if carries_address && seen.insert(user) {
                pending.push(user);
            }
        }
    }
    false
}
