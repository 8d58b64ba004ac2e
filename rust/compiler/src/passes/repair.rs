//! Restores SSA form after edges were added that skip definitions.
//!
//! A value that no longer dominates a use is handed on to it through block parameters, with zero on
//! the paths that skip it. Whoever takes such a path leaves before reading anything.

use std::collections::HashMap;

use crate::flow::Dominators;
use crate::graph::{BlockId, ENTRY, Graph, Node};
use crate::{Cause, limits};

struct Repair<'a> {
    graph: &'a mut Graph,
    dominators: Dominators,
    stand_ins: HashMap<(Node, BlockId), Node>,
    /// The parameters that were added, in order, whose arguments are still to be passed.
    added: Vec<(Node, BlockId)>,
}

pub fn run(graph: &mut Graph) -> Result<(), Cause> {
    let flow = graph.flow();
    let mut repair = Repair {
        graph,
        dominators: flow.dominators(),
        stand_ins: HashMap::new(),
        added: Vec::new(),
    };
    for &block in &flow.order {
        for node in repair.graph.blocks[block].body.clone() {
            let operands = repair.graph[node].operands.clone().into_iter();
            repair.graph[node].operands = operands.map(|x| repair.available(x, block)).collect();
        }
        let mut exit = std::mem::take(&mut repair.graph.blocks[block].exit);
        exit.operands_mut()
            .for_each(|x| *x = repair.available(*x, block));
        repair.graph.blocks[block].exit = exit;
    }

    let mut done = 0;
    while let Some(&(value, block)) = repair.added.get(done) {
        done += 1;
        Cause::bound(done, limits::WORK / 16, "values that cross barriers")?;
        for &source in &flow.predecessors[block] {
            let argument = repair.available(value, source);
            let edges = repair.graph.blocks[source].exit.edges_mut().iter_mut();
            for edge in edges.filter(|edge| edge.target == block) {
                edge.arguments.push(argument);
            }
        }
    }
    Ok(())
}

impl Repair<'_> {
    /// What stands for `value` in `block`.
    fn available(&mut self, value: Node, block: BlockId) -> Node {
        let (home, scalar) = (self.graph[value].block, self.graph[value].scalar);
        if home.is_none_or(|home| self.dominators.dominates(home, block)) {
            return value;
        }
        // Above the definition nothing is known of the value, and there the search can end.
        let is_above = home.is_some_and(|home| self.dominators.dominates(block, home));
        if block == ENTRY || is_above {
            return self.graph.constant(scalar, 0);
        }
        *self.stand_ins.entry((value, block)).or_insert_with(|| {
            self.added.push((value, block));
            self.graph
                .add_parameter(block, scalar, self.graph[value].origin)
        })
    }
}
