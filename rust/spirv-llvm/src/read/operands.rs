//! An instruction's parts, or a problem where it lacks one.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{StorageClass, Word};

use crate::error::{Problem, Result};

pub trait Operands {
    fn result(&self) -> Result<Word>;
    fn type_id(&self) -> Result<Word>;
    fn id(&self, index: usize) -> Result<Word>;
    fn literal(&self, index: usize) -> Result<u64>;
    fn string(&self, index: usize) -> Result<&str>;
    fn class(&self, index: usize) -> Result<StorageClass>;
    /// The operands from `first` on, which must all be ids.
    fn ids(&self, first: usize) -> Result<Vec<Word>>;
    /// The operands from `first` on, which must all be numbers.
    fn literals(&self, first: usize) -> Result<Vec<u64>>;
}

fn missing() -> Problem {
    Problem::damaged("an operand is missing")
}

impl Operands for Instruction {
    fn result(&self) -> Result<Word> {
        self.result_id.ok_or_else(missing)
    }

    fn type_id(&self) -> Result<Word> {
        self.result_type.ok_or_else(missing)
    }

    fn id(&self, index: usize) -> Result<Word> {
        self.operands
            .get(index)
            .and_then(Operand::id_ref_any)
            .ok_or_else(missing)
    }

    fn literal(&self, index: usize) -> Result<u64> {
        match self.operands.get(index) {
            Some(&(Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word))) => {
                Ok(word.into())
            }
            Some(&Operand::LiteralBit64(bits)) => Ok(bits),
            _ => Err(missing()),
        }
    }

    fn string(&self, index: usize) -> Result<&str> {
        match self.operands.get(index) {
            Some(Operand::LiteralString(text)) => Ok(text),
            _ => Err(missing()),
        }
    }

    fn class(&self, index: usize) -> Result<StorageClass> {
        match self.operands.get(index) {
            Some(&Operand::StorageClass(class)) => Ok(class),
            _ => Err(missing()),
        }
    }

    fn ids(&self, first: usize) -> Result<Vec<Word>> {
        (first..self.operands.len())
            .map(|index| self.id(index))
            .collect()
    }

    fn literals(&self, first: usize) -> Result<Vec<u64>> {
        (first..self.operands.len())
            .map(|index| self.literal(index))
            .collect()
    }
}
