//! Turns each throw into a store to the stream's fault word and a safe way out.
//!
//! An item may not return while others wait for it at a barrier or a shuffle. So a thrower skips to
//! the next [stop](super::stops), where a *check* tells everybody, and they leave together. A
//! sub-group checks by a vote, and then goes on as one thrower. A group checks a flag in local
//! memory. Only the stops that some throw leads to get a check.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rspirv::spirv::Op;

use super::stops::{self, Stops};
use super::{repair, simplify};
use crate::graph::{
    BlockId, Builder, ENTRY, Edge, Exit, Graph, Node, Operation, Origin, Scalar, Scope, Space,
    Variable,
};
use crate::typed::stable_hash;
use crate::{Cause, Fault, Parameter, ParameterKind, Site};

/// Stands for an item whose fault has been recorded, and that has yet to get out.
fn leaving() -> Exit {
    Exit::Throw(Fault::Thrown, Origin::default())
}

fn is_leaving(graph: &Graph, block: BlockId) -> bool {
    matches!(graph.blocks[block].exit, Exit::Throw(..))
}

pub fn run(graph: &mut Graph) -> Result<Vec<Site>, Cause> {
    let sites = record_faults(graph);
    let scope = |node: Node| graph[node].operation.scope();
    let scopes: BTreeSet<Scope> = graph.placed().into_iter().filter_map(scope).collect();
    let needs_checks = !sites.is_empty() && !scopes.is_empty();
    if needs_checks {
        let entrances = stops::isolate(graph);
        for scope in scopes {
            route(graph, &entrances, scope);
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

fn record_faults(graph: &mut Graph) -> Vec<Site> {
    let mut sites = BTreeMap::new();
    for block in graph.flow().order {
        let Exit::Throw(fault, origin) = graph.blocks[block].exit else {
            continue;
        };
        let trace = graph.trace(origin);
        let id = stable_hash(graph.fingerprint, format!("{fault:?}{trace:?}").as_bytes()) | 1;
        sites.insert(id, Site { id, fault, trace });

        let mut build = Builder::new(graph, block);
        let word = Operation::Argument(Parameter::supplied(ParameterKind::Fault));
        let word = build.graph.floating(word, Scalar::Pointer);
        let id = build.constant(Scalar::I64, id);
        build.store(word, id, 8);
        build.finish(leaving());
    }
    sites.into_values().collect()
}

/// Sends every leaving item whose next stop is one of `scope`'s own to a check there.
fn route(graph: &mut Graph, entrances: &[(BlockId, Scope)], scope: Scope) {
    let stops = Stops::find(graph, entrances, scope);
    let wider = (scope == Scope::SubGroup).then(|| Stops::find(graph, entrances, Scope::Group));
    let is_own = |&stop: &BlockId| !wider.as_ref().is_some_and(|wider| wider.is_stop[stop]);
    let stop_after = |block: BlockId| stops.next[block].filter(is_own);

    let flow = graph.flow();
    let mut router = Router::new(scope);
    let leavers = flow.order.iter().filter(|&&block| is_leaving(graph, block));
    for leaver in leavers.copied().collect::<Vec<_>>() {
        // The live blocks from which a throw leads here.
        let doomed = flow.reaching([leaver], |block| !stops.live[block]);
        let doomed = flow.order.iter().filter(|&&block| doomed[block]);
        let sources = doomed.flat_map(|&block| &flow.predecessors[block]);
        let sources = sources.filter(|&&source| stops.live[source]);
        let routes = sources.map(|&source| (source, stop_after(source)));
        router.plan(graph, leaver, routes.collect());
    }
    router.connect(graph);
}

struct Router {
    scope: Scope,
    /// Each leaving block, with the stops that it may have to go to.
    plans: Vec<(BlockId, BTreeSet<Option<BlockId>>)>,
    /// Holds the stop to go to, for throws that are reached from both sides of one.
    destination: Option<Node>,
    flag: Option<GroupFlag>,
    checks: HashMap<BlockId, BlockId>,
}

impl Router {
    fn new(scope: Scope) -> Self {
        Self {
            scope,
            plans: Vec::new(),
            destination: None,
            flag: None,
            checks: HashMap::new(),
        }
    }

    fn plan(
        &mut self,
        graph: &mut Graph,
        leaver: BlockId,
        routes: BTreeMap<BlockId, Option<BlockId>>,
    ) {
        let stops: BTreeSet<_> = routes.values().copied().collect();
        if stops.len() > 1 {
            let destination = *self
                .destination
                .get_or_insert_with(|| word(graph, Space::Private));
            for (source, stop) in routes {
                let mut build = Builder::new(graph, source);
                let stop = build.constant(Scalar::I32, stop.unwrap_or(ENTRY) as u64);
                build.store(destination, stop, 4);
            }
        }
        self.plans.push((leaver, stops));
    }

    fn connect(mut self, graph: &mut Graph) {
        for (leaver, stops) in std::mem::take(&mut self.plans) {
            let mut build = Builder::new(graph, leaver);
            // An item with no stop ahead sorts first, and so is the last choice: it goes on leaving.
            for (index, &stop) in stops.iter().enumerate().rev() {
                let Some(stop) = stop else {
                    break;
                };
                let mut from = build.block;
                if let Some(destination) = self.destination.filter(|_| index > 0) {
                    let wanted = build.load(destination, Scalar::I32, 4);
                    let is_wanted = build.compare_with(Op::IEqual, wanted, stop as u64);
                    from = build.divert_if(is_wanted);
                    build.finish(leaving());
                }
                self.send(build.at(from), stop);
            }
        }
    }

    fn send(&mut self, mut build: Builder, stop: BlockId) {
        let mut arguments = Vec::new();
        match self.scope {
            Scope::SubGroup => arguments.push(build.boolean(true)),
            Scope::Group => {
                let flag = self.flag.get_or_insert_with(|| GroupFlag::new(build.graph));
                flag.raise(&mut build);
            }
        }
        let flag = self.flag;
        let check = self.checks.entry(stop);
        let target = *check.or_insert_with(|| add_check(build.graph, stop, flag));
        build.finish(Exit::Jump(Edge { target, arguments }));
    }
}

/// Puts a check before the stop's collective operation, or else before its exit.
fn add_check(graph: &mut Graph, stop: BlockId, flag: Option<GroupFlag>) -> BlockId {
    let scope = stops::scope_of(graph, stop);
    let at = scope.map_or(graph.blocks[stop].body.len(), |_| 0);
    let check = graph.split(stop, at);
    let is_barrier = scope == Some(Scope::Group);
    let rest = graph.split(check, is_barrier.into());
    let mut build = Builder::new(graph, check);
    let (failed, way_out) = match flag {
        Some(flag) => {
            if !is_barrier {
                local_barrier(&mut build);
            }
            (flag.test(&mut build), Exit::Return)
        }
        None => {
            let threw = build.graph.add_parameter(check, Scalar::Bool, build.origin);
            let arguments = vec![build.boolean(false)];
            build.at(stop).finish(Exit::Jump(Edge {
                target: check,
                arguments,
            }));
            (
                build.push(Operation::Any, Scalar::Bool, &[threw]),
                leaving(),
            )
        }
    };
    let out = build.divert_if(failed);
    build.finish(Exit::Jump(rest.into()));
    build.at(out).finish(way_out);
    check
}

fn word(graph: &mut Graph, space: Space) -> Node {
    graph.add_variable(Variable::uninitialized(space, 4, 4))
}

fn local_barrier(build: &mut Builder) {
    let (scope, global) = (Scope::Group, false);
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
        for (variable, bits) in [(flag, 0), (turn, 1)] {
            let value = build.constant(Scalar::I32, bits);
            build.store(variable, value, 4);
        }
        local_barrier(&mut build);
        Self { flag, turn }
    }

    fn raise(self, build: &mut Builder) {
        let turn = build.load(self.turn, Scalar::I32, 4);
        build.store(self.flag, turn, 4);
    }

    fn test(self, build: &mut Builder) -> Node {
        let flag = build.push(Operation::VolatileLoad, Scalar::I32, &[self.flag]);
        let turn = build.load(self.turn, Scalar::I32, 4);
        let next = build.binary_with(Op::BitwiseXor, turn, 3);
        build.store(self.turn, next, 4);
        build.compare(Op::IEqual, flag, turn)
    }
}
