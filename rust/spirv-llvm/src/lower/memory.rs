//! Private variables, loads, stores, copies and address arithmetic.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{MemoryAccess, Op, StorageClass, Word};

use super::{Data, Lowering, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Access, Binary, Operation, Scalar, Space, Term, Variable};
use crate::read::{Kind, Operands, Type};

/// The most scalars that a variable is given one by one. More are copied from a table.
const FEW_SCALARS: u64 = 64;

/// A pointer operand.
#[derive(Clone, Copy)]
pub struct Pointer<'a> {
    pub address: Term<'a>,
    pub space: Space,
    pub pointee: &'a Type,
}

impl Pointer<'_> {
    /// A plain access to the whole pointee.
    pub fn access(self) -> Access {
        Access::new(self.space, self.pointee.alignment)
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn memory(&mut self, inst: &Instruction) -> Taken {
        match inst.class.opcode {
            Op::Variable => self.variable(inst)?,
            Op::Load => self.load_instruction(inst)?,
            Op::Store => {
                let (place, value) = (self.place(inst.id(0)?)?, self.operand(inst, 1)?);
                let value = self.typed(place.pointee, value.scalars)?;
                self.store(place.address, &value, access(place, &inst.operands[2..])?)?;
            }
            Op::CopyMemory => {
                let (to, from) = (self.place(inst.id(0)?)?, self.place(inst.id(1)?)?);
                fits(to.pointee.bytes == from.pointee.bytes)?;
                self.copy(to.address, from.address, to.pointee.bytes);
            }
            Op::CopyMemorySized => {
                let bytes = self.term(inst, 2)?.resize(false, Scalar::I64);
                let operands = [self.term(inst, 0)?, self.term(inst, 1)?, bytes];
                self.build.push(Operation::Copy, Scalar::Void, &operands);
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(inst, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(inst, true)?,
            Op::PtrDiff => {
                let (a, b) = (self.place(inst.id(0)?)?, self.place(inst.id(1)?)?);
                let bytes = a.address.bits() - b.address.bits();
                let elements = bytes.binary(Binary::SDiv, a.pointee.bytes.max(1));
                self.each_lane(inst, &[], |scalar, _| Ok(elements.resize(true, scalar)))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn place(&mut self, id: Word) -> Result<Pointer<'a>> {
        let pointer = self.data(id)?;
        let space = match pointer.ty.kind {
            Kind::Pointer(StorageClass::CrossWorkgroup | StorageClass::UniformConstant, _) => {
                Space::Global
            }
            Kind::Pointer(StorageClass::Workgroup, _) => Space::Local,
            Kind::Pointer(StorageClass::Function, _) => Space::Private,
            _ => Space::Any,
        };
        Ok(Pointer {
            address: pointer.single()?,
            space,
            pointee: self.module.pointee(pointer.ty)?,
        })
    }

    pub(super) fn private_variable(&self, id: Word, ty: &Type) -> Term<'a> {
        let alignment = self.alignment(id, ty);
        self.build.variable(Variable {
            space: Space::Private,
            bytes: ty.bytes,
            alignment,
        })
    }

    fn variable(&mut self, inst: &Instruction) -> Result<()> {
        fits(inst.class(0)? == StorageClass::Function)?;
        let ty = self.module.pointee(self.result_type(inst)?)?;
        let address = self.private_variable(inst.result()?, ty);
        match inst.id(1).ok() {
            Some(initial) if ty.leaves > FEW_SCALARS => {
                fits(self.module.constant(initial)?.0.bytes == ty.bytes)?;
                let table = self.table(initial, ty, Some(initial), true)?;
                self.copy(address, table, ty.bytes);
            }
            Some(initial) => {
                let scalars = self.data(initial)?.scalars;
                self.store(
                    address,
                    &self.typed(ty, scalars)?,
                    Access::new(Space::Private, ty.alignment),
                )?;
            }
            None => {}
        }
        self.define(inst, vec![address])
    }

    fn load_instruction(&mut self, inst: &Instruction) -> Result<()> {
        if let Some(built_in) = self.built_in(inst.id(0)?)? {
            return self.define(inst, built_in.scalars);
        }
        let place = self.place(inst.id(0)?)?;
        let scalars = self.load(
            place.address,
            place.pointee,
            access(place, &inst.operands[1..])?,
        )?;
        self.define(inst, scalars)
    }

    pub(super) fn load(
        &self,
        address: Term<'a>,
        ty: &Type,
        access: Access,
    ) -> Result<Vec<Term<'a>>> {
        let leaves = self.module.leaves(ty)?.into_iter();
        Ok(leaves
            .map(|leaf| {
                address
                    .offset(leaf.offset)
                    .load(leaf.scalar, at(access, leaf.offset))
            })
            .collect())
    }

    pub(super) fn store(&self, address: Term<'a>, data: &Data<'a>, access: Access) -> Result<()> {
        for (leaf, &value) in self.module.leaves(data.ty)?.iter().zip(&data.scalars) {
            address
                .offset(leaf.offset)
                .store(value, at(access, leaf.offset));
        }
        Ok(())
    }

    pub(super) fn copy(&self, to: Term<'a>, from: Term<'a>, bytes: u64) {
        let bytes = self.build.constant(Scalar::I64, bytes);
        self.build
            .push(Operation::Copy, Scalar::Void, &[to, from, bytes]);
    }

    /// The address of a part of an object. With `has_element`, the first index picks the object.
    fn chain(&mut self, inst: &Instruction, has_element: bool) -> Result<()> {
        let Pointer {
            mut address,
            pointee: mut ty,
            ..
        } = self.place(inst.id(0)?)?;
        for (position, index) in inst.ids(1)?.into_iter().enumerate() {
            match ty.kind {
                _ if has_element && position == 0 => {}
                Kind::Vector(element, _) | Kind::Array(element, _) => {
                    ty = self.module.ty(element)?
                }
                Kind::Struct(_) => {
                    let member = self.module.part(ty, self.module.integer(index)?)?;
                    (address, ty) = (address.offset(member.offset), self.module.ty(member.ty)?);
                    continue;
                }
                _ => return Err(Problem::damaged("a scalar is indexed")),
            }
            address =
                address.offset(self.data(index)?.single()?.resize(true, Scalar::I64) * ty.bytes);
        }
        self.define(inst, vec![address])
    }
}

/// What the memory operands of a load or a store ask for.
fn access(place: Pointer, operands: &[Operand]) -> Result<Access> {
    let mut access = place.access();
    if let [Operand::MemoryAccess(flags), rest @ ..] = operands {
        access.volatile = flags.contains(MemoryAccess::VOLATILE);
        if let (true, &[Operand::LiteralBit32(bytes), ..]) =
            (flags.contains(MemoryAccess::ALIGNED), rest)
        {
            if !bytes.is_power_of_two() {
                return Err(Problem::damaged("an alignment is no power of two"));
            }
            access.alignment = bytes.into();
        }
    }
    Ok(access)
}

/// The access to a part that lies `offset` bytes into the whole.
fn at(whole: Access, offset: u64) -> Access {
    Access {
        alignment: 1 << (whole.alignment | offset).trailing_zeros(),
        ..whole
    }
}
