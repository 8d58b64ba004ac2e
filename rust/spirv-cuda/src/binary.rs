//! Splits a SPIR-V binary into instructions.
//!
//! rspirv supplies the grammar, but its parser panics on some damaged modules, so operands stay
//! raw words here, and every access to one is checked.

use std::collections::HashMap;
use std::fmt;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::error::{Error, Problem, Result};

pub(crate) type Id = u32;

const HEADER_WORDS: usize = 5;
const MISSING_OPERAND: Problem = Problem::Malformed("an operand is missing");

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    pub result_type: Option<Id>,
    pub result: Option<Id>,
    /// The words after the result.
    pub operands: &'a [u32],
    position: usize,
}

impl<'a> Instruction<'a> {
    pub fn id(&self) -> Result<Id> {
        self.result.ok_or(MISSING_OPERAND)
    }

    pub fn type_id(&self) -> Result<Id> {
        self.result_type.ok_or(MISSING_OPERAND)
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or(MISSING_OPERAND)
    }

    /// The operands from `index` on, which may be none.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// An operand that is one of SPIR-V's enumerations, given its `from_u32`.
    pub fn choice<T>(&self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        decode(self.word(index)?).ok_or(Problem::Malformed("an operand is out of range"))
    }

    pub fn string(&self, index: usize) -> Result<String> {
        let bytes = self.rest(index).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8(bytes.take_while(|&byte| byte != 0).collect())
            .map_err(|_| Problem::Malformed("a string is not UTF-8"))
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(result) = self.result {
            write!(f, "%{result} = ")?;
        }
        write!(f, "Op{:?} at word {}", self.op, self.position)
    }
}

/// A literal of one or two words, the low one first.
pub(crate) fn literal(words: &[u32]) -> Result<u64> {
    match *words {
        [low] => Ok(low.into()),
        [low, high] => Ok(u64::from(high) << 32 | u64::from(low)),
        _ => Err(Problem::Malformed("a literal is not one or two words")),
    }
}

pub(crate) fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>, Error> {
    if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
        return Err(Problem::Malformed("it has no SPIR-V header").at("the module"));
    }
    let mut grammar = Grammar::default();
    let mut instructions = Vec::new();
    let mut position = HEADER_WORDS;
    while let Some(&first) = words.get(position) {
        let count = (first >> 16) as usize;
        let instruction = words
            .get(position + 1..position + count)
            .ok_or(Problem::Malformed("an instruction has a wrong length"))
            .and_then(|rest| grammar.split(first & 0xffff, rest, position))
            .map_err(|problem| problem.at(format_args!("word {position}")))?;
        instructions.push(instruction);
        position += count;
    }
    Ok(instructions)
}

/// Whether each opcode met so far has a result type and a result; rspirv's look-up is linear.
#[derive(Default)]
struct Grammar(HashMap<Op, [bool; 2]>);

impl Grammar {
    fn split<'a>(
        &mut self,
        opcode: u32,
        mut operands: &'a [u32],
        position: usize,
    ) -> Result<Instruction<'a>> {
        let op =
            Op::from_u32(opcode).ok_or_else(|| Problem::unsupported(format!("opcode {opcode}")))?;
        let [typed, named] = *self.0.entry(op).or_insert_with(|| {
            let entry = INSTRUCTION_TABLE.lookup_opcode(opcode);
            let has = |kind| entry.is_some_and(|e| e.operands.iter().any(|o| o.kind == kind));
            [OperandKind::IdResultType, OperandKind::IdResult].map(has)
        });
        let mut take = || operands.split_off_first().copied().ok_or(MISSING_OPERAND);
        let result_type = typed.then(&mut take).transpose()?;
        let result = named.then(&mut take).transpose()?;
        Ok(Instruction {
            op,
            result_type,
            result,
            operands,
            position,
        })
    }
}
