//! Finds the points at which the items of a group, or of a sub-group, are certain to be together.
//!
//! With the throws taken out of the graph, these *stops* are the collective operations, the
//! branches that decide whether one is reached, and the entrances of the loops that hold one. That
//! is the iterated post-dominance frontier, so from any block all paths lead to the same next stop.

use crate::flow::Flow;
use crate::graph::{BlockId, Edge, Exit, Graph, Scope};

pub struct Stops {
    /// Whether a block can reach a return or a collective operation. The others only throw.
    pub live: Vec<bool>,
    pub is_stop: Vec<bool>,
    /// The first stop after each live block, unless the kernel ends first.
    pub next: Vec<Option<BlockId>>,
}

/// The scope of the collective operation that is all of this block, once isolated.
pub fn scope_of(graph: &Graph, block: BlockId) -> Option<Scope> {
    graph[*graph.blocks[block].body.first()?].operation.scope()
}

/// Gives each collective operation a block of its own, and each loop around one a single entrance.
/// Returns the entrances, each with the widest scope in its loop.
pub fn isolate(graph: &mut Graph) -> Vec<(BlockId, Scope)> {
    for block in graph.flow().order {
        for at in (0..graph.blocks[block].body.len()).rev() {
            if graph[graph.blocks[block].body[at]]
                .operation
                .scope()
                .is_some()
            {
                graph.split(block, at + 1);
                graph.split(block, at);
            }
        }
    }
    let flow = graph.flow();
    let dominators = flow.dominators();
    let mut entrances = Vec::new();
    for &header in &flow.order {
        let (latches, outside): (Vec<_>, Vec<_>) = flow.predecessors[header]
            .iter()
            .partition(|&&source| dominators.dominates(header, source));
        if latches.is_empty() {
            continue;
        }
        let inside = flow.reaching(latches, |block| dominators.dominates(header, block));
        let members = flow.order.iter().filter(|&&block| inside[block]);
        if let Some(scope) = members.filter_map(|&block| scope_of(graph, block)).max() {
            entrances.push((add_entrance(graph, header, &outside), scope));
        }
    }
    entrances
}

fn add_entrance(graph: &mut Graph, header: BlockId, sources: &[BlockId]) -> BlockId {
    let entrance = graph.add_block();
    let parameters = graph.blocks[header].parameters.clone().into_iter();
    let arguments =
        parameters.map(|x| graph.add_parameter(entrance, graph[x].scalar, graph[x].origin));
    graph.blocks[entrance].exit = Exit::Jump(Edge {
        target: header,
        arguments: arguments.collect(),
    });
    for &source in sources {
        let edges = graph.blocks[source].exit.edges_mut().iter_mut();
        edges
            .filter(|edge| edge.target == header)
            .for_each(|edge| edge.target = entrance);
    }
    entrance
}

impl Stops {
    /// The stops for the operations of at least this scope, in an isolated graph.
    pub fn find(graph: &Graph, entrances: &[(BlockId, Scope)], scope: Scope) -> Self {
        let flow = graph.flow();
        let blocks = || flow.order.iter().copied();
        let returns = blocks().filter(|&b| matches!(graph.blocks[b].exit, Exit::Return));
        let collectives = blocks().filter(|&b| scope_of(graph, b).is_some());
        let live = flow.reaching(returns.chain(collectives), |_| true);

        let end = graph.blocks.len();
        let backward = reversed(graph, &flow, &live);
        let after = backward.dominators().parent;
        let mut frontier = vec![Vec::new(); end + 1];
        for &branch in &backward.order {
            for &arm in &backward.predecessors[branch] {
                let chain = std::iter::successors(Some(arm), |&block| after[block]);
                for block in chain.take_while(|&block| Some(block) != after[branch]) {
                    frontier[block].push(branch);
                }
            }
        }

        let entrances = entrances.iter().filter(|entrance| entrance.1 >= scope);
        let mut pending: Vec<_> = blocks()
            .filter(|&b| scope_of(graph, b) >= Some(scope))
            .collect();
        pending.extend(entrances.map(|entrance| entrance.0));
        let mut is_stop = vec![false; end + 1];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_stop[block], true) {
                pending.extend(&frontier[block]);
            }
        }
        let mut next = vec![None; end + 1];
        for &block in &backward.order {
            next[block] = after[block].and_then(|b| if is_stop[b] { Some(b) } else { next[b] });
        }
        Self {
            live,
            is_stop,
            next,
        }
    }
}

/// The live blocks with their edges turned round, seen from an extra block that ends the kernel.
fn reversed(graph: &Graph, flow: &Flow, live: &[bool]) -> Flow {
    let blocks = || flow.order.iter().copied().filter(|&block| live[block]);
    let is_last = |&b: &BlockId| graph.blocks[b].exit.edges().iter().all(|e| !live[e.target]);
    let mut last: Vec<BlockId> = blocks().filter(is_last).collect();
    // A loop that only a throw leaves needs an end too.
    let mut ends = flow.reaching(last.iter().copied(), |_| true);
    while let Some(endless) = blocks().rfind(|&block| !ends[block]) {
        last.push(endless);
        ends = flow.reaching(last.iter().copied(), |_| true);
    }
    let mut sources = flow.predecessors.clone();
    sources.push(last);
    Flow::new(&sources, graph.blocks.len())
}
