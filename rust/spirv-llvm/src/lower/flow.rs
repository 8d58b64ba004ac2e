//! Branches, phis and calls.
//!
//! A call only makes the blocks where its callee starts and where the caller goes on. The callee's
//! body is lowered later, from a list, so deep calls need no deep stack.

use std::collections::HashMap;

use rspirv::dr::{Block, Function, Instruction};
use rspirv::spirv::{Op, Word};

use super::{Data, Lowering, Taken, is_hint};
use crate::error::{Error, Problem, Result, bound, fits};
use crate::ir::{Edge, Exit, Label, Term};
use crate::limits;
use crate::read::Operands;

pub struct Call<'a> {
    function: &'a Function,
    arguments: Vec<Data<'a>>,
    start: Label,
    /// Where the caller goes on. Its parameters are the scalars of the result.
    after: Label,
    caller: Option<usize>,
}

/// One call of a function, while its body is being lowered.
#[derive(Default)]
pub struct Frame<'a> {
    pub values: HashMap<Word, Data<'a>>,
    /// The blocks that a branch may lead to.
    targets: HashMap<Word, (Label, &'a Block)>,
    /// The block being lowered.
    block: Word,
    call: Option<usize>,
    after: Label,
}

fn phis(block: &Block) -> impl Iterator<Item = &Instruction> {
    let instructions = block
        .instructions
        .iter()
        .filter(|inst| !is_hint(inst.class.opcode));
    instructions.take_while(|inst| inst.class.opcode == Op::Phi)
}

impl<'a> Lowering<'a> {
    pub(super) fn flow(&mut self, inst: &Instruction) -> Taken {
        match inst.class.opcode {
            Op::Phi if self.frame.values.contains_key(&inst.result()?) => {}
            Op::Phi => return Err(Problem::damaged("it is out of order")),
            Op::Branch => self.build.exit(Exit::Jump(self.edge(inst.id(0)?)?)),
            Op::BranchConditional => {
                let edges = [self.edge(inst.id(1)?)?, self.edge(inst.id(2)?)?];
                self.build.branch(self.term(inst, 0)?, edges);
            }
            Op::Switch => self.switch(inst)?,
            Op::Return => self.build.jump(self.frame.after, &[]),
            Op::ReturnValue => self
                .build
                .jump(self.frame.after, &self.operand(inst, 0)?.scalars),
            // LLVM would run on into other code from a place that it is told cannot be reached.
            Op::Unreachable => self.build.exit(Exit::Return),
            Op::FunctionCall => {
                let (function, arguments) =
                    (self.module.function(inst.id(0)?)?, self.operands(inst, 1)?);
                let results = self.call(function, arguments)?;
                if self.module.sized(inst.type_id()?).is_ok() {
                    self.define(inst, results)?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The edge from the current block, which carries what the target's phis take from it.
    fn edge(&mut self, target: Word) -> Result<Edge> {
        let found = self.frame.targets.get(&target);
        let &(label, block) = found.ok_or_else(|| Problem::unknown(target, "later block"))?;
        let mut arguments = Vec::new();
        for phi in phis(block) {
            self.module.spend(phi.operands.len() / 8)?;
            let is_ours = |&index: &usize| phi.id(index + 1).ok() == Some(self.frame.block);
            let Some(index) = (0..phi.operands.len()).step_by(2).find(is_ours) else {
                let phi = phi.result()?;
                return Err(Problem::damaged(format!(
                    "%{phi} = OpPhi lacks one of its predecessors"
                )));
            };
            arguments.extend(self.operand(phi, index)?.scalars);
        }
        Ok(self.build.edge(label, &arguments))
    }

    /// A chain of branches, from which LLVM makes a table again where that pays.
    fn switch(&mut self, inst: &Instruction) -> Result<()> {
        let selector = self.term(inst, 0)?;
        for index in (2..inst.operands.len()).step_by(2) {
            let (case, next) = (self.edge(inst.id(index + 1)?)?, self.build.add_block());
            self.build
                .branch(selector.equals(inst.literal(index)?), [case, next.into()]);
            self.build.enter(next);
        }
        self.build.exit(Exit::Jump(self.edge(inst.id(1)?)?));
        Ok(())
    }

    /// Gives the scalars of the result.
    pub(super) fn call(
        &mut self,
        function: &'a Function,
        arguments: Vec<Data<'a>>,
    ) -> Result<Vec<Term<'a>>> {
        let caller = self.frame.call;
        let callers = || std::iter::successors(caller, |&call| self.calls[call].caller);
        bound(
            callers().count() as u64,
            limits::CALL_DEPTH,
            "levels of calls",
        )?;
        if callers().any(|call| std::ptr::eq(self.calls[call].function, function)) {
            return Err(Problem::unsupported("recursion"));
        }
        fits(arguments.len() == function.parameters.len())?;
        let (start, after) = (self.build.add_block(), self.build.add_block());
        self.build.jump(start, &[]);
        self.build.enter(after);
        self.calls.push(Call {
            function,
            arguments,
            start,
            after,
            caller,
        });
        self.add_parameters(after, function.def.as_ref().ok_or_else(Problem::mismatch)?)
    }

    /// Gives a block a parameter for each scalar of `inst`'s type.
    fn add_parameters(&self, block: Label, inst: &Instruction) -> Result<Vec<Term<'a>>> {
        let leaves = self.module.leaves(self.module.ty(inst.type_id()?)?)?;
        Ok(leaves
            .iter()
            .map(|leaf| self.build.add_parameter(block, leaf.scalar))
            .collect())
    }

    pub(super) fn inline_calls(&mut self) -> Result<(), Error> {
        let mut next = 0;
        while next < self.calls.len() {
            self.inline(next)?;
            next += 1;
        }
        Ok(())
    }

    fn inline(&mut self, call: usize) -> Result<(), Error> {
        let Call {
            function,
            start,
            after,
            ..
        } = self.calls[call];
        self.frame = Frame {
            call: Some(call),
            after,
            ..Frame::default()
        };
        self.build.enter(start);
        let arguments = std::mem::take(&mut self.calls[call].arguments);
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            self.at(parameter, |lowering| lowering.receive(parameter, argument))?;
        }
        let mut labels = vec![start];
        for block in &function.blocks[1..] {
            let label = self.build.add_block();
            labels.push(label);
            self.frame
                .targets
                .extend(block.label_id().map(|id| (id, (label, block))));
            for phi in phis(block) {
                self.at(phi, |lowering| {
                    lowering.define(phi, lowering.add_parameters(label, phi)?)
                })?;
            }
        }
        for (block, label) in function.blocks.iter().zip(labels) {
            self.frame.block = block.label_id().unwrap_or_default();
            self.build.enter(label);
            for inst in &block.instructions {
                self.at(inst, |lowering| lowering.instruction(inst))?;
            }
        }
        Ok(())
    }

    fn receive(&mut self, parameter: &Instruction, argument: Data<'a>) -> Result<()> {
        if !self.module.decorations(parameter.result()?).by_value {
            return self.define(parameter, argument.scalars);
        }
        let ty = self.module.pointee(self.result_type(parameter)?)?;
        let copy = self.private_variable(parameter.result()?, ty);
        self.copy(copy, argument.single()?, ty.bytes);
        self.define(parameter, vec![copy])
    }
}
