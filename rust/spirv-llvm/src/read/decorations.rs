//! The decorations that change what a kernel means. The others are hints, and are ignored.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, FPRoundingMode, FunctionParameterAttribute, Op, Word};

use super::{Module, Operands};
use crate::error::{Problem, Result};

#[derive(Clone, Copy, Default)]
pub struct Decorations {
    pub built_in: Option<BuiltIn>,
    pub alignment: Option<u32>,
    pub rounding: Option<FPRoundingMode>,
    pub saturated: bool,
    pub packed: bool,
    pub by_value: bool,
}

impl Decorations {
    fn add(&mut self, decoration: &[Operand]) -> Result<()> {
        use Operand::{Decoration as Named, LiteralBit32};
        match *decoration {
            [Named(Decoration::CPacked)] => self.packed = true,
            [Named(Decoration::SaturatedConversion)] => self.saturated = true,
            [Named(Decoration::Alignment), LiteralBit32(bytes)] if !bytes.is_power_of_two() => {
                return Err(Problem::damaged("an alignment is no power of two"));
            }
            [Named(Decoration::Alignment), LiteralBit32(bytes)] => self.alignment = Some(bytes),
            [_, Operand::BuiltIn(built_in)] => self.built_in = Some(built_in),
            [_, Operand::FPRoundingMode(mode)] => self.rounding = Some(mode),
            [
                _,
                Operand::FunctionParameterAttribute(FunctionParameterAttribute::ByVal),
            ] => {
                self.by_value = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn include(&mut self, group: Self) {
        self.built_in = self.built_in.or(group.built_in);
        self.alignment = self.alignment.or(group.alignment);
        self.rounding = self.rounding.or(group.rounding);
        self.saturated |= group.saturated;
        self.packed |= group.packed;
        self.by_value |= group.by_value;
    }
}

impl Module<'_> {
    pub(super) fn annotate(&mut self, inst: &Instruction) -> Result<()> {
        match inst.class.opcode {
            Op::Decorate => self
                .decorations
                .entry(inst.id(0)?)
                .or_default()
                .add(&inst.operands[1..])?,
            Op::GroupDecorate => {
                let group = self.decorations(inst.id(0)?);
                for target in inst.ids(1)? {
                    self.decorations.entry(target).or_default().include(group);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn decorations(&self, id: Word) -> Decorations {
        self.decorations.get(&id).copied().unwrap_or_default()
    }
}
