//! Inlines one function: its control flow, phis and calls.
//!
//! A block is lowered only once an edge to it has been, so its dominators always come first, and a
//! branch on a constant leaves the other arm untouched.

use std::collections::BTreeSet;

use super::{Lowered, Lowering, Stop, Value};
use crate::graph::{BlockId, Edge, Exit, Origin};
use crate::typed::{Callee, Function, Incoming, Operand, Statement, TypeId};
use crate::{Cause, Exception, Position, limits};

struct Frame<'a> {
    number: usize,
    function: &'a Function,
    call_site: Origin,
    arguments: Vec<Value>,
    results: Vec<Option<Value>>,
    /// Where each block of the function starts in the graph, once something jumps to it.
    entries: Vec<Option<BlockId>>,
    /// The blocks still to lower, by their rank.
    pending: BTreeSet<(Option<usize>, usize)>,
    /// The unfinished blocks that return, each with its value.
    returns: Vec<(BlockId, Value)>,
}

impl Frame<'_> {
    fn phis(&self, block: usize) -> Vec<(usize, TypeId, &[Incoming])> {
        let phi = |index: usize| match &self.function.statements[index] {
            Statement::Phi(ty, edges) => Some((index, *ty, &edges[..])),
            _ => None,
        };
        let statements = self.function.blocks.ranges[block].clone();
        statements.filter_map(phi).collect()
    }
}

impl<'a> Lowering<'a> {
    /// Lowers a call at the current block. With no `result` type, its returns end the kernel.
    pub(super) fn inline(
        &mut self,
        number: usize,
        mut arguments: Vec<Value>,
        result: Option<TypeId>,
    ) -> Lowered {
        if self.callers.contains(&number) {
            return Err(Cause::Recursion.into());
        }
        Cause::bound(self.callers.len() + 1, limits::CALL_DEPTH, "nested calls")?;
        let function = &self.program.functions[number];
        self.spend(function.statements.len())?;
        if let Some(tuple) = function.varargs {
            let rest = arguments.split_off(function.arity - 1);
            arguments.push(self.construct(tuple, &rest)?);
        }
        let mut frame = Frame {
            number,
            function,
            call_site: self.build.origin,
            arguments,
            results: vec![None; function.statements.len()],
            entries: vec![None; function.blocks.ranges.len()],
            pending: BTreeSet::new(),
            returns: Vec::new(),
        };
        self.jump(&mut frame, None, 0)?;

        self.callers.push(number);
        while let Some((_, block)) = frame.pending.pop_first() {
            self.attempt(|this| this.lower_block(&mut frame, block))?;
        }
        self.callers.pop();
        self.build.origin = frame.call_site;
        self.join(frame.returns, result.ok_or(Stop::Diverged)?)
    }

    /// Goes on from all of a call's returns.
    fn join(&mut self, returns: Vec<(BlockId, Value)>, ty: TypeId) -> Lowered {
        match &returns[..] {
            [] => return Err(Stop::Diverged),
            [(block, value)] => {
                self.build.block = *block;
                return self.narrow(value, ty);
            }
            _ => {}
        }
        let target = self.build.graph.add_block();
        for (block, value) in returns {
            self.build.block = block;
            self.attempt(|this| {
                let arguments = this.coerce(&value, ty)?.scalars.to_vec();
                this.build.finish(Exit::Jump(Edge { target, arguments }));
                Ok(())
            })?;
        }
        self.build.block = target;
        self.add_parameters(target, ty)
    }

    fn add_parameters(&mut self, block: BlockId, ty: TypeId) -> Lowered {
        self.spend(self.types.parts(ty))?;
        let (graph, origin) = (&mut *self.build.graph, self.build.origin);
        let scalars = self.types.scalars(ty).into_iter();
        let parameters = scalars.map(|scalar| graph.add_parameter(block, scalar, origin));
        Ok(Value::new(ty, parameters))
    }

    fn locate(&mut self, frame: &Frame, index: usize) {
        let position = Position {
            function: frame.number,
            statement: index + 1,
        };
        self.build.origin = self.build.graph.add_origin(frame.call_site, position);
    }

    fn operand(&self, frame: &Frame, operand: Operand) -> Lowered {
        match operand {
            Operand::Argument(index) => Ok(frame.arguments[index].clone()),
            Operand::Constant(index) => Ok(self.constants[index].clone()),
            Operand::Result(index) => frame.results[index].clone().ok_or_else(|| {
                Cause::Malformed(format!("%{} is used before it is defined", index + 1)).into()
            }),
        }
    }

    /// Ends the current block with the edge that leaves statement `from` for statement `to`.
    fn jump(&mut self, frame: &mut Frame, from: Option<usize>, to: usize) -> Lowered<()> {
        let block = frame.function.blocks.containing[to];
        self.spend(frame.function.blocks.ranges[block].len())?;
        let mut arguments = Vec::new();
        let mut phis = Vec::new();
        for (index, ty, edges) in frame.phis(block) {
            self.locate(frame, index);
            let value = match edges.iter().find(|edge| Some(edge.0) == from) {
                Some(&(_, operand)) => self.coerce(&self.operand(frame, operand)?, ty)?,
                None => self.undefined(ty)?,
            };
            arguments.extend(value.scalars.iter());
            phis.push((index, ty));
        }
        let target = match frame.entries[block] {
            Some(target) => target,
            None => self.open(frame, block, &phis)?,
        };
        self.build.finish(Exit::Jump(Edge { target, arguments }));
        Ok(())
    }

    fn open(
        &mut self,
        frame: &mut Frame,
        block: usize,
        phis: &[(usize, TypeId)],
    ) -> Lowered<BlockId> {
        let entry = self.build.graph.add_block();
        for &(index, ty) in phis {
            self.locate(frame, index);
            frame.results[index] = Some(self.add_parameters(entry, ty)?);
        }
        frame.entries[block] = Some(entry);
        let rank = frame.function.blocks.rank[block];
        frame.pending.insert((rank, block));
        Ok(entry)
    }

    fn lower_block(&mut self, frame: &mut Frame<'a>, block: usize) -> Lowered<()> {
        self.build.block = frame.entries[block].ok_or(Stop::Diverged)?;
        let function = frame.function;
        let statements = function.blocks.ranges[block].clone();
        for index in statements.clone() {
            self.locate(frame, index);
            match function.statements[index] {
                Statement::Nop | Statement::Phi(..) => {}
                Statement::Call(ty, callee, ref operands) => {
                    let operands = operands.iter().map(|&x| self.operand(frame, x));
                    let operands = operands.collect::<Lowered<_>>()?;
                    frame.results[index] = Some(self.call(callee, ty, operands)?);
                }
                Statement::Goto(target) => return self.jump(frame, Some(index), target),
                Statement::Unless(condition, target) => {
                    return self.branch(frame, index, condition, target);
                }
                Statement::Return(operand) => {
                    let value = self.operand(frame, operand)?;
                    frame.returns.push((self.build.block, value));
                    return Ok(());
                }
                Statement::Throw(thrower) => {
                    self.locate(frame, thrower);
                    return Err(Stop::Throw(Exception::Thrown));
                }
                // Inference proved that what came before throws, as a failed type check would.
                Statement::Unreachable => return Err(Stop::Throw(Exception::TypeError)),
                Statement::Refuse => return Err(Cause::Refused.into()),
            }
        }
        self.jump(frame, Some(statements.end - 1), statements.end)
    }

    fn branch(
        &mut self,
        frame: &mut Frame,
        index: usize,
        condition: Operand,
        otherwise: usize,
    ) -> Lowered<()> {
        let condition = self.condition(&self.operand(frame, condition)?)?;
        if let Some(bits) = self.build.graph.as_constant(condition) {
            let target = if bits == 1 { index + 1 } else { otherwise };
            return self.jump(frame, Some(index), target);
        }
        let taken = self.build.divert_if(condition);
        self.attempt(|this| this.jump(frame, Some(index), otherwise))?;
        self.build.block = taken;
        self.jump(frame, Some(index), index + 1)
    }

    fn call(&mut self, callee: Callee, ty: TypeId, operands: Vec<Value>) -> Lowered {
        self.spend(operands.len())?;
        match callee {
            Callee::Primitive(primitive) => self.primitive(primitive, ty, &operands),
            Callee::Function(number) => self.inline(number, operands, Some(ty)),
            Callee::IsA(test) => {
                let passes = self.passes(&operands[0], &self.program.tests[test])?;
                self.result(ty, &[passes])
            }
            Callee::Assert(test) => {
                let passes = self.passes(&operands[0], &self.program.tests[test])?;
                let fails = self.build.not(passes);
                self.build.throw_if(fails, Exception::TypeError);
                self.narrow(&operands[0], ty)
            }
        }
    }
}
