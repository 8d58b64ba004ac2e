//! What the graph is made of. Pure operations keep SPIR-V's own opcodes and typing rules.

use rspirv::spirv::{self, BuiltIn, Op, OpenclStd100Op as LibraryOp};

use super::{BlockId, Node, Origin};
use crate::Parameter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// The result of an instruction that gives none.
    Void,
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Pointer,
}

impl Scalar {
    /// The integer of that many bytes, or the widest.
    pub fn integer(bytes: u32) -> Self {
        match bytes {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    /// Its size in memory.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Void | Self::Bool | Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Pointer => 8,
        }
    }

    pub fn bits(self) -> u64 {
        match self {
            Self::Bool => 1,
            _ => 8 * u64::from(self.bytes()),
        }
    }

    /// All of its bits set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Local,
    Private,
    Constant,
}

/// Which items take part in a collective operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SubGroup,
    Group,
}

/// Memory that the kernel declares.
#[derive(Debug)]
pub struct Variable {
    pub space: Space,
    pub bytes: u32,
    /// A power of two.
    pub alignment: u32,
    /// A table's entries, each as wide as the alignment.
    pub entries: Vec<u64>,
}

impl Variable {
    pub fn uninitialized(space: Space, bytes: u32, alignment: u32) -> Self {
        Self {
            space,
            bytes,
            alignment,
            entries: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The only constant pointer is null, which suits any address space.
    Constant(u64),
    Argument(Parameter),
    Variable(usize),
    BlockParameter,
    /// A built-in variable, or one component of it.
    BuiltIn(BuiltIn, Option<u32>),
    Pure(Op),
    Library(LibraryOp),
    /// From the bits of a Float16 to a wider float.
    FromHalf,
    ToHalf,
    /// Makes a pointer from an integer, into the space that its Julia type names, if any.
    ToPointer(Option<Space>),
    /// A pointer plus an index times this many bytes: 1, 2, 4 or 8.
    Offset(u32),
    /// Its operand, a variable, which here starts to hold a new mutable object.
    Fresh,
    /// With this alignment.
    Load(u32),
    /// Takes a pointer and a value, with this alignment.
    Store(u32),
    /// Takes a pointer, then SPIR-V's operands less the scope and semantics.
    Atomic(Op),
    Barrier {
        scope: Scope,
        global: bool,
    },
    /// Orders one item's accesses, and waits for no other.
    Fence {
        scope: spirv::Scope,
        global: bool,
    },
    /// Takes 32 bits and a lane of the sub-group.
    Shuffle,
    /// Whether its operand holds for any item of the sub-group.
    Any,
}

impl Operation {
    /// Whether it must be kept though nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Self::Store(_) | Self::Atomic(_) | Self::Barrier { .. } | Self::Fence { .. }
        )
    }

    /// The items that must all reach it, if it is collective.
    pub fn scope(self) -> Option<Scope> {
        match self {
            Self::Barrier { scope, .. } => Some(scope),
            Self::Shuffle | Self::Any => Some(Scope::SubGroup),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub operation: Operation,
    pub operands: Vec<Node>,
    pub scalar: Scalar,
    pub block: Option<BlockId>,
    pub origin: Origin,
}
