//! Constants, as C++ expressions and as bytes.
//!
//! A float is always built from its bits, so that NaNs and signed zeros arrive as they were.

use std::rc::Rc;

use rspirv::spirv::Op;

use crate::binary::{Instruction, literal};
use crate::error::{Problem, Result};
use crate::limits;
use crate::module::Module;
use crate::source::list;
use crate::types::{Kind, Type};

pub(crate) struct Constant {
    pub ty: Rc<Type>,
    content: Content,
}

enum Content {
    Zero,
    Bits(u64),
    /// Each part has the type that its place demands, so the type bounds their depth and number.
    Parts(Vec<Rc<Constant>>),
}

impl Constant {
    /// The constant that `inst` declares. A specialisation constant has its default value.
    pub fn declare(inst: &Instruction, module: &Module) -> Result<Self> {
        let ty = module.sized_type(inst.type_id()?)?.clone();
        let content = match (inst.op, &ty.kind) {
            (Op::ConstantNull | Op::Undef, _) => Content::Zero,
            (Op::ConstantFalse | Op::SpecConstantFalse, Kind::Bool) => Content::Bits(0),
            (Op::ConstantTrue | Op::SpecConstantTrue, Kind::Bool) => Content::Bits(1),
            (Op::Constant | Op::SpecConstant, Kind::Int | Kind::Float) => {
                Content::Bits(literal(inst.operands)? & u64::MAX >> (64 - 8 * ty.size))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                Content::Parts(Self::parts(&ty, inst.operands, module)?)
            }
            _ => return Err(Problem::unsupported("this kind of constant")),
        };
        Ok(Self { ty, content })
    }

    fn parts(ty: &Type, ids: &[u32], module: &Module) -> Result<Vec<Rc<Self>>> {
        if ty.size > limits::CONSTANT_BYTES {
            let limit = limits::CONSTANT_BYTES;
            return Err(Problem::TooLarge("the size of a constant", limit));
        }
        let part = |(index, &id)| {
            let (part, (wanted, _)) = (module.constant(id)?, ty.part(index)?);
            (part.ty.name == wanted.name)
                .then(|| part.clone())
                .ok_or(Problem::Malformed("a constituent has the wrong type"))
        };
        (0..).zip(ids).map(part).collect()
    }

    /// The value of an integer.
    pub fn integer(&self) -> Option<u64> {
        match (&self.ty.kind, &self.content) {
            (Kind::Int, Content::Zero) => Some(0),
            (Kind::Int, Content::Bits(bits)) => Some(*bits),
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.content, Content::Zero)
    }

    pub fn expression(&self) -> Result<String> {
        let Type { name, size, .. } = &*self.ty;
        Ok(match (&self.content, &self.ty.kind) {
            (Content::Zero, _) => format!("{name}{{}}"),
            (Content::Bits(bits), Kind::Float) => {
                format!("bit_cast<{name}>(u{}({bits:#x}))", 8 * size)
            }
            (Content::Bits(bits), _) => format!("{name}({bits}u)"),
            (Content::Parts(parts), _) => {
                let parts = list(parts.iter().map(|part| part.expression()))?;
                self.ty.construct(&parts)
            }
        })
    }

    /// Writes the constant's image at the start of zeroed memory that has room for its type.
    pub fn write(&self, image: &mut [u8]) -> Result<()> {
        match &self.content {
            Content::Zero => {}
            Content::Bits(bits) => {
                let size = self.ty.size as usize;
                image[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
            Content::Parts(parts) => {
                for (index, part) in (0..).zip(parts) {
                    let (_, offset) = self.ty.part(index)?;
                    part.write(&mut image[offset as usize..])?;
                }
            }
        }
        Ok(())
    }
}
