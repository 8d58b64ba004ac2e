//! The types and the operations. Those that LLVM has go by its names, in lower case.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Void,
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Pointer,
}

impl Scalar {
    pub fn integer(bits: u64) -> Option<Self> {
        [Self::I8, Self::I16, Self::I32, Self::I64]
            .into_iter()
            .find(|integer| integer.bits() == bits)
    }

    pub fn bits(self) -> u64 {
        match self {
            Self::Void | Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Pointer => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8)
    }

    /// A word with all of its bits set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The signed number that the low bits of `word` stand for.
    pub fn signed(self, word: u64) -> i64 {
        let unused = 64 - self.bits();
        (word << unused) as i64 >> unused
    }

    /// The integer type of the same size in memory.
    pub fn word(self) -> Self {
        Self::integer(self.bits()).unwrap_or(Self::I8)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A float is given by its bits too.
    Constant(u64),
    Argument(usize),
    Position(Position),
    /// The address of one of the kernel's variables.
    Variable(usize),
    /// The address of one of the program's tables.
    Table(usize),
    /// On a CPU, the address of the group's array with this offset; see `cpu::scratch`.
    ItemArray(u64),

    /// A parameter of a block.
    Parameter,

    Binary(Binary),
    Compare(Compare),
    Cast(Cast),
    /// A float with its sign flipped.
    Negate,
    Select,
    /// A pointer moved by a number of bytes.
    Offset,
    /// The upper half of a product.
    HighProduct {
        signed: bool,
    },
    /// One of LLVM's intrinsics whose operands and result are all of one type.
    Intrinsic(&'static str),
    /// A function of C's maths library, by its name for doubles.
    Maths(&'static str),

    Load(Access),
    /// Takes an address and a value.
    Store(Access),
    /// Takes a destination, a source and a number of bytes.
    Copy,
    /// Relaxed. It takes an address and its operands, and gives the old value.
    Atomic {
        atomic: Atomic,
        space: Space,
        system: bool,
    },
    /// Orders this item's accesses as seen by the device, or also by the host.
    Fence {
        system: bool,
    },

    Barrier {
        whole_group: bool,
    },
    /// The 32 bits that another lane of the sub-group gives. The lane is taken modulo its size.
    Shuffle,
    /// A bit for each lane of the sub-group that has not returned and whose operand holds.
    Ballot,
    /// On a card, waits for the grid before this one; see `nvptx::wait`.
    AwaitGrid,
}

impl Operation {
    /// Whether it is in no block, and can be used anywhere.
    pub fn floats(self) -> bool {
        use Operation::*;
        matches!(
            self,
            Constant(_) | Argument(_) | Position(_) | Variable(_) | Table(_) | ItemArray(_)
        )
    }

    /// Whether its result depends on its operands alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        use Operation::*;
        matches!(
            self,
            Binary(_) | Compare(_) | Cast(_) | Negate | Select | Offset
        ) || matches!(self, HighProduct { .. } | Intrinsic(_) | Maths(_))
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            _ => !(self.floats() || self.is_pure() || self == Self::Parameter),
        }
    }

    /// About how many simple instructions it is worth.
    pub fn cost(self) -> u32 {
        match self {
            Self::Maths(_) | Self::Atomic { .. } | Self::Copy => 24,
            Self::Binary(binary) if binary.divides() => 12,
            Self::Binary(Binary::FDiv) | Self::Intrinsic("sqrt") => 4,
            _ => 1,
        }
    }
}

/// Where an item is in its launch, from zero. Each is a 64-bit integer, and most are along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    Global(usize),
    Local(usize),
    Group(usize),
    Items(usize),
    Groups(usize),
    /// The item's index in its group, with the first axis running fastest.
    Linear,
}

/// A shift is by less than the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl Binary {
    pub fn divides(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

/// Those that start with `O` compare floats, and fail if either is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    Oeq,
    One,
    Olt,
    Ole,
    Ord,
}

/// A float that is out of an integer's range gives an arbitrary integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToSi,
    FpToUi,
    SiToFp,
    UiToFp,
    Bitcast,
    PtrToInt,
    IntToPtr,
}

/// Where an address is known to point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Local,
    Private,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub alignment: u64,
    pub volatile: bool,
}

impl Access {
    pub fn new(space: Space, alignment: u64) -> Self {
        Self {
            space,
            alignment,
            volatile: false,
        }
    }
}

/// Only `Load`, `Store` and `Replace` work on 16 bits. `Replace` takes the expected value first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Store,
    Replace,
    Xchg,
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    UMin,
    UMax,
    FAdd,
}
