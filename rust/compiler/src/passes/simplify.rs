//! Folds constants and branches, and removes dead code, needless parameters and needless blocks.

use crate::flow::Flow;
use crate::graph::{BlockId, ENTRY, Exit, Graph, Node};

/// Each round handles a whole chain of forward dependencies, and one more level of loops. Stopping
/// early only leaves code that could have been simpler.
const MAX_ROUNDS: usize = 32;

pub fn run(graph: &mut Graph) {
    let mut replacements = Replacements::default();
    for _ in 0..MAX_ROUNDS {
        if !fold(graph, &mut replacements) {
            break;
        }
    }
    replacements.apply_everywhere(graph);
    remove_dead(graph);
    bypass_empty_blocks(graph);
    merge_chains(graph);
}

/// For each node, an equal one that dominates it.
#[derive(Default)]
struct Replacements(Vec<Option<Node>>);

impl Replacements {
    fn resolve(&self, mut node: Node) -> Node {
        while let Some(&Some(next)) = self.0.get(node.0) {
            node = next;
        }
        node
    }

    fn replace(&mut self, node: Node, with: Node) {
        self.0.resize(self.0.len().max(node.0 + 1), None);
        self.0[node.0] = Some(self.resolve(with));
    }

    fn apply<'a>(&self, operands: impl IntoIterator<Item = &'a mut Node>) {
        operands.into_iter().for_each(|x| *x = self.resolve(*x));
    }

    fn apply_everywhere(&self, graph: &mut Graph) {
        for node in graph.placed() {
            self.apply(&mut graph[node].operands);
        }
        for block in &mut graph.blocks {
            self.apply(block.exit.operands_mut());
        }
    }
}

/// One round, which says whether it changed anything.
fn fold(graph: &mut Graph, replacements: &mut Replacements) -> bool {
    let flow = graph.flow();
    let mut changed = false;
    let mut reached = vec![false; graph.blocks.len()];
    reached[ENTRY] = true;
    for &block in &flow.order {
        // In a loop that this round has cut off, a value could be replaced by itself.
        if !reached[block] {
            continue;
        }
        changed |= fold_parameters(graph, &flow, block, replacements);
        for node in std::mem::take(&mut graph.blocks[block].body) {
            replacements.apply(&mut graph[node].operands);
            let instruction = graph[node].clone();
            match graph.fold(
                instruction.operation,
                instruction.scalar,
                &instruction.operands,
            ) {
                Some(known) => {
                    replacements.replace(node, known);
                    changed = true;
                }
                None => graph.blocks[block].body.push(node),
            }
        }
        replacements.apply(graph.blocks[block].exit.operands_mut());
        if let Exit::Branch(condition, edges) = &graph.blocks[block].exit
            && let Some(bits) = graph.as_constant(*condition)
        {
            graph.blocks[block].exit = Exit::Jump(edges[usize::from(bits == 0)].clone());
            changed = true;
        }
        for edge in graph.blocks[block].exit.edges() {
            reached[edge.target] = true;
        }
    }
    changed
}

/// Removes the parameters that only ever get one value.
fn fold_parameters(
    graph: &mut Graph,
    flow: &Flow,
    block: BlockId,
    replacements: &mut Replacements,
) -> bool {
    let mut keep = Vec::new();
    for (index, &parameter) in graph.blocks[block].parameters.iter().enumerate() {
        let sources = flow.predecessors[block].iter();
        let edges = sources.flat_map(|&source| graph.blocks[source].exit.edges());
        let mut values = edges
            .filter(|edge| edge.target == block)
            .map(|edge| replacements.resolve(edge.arguments[index]))
            .filter(|&value| value != parameter);
        let only = values.next().filter(|&first| values.all(|x| x == first));
        if let Some(value) = only {
            replacements.replace(parameter, value);
        }
        keep.push(only.is_none());
    }
    retain_parameters(graph, flow, block, &keep);
    keep.contains(&false)
}

fn retain_parameters(graph: &mut Graph, flow: &Flow, block: BlockId, keep: &[bool]) {
    let retain = |nodes: &mut Vec<Node>| {
        let mut verdicts = keep.iter();
        nodes.retain(|_| verdicts.next() == Some(&true));
    };
    retain(&mut graph.blocks[block].parameters);
    for &source in &flow.predecessors[block] {
        let edges = graph.blocks[source].exit.edges_mut().iter_mut();
        for edge in edges.filter(|edge| edge.target == block) {
            retain(&mut edge.arguments);
        }
    }
}

fn remove_dead(graph: &mut Graph) {
    let (flow, inputs) = (graph.flow(), graph.inputs());
    let mut pending = graph.placed();
    pending.retain(|&node| graph[node].operation.has_effect());
    for &block in &flow.order {
        if let Exit::Branch(condition, _) = graph.blocks[block].exit {
            pending.push(condition);
        }
    }
    let mut live = vec![false; graph.node_count()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut live[node.0], true) {
            pending.extend(&inputs[node.0]);
        }
    }
    for &block in &flow.order {
        graph.blocks[block].body.retain(|node| live[node.0]);
        let keep = graph.blocks[block]
            .parameters
            .iter()
            .map(|node| live[node.0]);
        retain_parameters(graph, &flow, block, &keep.collect::<Vec<_>>());
    }
}

fn bypass_empty_blocks(graph: &mut Graph) {
    for source in graph.flow().order.into_iter().rev() {
        for index in 0..graph.blocks[source].exit.edges().len() {
            let edges = graph.blocks[source].exit.edges();
            let through = &graph.blocks[edges[index].target];
            if let Exit::Jump(onward) = &through.exit
                && through.parameters.is_empty()
                && through.body.is_empty()
                && edges.iter().all(|edge| edge.target != onward.target)
            {
                graph.blocks[source].exit.edges_mut()[index] = onward.clone();
            }
        }
    }
}

/// Leaves the entry block alone, since set-up is added at its end.
fn merge_chains(graph: &mut Graph) {
    let flow = graph.flow();
    for &block in flow.order.iter().filter(|&&block| block != ENTRY) {
        while let Exit::Jump(edge) = &graph.blocks[block].exit
            && edge.arguments.is_empty()
            && flow.predecessors[edge.target].len() == 1
        {
            let target = edge.target;
            let next = std::mem::take(&mut graph.blocks[target]);
            graph.append(block, next.body);
            graph.blocks[block].exit = next.exit;
        }
    }
}
