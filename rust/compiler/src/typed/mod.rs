//! Julia's typed IR, as julia/compiler writes it. The format is private to one version.
//!
//! A line holds one item, and `;` starts a comment. Items of each kind are numbered in order, and
//! a type or constant refers only to earlier ones.
//!
//! ```text
//! kernel julia_double 0            ; the entry point's name, and a salt for the ids of its sites
//! t0 int 8                         ; also: bool, float 4, symbol, opaque, handle,
//! t1 pointer global                ;   mutable SIZE FIELD..., union SIZE TYPE...
//! t2 struct 16 t1@0 t0@8           ; a field with no offset is not stored inline
//! t3 struct 0
//! c0 t0 bits 1                     ; in hexadecimal
//! c1 t0 bits 8
//! c2 t3 fields
//! s0 t0 ? t2                       ; a type test: the types that pass, then those that might
//! argument t1 0                    ; its type, and its offset in the argument block
//! f0 1                             ; its number of arguments, then `t2` if the last packs the rest
//! %1 pointerref t0 a0 c0 c1        ; a primitive, its result's type, its operands
//! %2 add_int t0 %1 %1
//! %3 pointerset t1 a0 %2 c0 c1
//! %4 return c2
//! ```
//!
//! The other statements are `nop`, `goto N`, `unless X N`, `phi T N:X...`, `invoke T F X...`,
//! `isa T X S`, `assert T X S`, `throw N SALT`, `unreachable` and `refuse`. A [`Program`] exists
//! only once it has been checked, so later stages may index by whatever it holds.

mod blocks;
mod check;
mod primitive;
mod read;
mod types;

pub(crate) use blocks::Blocks;
pub(crate) use primitive::{Conversion, Device, Float, Integer, Memory, Object, Primitive};
pub(crate) use types::{Field, Kind, TypeId, Types};

use crate::Error;

/// A kernel with everything that it calls. Function 0 is the entry.
#[derive(Debug)]
pub struct Program {
    pub(crate) name: String,
    /// A hash of the whole text.
    pub(crate) fingerprint: u64,
    pub(crate) types: Types,
    pub(crate) constants: Vec<Constant>,
    pub(crate) tests: Vec<TypeTest>,
    pub(crate) arguments: Vec<Field>,
    pub(crate) functions: Vec<Function>,
}

impl Program {
    /// Reads and checks the text.
    pub fn read(text: &str) -> Result<Self, Error> {
        let mut program = read::program(text)?;
        check::program(&mut program)?;
        Ok(program)
    }
}

#[derive(Debug)]
pub(crate) enum Constant {
    Bits(TypeId, u128),
    Fields(TypeId, Vec<usize>),
}

/// `isa` against some type, decided by Julia for every type of the program.
#[derive(Debug)]
pub(crate) struct TypeTest {
    pub passing: Vec<TypeId>,
    /// Types only some of whose values pass.
    pub unsure: Vec<TypeId>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub arity: usize,
    /// The tuple into which the last argument packs the remaining operands of a call.
    pub varargs: Option<TypeId>,
    /// Indexed from 0, as are all references to them.
    pub statements: Vec<Statement>,
    pub blocks: Blocks,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand {
    Result(usize),
    Argument(usize),
    Constant(usize),
}

/// A predecessor's last statement, and the value that a phi takes from there.
pub(crate) type Incoming = (usize, Operand);

#[derive(Debug)]
pub(crate) enum Statement {
    Nop,
    /// Its value is undefined on the edges that it does not list.
    Phi(TypeId, Vec<Incoming>),
    Call(TypeId, Callee, Vec<Operand>),
    Goto(usize),
    Unless(Operand, usize),
    Return(Operand),
    /// Stands for the statements from here to the given one, which build an exception and throw it.
    Throw(usize),
    Unreachable,
    /// Something that cannot be compiled. It is an error only if it can be reached.
    Refuse,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Primitive(Primitive),
    Function(usize),
    IsA(usize),
    Assert(usize),
}

/// Folds `bytes` into a 64-bit FNV-1a hash. Unlike the standard library's, it never changes.
pub(crate) fn stable_hash(seed: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(seed ^ 0xcbf2_9ce4_8422_2325, step)
}
