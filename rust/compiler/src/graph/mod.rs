//! The lowered kernel: one function over scalars, in SSA form with block parameters.
//!
//! Memory is untyped, and a pointer's address space is worked out only once the graph is final.
//! Constants, arguments and variables belong to no block and are available everywhere. Block 0 is
//! the entry, and nothing jumps to it.

mod build;
mod copy;
mod display;
mod fold;
mod instruction;

use std::collections::{BTreeMap, HashMap};
use std::ops::{Index, IndexMut};

pub(crate) use build::Builder;
#[cfg(test)]
pub(crate) use fold::evaluate;
pub(crate) use instruction::{Instruction, Operation, Scalar, Scope, Space, Variable};

use crate::flow::Flow;
use crate::{Cause, Error, Exception, Position};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub usize);

pub(crate) type BlockId = usize;

pub(crate) const ENTRY: BlockId = 0;

/// A statement of the typed IR as inlined through a certain chain of calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin(Option<usize>);

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: BlockId,
    /// One for each parameter of the target.
    pub arguments: Vec<Node>,
}

impl From<BlockId> for Edge {
    fn from(target: BlockId) -> Self {
        let arguments = Vec::new();
        Self { target, arguments }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Exit {
    #[default]
    Return,
    Jump(Edge),
    /// Takes the first edge if the condition holds. The two have different targets.
    Branch(Node, [Edge; 2]),
    /// Gone from a prepared graph.
    Throw(Exception, Origin),
    /// Lowering stopped here, which is an error unless simplifying shows the block to be dead.
    Refuse(Cause, Origin),
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let (condition, edges) = match self {
            Self::Branch(condition, edges) => (Some(condition), &mut edges[..]),
            other => (None, other.edges_mut()),
        };
        let arguments = edges.iter_mut().flat_map(|edge| &mut edge.arguments);
        condition.into_iter().chain(arguments)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub parameters: Vec<Node>,
    pub body: Vec<Node>,
    pub exit: Exit,
}

/// A lowered kernel. It prints as a listing of its reachable blocks.
#[derive(Debug)]
pub struct Graph {
    pub(crate) name: String,
    pub(crate) fingerprint: u64,
    /// Where the argument block names each allocation, with the arguments that point into it.
    pub(crate) arrays: BTreeMap<u32, Vec<Node>>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) variables: Vec<Variable>,
    instructions: Vec<Instruction>,
    floating: HashMap<(Operation, Scalar), Node>,
    origins: Vec<(Origin, Position)>,
}

impl Index<Node> for Graph {
    type Output = Instruction;

    fn index(&self, node: Node) -> &Instruction {
        &self.instructions[node.0]
    }
}

impl IndexMut<Node> for Graph {
    fn index_mut(&mut self, node: Node) -> &mut Instruction {
        &mut self.instructions[node.0]
    }
}

impl Graph {
    pub(crate) fn new(name: String, fingerprint: u64) -> Self {
        Self {
            name,
            fingerprint,
            arrays: BTreeMap::new(),
            blocks: vec![Block::default()],
            variables: Vec::new(),
            instructions: Vec::new(),
            floating: HashMap::new(),
            origins: Vec::new(),
        }
    }

    /// How many nodes were ever made, which bounds their numbers.
    pub(crate) fn node_count(&self) -> usize {
        self.instructions.len()
    }

    pub(crate) fn add(&mut self, instruction: Instruction) -> Node {
        self.instructions.push(instruction);
        Node(self.instructions.len() - 1)
    }

    pub(crate) fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub(crate) fn add_parameter(&mut self, block: BlockId, scalar: Scalar, origin: Origin) -> Node {
        let node = self.add(Instruction {
            operation: Operation::BlockParameter,
            operands: Vec::new(),
            scalar,
            block: Some(block),
            origin,
        });
        self.blocks[block].parameters.push(node);
        node
    }

    /// The one node for an operation that belongs to no block.
    pub(crate) fn floating(&mut self, operation: Operation, scalar: Scalar) -> Node {
        if let Some(&node) = self.floating.get(&(operation, scalar)) {
            return node;
        }
        let node = self.add(Instruction {
            operation,
            operands: Vec::new(),
            scalar,
            block: None,
            origin: Origin::default(),
        });
        self.floating.insert((operation, scalar), node);
        node
    }

    /// Keeps the low bits that fit.
    pub(crate) fn constant(&mut self, scalar: Scalar, bits: u64) -> Node {
        self.floating(Operation::Constant(bits & scalar.mask()), scalar)
    }

    pub(crate) fn as_constant(&self, node: Node) -> Option<u64> {
        match self[node].operation {
            Operation::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// A pointer to new memory.
    pub(crate) fn add_variable(&mut self, variable: Variable) -> Node {
        self.variables.push(variable);
        let operation = Operation::Variable(self.variables.len() - 1);
        self.floating(operation, Scalar::Pointer)
    }

    /// Puts instructions that belong to no other block at the end of this one.
    pub(crate) fn append(&mut self, block: BlockId, body: Vec<Node>) {
        for &node in &body {
            self[node].block = Some(block);
        }
        self.blocks[block].body.extend(body);
    }

    /// Moves the block's exit, and its body from `at` on, to a new block that it jumps to.
    pub(crate) fn split(&mut self, block: BlockId, at: usize) -> BlockId {
        let tail = self.add_block();
        let body = self.blocks[block].body.split_off(at);
        self.append(tail, body);
        let jump = Exit::Jump(tail.into());
        self.blocks[tail].exit = std::mem::replace(&mut self.blocks[block].exit, jump);
        tail
    }

    pub(crate) fn successors(&self) -> Vec<Vec<BlockId>> {
        let targets = |block: &Block| block.exit.edges().iter().map(|e| e.target).collect();
        self.blocks.iter().map(targets).collect()
    }

    pub(crate) fn flow(&self) -> Flow {
        Flow::new(&self.successors(), ENTRY)
    }

    /// The parameters and instructions of the reachable blocks, in reverse post-order.
    pub(crate) fn placed(&self) -> Vec<Node> {
        let blocks = self.flow().order.into_iter().map(|b| &self.blocks[b]);
        let nodes = blocks.flat_map(|block| block.parameters.iter().chain(&block.body));
        nodes.copied().collect()
    }

    /// For each node, the operands of an instruction, or all that is passed to a block parameter.
    pub(crate) fn inputs(&self) -> Vec<Vec<Node>> {
        let operands = |instruction: &Instruction| instruction.operands.clone();
        let mut inputs: Vec<_> = self.instructions.iter().map(operands).collect();
        for block in self.flow().order {
            for edge in self.blocks[block].exit.edges() {
                let parameters = &self.blocks[edge.target].parameters;
                for (parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                    inputs[parameter.0].push(argument);
                }
            }
        }
        inputs
    }

    pub(crate) fn add_origin(&mut self, caller: Origin, position: Position) -> Origin {
        self.origins.push((caller, position));
        Origin(Some(self.origins.len() - 1))
    }

    /// The statement, then its callers.
    pub(crate) fn trace(&self, origin: Origin) -> Vec<Position> {
        let chain = std::iter::successors(origin.0, |&index| self.origins[index].0.0);
        chain.map(|index| self.origins[index].1).collect()
    }

    pub(crate) fn error(&self, cause: Cause, origin: Origin) -> Error {
        let trace = self.trace(origin);
        Error { cause, trace }
    }
}
