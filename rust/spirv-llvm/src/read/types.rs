//! Types, laid out as OpenCL C lays them out.
//!
//! A value of any type is held as a list of scalars, its *leaves*, in the order of their addresses.

use std::ops::Range;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass, Word};

use super::{Module, Operands};
use crate::error::{Problem, Result, bound, fits};
use crate::ir::Scalar;
use crate::limits;

pub struct Type {
    pub id: Word,
    pub kind: Kind,
    pub bytes: u64,
    pub alignment: u64,
    pub leaves: u64,
}

pub enum Kind {
    Void,
    Function,
    Number(Scalar),
    /// The pointee may be declared later.
    Pointer(StorageClass, Word),
    Vector(Word, u64),
    Array(Word, u64),
    Struct(Vec<Part>),
}

/// A member or an element, and where it starts among the bytes and the leaves of the whole.
#[derive(Clone, Copy)]
pub struct Part {
    pub ty: Word,
    pub offset: u64,
    first_leaf: u64,
}

#[derive(Clone, Copy)]
pub struct Leaf {
    pub scalar: Scalar,
    pub offset: u64,
}

impl Type {
    fn simple(id: Word, kind: Kind, bytes: u64) -> Self {
        Self {
            id,
            kind,
            bytes,
            alignment: bytes.max(1),
            leaves: bytes.min(1),
        }
    }

    /// What it is, if it is a number or a pointer.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Number(scalar) => Some(scalar),
            Kind::Pointer(..) => Some(Scalar::Pointer),
            _ => None,
        }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.kind, Kind::Vector(..))
    }

    /// How many members or elements it has.
    pub fn parts(&self) -> u64 {
        match &self.kind {
            Kind::Vector(_, count) | Kind::Array(_, count) => *count,
            Kind::Struct(members) => members.len() as u64,
            _ => 0,
        }
    }
}

impl Module<'_> {
    pub(super) fn declare_type(&mut self, inst: &Instruction) -> Result<()> {
        let op = inst.class.opcode;
        let id = if op == Op::TypeForwardPointer {
            inst.id(0)
        } else {
            inst.result()
        }?;
        let number = |scalar: Scalar| Type::simple(id, Kind::Number(scalar), scalar.bytes());
        let pointer = |class, pointee| Type::simple(id, Kind::Pointer(class, pointee), 8);
        let ty = match op {
            Op::TypeVoid => Type::simple(id, Kind::Void, 0),
            Op::TypeFunction => Type::simple(id, Kind::Function, 0),
            Op::TypeBool => number(Scalar::Bool),
            Op::TypeInt | Op::TypeFloat => number(scalar(inst)?),
            Op::TypePointer => pointer(inst.class(0)?, inst.id(1)?),
            Op::TypeForwardPointer => pointer(inst.class(1)?, 0),
            Op::TypeVector => self.vector(id, self.ty(inst.id(0)?)?, inst.literal(1)?)?,
            Op::TypeArray => array(id, self.sized(inst.id(0)?)?, self.integer(inst.id(1)?)?)?,
            Op::TypeStruct => self.structure(id, &inst.ids(0)?)?,
            _ => return Err(Problem::unsupported("this type")),
        };
        bound(ty.bytes, limits::TYPE_BYTES, "bytes in a type")?;
        // Only a pointer may be declared twice, so what has been built on a type stays true.
        let is_pointer = |ty: &Type| matches!(ty.kind, Kind::Pointer(..));
        fits(
            self.types
                .get(&id)
                .is_none_or(|old| is_pointer(old) && is_pointer(&ty)),
        )?;
        self.types.insert(id, ty);
        Ok(())
    }

    fn vector(&self, id: Word, lane: &Type, count: u64) -> Result<Type> {
        fits(lane.scalar().is_some() && matches!(count, 2 | 3 | 4 | 8 | 16))?;
        let bytes = lane.bytes * count.next_power_of_two();
        Ok(Type {
            leaves: count,
            ..Type::simple(id, Kind::Vector(lane.id, count), bytes)
        })
    }

    fn structure(&self, id: Word, types: &[Word]) -> Result<Type> {
        let (packed, mut members) = (self.decorations(id).packed, Vec::new());
        let (mut end, mut alignment, mut leaves) = (0_u64, 1, 0);
        for &ty in types {
            let member = self.sized(ty)?;
            let boundary = if packed { 1 } else { member.alignment };
            let offset = end.next_multiple_of(boundary);
            members.push(Part {
                ty,
                offset,
                first_leaf: leaves,
            });
            end = offset + member.bytes;
            alignment = alignment.max(boundary);
            leaves += member.leaves;
        }
        let bytes = end.next_multiple_of(alignment);
        Ok(Type {
            id,
            kind: Kind::Struct(members),
            bytes,
            alignment,
            leaves,
        })
    }

    pub fn ty(&self, id: Word) -> Result<&Type> {
        self.types
            .get(&id)
            .ok_or_else(|| Problem::unknown(id, "type"))
    }

    /// A type that values can have.
    pub fn sized(&self, id: Word) -> Result<&Type> {
        let ty = self.ty(id)?;
        fits(!matches!(ty.kind, Kind::Void | Kind::Function)).map(|()| ty)
    }

    pub fn pointee(&self, pointer: &Type) -> Result<&Type> {
        match pointer.kind {
            Kind::Pointer(_, pointee) => self.sized(pointee),
            _ => Err(Problem::mismatch()),
        }
    }

    /// The scalar that a type is, or that each lane of a vector is.
    pub fn lane(&self, ty: &Type) -> Result<Scalar> {
        let lane = if let Kind::Vector(lane, _) = ty.kind {
            self.ty(lane)?
        } else {
            ty
        };
        lane.scalar().ok_or_else(Problem::mismatch)
    }

    pub fn part(&self, whole: &Type, index: u64) -> Result<Part> {
        match &whole.kind {
            _ if index >= whole.parts() => Err(Problem::damaged("an index is out of range")),
            Kind::Struct(members) => Ok(members[index as usize]),
            &(Kind::Vector(ty, _) | Kind::Array(ty, _)) => {
                let element = self.ty(ty)?;
                Ok(Part {
                    ty,
                    offset: index * element.bytes,
                    first_leaf: index * element.leaves,
                })
            }
            _ => Err(Problem::mismatch()),
        }
    }

    /// The type of what `path` leads to, and which of the leaves of `whole` are its own.
    pub fn follow<'a>(&'a self, whole: &'a Type, path: &[u64]) -> Result<(&'a Type, Range<usize>)> {
        let (mut ty, mut first) = (whole, 0);
        for &index in path {
            let part = self.part(ty, index)?;
            (ty, first) = (self.ty(part.ty)?, first + part.first_leaf as usize);
        }
        Ok((ty, first..first + ty.leaves as usize))
    }

    pub fn leaves(&self, ty: &Type) -> Result<Vec<Leaf>> {
        bound(ty.leaves, limits::VALUE_SCALARS, "scalars in a value")?;
        let (mut leaves, mut pending) = (Vec::new(), vec![(ty, 0)]);
        while let Some((ty, offset)) = pending.pop() {
            if let Some(scalar) = ty.scalar() {
                leaves.push(Leaf { scalar, offset });
            } else if ty.leaves > 0 {
                self.spend(ty.parts() as usize)?;
                for index in (0..ty.parts()).rev() {
                    let part = self.part(ty, index)?;
                    pending.push((self.ty(part.ty)?, offset + part.offset));
                }
            }
        }
        Ok(leaves)
    }
}

fn scalar(inst: &Instruction) -> Result<Scalar> {
    let bits = inst.literal(0)?;
    let scalar = match inst.class.opcode {
        Op::TypeInt => Scalar::integer(bits),
        _ if inst.operands.len() > 1 => return Err(Problem::unsupported("this encoding")),
        _ => [Scalar::F16, Scalar::F32, Scalar::F64]
            .into_iter()
            .find(|float| float.bits() == bits),
    };
    scalar.ok_or_else(|| Problem::unsupported(format!("a number of {bits} bits")))
}

fn array(id: Word, element: &Type, count: u64) -> Result<Type> {
    fits(count > 0)?;
    Ok(Type {
        id,
        kind: Kind::Array(element.id, count),
        bytes: element.bytes.saturating_mul(count),
        alignment: element.alignment,
        leaves: element.leaves.saturating_mul(count),
    })
}
