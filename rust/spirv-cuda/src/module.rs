//! One pass over a module, which records what each id stands for.
//!
//! Types and global variables are written out as they are met; function bodies are kept for later,
//! since they may name what comes after them. Each id is defined once.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rspirv::spirv::{
    AddressingModel, BuiltIn, Decoration, FPRoundingMode, FunctionParameterAttribute, Op,
    StorageClass,
};

use crate::binary::{Id, Instruction};
use crate::constant::Constant;
use crate::error::{Error, Problem, Result};
use crate::global::Global;
use crate::source::Source;
use crate::types::{Kind, Type};

/// The decorations that change what an id means.
#[derive(Clone, Copy, Default)]
pub(crate) struct Decorations {
    pub built_in: Option<BuiltIn>,
    pub rounding: Option<FPRoundingMode>,
    pub alignment: Option<u32>,
    pub saturated: bool,
    pub packed: bool,
    pub by_value: bool,
}

pub(crate) enum Value {
    Constant(Rc<Constant>),
    Global(Rc<Type>, Global),
    /// A function's parameter, or the result of one of its instructions.
    Local(Rc<Type>),
}

pub(crate) struct Function<'a> {
    pub header: &'a Instruction<'a>,
    pub parameters: &'a [Instruction<'a>],
    /// Empty for a function that the module imports.
    pub body: &'a [Instruction<'a>],
}

#[derive(Default)]
pub(crate) struct Module<'a> {
    pub entry_points: Vec<&'a Instruction<'a>>,
    pub functions: Vec<Function<'a>>,
    function_index: HashMap<Id, usize>,
    kernels: HashSet<Id>,
    instruction_sets: HashMap<Id, String>,
    decorations: HashMap<Id, Decorations>,
    types: HashMap<Id, Rc<Type>>,
    values: HashMap<Id, Value>,
    defined: HashSet<Id>,
    addressing_checked: bool,
}

impl<'a> Module<'a> {
    pub fn read(instructions: &'a [Instruction<'a>], source: &mut Source) -> Result<Self, Error> {
        let mut module = Self::default();
        let mut open_function = None;
        for (index, inst) in instructions.iter().enumerate() {
            let step = match (inst.op, open_function) {
                _ if inst.result.is_some_and(|id| !module.defined.insert(id)) => {
                    Err(Problem::Malformed("an id is defined twice"))
                }
                (Op::Function, None) => {
                    open_function = Some(index);
                    Ok(())
                }
                (Op::FunctionEnd, Some(start)) => {
                    open_function = None;
                    module.add_function(&instructions[start], &instructions[start + 1..index])
                }
                (_, Some(_)) => module.add_local(inst),
                (_, None) => module.declare(inst, source),
            };
            step.map_err(|problem| problem.at(inst))?;
        }
        let flaw = match (open_function, module.addressing_checked) {
            (Some(_), _) => "it ends inside a function",
            (None, false) => "it has no memory model",
            (None, true) => return Ok(module),
        };
        Err(Problem::Malformed(flaw).at("the module"))
    }

    fn declare(&mut self, inst: &'a Instruction<'a>, source: &mut Source) -> Result<()> {
        match inst.op {
            Op::MemoryModel => match inst.choice(0, AddressingModel::from_u32)? {
                AddressingModel::Physical64 => self.addressing_checked = true,
                model => return Err(Problem::unsupported(format!("{model:?} addressing"))),
            },
            Op::EntryPoint => {
                self.kernels.insert(inst.word(1)?);
                self.entry_points.push(inst);
            }
            Op::ExtInstImport => drop(self.instruction_sets.insert(inst.id()?, inst.string(0)?)),
            Op::Decorate => self.decorate(inst)?,
            Op::GroupDecorate => self.decorate_as_group(inst)?,
            Op::TypeForwardPointer => {
                let (id, class) = (inst.word(0)?, inst.choice(1, StorageClass::from_u32)?);
                let pointer = Rc::new(Type::pointer(class, id));
                self.types.entry(id).or_insert(pointer);
            }
            Op::Variable => self.add_global(inst, source)?,
            op if says_nothing(op) => {}
            op if op.is_type() => {
                let ty = Type::declare(inst, self)?;
                ty.definition().map_or(Ok(()), |text| source.line(text))?;
                self.types.insert(inst.id()?, Rc::new(ty));
            }
            op if op.is_constant() || op == Op::Undef => {
                let constant = Rc::new(Constant::declare(inst, self)?);
                self.values.insert(inst.id()?, Value::Constant(constant));
            }
            _ => return Err(Problem::unsupported_instruction()),
        }
        Ok(())
    }

    fn decorate(&mut self, inst: &Instruction) -> Result<()> {
        let target = self.decorations.entry(inst.word(0)?).or_default();
        match inst.choice(1, Decoration::from_u32)? {
            Decoration::BuiltIn => target.built_in = Some(inst.choice(2, BuiltIn::from_u32)?),
            Decoration::FPRoundingMode => {
                target.rounding = Some(inst.choice(2, FPRoundingMode::from_u32)?);
            }
            Decoration::Alignment => target.alignment = Some(inst.word(2)?),
            Decoration::SaturatedConversion => target.saturated = true,
            Decoration::CPacked => target.packed = true,
            Decoration::FuncParamAttr => {
                target.by_value |= inst.word(2)? == FunctionParameterAttribute::ByVal as u32;
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate_as_group(&mut self, inst: &Instruction) -> Result<()> {
        let group = self.decorations(inst.word(0)?);
        for &id in inst.rest(1) {
            let target = self.decorations.entry(id).or_default();
            *target = Decorations {
                built_in: target.built_in.or(group.built_in),
                rounding: target.rounding.or(group.rounding),
                alignment: target.alignment.or(group.alignment),
                saturated: target.saturated || group.saturated,
                packed: target.packed || group.packed,
                by_value: target.by_value || group.by_value,
            };
        }
        Ok(())
    }

    fn add_global(&mut self, inst: &Instruction, source: &mut Source) -> Result<()> {
        let global = Global::declare(inst, self)?;
        if let Global::Shared(declaration) = &global {
            source.line(declaration)?;
        }
        let ty = self.ty(inst.type_id()?)?.clone();
        self.values.insert(inst.id()?, Value::Global(ty, global));
        Ok(())
    }

    fn add_local(&mut self, inst: &Instruction) -> Result<()> {
        if let (Some(id), Some(ty)) = (inst.result, inst.result_type) {
            let ty = self.ty(ty)?.clone();
            self.values.insert(id, Value::Local(ty));
        }
        Ok(())
    }

    fn add_function(
        &mut self,
        header: &'a Instruction<'a>,
        rest: &'a [Instruction<'a>],
    ) -> Result<()> {
        let is_parameter = |inst: &&Instruction| inst.op == Op::FunctionParameter;
        let (parameters, body) = rest.split_at(rest.iter().take_while(is_parameter).count());
        self.function_index
            .insert(header.id()?, self.functions.len());
        self.functions.push(Function {
            header,
            parameters,
            body,
        });
        Ok(())
    }
}

/// Look-ups.
impl<'a> Module<'a> {
    pub fn decorations(&self, id: Id) -> Decorations {
        self.decorations.get(&id).copied().unwrap_or_default()
    }

    /// The alignment of the variable `id`, which holds a `ty`.
    pub fn alignment(&self, id: Id, ty: &Type) -> u64 {
        let asked = self.decorations(id).alignment.unwrap_or(1);
        ty.align.max(asked.into())
    }

    pub fn ty(&self, id: Id) -> Result<&Rc<Type>> {
        self.types.get(&id).ok_or(Problem::Unknown(id, "type"))
    }

    /// Any type but `void`.
    pub fn sized_type(&self, id: Id) -> Result<&Rc<Type>> {
        let ty = self.types.get(&id).filter(|ty| ty.size > 0);
        ty.ok_or(Problem::Unknown(id, "type with a size"))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<&Rc<Type>> {
        match pointer.kind {
            Kind::Pointer(_, pointee) => self.sized_type(pointee),
            _ => Err(Problem::Malformed("a pointer was expected")),
        }
    }

    pub fn value(&self, id: Id) -> Result<&Value> {
        self.values.get(&id).ok_or(Problem::Unknown(id, "value"))
    }

    pub fn type_of(&self, id: Id) -> Result<&Rc<Type>> {
        Ok(match self.value(id)? {
            Value::Constant(constant) => &constant.ty,
            Value::Global(ty, _) | Value::Local(ty) => ty,
        })
    }

    pub fn constant(&self, id: Id) -> Result<&Rc<Constant>> {
        match self.value(id)? {
            Value::Constant(constant) => Ok(constant),
            _ => Err(Problem::unsupported("an operand that is not a constant")),
        }
    }

    pub fn integer(&self, id: Id) -> Result<u64> {
        let integer = self.constant(id)?.integer();
        integer.ok_or(Problem::Unknown(id, "integer constant"))
    }

    /// Whether an entry point names the function.
    pub fn is_kernel(&self, function: &Function) -> bool {
        (function.header.result).is_some_and(|id| self.kernels.contains(&id))
    }

    pub fn function(&self, id: Id) -> Result<&Function<'a>> {
        let index = self.function_index.get(&id);
        let function = &self.functions[*index.ok_or(Problem::Unknown(id, "function"))?];
        if function.body.is_empty() {
            return Err(Problem::unsupported("an imported function"));
        }
        Ok(function)
    }

    pub fn instruction_set(&self, id: Id) -> Result<&str> {
        let name = self.instruction_sets.get(&id).map(String::as_str);
        name.ok_or(Problem::Unknown(id, "instruction set"))
    }
}

/// Whether a declaration leaves the translation as it is. Capabilities are judged where they are
/// used, and an `OpExtInst` outside a function can only be debug information.
fn says_nothing(op: Op) -> bool {
    use Op::*;
    op.is_debug()
        || matches!(
            op,
            Nop | Capability
                | Extension
                | ExecutionMode
                | ExecutionModeId
                | ExtInst
                | TypeFunction
                | DecorationGroup
                | DecorateId
                | DecorateString
                | MemberDecorate
                | MemberDecorateString
        )
}
