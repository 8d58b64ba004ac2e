//! The operations that the typed IR can name: Julia's intrinsics and builtins under their own
//! names, and those that julia/device asks for with `@intrinsic`.

use rspirv::spirv::{self, BuiltIn, Op, OpenclStd100Op as LibraryOp};

use crate::graph::Scope;

#[derive(Clone, Copy, Debug)]
pub enum Primitive {
    Integer(Integer),
    Float(Float),
    Convert(Conversion),
    Object(Object),
    Memory(Memory),
    Device(Device),
}

#[derive(Clone, Copy, Debug)]
pub enum Integer {
    Arithmetic(Op),
    Compare(Op),
    Shift(Op),
    Divide(Op),
    /// Gives the wrapped result, and whether it overflowed.
    Overflowing {
        op: Op,
        signed: bool,
    },
    Not,
    Negate,
    FlipSign,
    CountOnes,
    CountZeros(LibraryOp),
    SwapBytes,
}

#[derive(Clone, Copy, Debug)]
pub enum Float {
    Arithmetic(Op),
    Compare(Op),
    Library(LibraryOp),
    IsEqual,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug)]
pub enum Conversion {
    Bitcast,
    Resize { signed: bool },
    ToFloat(Op),
    ToInteger(Op),
    Precision,
}

#[derive(Clone, Copy, Debug)]
pub enum Object {
    /// Also `tuple`. Fields that are left out are undefined.
    New,
    /// Takes the object, an index from 1, and whether to check it.
    GetField,
    SetField,
    /// The same value, now known to be of the result's type.
    Narrow,
    Egal,
    IfElse,
    /// Throws an `UndefVarError` unless its operand is true.
    Defined,
}

#[derive(Clone, Copy, Debug)]
pub enum Memory {
    /// Takes a pointer, an index from 1, and an alignment.
    Load,
    Store,
    Advance {
        backwards: bool,
    },
    Atomic(Op),
}

#[derive(Clone, Copy, Debug)]
pub enum Device {
    /// Takes an axis from 0.
    Coordinate(BuiltIn),
    SubGroup(BuiltIn),
    /// Takes whether to order global memory too.
    Barrier(Scope),
    /// Orders an item's accesses as the items in this scope see them. It takes the same.
    Fence(spirv::Scope),
    Shuffle,
    /// Takes a size in bytes.
    LocalMemory,
    OutputBuffer,
    Seed,
    /// How many times this item has asked before.
    NextDraw,
}

impl Primitive {
    /// The primitive of that name, and its number of operands unless it takes any number.
    pub fn named(name: &str) -> Option<(Self, Option<usize>)> {
        if name == "new" {
            return Some((Self::Object(Object::New), None));
        }
        // The fast forms allow more than the strict ones, and demand nothing else.
        let name = name.strip_suffix("_fast").unwrap_or(name);
        let families = [integer, float, library, conversion, object, memory, device];
        let (primitive, arity) = families.iter().find_map(|family| family(name))?;
        Some((primitive, Some(arity)))
    }
}

fn integer(name: &str) -> Option<(Primitive, usize)> {
    use Integer::*;
    let overflowing = |op, signed| (Overflowing { op, signed }, 2);
    let (primitive, arity) = match name {
        "add_int" => (Arithmetic(Op::IAdd), 2),
        "sub_int" => (Arithmetic(Op::ISub), 2),
        "mul_int" => (Arithmetic(Op::IMul), 2),
        "and_int" => (Arithmetic(Op::BitwiseAnd), 2),
        "or_int" => (Arithmetic(Op::BitwiseOr), 2),
        "xor_int" => (Arithmetic(Op::BitwiseXor), 2),
        "eq_int" => (Compare(Op::IEqual), 2),
        "ne_int" => (Compare(Op::INotEqual), 2),
        "slt_int" => (Compare(Op::SLessThan), 2),
        "sle_int" => (Compare(Op::SLessThanEqual), 2),
        "ult_int" => (Compare(Op::ULessThan), 2),
        "ule_int" => (Compare(Op::ULessThanEqual), 2),
        "shl_int" => (Shift(Op::ShiftLeftLogical), 2),
        "lshr_int" => (Shift(Op::ShiftRightLogical), 2),
        "ashr_int" => (Shift(Op::ShiftRightArithmetic), 2),
        "sdiv_int" | "checked_sdiv_int" => (Divide(Op::SDiv), 2),
        // Its callers promise a divisor that is not zero, so a kernel that uses it cannot fail.
        "udiv_int" => (Arithmetic(Op::UDiv), 2),
        "checked_udiv_int" => (Divide(Op::UDiv), 2),
        "srem_int" | "checked_srem_int" => (Divide(Op::SRem), 2),
        "urem_int" | "checked_urem_int" => (Divide(Op::UMod), 2),
        "checked_sadd_int" => overflowing(Op::IAdd, true),
        "checked_uadd_int" => overflowing(Op::IAdd, false),
        "checked_ssub_int" => overflowing(Op::ISub, true),
        "checked_usub_int" => overflowing(Op::ISub, false),
        "checked_smul_int" => overflowing(Op::IMul, true),
        "checked_umul_int" => overflowing(Op::IMul, false),
        "not_int" => (Not, 1),
        "neg_int" => (Negate, 1),
        "flipsign_int" => (FlipSign, 2),
        "ctpop_int" => (CountOnes, 1),
        "ctlz_int" => (CountZeros(LibraryOp::clz), 1),
        "cttz_int" => (CountZeros(LibraryOp::ctz), 1),
        "bswap_int" => (SwapBytes, 1),
        _ => return None,
    };
    Some((Primitive::Integer(primitive), arity))
}

fn float(name: &str) -> Option<(Primitive, usize)> {
    use Float::*;
    let (primitive, arity) = match name {
        "add_float" => (Arithmetic(Op::FAdd), 2),
        "sub_float" => (Arithmetic(Op::FSub), 2),
        "mul_float" => (Arithmetic(Op::FMul), 2),
        "div_float" => (Arithmetic(Op::FDiv), 2),
        "neg_float" => (Arithmetic(Op::FNegate), 1),
        "eq_float" => (Compare(Op::FOrdEqual), 2),
        "ne_float" => (Compare(Op::FUnordNotEqual), 2),
        "lt_float" => (Compare(Op::FOrdLessThan), 2),
        "le_float" => (Compare(Op::FOrdLessThanEqual), 2),
        "fpiseq" => (IsEqual, 2),
        "min_float" => (Min, 2),
        "max_float" => (Max, 2),
        _ => return None,
    };
    Some((Primitive::Float(primitive), arity))
}

fn library(name: &str) -> Option<(Primitive, usize)> {
    use LibraryOp::*;
    const UNARY: [LibraryOp; 29] = [
        sin, cos, tan, sinpi, cospi, tanpi, asin, acos, atan, sinh, cosh, tanh, asinh, acosh,
        atanh, exp, exp2, exp10, expm1, log, log2, log10, log1p, cbrt, rsqrt, erf, erfc, tgamma,
        lgamma,
    ];
    let (function, arity) = match name {
        "abs_float" => (fabs, 1),
        "ceil_llvm" => (ceil, 1),
        "floor_llvm" => (floor, 1),
        "trunc_llvm" => (trunc, 1),
        "rint_llvm" => (rint, 1),
        "sqrt_llvm" => (sqrt, 1),
        "copysign_float" => (copysign, 2),
        "atan2" => (atan2, 2),
        "hypot" => (hypot, 2),
        "fmod" => (fmod, 2),
        "pow" => (pow, 2),
        "fma_float" | "muladd_float" => (fma, 3),
        _ if name.contains('_') => return None,
        _ => (UNARY.into_iter().find(|f| format!("{f:?}") == name)?, 1),
    };
    Some((Primitive::Float(Float::Library(function)), arity))
}

fn conversion(name: &str) -> Option<(Primitive, usize)> {
    use Conversion::*;
    let primitive = match name {
        "bitcast" => Bitcast,
        "sext_int" => Resize { signed: true },
        "zext_int" | "trunc_int" => Resize { signed: false },
        "sitofp" => ToFloat(Op::ConvertSToF),
        "uitofp" => ToFloat(Op::ConvertUToF),
        "fptosi" => ToInteger(Op::ConvertFToS),
        "fptoui" => ToInteger(Op::ConvertFToU),
        "fpext" | "fptrunc" => Precision,
        _ => return None,
    };
    Some((Primitive::Convert(primitive), 1))
}

fn object(name: &str) -> Option<(Primitive, usize)> {
    use Object::*;
    let (primitive, arity) = match name {
        "getfield" => (GetField, 3),
        "setfield" => (SetField, 3),
        "narrow" => (Narrow, 1),
        "egal" => (Egal, 2),
        "ifelse" => (IfElse, 3),
        "defined" => (Defined, 1),
        _ => return None,
    };
    Some((Primitive::Object(primitive), arity))
}

fn memory(name: &str) -> Option<(Primitive, usize)> {
    use Memory::*;
    let (primitive, arity) = match name {
        "pointerref" => (Load, 3),
        "pointerset" => (Store, 4),
        "add_ptr" => (Advance { backwards: false }, 2),
        "sub_ptr" => (Advance { backwards: true }, 2),
        "atomic_load" => (Atomic(Op::AtomicLoad), 1),
        "atomic_xchg" => (Atomic(Op::AtomicExchange), 2),
        "atomic_cmpxchg" => (Atomic(Op::AtomicCompareExchange), 3),
        "atomic_add" => (Atomic(Op::AtomicIAdd), 2),
        "atomic_sub" => (Atomic(Op::AtomicISub), 2),
        "atomic_and" => (Atomic(Op::AtomicAnd), 2),
        "atomic_or" => (Atomic(Op::AtomicOr), 2),
        "atomic_xor" => (Atomic(Op::AtomicXor), 2),
        "atomic_smin" => (Atomic(Op::AtomicSMin), 2),
        "atomic_umin" => (Atomic(Op::AtomicUMin), 2),
        "atomic_smax" => (Atomic(Op::AtomicSMax), 2),
        "atomic_umax" => (Atomic(Op::AtomicUMax), 2),
        "atomic_fadd" => (Atomic(Op::AtomicFAddEXT), 2),
        _ => return None,
    };
    Some((Primitive::Memory(primitive), arity))
}

fn device(name: &str) -> Option<(Primitive, usize)> {
    use Device::*;
    let (primitive, arity) = match name {
        "get_global_id" => (Coordinate(BuiltIn::GlobalInvocationId), 1),
        "get_local_id" => (Coordinate(BuiltIn::LocalInvocationId), 1),
        "get_group_id" => (Coordinate(BuiltIn::WorkgroupId), 1),
        "get_global_size" => (Coordinate(BuiltIn::GlobalSize), 1),
        "get_local_size" => (Coordinate(BuiltIn::WorkgroupSize), 1),
        "get_num_groups" => (Coordinate(BuiltIn::NumWorkgroups), 1),
        "get_sub_group_id" => (SubGroup(BuiltIn::SubgroupId), 0),
        "get_sub_group_local_id" => (SubGroup(BuiltIn::SubgroupLocalInvocationId), 0),
        "get_sub_group_size" => (SubGroup(BuiltIn::SubgroupSize), 0),
        "get_max_sub_group_size" => (SubGroup(BuiltIn::SubgroupMaxSize), 0),
        "get_num_sub_groups" => (SubGroup(BuiltIn::NumSubgroups), 0),
        "barrier" => (Barrier(Scope::Group), 1),
        "sub_group_barrier" => (Barrier(Scope::SubGroup), 1),
        "group_fence" => (Fence(spirv::Scope::Workgroup), 1),
        "device_fence" => (Fence(spirv::Scope::Device), 1),
        "system_fence" => (Fence(spirv::Scope::CrossDevice), 1),
        "sub_group_shuffle" => (Shuffle, 2),
        "local_memory" => (LocalMemory, 1),
        "output_buffer" => (OutputBuffer, 0),
        "launch_seed" => (Seed, 0),
        "next_draw" => (NextDraw, 0),
        _ => return None,
    };
    Some((Primitive::Device(primitive), arity))
}
