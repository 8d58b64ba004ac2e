//! Private variables, loads, stores, copies and address arithmetic.

use rspirv::spirv::{MemoryAccess, Op};

use super::{Body, Taken};
use crate::binary::{Id, Instruction};
use crate::error::{Problem, Result};
use crate::types::{Kind, Type};

impl Body<'_> {
    pub(super) fn memory(&mut self, inst: &Instruction) -> Taken {
        match inst.op {
            Op::Variable => self.variable(inst),
            Op::Load => {
                let load = access("load", self.result_type(inst)?, inst.rest(1));
                let pointer = self.operand(inst, 0)?;
                self.define(inst, format!("{load}({pointer})"))
            }
            Op::Store => {
                let store = access("store", self.operand_type(inst, 1)?, inst.rest(2));
                let (pointer, value) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                self.statement(format!("{store}({pointer}, {value})"))
            }
            Op::CopyMemory => {
                let size = self.module.pointee(self.operand_type(inst, 0)?)?.size;
                self.copy(inst, &size.to_string())
            }
            Op::CopyMemorySized => {
                let size = self.operand(inst, 2)?;
                self.copy(inst, &size)
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(inst, None, inst.rest(1)),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.chain(inst, Some(inst.word(1)?), inst.rest(2))
            }
            Op::PtrDiff => {
                let size = self.module.pointee(self.operand_type(inst, 0)?)?.size;
                self.apply(inst, &format!("($0 - $1) / {size}"), inst.operands)
            }
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn variable(&mut self, inst: &Instruction) -> Result<()> {
        let (id, ty) = (inst.id()?, self.module.pointee(self.result_type(inst)?)?);
        let align = self.module.alignment(id, ty);
        self.declare(format!("alignas({align}) {} private{id}", ty.name))?;
        if let Some(&initial) = inst.rest(1).first() {
            let initial = self.value(initial)?;
            self.statement(format!("private{id} = {initial}"))?;
        }
        self.define(inst, format!("Pointer(&private{id})"))
    }

    fn copy(&mut self, inst: &Instruction, size: &str) -> Result<()> {
        let (to, from) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
        self.statement(format!("memcpy({to}, {from}, {size})"))
    }

    /// The address of a part of the `element`th object from a pointer.
    fn chain(&mut self, inst: &Instruction, element: Option<Id>, indices: &[Id]) -> Result<()> {
        let mut ty: &Type = self.module.pointee(self.operand_type(inst, 0)?)?;
        let mut address = self.operand(inst, 0)?;
        if let Some(element) = element {
            address = self.advance(address, element, ty)?;
        }
        for &index in indices {
            match &ty.kind {
                Kind::Vector(element, _) | Kind::Array(element, _) => {
                    (address, ty) = (self.advance(address, index, element)?, element);
                }
                Kind::Struct(_) => {
                    let (member, offset) = ty.part(self.module.integer(index)?)?;
                    (address, ty) = (format!("{address} + {offset}"), member);
                }
                _ => return Err(Problem::Malformed("a scalar is indexed")),
            }
        }
        self.define(inst, address)
    }

    fn advance(&mut self, address: String, index: Id, element: &Type) -> Result<String> {
        let (index, name) = (self.value(index)?, &element.name);
        Ok(format!("advance<{name}>({address}, {index})"))
    }
}

/// The prelude's function that loads or stores a `ty`, given the memory operands.
fn access(verb: &str, ty: &Type, operands: &[u32]) -> String {
    let flags = MemoryAccess::from_bits_truncate(operands.first().copied().unwrap_or(0));
    let aligned = operands
        .get(1)
        .filter(|_| flags.contains(MemoryAccess::ALIGNED));
    let align = aligned.map_or(ty.align, |&align| align.into());
    // The widest word that the address and the size both allow.
    let word = 1 << (align | ty.size | 8).trailing_zeros();
    if flags.contains(MemoryAccess::VOLATILE) {
        format!("{verb}_words<{}, volatile Bits<{word}>>", ty.name)
    } else if align < ty.align {
        format!("{verb}_words<{}, Bits<{word}>>", ty.name)
    } else {
        format!("{verb}<{}>", ty.name)
    }
}
