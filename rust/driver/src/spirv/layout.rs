//! The sizes of a module's types, as OpenCL C lays them out.
//!
//! A type is declared before it is used, so one pass settles them all. A type with no size, or one
//! of 4 GiB or more, has no layout.

use std::collections::{HashMap, HashSet};

use oneapi_engines::ParameterKind;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass, Word};

use super::flow::ids;

#[derive(Clone, Copy)]
struct Layout {
    bytes: u32,
    alignment: u32,
}

impl Layout {
    fn scalar(bytes: u32) -> Option<Self> {
        bytes.is_power_of_two().then_some(Self {
            bytes,
            alignment: bytes,
        })
    }
}

#[derive(Default)]
pub struct Types {
    layouts: HashMap<Word, Layout>,
    /// Each pointer type's storage class and pointee.
    pointers: HashMap<Word, (StorageClass, Word)>,
    constants: HashMap<Word, u32>,
    packed: HashSet<Word>,
    by_value: HashSet<Word>,
}

impl Types {
    pub fn new(module: &Module) -> Self {
        let mut types = Self::default();
        module
            .annotations
            .iter()
            .for_each(|annotation| types.annotate(annotation));
        module
            .types_global_values
            .iter()
            .for_each(|declaration| types.declare(declaration));
        types
    }

    fn annotate(&mut self, annotation: &Instruction) {
        const BY_VALUE: Operand =
            Operand::FunctionParameterAttribute(FunctionParameterAttribute::ByVal);
        match &annotation.operands[..] {
            [Operand::IdRef(id), Operand::Decoration(Decoration::CPacked)] => {
                _ = self.packed.insert(*id)
            }
            [Operand::IdRef(id), _, attribute] if *attribute == BY_VALUE => {
                _ = self.by_value.insert(*id)
            }
            [Operand::IdRef(group), ..] if annotation.class.opcode == Op::GroupDecorate => {
                for set in [&mut self.packed, &mut self.by_value] {
                    if set.contains(group) {
                        set.extend(ids(annotation));
                    }
                }
            }
            _ => {}
        }
    }

    fn declare(&mut self, declaration: &Instruction) {
        // A forward pointer names its type in an operand.
        let Some(id) = declaration.result_id.or_else(|| ids(declaration).next()) else {
            return;
        };
        match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)]) => {
                self.pointers.insert(id, (class, pointee));
            }
            (Op::Constant, &[Operand::LiteralBit32(value)]) => _ = self.constants.insert(id, value),
            (Op::Constant, &[Operand::LiteralBit64(value)]) => {
                self.constants
                    .extend(value.try_into().map(|value| (id, value)));
            }
            _ => {}
        }
        if let Some(layout) = self.lay_out(id, declaration) {
            self.layouts.insert(id, layout);
        }
    }

    fn lay_out(&self, id: Word, declaration: &Instruction) -> Option<Layout> {
        use Operand::{IdRef, LiteralBit32};
        match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::TypeBool, _) => Layout::scalar(1),
            (Op::TypeInt | Op::TypeFloat, &[LiteralBit32(bits), ..]) => Layout::scalar(bits / 8),
            (Op::TypePointer | Op::TypeForwardPointer, _) => Layout::scalar(8),
            (Op::TypeVector, &[IdRef(element), LiteralBit32(count)]) => Layout::scalar(
                self.layouts
                    .get(&element)?
                    .bytes
                    .checked_mul(count.checked_next_power_of_two()?)?,
            ),
            (Op::TypeArray, &[IdRef(element), IdRef(count)]) => {
                let element = *self.layouts.get(&element)?;
                Some(Layout {
                    bytes: element.bytes.checked_mul(*self.constants.get(&count)?)?,
                    ..element
                })
            }
            (Op::TypeStruct, _) => self.lay_out_struct(ids(declaration), self.packed.contains(&id)),
            _ => None,
        }
    }

    fn lay_out_struct(&self, fields: impl Iterator<Item = Word>, packed: bool) -> Option<Layout> {
        let (mut bytes, mut alignment) = (0_u32, 1);
        for field in fields {
            let field = self.layouts.get(&field)?;
            let field_alignment = if packed { 1 } else { field.alignment };
            bytes = bytes
                .checked_next_multiple_of(field_alignment)?
                .checked_add(field.bytes)?;
            alignment = alignment.max(field_alignment);
        }
        Some(Layout {
            bytes: bytes.checked_next_multiple_of(alignment)?,
            alignment,
        })
    }

    /// Where a pointer type points, or nothing for any other type.
    pub fn storage_class(&self, id: Word) -> Option<StorageClass> {
        Some(self.pointers.get(&id)?.0)
    }

    /// How a kernel's parameter is passed, and in how many bytes.
    pub fn parameter(&self, parameter: &Instruction) -> Option<(ParameterKind, usize)> {
        let value = |id| {
            Some((
                ParameterKind::Value,
                self.layouts
                    .get(&id)
                    .filter(|layout| layout.bytes > 0)?
                    .bytes as usize,
            ))
        };
        let id = parameter.result_type?;
        match self.pointers.get(&id) {
            None => value(id),
            Some(&(_, pointee)) if self.by_value.contains(&parameter.result_id?) => value(pointee),
            Some((StorageClass::CrossWorkgroup | StorageClass::UniformConstant, _)) => {
                Some((ParameterKind::Pointer, 8))
            }
            Some((StorageClass::Workgroup, _)) => Some((ParameterKind::Local, 8)),
            Some(_) => None,
        }
    }
}
