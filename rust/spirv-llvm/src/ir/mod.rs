//! The small language between SPIR-V and LLVM: a kernel is one function of scalars in SSA form.
//!
//! It has no composites and no calls, a pointer is a plain 64-bit address, and blocks take
//! parameters where SPIR-V has phis. Integers wrap, and no operation yields LLVM's poison.

mod build;
mod check;
mod flow;
mod operation;
mod term;

use std::ops::{Index, IndexMut};

pub use build::Builder;
pub use flow::Liveness;
pub use operation::{Access, Atomic, Binary, Cast, Compare, Operation, Position, Scalar, Space};
pub use term::Term;

/// The result of an operation, as its index in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub usize);

/// The index of a block.
pub type Label = usize;

/// The block where a kernel starts. No edge leads to it.
pub const ENTRY: Label = 0;

pub struct Program {
    pub tables: Vec<Table>,
    pub kernels: Vec<Kernel>,
}

/// A variable in global memory, which all kernels of a module share.
pub struct Table {
    pub bytes: u64,
    pub alignment: u64,
    /// Its first contents, unless they are all zero.
    pub image: Option<Vec<u8>>,
    pub is_constant: bool,
}

#[derive(Default)]
pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub variables: Vec<Variable>,
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub passing: Passing,
    /// Where it starts in the argument block: the first multiple of 8 after the one before.
    pub offset: u64,
}

/// How an argument reaches a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Scalar(Scalar),
    /// The kernel gets the address of a copy, which it only reads.
    Bytes {
        bytes: u64,
        alignment: u64,
    },
    /// The launch gives a size, and the kernel gets the address of that much local memory.
    Local,
}

/// Memory that each item has for itself, or that each group has.
#[derive(Clone, Copy)]
pub struct Variable {
    pub space: Space,
    pub bytes: u64,
    pub alignment: u64,
}

#[derive(Clone)]
pub struct Node {
    pub operation: Operation,
    pub scalar: Scalar,
    pub operands: Vec<Value>,
}

#[derive(Default)]
pub struct Block {
    pub parameters: Vec<Value>,
    pub body: Vec<Value>,
    pub exit: Exit,
}

#[derive(Clone, Default)]
pub enum Exit {
    #[default]
    Return,
    Jump(Edge),
    /// The first edge is taken if the condition holds.
    Branch(Value, [Edge; 2]),
    /// On a CPU, the item stops here, and takes the edge once the others have stopped too.
    Cut(Edge),
}

#[derive(Clone)]
pub struct Edge {
    pub target: Label,
    pub arguments: Vec<Value>,
}

impl From<Label> for Edge {
    fn from(target: Label) -> Self {
        Self {
            target,
            arguments: Vec::new(),
        }
    }
}

impl Passing {
    /// Its length in the argument block.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Bytes { bytes, .. } => bytes,
            Self::Local => 8,
        }
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Return => &[],
            Self::Jump(edge) | Self::Cut(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Return => &mut [],
            Self::Jump(edge) | Self::Cut(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        if let Self::Branch(condition, _) = *self {
            Some(condition)
        } else {
            None
        }
    }

    /// Its condition and its edges' arguments.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let arguments = self
            .edges()
            .iter()
            .flat_map(|edge| &edge.arguments)
            .copied();
        self.condition().into_iter().chain(arguments)
    }
}

impl Kernel {
    /// Makes a value that is in no block yet.
    pub fn add(&mut self, operation: Operation, scalar: Scalar, operands: &[Value]) -> Value {
        self.nodes.push(Node {
            operation,
            scalar,
            operands: operands.to_vec(),
        });
        Value(self.nodes.len() - 1)
    }

    /// Makes an empty block that returns.
    pub fn add_block(&mut self) -> Label {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn add_parameter(&mut self, block: Label, scalar: Scalar) -> Value {
        let parameter = self.add(Operation::Parameter, scalar, &[]);
        self.blocks[block].parameters.push(parameter);
        parameter
    }

    /// The bits of a value, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Operation::Constant(bits) = self[value].operation {
            Some(bits)
        } else {
            None
        }
    }

    /// Every value that a block's body or exit reads, once for each time.
    pub fn uses(&self, block: Label) -> impl Iterator<Item = Value> {
        let Block { body, exit, .. } = &self.blocks[block];
        let operands = body
            .iter()
            .flat_map(|&value| &self[value].operands)
            .copied();
        operands.chain(exit.operands())
    }

    /// The floating values that `blocks` read, each once.
    pub fn floating(&self, blocks: &[Label]) -> Vec<Value> {
        let uses = blocks.iter().flat_map(|&block| self.uses(block));
        let mut values: Vec<_> = uses
            .filter(|&value| self[value].operation.floats())
            .collect();
        values.sort_unstable();
        values.dedup();
        values
    }
}

impl Index<Value> for Kernel {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0]
    }
}

impl IndexMut<Value> for Kernel {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.0]
    }
}
