//! Blocks, branches, phis and calls.
//!
//! The phis of a block take their values all at once, and may read each other. So an edge writes
//! the phi `%n`'s next value to `nextn`, and the block copies that to `vn` on entry.

use std::collections::HashMap;

use rspirv::spirv::Op;

use super::{Body, Taken};
use crate::binary::{Id, Instruction, literal};
use crate::error::{Error, Problem, Result};
use crate::module::Function;
use crate::source::list;

/// For each edge (from, to), the phis that it feeds and with what.
pub(super) struct Edges(HashMap<(Id, Id), Vec<(Id, Id)>>);

impl Edges {
    pub fn of(function: &Function) -> Result<Self, Error> {
        let mut edges = HashMap::<_, Vec<_>>::new();
        let mut block = 0;
        for inst in function.body {
            match (inst.op, inst.result, inst.operands.as_chunks()) {
                (Op::Label, Some(label), _) => block = label,
                (Op::Phi, Some(phi), (pairs, [])) => {
                    for &[value, from] in pairs {
                        edges.entry((from, block)).or_default().push((phi, value));
                    }
                }
                (Op::Phi, ..) => return Err(Problem::Malformed("a value has no block").at(inst)),
                _ => {}
            }
        }
        Ok(Self(edges))
    }
}

impl Body<'_> {
    pub(super) fn flow(&mut self, inst: &Instruction) -> Taken {
        match inst.op {
            Op::Label => {
                self.block = inst.id()?;
                self.statements.line(format!("b{}:", self.block))
            }
            Op::Phi => {
                let (id, ty) = (inst.id()?, self.result_type(inst)?);
                self.declare(format!("{} next{id}", ty.name))?;
                self.define(inst, format!("next{id}"))
            }
            Op::Branch => self.jump(inst.word(0)?),
            Op::BranchConditional => {
                let condition = self.operand(inst, 0)?;
                self.jump_if(&condition, inst.word(1)?)?;
                self.jump(inst.word(2)?)
            }
            Op::Switch => self.switch(inst),
            Op::Return => self.statement("return"),
            Op::ReturnValue => {
                let value = self.operand(inst, 0)?;
                self.statement(format!("return {value}"))
            }
            Op::Unreachable => self.statement("__builtin_unreachable()"),
            Op::FunctionCall => self.call(inst),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn jump(&mut self, target: Id) -> Result<()> {
        let feeds = self.edges.0.get(&(self.block, target)).cloned();
        for (phi, value) in feeds.unwrap_or_default() {
            let value = self.value(value)?;
            self.statement(format!("next{phi} = {value}"))?;
        }
        self.wait_on_edge(target)?;
        self.statement(format!("goto b{target}"))
    }

    fn jump_if(&mut self, condition: &str, target: Id) -> Result<()> {
        self.statements.line(format!("  if ({condition}) {{"))?;
        self.jump(target)?;
        self.statements.line("  }")
    }

    fn switch(&mut self, inst: &Instruction) -> Result<()> {
        let (selector, ty) = (self.operand(inst, 0)?, self.operand_type(inst, 0)?);
        let words = if ty.size == 8 { 2 } else { 1 };
        for case in inst.rest(2).chunks(words + 1) {
            let Some((value, &[target])) = case.split_at_checked(words) else {
                return Err(Problem::Malformed("a case has no target"));
            };
            let condition = format!("{selector} == {}({}u)", ty.name, literal(value)?);
            self.jump_if(&condition, target)?;
        }
        self.jump(inst.word(1)?)
    }

    fn call(&mut self, inst: &Instruction) -> Result<()> {
        let (callee, arguments) = (inst.word(0)?, inst.rest(1));
        let function = self.module.function(callee)?;
        let parameters = function.parameters;
        if parameters.len() != arguments.len() {
            return Err(Problem::Malformed("the number of arguments is wrong"));
        }
        // The caller has already let the next grid start, if it may.
        let early = self.module.is_kernel(function).then(|| Ok("0".into()));
        let pass = |(parameter, &argument)| self.argument(parameter, argument);
        let passed = list(parameters.iter().zip(arguments).map(pass).chain(early))?;
        let call = format!("f{callee}({passed})");
        match self.module.ty(inst.type_id()?)?.size {
            0 => self.statement(call),
            _ => self.define(inst, call),
        }
    }

    /// What a parameter receives: for a `ByVal` pointer, the address of a copy.
    fn argument(&mut self, parameter: &Instruction, argument: Id) -> Result<String> {
        let value = self.value(argument)?;
        if !self.module.decorations(parameter.id()?).by_value {
            return Ok(value);
        }
        let ty = &self.module.pointee(self.result_type(parameter)?)?.name;
        Ok(format!("temporary(load<{ty}>({value}))"))
    }
}
