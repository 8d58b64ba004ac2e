//! Runs random kernels on a model of a group that insists on what a GPU needs: every collective
//! operation is reached by all of its items, at the same instruction.

use std::collections::HashMap;

use fastrand::Rng;
use rspirv::spirv::{BuiltIn, Op};

use super::super::simplify;
use crate::graph::{
    BlockId, Builder, ENTRY, Edge, Exit, Graph, Node, Operation, Scalar, Scope, Space, Variable,
    evaluate,
};
use crate::{Exception, ParameterKind, Position};

const ITEMS: u64 = 4;
const SUB_GROUP: usize = 2;
const TILE_BYTES: u32 = 64;

/// Builds a kernel that keeps a running hash, and stores it at the end.
struct Generator<'g> {
    build: Builder<'g>,
    rng: Rng,
    /// The item that throws, at about one in four of the places where it might.
    culprit: u64,
    hash: Node,
    /// A local array, which is written after each of the group's barriers.
    tile: Node,
    last_throw: Option<BlockId>,
}

impl Generator<'_> {
    fn id(&mut self) -> Node {
        let id = Operation::BuiltIn(BuiltIn::LocalInvocationId, Some(0));
        self.build.push(id, Scalar::I64, &[])
    }

    /// A number below 4 that all of `scope` agree on, and that is not a constant.
    fn number(&mut self, scope: Option<Scope>) -> Node {
        let id = self.id();
        let shared = match scope {
            Some(Scope::Group) => self.build.binary_with(Op::UDiv, id, ITEMS),
            Some(Scope::SubGroup) => self.build.binary_with(Op::UDiv, id, SUB_GROUP as u64),
            None => self.hash,
        };
        let shifted = self.build.binary_with(Op::IAdd, shared, self.rng.u64(..4));
        self.build.binary_with(Op::UMod, shifted, 4)
    }

    /// `together` is the widest scope whose items all run this.
    fn sequence(&mut self, depth: u32, together: Option<Scope>) {
        for _ in 0..self.rng.u32(1..4) {
            let scopes = [
                None,
                Some(Scope::SubGroup),
                Some(Scope::Group),
                Some(Scope::Group),
            ];
            let scope = scopes[self.rng.usize(..4)].min(together);
            match self.rng.u32(..if depth == 0 { 4 } else { 7 }) {
                0 | 1 => self.maybe_throw(),
                2 | 3 => self.collective(scope),
                4 | 5 => self.conditional(depth - 1, scope),
                _ => self.repeat(depth - 1, scope),
            }
            let spread = self.build.binary_with(Op::IMul, self.hash, 31);
            self.hash = self
                .build
                .binary_with(Op::IAdd, spread, self.rng.u64(..100));
        }
    }

    fn maybe_throw(&mut self) {
        let (id, number) = (self.id(), self.number(None));
        let is_culprit = self.build.compare_with(Op::IEqual, id, self.culprit);
        let is_now = self.build.compare_with(Op::IEqual, number, 0);
        let throws = self.build.and(is_culprit, is_now);
        let thrower = self.build.divert_if(throws);
        let exit = match self.last_throw.filter(|_| self.rng.u8(..4) == 0) {
            Some(shared) => Exit::Jump(shared.into()),
            None => Exit::Throw(Exception::Thrown, self.build.origin),
        };
        self.build.at(thrower).finish(exit);
        self.last_throw = Some(thrower);
    }

    fn collective(&mut self, scope: Option<Scope>) {
        if let Some(scope) = scope {
            let global = false;
            self.build
                .push(Operation::Barrier { scope, global }, Scalar::Void, &[]);
        }
        if scope == Some(Scope::Group) {
            self.write_tile();
        }
    }

    fn write_tile(&mut self) {
        let value = self.build.constant(Scalar::I32, self.rng.u64(2..100));
        self.build.store(self.tile, value, 4);
    }

    fn jump(&mut self, target: BlockId, arguments: &[Node]) {
        let arguments = arguments.to_vec();
        self.build.finish(Exit::Jump(Edge { target, arguments }));
    }

    fn enter(&mut self, block: BlockId) -> Node {
        self.build.block = block;
        self.build
            .graph
            .add_parameter(block, Scalar::I64, self.build.origin)
    }

    fn conditional(&mut self, depth: u32, scope: Option<Scope>) {
        let (number, before) = (self.number(scope), self.hash);
        let condition = self.build.compare_with(Op::ULessThan, number, 2);
        let (taken, join) = (
            self.build.divert_if(condition),
            self.build.graph.add_block(),
        );
        for arm in [self.build.block, taken] {
            (self.build.block, self.hash) = (arm, before);
            self.sequence(depth, scope);
            self.jump(join, &[self.hash]);
        }
        self.hash = self.enter(join);
    }

    fn repeat(&mut self, depth: u32, scope: Option<Scope>) {
        let (count, header) = (self.number(scope), self.build.graph.add_block());
        self.jump(header, &[self.hash, count]);
        self.hash = self.enter(header);
        let left = self.enter(header);
        // The test may come at the top, at the bottom, or between.
        if self.rng.bool() {
            self.sequence(depth, scope);
        }
        let is_done = self.build.compare_with(Op::IEqual, left, 0);
        let after = (self.build.divert_if(is_done), self.hash);
        if self.rng.bool() {
            self.sequence(depth, scope);
        }
        let left = self.build.binary_with(Op::ISub, left, 1);
        self.jump(header, &[self.hash, left]);
        (self.build.block, self.hash) = after;
    }
}

/// The graph, and the private variable that gets each item's result.
fn generate(seed: u64, culprit: u64) -> (Graph, Node) {
    let mut graph = Graph::new("random".into(), seed);
    let start = graph.add_block();
    graph.blocks[ENTRY].exit = Exit::Jump(start.into());
    let result = graph.add_variable(Variable::uninitialized(Space::Private, 8, 8));
    let tile = graph.add_variable(Variable::uninitialized(Space::Local, TILE_BYTES, 16));
    let (function, statement) = (0, 1);
    let mut build = Builder::new(&mut graph, start);
    build.origin = build.graph.add_origin(
        build.origin,
        Position {
            function,
            statement,
        },
    );
    let mut generator = Generator {
        build,
        rng: Rng::with_seed(seed),
        culprit,
        hash: result,
        tile,
        last_throw: None,
    };
    generator.hash = generator.id();
    generator.write_tile();
    generator.sequence(3, Some(Scope::Group));
    let last = generator.build.load(tile, Scalar::I64, 4);
    let hash = generator.build.binary(Op::IAdd, generator.hash, last);
    generator.build.store(result, hash, 8);
    (graph, result)
}

#[derive(Default)]
struct Local {
    words: HashMap<Node, u64>,
    /// The words that were read since the last barrier.
    read: Vec<Node>,
}

#[derive(Default)]
struct Item {
    id: u64,
    block: BlockId,
    next: usize,
    /// Values, and the contents of private variables.
    values: HashMap<Node, u64>,
    has_thrown: bool,
}

impl Item {
    fn value(&self, graph: &Graph, node: Node) -> u64 {
        graph
            .as_constant(node)
            .unwrap_or_else(|| self.values[&node])
    }

    /// Runs to the next collective operation, or to the end.
    fn advance(&mut self, graph: &Graph, local: &mut Local) -> Option<Node> {
        loop {
            let block = &graph.blocks[self.block];
            if let Some(&node) = block.body.get(self.next) {
                if graph[node].operation.scope().is_some() {
                    return Some(node);
                }
                self.execute(graph, node, local);
                self.next += 1;
                continue;
            }
            let edge = match &block.exit {
                Exit::Jump(edge) => edge,
                Exit::Branch(x, edges) => &edges[usize::from(self.value(graph, *x) == 0)],
                _ => return None,
            };
            let passed: Vec<u64> = edge
                .arguments
                .iter()
                .map(|&x| self.value(graph, x))
                .collect();
            let parameters = graph.blocks[edge.target].parameters.iter().copied();
            self.values.extend(parameters.zip(passed));
            (self.block, self.next) = (edge.target, 0);
        }
    }

    fn execute(&mut self, graph: &Graph, node: Node, local: &mut Local) {
        let operands = &graph[node].operands;
        let operand = |index: usize| self.value(graph, operands[index]);
        let value = match graph[node].operation {
            Operation::BuiltIn(..) => self.id,
            Operation::Pure(op) => evaluate(op, Scalar::I64, operand(0), operand(1)).unwrap(),
            Operation::Load(_) => {
                local.read.push(operands[0]);
                let shared = local.words.get(&operands[0]).copied();
                shared.unwrap_or_else(|| operand(0))
            }
            _ => {
                let (place, stored) = (operands[0], operand(1));
                match graph[place].operation {
                    Operation::Argument(word) => {
                        self.has_thrown = word.kind == ParameterKind::Fault
                    }
                    Operation::Variable(v) if graph.variables[v].space == Space::Local => {
                        // Only raising the flag may race, so a race checker passes a sound run.
                        assert!(stored != 0 || !local.read.contains(&place), "{graph}");
                        local.words.insert(place, stored);
                    }
                    _ => drop(self.values.insert(place, stored)),
                }
                return;
            }
        };
        self.values.insert(node, value);
    }
}

/// Items run one after another between collectives, which exposes any race on the group's flag.
fn run_group(graph: &Graph) -> Vec<Item> {
    let new = |id| Item {
        id,
        ..Item::default()
    };
    let (mut items, mut local): (Vec<_>, _) = ((0..ITEMS).map(new).collect(), Local::default());
    loop {
        let mut waiting = Vec::new();
        for sub_group in items.chunks_mut(SUB_GROUP) {
            waiting.push(run_sub_group(graph, sub_group, &mut local));
        }
        assert!(
            waiting.iter().all(|&at| at == waiting[0]),
            "{waiting:?} in\n{graph}"
        );
        if waiting[0].is_none() {
            return items;
        }
        items.iter_mut().for_each(|item| item.next += 1);
        local.read.clear();
    }
}

fn run_sub_group(graph: &Graph, items: &mut [Item], local: &mut Local) -> Option<Node> {
    loop {
        let waiting: Vec<_> = items
            .iter_mut()
            .map(|item| item.advance(graph, local))
            .collect();
        assert!(
            waiting.iter().all(|&at| at == waiting[0]),
            "{waiting:?} in\n{graph}"
        );
        let node = waiting[0]?;
        if graph[node].operation.scope() == Some(Scope::Group) {
            return Some(node);
        }
        let votes = graph[node].operands.iter();
        let any = votes
            .flat_map(|&x| items.iter().map(move |item| item.value(graph, x)))
            .max();
        for item in items.iter_mut() {
            item.values.extend(any.map(|any| (node, any)));
            item.next += 1;
        }
    }
}

#[test]
fn items_stay_together_whoever_throws_and_compute_the_same_if_nobody_does() {
    let mut throwing_runs = 0;
    for seed in 0..600 {
        let (original, result) = generate(seed, ITEMS);
        let expected: Vec<_> = run_group(&original)
            .iter()
            .map(|item| item.values[&result])
            .collect();

        let (mut graph, result) = generate(seed, seed % (ITEMS + 1));
        simplify::run(&mut graph);
        let has_room = seed % 2 == 0;
        super::run(&mut graph, TILE_BYTES + if has_room { 32 } else { 0 }).unwrap();
        let local = (graph.variables.iter()).filter(|variable| variable.space == Space::Local);
        assert!(has_room || local.count() == 1, "{seed}:\n{graph}");
        let items = run_group(&graph);
        let has_thrown = items.iter().any(|item| item.has_thrown);
        throwing_runs += usize::from(has_thrown);
        for (item, expected) in items.iter().zip(expected) {
            match item.values.get(&result) {
                Some(&found) => assert!(found == expected && !item.has_thrown, "{seed}:\n{graph}"),
                None => assert!(has_thrown, "{seed}:\n{graph}"),
            }
        }
    }
    assert!(throwing_runs > 100, "{throwing_runs}");
}
