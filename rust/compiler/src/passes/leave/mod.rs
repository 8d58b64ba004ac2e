//! Turns each throw into a store to the launch's fault word and a safe way out.
//!
//! An item may not return while others wait for it at a barrier or a shuffle. So a thrower skips to
//! the next [stop](super::stops), where a *check* tells everybody, and they leave together. A
//! sub-group checks by a vote, and then goes on as one thrower. A group checks a flag in local
//! memory, or, if the kernel's arrays leave no room for one, borrows a word of theirs.
//! Only the stops that some throw leads to get a check.

use std::collections::{BTreeMap, BTreeSet};

use rspirv::spirv::Op;

use super::stops::{self, Stops};
use super::{repair, simplify};
use crate::graph::{
    BlockId, Builder, ENTRY, Edge, Exit, Graph, Node, Operation, Origin, Scalar, Scope, Space,
    Variable,
};
use crate::typed::stable_hash;
use crate::{Cause, Exception, Parameter, ParameterKind, Site, limits};

/// Intel's compiler starts each local variable at a multiple of this.
const LOCAL_SPACING: u32 = 16;

/// How the items at a check learn that one of them has thrown.
#[derive(Clone, Copy)]
enum CheckKind {
    /// The check takes whether its item threw.
    Vote,
    Flag(GroupFlag),
    /// The check takes whether its item threw, and passes that on in the first word of this array.
    Borrowed(Node),
}

/// `local_memory` is how many bytes the device has for a group.
pub fn run(graph: &mut Graph, local_memory: u32) -> Result<Vec<Site>, Cause> {
    let sites = record_faults(graph);
    let scope = |node: Node| graph[node].operation.scope();
    let scopes: BTreeSet<Scope> = graph.placed().into_iter().filter_map(scope).collect();
    let needs_checks = !sites.is_empty() && !scopes.is_empty();
    if needs_checks {
        let (entrances, mut widest) = (stops::isolate(graph), None);
        for scope in scopes {
            widest = route(graph, &entrances, scope, local_memory)?.or(widest);
        }
        if let Some(kind) = widest {
            join_endings(graph, kind);
        }
    }
    for block in &mut graph.blocks {
        if let Exit::Throw(..) = block.exit {
            block.exit = Exit::Return;
        }
    }
    if needs_checks {
        repair::run(graph)?;
        simplify::run(graph);
    }
    Ok(sites)
}

/// From here on, a throw stands for an item that has yet to get out.
fn record_faults(graph: &mut Graph) -> Vec<Site> {
    let mut sites = BTreeMap::new();
    for block in graph.flow().order {
        let Exit::Throw(exception, origin) = graph.blocks[block].exit else {
            continue;
        };
        let trace = graph.trace(origin);
        let description = format!("{exception:?}{trace:?}");
        let id = stable_hash(graph.fingerprint, description.as_bytes()) | 1;
        let site = Site {
            id,
            exception,
            trace,
        };
        sites.insert(id, site);

        let mut build = Builder::new(graph, block);
        let word = Operation::Argument(Parameter::supplied(ParameterKind::Fault));
        let word = build.graph.floating(word, Scalar::Pointer);
        let id = build.constant(Scalar::I64, id);
        build.store(word, id, 8);
    }
    sites.into_values().collect()
}

/// Sends every leaving item whose next stop is one of `scope`'s own to a check there.
fn route(
    graph: &mut Graph,
    entrances: &[(BlockId, Scope)],
    scope: Scope,
    local_memory: u32,
) -> Result<Option<CheckKind>, Cause> {
    let stops = Stops::find(graph, entrances, scope);
    let wider = (scope == Scope::SubGroup).then(|| Stops::find(graph, entrances, Scope::Group));
    let is_own = |&stop: &BlockId| !wider.as_ref().is_some_and(|wider| wider.is_stop[stop]);

    // For each stop, the edges by which an item may turn towards a throw on its way there.
    let mut turnings: BTreeMap<BlockId, Vec<(BlockId, usize)>> = BTreeMap::new();
    for block in graph.flow().order {
        let Some(stop) = stops.next[block].filter(is_own) else {
            continue;
        };
        for (index, edge) in graph.blocks[block].exit.edges().iter().enumerate() {
            if !stops.live[edge.target] {
                turnings.entry(stop).or_default().push((block, index));
            }
        }
    }
    // One throw may be reached from both sides of a stop, so each stop gets a copy of its own.
    let mut leavers = Vec::new();
    for (&stop, edges) in &turnings {
        let mut copies = graph.copy_beyond(edges);
        Cause::bound(graph.node_count(), limits::WORK / 16, "steps in its throws")?;
        copies.retain(|&block| matches!(graph.blocks[block].exit, Exit::Throw(..)));
        leavers.push((stop, copies));
    }

    if leavers.is_empty() {
        return Ok(None);
    }
    let kind = match scope {
        Scope::SubGroup => CheckKind::Vote,
        Scope::Group => match array_to_borrow(graph, local_memory) {
            Some(array) => CheckKind::Borrowed(array),
            None => CheckKind::Flag(GroupFlag::new(graph)),
        },
    };
    for (stop, blocks) in leavers {
        let target = add_check(graph, stop, kind);
        for block in blocks {
            let mut build = Builder::new(graph, block);
            let mut arguments = Vec::new();
            match kind {
                CheckKind::Flag(flag) => flag.raise(&mut build),
                CheckKind::Vote | CheckKind::Borrowed(_) => arguments.push(build.boolean(true)),
            }
            build.finish(Exit::Jump(Edge { target, arguments }));
        }
    }
    Ok(Some(kind))
}

/// Puts a check before the stop's collective operation, or else before its exit. Items that fail it
/// go on as throwers with no origin.
fn add_check(graph: &mut Graph, stop: BlockId, kind: CheckKind) -> BlockId {
    let scope = stops::scope_of(graph, stop);
    let at = scope.map_or(graph.blocks[stop].body.len(), |_| 0);
    let check = graph.split(stop, at);
    let is_barrier = scope == Some(Scope::Group);
    let rest = graph.split(check, is_barrier.into());
    let mut build = Builder::new(graph, check);
    if !is_barrier && !matches!(kind, CheckKind::Vote) {
        barrier(&mut build, Scope::Group);
    }
    let failed = match kind {
        CheckKind::Flag(flag) => flag.test(&mut build),
        CheckKind::Vote => {
            let threw = ask_whether_thrown(&mut build, stop);
            build.push(Operation::Any, Scalar::Bool, &[threw])
        }
        CheckKind::Borrowed(word) => {
            let threw = ask_whether_thrown(&mut build, stop);
            vote_through(&mut build, word, threw)
        }
    };
    let out = build.divert_if(failed);
    build.finish(Exit::Jump(rest.into()));
    build
        .at(out)
        .finish(Exit::Throw(Exception::Thrown, Origin::default()));
    check
}

/// Gives the check that is being built a parameter, which is false for those who come from `stop`.
fn ask_whether_thrown(build: &mut Builder, stop: BlockId) -> Node {
    let target = build.block;
    let threw = (build.graph).add_parameter(target, Scalar::Bool, build.origin);
    let arguments = vec![build.boolean(false)];
    (build.at(stop)).finish(Exit::Jump(Edge { target, arguments }));
    threw
}

/// One of the kernel's local arrays, if a [`GroupFlag`] might not fit beside them.
fn array_to_borrow(graph: &Graph, local_memory: u32) -> Option<Node> {
    let inputs = graph.inputs();
    let used = graph.placed().into_iter().flat_map(|node| &inputs[node.0]);
    let arrays: BTreeMap<Node, u32> = (used.copied())
        .filter_map(|node| match graph[node].operation {
            Operation::Variable(index) => Some((node, &graph.variables[index])),
            _ => None,
        })
        .filter(|(_, variable)| variable.space == Space::Local)
        .map(|(node, variable)| (node, variable.bytes.max(1)))
        .collect();
    let sizes = arrays.values().copied().chain([4, 4]);
    let needed = sizes.map(|bytes| u64::from(bytes.next_multiple_of(LOCAL_SPACING)));
    let is_crowded = needed.sum::<u64>() > local_memory.into();
    arrays.into_keys().next().filter(|_| is_crowded)
}

/// Whether any item of the group threw, found just after a barrier and at the cost of three more.
///
/// All read the `word`, throwers change it, and all read it again. So it keeps the kernel's value
/// unless the group is about to leave.
fn vote_through(build: &mut Builder, word: Node, threw: Node) -> Node {
    let before = build.load(word, Scalar::I32, 4);
    barrier(build, Scope::Group);
    let thrower = build.divert_if(threw);
    let joined = build.graph.add_block();
    build.finish(Exit::Jump(joined.into()));
    build.block = thrower;
    let changed = build.binary_with(Op::BitwiseXor, before, 1);
    build.store(word, changed, 4);
    build.finish(Exit::Jump(joined.into()));
    build.block = joined;
    barrier(build, Scope::Group);
    let after = build.load(word, Scalar::I32, 4);
    // A fast item may write the word as soon as it goes on.
    barrier(build, Scope::Group);
    build.compare(Op::INotEqual, before, after)
}

/// Leads all who pass the last check through one block with a harmless effect.
///
/// PoCL copies a return that can be reached from before a barrier once for each edge to it, and
/// then takes the whole group along the edge that its first item took.
fn join_endings(graph: &mut Graph, kind: CheckKind) {
    let (blocks, ending) = (graph.flow().order, graph.add_block());
    for block in blocks {
        let exit = &mut graph.blocks[block].exit;
        let has_failed = matches!(exit, Exit::Throw(_, origin) if *origin == Origin::default());
        if exit.edges().is_empty() && !has_failed {
            *exit = Exit::Jump(ending.into());
        }
    }
    let mut build = Builder::new(graph, ending);
    match kind {
        // Not the flag itself, which a slower item may still be reading.
        CheckKind::Flag(_) => {
            let unread = word(build.graph, Space::Local);
            clear(&mut build, unread);
        }
        CheckKind::Vote | CheckKind::Borrowed(_) => barrier(&mut build, Scope::SubGroup),
    }
}

fn word(graph: &mut Graph, space: Space) -> Node {
    graph.add_variable(Variable::uninitialized(space, 4, 4))
}

fn clear(build: &mut Builder, word: Node) {
    let zero = build.constant(Scalar::I32, 0);
    build.store(word, zero, 4);
}

fn barrier(build: &mut Builder, scope: Scope) {
    let global = false;
    build.push(Operation::Barrier { scope, global }, Scalar::Void, &[]);
}

/// Tells a group at a check that one of its items has thrown.
///
/// A fast item may throw on its way to the next check while a slow one has yet to read the flag at
/// this one. So checks take turns, 1 and 2, and the flag says which turn it is meant for.
#[derive(Clone, Copy)]
struct GroupFlag {
    flag: Node,
    turn: Node,
}

impl GroupFlag {
    fn new(graph: &mut Graph) -> Self {
        let (flag, turn) = (word(graph, Space::Local), word(graph, Space::Private));
        let mut build = Builder::new(graph, ENTRY);
        let first = build.constant(Scalar::I32, 1);
        build.store(turn, first, 4);
        clear(&mut build, flag);
        barrier(&mut build, Scope::Group);
        Self { flag, turn }
    }

    fn raise(self, build: &mut Builder) {
        let turn = build.load(self.turn, Scalar::I32, 4);
        build.store(self.flag, turn, 4);
    }

    fn test(self, build: &mut Builder) -> Node {
        let flag = build.load(self.flag, Scalar::I32, 4);
        let turn = build.load(self.turn, Scalar::I32, 4);
        let next = build.binary_with(Op::BitwiseXor, turn, 3);
        build.store(self.turn, next, 4);
        build.compare(Op::IEqual, flag, turn)
    }
}

#[cfg(test)]
mod tests;
