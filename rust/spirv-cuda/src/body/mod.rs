//! Function bodies. This file holds what all the families of instructions share.
//!
//! The value `%n` is the variable `vn`. All are declared at the top of the function, because a
//! `goto` may not jump over a declaration.

mod arithmetic;
mod atomic;
mod composite;
mod conversion;
mod flow;
mod group;
mod memory;
mod opencl;
mod prologue;

use std::collections::BTreeSet;

use rspirv::spirv::Op;

use crate::binary::{Id, Instruction};
use crate::error::{Error, Problem, Result};
use crate::global::Global;
use crate::module::{Function, Module, Value};
use crate::source::{Source, list};
use crate::types::Type;
use prologue::Prologue;

pub(crate) fn write_functions(module: &Module, source: &mut Source) -> Result<(), Error> {
    let defined = || module.functions.iter().filter(|f| !f.body.is_empty());
    for function in defined() {
        signature(function, module)
            .and_then(|signature| source.line(signature + ";"))
            .map_err(|problem| problem.at(function.header))?;
    }
    for function in defined() {
        let mut body = Body::new(function, module)?;
        for inst in function.body {
            body.translate(inst).map_err(|problem| problem.at(inst))?;
        }
        body.write(function, source)
            .map_err(|problem| problem.at(function.header))?;
    }
    Ok(())
}

fn signature(function: &Function, module: &Module) -> Result<String> {
    let declare = |p: &Instruction| Ok(format!("{} v{}", module.ty(p.type_id()?)?.name, p.id()?));
    let (id, returns) = (function.header.id()?, function.header.type_id()?);
    let early = module.is_kernel(function).then(|| Ok("u32 early".into()));
    let parameters = list(function.parameters.iter().map(declare).chain(early))?;
    // A kernel's function has its twin for a second caller.
    let inline = if module.is_kernel(function) {
        "__forceinline__ "
    } else {
        ""
    };
    Ok(format!(
        "static {inline}{} f{id}({parameters})",
        module.ty(returns)?.name
    ))
}

struct Body<'a> {
    module: &'a Module<'a>,
    declarations: Source,
    statements: Source,
    /// The declarations of the built-in variables named so far.
    built_ins: BTreeSet<&'a str>,
    edges: flow::Edges,
    prologue: Prologue,
    /// The block being translated.
    block: Id,
}

/// Whether a family of instructions holds an instruction, and has translated it.
type Taken = Result<bool>;

impl<'a> Body<'a> {
    fn new(function: &Function, module: &'a Module<'a>) -> Result<Self, Error> {
        Ok(Self {
            module,
            declarations: Source::default(),
            statements: Source::default(),
            built_ins: BTreeSet::new(),
            edges: flow::Edges::of(function)?,
            prologue: match module.is_kernel(function) {
                true => Prologue::of(function),
                false => Prologue::default(),
            },
            block: 0,
        })
    }

    fn translate(&mut self, inst: &Instruction) -> Result<()> {
        self.wait_before(inst)?;
        let taken = is_hint(inst.op)
            || self.arithmetic(inst)?
            || self.flow(inst)?
            || self.memory(inst)?
            || self.conversion(inst)?
            || self.composite(inst)?
            || self.extended(inst)?
            || self.atomic(inst)?
            || self.group(inst)?;
        taken
            .then_some(())
            .ok_or_else(Problem::unsupported_instruction)
    }

    fn write(self, function: &Function, source: &mut Source) -> Result<()> {
        source.line(signature(function, self.module)? + " {")?;
        for declaration in self.built_ins {
            source.line(format!("  {declaration}"))?;
        }
        source.line(self.declarations.into_text() + &self.statements.into_text() + "}")
    }

    fn declare(&mut self, declaration: String) -> Result<()> {
        self.declarations.line(format!("  {declaration};"))
    }

    fn statement(&mut self, statement: impl AsRef<str>) -> Result<()> {
        self.statements.line(format!("  {};", statement.as_ref()))
    }

    /// Gives `inst`'s result the value of `expression`.
    fn define(&mut self, inst: &Instruction, expression: impl AsRef<str>) -> Result<()> {
        let (id, ty) = (inst.id()?, self.result_type(inst)?);
        self.declare(format!("{} v{id}", ty.name))?;
        self.statement(format!("v{id} = {}", expression.as_ref()))
    }

    /// Defines `inst`'s result by a formula, applied lane by lane to vectors.
    ///
    /// In the formula, `$0` to `$9` stand for `operands`, and `$T` for the type of a lane of the
    /// result, to which the value is converted.
    fn apply(&mut self, inst: &Instruction, formula: &str, operands: &[Id]) -> Result<()> {
        let ty = self.result_type(inst)?;
        let mut lane = |lane| {
            let value = self.substitute(formula, operands, ty.lane(), lane)?;
            Ok(format!("{}({value})", ty.lane().name))
        };
        let expression = match ty.lanes() {
            Some(lanes) => ty.construct(&list((0..lanes).map(Some).map(lane))?),
            None => lane(None)?,
        };
        self.define(inst, expression)
    }

    fn substitute(
        &mut self,
        formula: &str,
        operands: &[Id],
        result: &Type,
        lane: Option<u64>,
    ) -> Result<String> {
        let mut pieces = formula.split('$');
        let mut text = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (key, rest) = piece.split_at(1);
            match key.parse::<usize>() {
                Ok(index) => {
                    let id = operands.get(index);
                    let id = *id.ok_or(Problem::Malformed("an operand is missing"))?;
                    text += &self.lane_of(id, lane)?;
                }
                Err(_) => text += &result.name,
            }
            text += rest;
        }
        Ok(text)
    }

    /// One lane of a vector, or of the vector behind a pointer. A scalar is the same in all lanes.
    fn lane_of(&mut self, id: Id, lane: Option<u64>) -> Result<String> {
        let (value, ty) = (self.value(id)?, self.module.type_of(id)?);
        Ok(match (lane, self.module.pointee(ty)) {
            (Some(lane), _) if ty.lanes().is_some() => value + &ty.selector(lane),
            (Some(lane), Ok(target)) if target.lanes().is_some() => {
                format!("({value} + {})", lane * target.lane().size)
            }
            _ => value,
        })
    }

    /// The C++ for a value: a postfix expression, which needs no parentheses around it.
    fn value(&mut self, id: Id) -> Result<String> {
        match self.module.value(id)? {
            Value::Local(_) => Ok(format!("v{id}")),
            Value::Constant(constant) => constant.expression(),
            Value::Global(_, global) => {
                if let Global::PerItem(declaration) = global {
                    self.built_ins.insert(declaration);
                }
                Ok(format!("Pointer(&g{id})"))
            }
        }
    }

    fn operand(&mut self, inst: &Instruction, index: usize) -> Result<String> {
        self.value(inst.word(index)?)
    }

    fn operand_type(&self, inst: &Instruction, index: usize) -> Result<&'a Type> {
        Ok(self.module.type_of(inst.word(index)?)?)
    }

    fn result_type(&self, inst: &Instruction) -> Result<&'a Type> {
        Ok(self.module.sized_type(inst.type_id()?)?)
    }
}

fn is_hint(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Nop | Line
            | NoLine
            | LoopMerge
            | SelectionMerge
            | LifetimeStart
            | LifetimeStop
            | AssumeTrueKHR
    )
}
