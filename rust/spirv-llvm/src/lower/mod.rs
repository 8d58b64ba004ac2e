//! From SPIR-V to the language of [`crate::ir`]. This file holds what the families of instructions
//! share.
//!
//! A SPIR-V value becomes the list of its scalars, and every call is inlined. Most instructions are
//! a *formula* on scalars, which is applied to each lane of a vector.

mod arithmetic;
mod atomic;
mod composite;
mod conversion;
mod flow;
mod global;
mod group;
mod memory;
mod opencl;
mod parameters;

use std::collections::HashMap;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::error::{Error, Problem, Result, fits};
use crate::ir::{Builder, ENTRY, Kernel, Liveness, Program, Scalar, Term};
use crate::read::{EntryPoint, Module, Operands, Type};

/// What lowering must know of the target.
#[derive(Clone, Copy)]
pub struct Options {
    /// Whether the maths library has `sinpi`, `cospi` and `rsqrt`, which C's lacks.
    pub has_gpu_maths: bool,
    /// Whether an integer division by zero, or one that overflows, would end the process.
    pub division_traps: bool,
}

pub fn lower(module: &Module, options: Options) -> Result<Program, Error> {
    let (mut tables, mut kernels) = (global::Tables::default(), Vec::new());
    for entry in &module.entry_points {
        kernels.push(lower_kernel(module, entry, options, &mut tables)?);
    }
    Ok(Program {
        tables: tables.list,
        kernels,
    })
}

fn lower_kernel(
    module: &Module,
    entry: &EntryPoint,
    options: Options,
    tables: &mut global::Tables,
) -> Result<Kernel, Error> {
    let builder = Builder::new(Kernel {
        name: entry.name.into(),
        ..Kernel::default()
    });
    builder.enter(builder.add_block());
    let mut lowering = Lowering {
        module,
        build: &builder,
        options,
        tables,
        local_variables: HashMap::new(),
        calls: Vec::new(),
        frame: flow::Frame::default(),
        origins: Vec::new(),
        expression_depth: 0,
    };
    lowering.at(entry.declaration, |lowering| lowering.start(entry.function))?;
    lowering.inline_calls()?;
    lowering.check_dominance(entry)?;
    Ok(builder.finish())
}

/// A SPIR-V value.
#[derive(Clone)]
struct Data<'a> {
    ty: &'a Type,
    scalars: Vec<Term<'a>>,
}

/// Whether a family of instructions holds an instruction, and has lowered it.
type Taken = Result<bool>;

struct Lowering<'a> {
    module: &'a Module<'a>,
    build: &'a Builder,
    options: Options,
    tables: &'a mut global::Tables,
    /// The addresses of the variables in local memory that this kernel has named.
    local_variables: HashMap<Word, Term<'a>>,
    /// The kernel's own function, and each call that has been met.
    calls: Vec<flow::Call<'a>>,
    frame: flow::Frame<'a>,
    /// Each instruction, with the number of values that had been made before it.
    origins: Vec<(usize, &'a Instruction)>,
    expression_depth: u64,
}

impl<'a> Lowering<'a> {
    /// Does the work for `inst`, and blames it for whatever goes wrong.
    fn at(
        &mut self,
        inst: &'a Instruction,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<(), Error> {
        let before = self.build.kernel().nodes.len();
        self.origins.push((before, inst));
        let outcome = work(self).and_then(|()| fits(self.build.is_sound()));
        let made = self.build.kernel().nodes.len() - before;
        let steps = made + inst.operands.len() + 1;
        outcome
            .and_then(|()| self.module.spend(steps))
            .map_err(|problem| problem.at(inst))
    }

    fn instruction(&mut self, inst: &'a Instruction) -> Result<()> {
        let taken = is_hint(inst.class.opcode)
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
            .ok_or_else(|| Problem::unsupported("this instruction"))
    }

    fn check_dominance(&self, entry: &EntryPoint) -> Result<(), Error> {
        let liveness = Liveness::of(&self.build.kernel());
        let liveness = liveness.map_err(|problem| problem.at(entry.declaration))?;
        let Some(value) = liveness.entering[ENTRY].first() else {
            return Ok(());
        };
        let later = self
            .origins
            .partition_point(|&(before, _)| before <= value.0);
        let problem = Problem::damaged("it does not run on every path to where it is used");
        Err(problem.at(self.origins[later - 1].1))
    }

    fn data(&mut self, id: Word) -> Result<Data<'a>> {
        let data = match self.frame.values.get(&id) {
            Some(data) => data.clone(),
            None => self.global(id)?,
        };
        self.module.spend(data.scalars.len()).map(|()| data)
    }

    fn operand(&mut self, inst: &Instruction, index: usize) -> Result<Data<'a>> {
        self.data(inst.id(index)?)
    }

    /// The operands from `first` on.
    fn operands(&mut self, inst: &Instruction, first: usize) -> Result<Vec<Data<'a>>> {
        inst.ids(first)?
            .into_iter()
            .map(|id| self.data(id))
            .collect()
    }

    /// An operand that must be one scalar.
    fn term(&mut self, inst: &Instruction, index: usize) -> Result<Term<'a>> {
        self.operand(inst, index)?.single()
    }

    fn result_type(&self, inst: &Instruction) -> Result<&'a Type> {
        self.module.sized(inst.type_id()?)
    }

    /// Gives `inst` its result, whose scalars must be those of its type.
    fn define(&mut self, inst: &Instruction, scalars: Vec<Term<'a>>) -> Result<()> {
        let data = self.typed(self.result_type(inst)?, scalars)?;
        self.frame.values.insert(inst.result()?, data);
        Ok(())
    }

    fn typed(&self, ty: &'a Type, scalars: Vec<Term<'a>>) -> Result<Data<'a>> {
        let wanted = self.module.leaves(ty)?.into_iter().map(|leaf| leaf.scalar);
        fits(wanted.eq(scalars.iter().map(|term| term.scalar)))?;
        Ok(Data { ty, scalars })
    }

    /// Defines `inst`'s result lane by lane. The formula takes the type of a lane of the result,
    /// and that lane of each operand. A scalar operand is the same in all lanes.
    fn each_lane(
        &mut self,
        inst: &Instruction,
        operands: &[Data<'a>],
        mut formula: impl FnMut(Scalar, &[Term<'a>]) -> Result<Term<'a>>,
    ) -> Result<()> {
        let ty = self.result_type(inst)?;
        let (scalar, lanes) = (self.module.lane(ty)?, ty.leaves as usize);
        let lane = |index| {
            let pick = |data: &Data<'a>| match data.ty.is_vector() && data.scalars.len() == lanes {
                true => Ok(data.scalars[index]),
                false => data.single(),
            };
            formula(
                scalar,
                &operands.iter().map(pick).collect::<Result<Vec<_>>>()?,
            )
        };
        let scalars = (0..lanes).map(lane).collect::<Result<_>>()?;
        self.define(inst, scalars)
    }
}

impl<'a> Data<'a> {
    fn single(&self) -> Result<Term<'a>> {
        fits(self.ty.scalar().is_some()).map(|()| self.scalars[0])
    }
}

fn is_hint(op: Op) -> bool {
    use Op::*;
    matches!(op, Nop | Line | NoLine | LoopMerge | SelectionMerge)
        || matches!(op, LifetimeStart | LifetimeStop | AssumeTrueKHR)
}
