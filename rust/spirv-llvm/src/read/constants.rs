//! Constants. A specialisation constant keeps its default, and an undefined value is zero.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use super::{Global, Kind, Module, Operands, Type};
use crate::error::{Problem, Result, bound, fits};
use crate::ir::Scalar;
use crate::limits;

pub enum Constant {
    Zero,
    Bits(u64),
    Composite(Vec<Word>),
}

impl Module<'_> {
    pub(super) fn declare_constant(&mut self, inst: &Instruction) -> Result<()> {
        let ty = self.sized(inst.type_id()?)?;
        let truth = |bit| fits(ty.scalar() == Some(Scalar::Bool)).map(|()| Constant::Bits(bit));
        let constant = match inst.class.opcode {
            Op::ConstantNull | Op::Undef => Constant::Zero,
            Op::ConstantFalse | Op::SpecConstantFalse => truth(0)?,
            Op::ConstantTrue | Op::SpecConstantTrue => truth(1)?,
            Op::Constant | Op::SpecConstant => match ty.kind {
                Kind::Number(scalar) => Constant::Bits(inst.literal(0)? & scalar.mask()),
                _ => return Err(Problem::mismatch()),
            },
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.composite(ty, inst.ids(0)?)?
            }
            _ => return Err(Problem::unsupported("this constant")),
        };
        self.globals
            .insert(inst.result()?, Global::Constant(ty.id, constant));
        Ok(())
    }

    fn composite(&self, ty: &Type, parts: Vec<Word>) -> Result<Constant> {
        fits(ty.scalar().is_none() && parts.len() as u64 == ty.parts())?;
        for (index, &id) in parts.iter().enumerate() {
            fits(self.constant(id)?.0.id == self.part(ty, index as u64)?.ty)?;
        }
        Ok(Constant::Composite(parts))
    }

    pub fn constant(&self, id: Word) -> Result<(&Type, &Constant)> {
        match self.globals.get(&id) {
            Some(Global::Constant(ty, constant)) => Ok((self.ty(*ty)?, constant)),
            _ => Err(Problem::unknown(id, "plain constant")),
        }
    }

    pub fn integer(&self, id: Word) -> Result<u64> {
        let (ty, constant) = self.constant(id)?;
        fits(ty.scalar().is_some_and(Scalar::is_integer))?;
        Ok(if let Constant::Bits(bits) = *constant {
            bits
        } else {
            0
        })
    }

    /// A constant as it lies in memory, with zeros for its padding.
    pub fn image(&self, id: Word) -> Result<Vec<u8>> {
        let bytes = self.constant(id)?.0.bytes;
        bound(bytes, limits::CONSTANT_BYTES, "bytes in a constant")?;
        self.spend(bytes as usize / 16)?;
        let (mut image, mut pending) = (vec![0; bytes as usize], vec![(id, 0)]);
        while let Some((id, offset)) = pending.pop() {
            match self.constant(id)? {
                (_, Constant::Zero) => {}
                (ty, Constant::Bits(bits)) => {
                    let length = ty.bytes as usize;
                    image[offset..][..length].copy_from_slice(&bits.to_le_bytes()[..length]);
                }
                (ty, Constant::Composite(parts)) => {
                    self.spend(parts.len())?;
                    for (index, &part) in parts.iter().enumerate() {
                        pending.push((part, offset + self.part(ty, index as u64)?.offset as usize));
                    }
                }
            }
        }
        Ok(image)
    }
}
