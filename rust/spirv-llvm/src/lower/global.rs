//! The values that are declared outside functions: constants, variables and built-ins.
//!
//! Each is made where it is used, so a kernel has only those that it names.

use std::collections::HashMap;

use rspirv::dr::Instruction;
use rspirv::spirv::{BuiltIn, StorageClass, Word};

use super::group::SubGroup;
use super::{Data, Lowering};
use crate::error::{Problem, Result, bound, fits};
use crate::ir::{Access, Operation, Position, Scalar, Space, Table, Term, Variable};
use crate::read::{Constant, Global, Operands, Type};
use crate::{SUB_GROUP_SIZE, limits};

#[derive(Default)]
pub struct Tables {
    pub list: Vec<Table>,
    indices: HashMap<Word, usize>,
}

impl<'a> Lowering<'a> {
    pub(super) fn global(&mut self, id: Word) -> Result<Data<'a>> {
        match self
            .module
            .global(id)
            .ok_or_else(|| Problem::unknown(id, "value"))?
        {
            Global::Constant(..) => self.constant(id),
            Global::Variable(inst) => {
                let address = self.global_variable(inst)?;
                self.typed(self.result_type(inst)?, vec![address])
            }
            Global::Expression(inst) => {
                self.expression_depth += 1;
                bound(
                    self.expression_depth,
                    limits::EXPRESSION_DEPTH,
                    "levels of OpSpecConstantOp",
                )?;
                self.instruction(inst)?;
                self.expression_depth -= 1;
                self.frame.values.remove(&id).ok_or_else(Problem::mismatch)
            }
        }
    }

    fn constant(&self, id: Word) -> Result<Data<'a>> {
        let ty = self.module.constant(id)?.0;
        let (leaves, image) = (self.module.leaves(ty)?, self.module.image(id)?);
        let scalars = leaves.iter().map(|leaf| {
            let bytes = &image[leaf.offset as usize..][..leaf.scalar.bytes() as usize];
            let bits = bytes
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            self.build.constant(leaf.scalar, bits)
        });
        Ok(Data {
            ty,
            scalars: scalars.collect(),
        })
    }

    pub(super) fn alignment(&self, id: Word, ty: &Type) -> u64 {
        ty.alignment
            .max(self.module.decorations(id).alignment.unwrap_or(1).into())
    }

    fn global_variable(&mut self, inst: &Instruction) -> Result<Term<'a>> {
        let (id, ty) = (
            inst.result()?,
            self.module.pointee(self.result_type(inst)?)?,
        );
        // A built-in that is more than just loaded needs an address.
        if let Some(data) = self.built_in(id)? {
            let address = self.private_variable(id, ty);
            self.store(address, &data, Access::new(Space::Private, ty.alignment))?;
            return Ok(address);
        }
        match (inst.class(0)?, inst.id(1).ok()) {
            (StorageClass::Workgroup, None) => {
                let variable = Variable {
                    space: Space::Local,
                    bytes: ty.bytes,
                    alignment: self.alignment(id, ty),
                };
                Ok(*self
                    .local_variables
                    .entry(id)
                    .or_insert_with(|| self.build.variable(variable)))
            }
            (StorageClass::UniformConstant, initial @ Some(_)) => self.table(id, ty, initial, true),
            (StorageClass::CrossWorkgroup, initial) => self.table(id, ty, initial, false),
            (class, _) => Err(Problem::unsupported(format!(
                "the {class:?} variable %{id}"
            ))),
        }
    }

    /// The address of the table that belongs to `id`.
    pub(super) fn table(
        &mut self,
        id: Word,
        ty: &Type,
        initial: Option<Word>,
        is_constant: bool,
    ) -> Result<Term<'a>> {
        if !self.tables.indices.contains_key(&id) {
            let mut image = None;
            if let Some(initial) = initial {
                let (initial_type, constant) = self.module.constant(initial)?;
                fits(initial_type.bytes == ty.bytes)?;
                if !matches!(constant, Constant::Zero) {
                    image = Some(self.module.image(initial)?);
                }
            }
            let alignment = self.alignment(id, ty);
            self.tables.indices.insert(id, self.tables.list.len());
            self.tables.list.push(Table {
                bytes: ty.bytes,
                alignment,
                image,
                is_constant,
            });
        }
        Ok(self
            .build
            .floating(Operation::Table(self.tables.indices[&id]), Scalar::Pointer))
    }

    /// What the variable `id` holds, if it is a built-in.
    pub(super) fn built_in(&self, id: Word) -> Result<Option<Data<'a>>> {
        let declared = (self.module.decorations(id).built_in, self.module.global(id));
        let (Some(built_in), Some(Global::Variable(inst))) = declared else {
            return Ok(None);
        };
        let ty = self.module.pointee(self.result_type(inst)?)?;
        let scalar = self.module.lane(ty)?;
        fits(ty.leaves <= 3)?;
        let along = |axis| Ok(self.position(built_in, axis)?.resize(false, scalar));
        let scalars = (0..ty.leaves as usize).map(along).collect::<Result<_>>()?;
        Ok(Some(Data { ty, scalars }))
    }

    fn position(&self, built_in: BuiltIn, axis: usize) -> Result<Term<'a>> {
        use Position::*;
        let at = |position| self.build.position(position);
        let number = |number: u32| self.build.constant(Scalar::I64, number.into());
        let size = |axis| at(Groups(axis)) * at(Items(axis));
        let sub_group = SubGroup(self.build);
        Ok(match built_in {
            BuiltIn::GlobalInvocationId => at(Global(axis)),
            BuiltIn::GlobalSize => size(axis),
            BuiltIn::GlobalOffset => number(0),
            BuiltIn::LocalInvocationId => at(Local(axis)),
            BuiltIn::WorkgroupId => at(Group(axis)),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => at(Items(axis)),
            BuiltIn::NumWorkgroups => at(Groups(axis)),
            BuiltIn::WorkDim => number(3),
            BuiltIn::GlobalLinearId => {
                (at(Global(2)) * size(1) + at(Global(1))) * size(0) + at(Global(0))
            }
            BuiltIn::LocalInvocationIndex => at(Linear),
            BuiltIn::SubgroupId => sub_group.id(),
            BuiltIn::SubgroupLocalInvocationId => sub_group.lane(),
            BuiltIn::SubgroupSize => sub_group.size(),
            BuiltIn::SubgroupMaxSize => number(SUB_GROUP_SIZE),
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => sub_group.count(),
            _ => return Err(Problem::unsupported(format!("the built-in {built_in:?}"))),
        })
    }
}
