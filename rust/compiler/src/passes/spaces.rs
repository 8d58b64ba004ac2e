//! Works out each pointer's address space. Julia's `Ptr` does not carry one, so pointers that flow
//! into each other are put in one class, which takes the space of any source in it.

use rspirv::spirv::Op;

use crate::graph::{Graph, Node, Operation, Scalar, Space};
use crate::{Cause, Error, ParameterKind};

/// A union-find forest over nodes.
#[derive(Debug)]
pub struct Spaces {
    parent: Vec<Node>,
    space: Vec<Option<Space>>,
}

impl Spaces {
    /// A pointer of which nothing is known came from the host.
    pub fn of(&self, node: Node) -> Space {
        self.space[self.root(node).0].unwrap_or(Space::Global)
    }

    pub fn infer(graph: &Graph) -> Result<Self, Error> {
        let nodes = || (0..graph.node_count()).map(Node);
        let mut spaces = Self {
            parent: nodes().collect(),
            space: nodes().map(|node| declared(graph, node)).collect(),
        };
        let (placed, inputs) = (graph.placed(), graph.inputs());
        let is_pointer = |&&node: &&Node| {
            graph[node].scalar == Scalar::Pointer && graph.as_constant(node).is_none()
        };
        for &node in placed.iter().filter(is_pointer) {
            for &input in inputs[node.0].iter().filter(is_pointer) {
                if !spaces.unify(node, input) {
                    return Err(graph.error(Cause::MixedSpaces, graph[node].origin));
                }
            }
        }
        spaces.check(graph, &placed)?;
        Ok(spaces)
    }

    fn root(&self, mut node: Node) -> Node {
        while self.parent[node.0] != node {
            node = self.parent[node.0];
        }
        node
    }

    fn unify(&mut self, a: Node, b: Node) -> bool {
        let roots = [self.root(a), self.root(b)];
        // The older node stays the root, which keeps chains of offsets flat.
        let (root, child) = (roots[0].min(roots[1]), roots[0].max(roots[1]));
        let (kept, other) = (self.space[root.0], self.space[child.0]);
        for node in [child, a, b] {
            self.parent[node.0] = root;
        }
        self.space[root.0] = kept.or(other);
        kept.zip(other).is_none_or(|(kept, other)| kept == other)
    }

    fn check(&self, graph: &Graph, placed: &[Node]) -> Result<(), Error> {
        let target = |node: Node| self.of(graph[node].operands[0]);
        let hides_a_space = placed.iter().any(|&node| {
            graph[node].operation == Operation::Pure(Op::ConvertPtrToU)
                && target(node) != Space::Global
        });
        for &node in placed {
            let cause = match graph[node].operation {
                Operation::ToPointer(None) if hides_a_space => Cause::MixedSpaces,
                Operation::Atomic(_) if target(node) == Space::Private => Cause::Atomic,
                _ => continue,
            };
            return Err(graph.error(cause, graph[node].origin));
        }
        Ok(())
    }
}

fn declared(graph: &Graph, node: Node) -> Option<Space> {
    match graph[node].operation {
        Operation::Variable(index) => Some(graph.variables[index].space),
        Operation::ToPointer(space) => space,
        Operation::Argument(parameter) if parameter.kind == ParameterKind::Value => {
            Some(Space::Private)
        }
        Operation::Argument(_) => Some(Space::Global),
        _ => None,
    }
}
