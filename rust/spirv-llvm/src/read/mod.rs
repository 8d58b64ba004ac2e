//! A module's declarations, by id. Nothing here recurses, so types and constants may nest freely.

mod constants;
mod decorations;
mod form;
mod operands;
mod parse;
mod types;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{AddressingModel, ExecutionModel, MemoryModel, Op, Word};

pub use constants::Constant;
pub use decorations::Decorations;
pub use operands::Operands;
pub use parse::{Parsed, parse};
pub use types::{Kind, Type};

use crate::error::{Error, Problem, Result, bound};
use crate::limits;

/// A value that is declared outside all functions.
pub enum Global<'a> {
    /// A constant, with the id of its type.
    Constant(Word, Constant),
    Variable(&'a Instruction),
    /// An `OpSpecConstantOp`, as the instruction that it stands for.
    Expression(&'a Instruction),
}

pub struct EntryPoint<'a> {
    pub name: &'a str,
    pub function: &'a Function,
    pub declaration: &'a Instruction,
}

#[derive(Default)]
pub struct Module<'a> {
    pub entry_points: Vec<EntryPoint<'a>>,
    types: HashMap<Word, Type>,
    globals: HashMap<Word, Global<'a>>,
    functions: HashMap<Word, &'a Function>,
    decorations: HashMap<Word, Decorations>,
    instruction_sets: HashMap<Word, &'a str>,
    work: Cell<u64>,
}

impl<'a> Module<'a> {
    pub fn new(parsed: &'a Parsed) -> Result<Self, Error> {
        let (source, mut module) = (&parsed.module, Self::default());
        check_ids(parsed)?;
        let missing = || Problem::damaged("it has no OpMemoryModel").within("the module");
        each(
            [source.memory_model.as_ref().ok_or_else(missing)?],
            check_model,
        )?;
        form::check(source)?;
        each(&source.annotations, |inst| module.annotate(inst))?;
        each(&source.ext_inst_imports, |inst| {
            module
                .instruction_sets
                .insert(inst.result()?, inst.string(0)?);
            Ok(())
        })?;
        each(&source.types_global_values, |inst| module.declare(inst))?;
        each(&parsed.expressions, |inst| {
            module
                .globals
                .insert(inst.result()?, Global::Expression(inst));
            Ok(())
        })?;
        let identified = |function: &'a Function| Some((function.def_id()?, function));
        module.functions = source.functions.iter().filter_map(identified).collect();
        let mut names = HashSet::new();
        each(&source.entry_points, |inst| {
            let entry = module.entry_point(inst)?;
            if !names.insert(entry.name) {
                return Err(Problem::damaged("two kernels have one name"));
            }
            module.entry_points.push(entry);
            Ok(())
        })?;
        Ok(module)
    }

    fn declare(&mut self, inst: &'a Instruction) -> Result<()> {
        match inst.class.opcode {
            Op::Line | Op::NoLine => Ok(()),
            Op::Variable => {
                self.globals.insert(inst.result()?, Global::Variable(inst));
                Ok(())
            }
            op if op.is_type() => self.declare_type(inst),
            _ => self.declare_constant(inst),
        }
    }

    fn entry_point(&self, declaration: &'a Instruction) -> Result<EntryPoint<'a>> {
        match declaration.operands.first() {
            Some(Operand::ExecutionModel(ExecutionModel::Kernel)) => Ok(EntryPoint {
                name: declaration.string(2)?,
                function: self.function(declaration.id(1)?)?,
                declaration,
            }),
            model => Err(Problem::unsupported(format!(
                "a {} entry point",
                model.map(Operand::to_string).unwrap_or_default()
            ))),
        }
    }

    pub fn global(&self, id: Word) -> Option<&Global<'a>> {
        self.globals.get(&id)
    }

    /// A function that has a body.
    pub fn function(&self, id: Word) -> Result<&'a Function> {
        match self.functions.get(&id) {
            None => Err(Problem::unknown(id, "function")),
            Some(function) if function.blocks.is_empty() => {
                Err(Problem::unsupported(format!("the imported function %{id}")))
            }
            Some(function) => Ok(function),
        }
    }

    pub fn instruction_set(&self, id: Word) -> Result<&'a str> {
        let set = self.instruction_sets.get(&id).copied();
        set.ok_or_else(|| Problem::unknown(id, "instruction set"))
    }

    /// Counts steps whose number the module's size does not bound.
    pub fn spend(&self, steps: usize) -> Result<()> {
        self.work.set(self.work.get() + steps as u64);
        bound(self.work.get(), limits::WORK, "steps of translation")
    }
}

fn each<'a>(
    instructions: impl IntoIterator<Item = &'a Instruction>,
    mut visit: impl FnMut(&'a Instruction) -> Result<()>,
) -> Result<(), Error> {
    instructions
        .into_iter()
        .try_for_each(|inst| visit(inst).map_err(|problem| problem.at(inst)))
}

fn check_ids(parsed: &Parsed) -> Result<(), Error> {
    let mut seen = HashSet::new();
    each(
        parsed.module.all_inst_iter().chain(&parsed.expressions),
        |inst| match inst.result_id {
            Some(id) if !seen.insert(id) => Err(Problem::damaged("its id is defined twice")),
            _ => Ok(()),
        },
    )
}

fn check_model(inst: &Instruction) -> Result<()> {
    let wanted = [
        AddressingModel::Physical64.into(),
        MemoryModel::OpenCL.into(),
    ];
    match inst
        .operands
        .iter()
        .zip(&wanted)
        .find(|(given, wanted)| given != wanted)
    {
        Some((given, _)) => Err(Problem::unsupported(format!("the model {given}"))),
        None => Ok(()),
    }
}
