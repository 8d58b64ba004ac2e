//! Rules of SPIR-V's form that translating would not notice: the order of instructions, and what
//! declarations may refer to. A module that breaks one was not written as its author meant.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Capability, Op, Word};

use super::{Operands, each};
use crate::error::{Error, Problem, Result, fits};

/// Capabilities from this number on belong to vendors' extensions.
const FIRST_OF_VENDORS: u32 = 5000;

/// The parts of a module, in their order. Each function has the last three anew.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Section {
    #[default]
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Debugging,
    Annotations,
    Declarations,
    Parameters,
    Variables,
    Code,
}

impl Section {
    /// Moves on to the section of the next instruction, unless that is an earlier one. rspirv's
    /// loader would quietly put such an instruction where it belongs.
    pub fn admit(&mut self, op: Op) -> bool {
        let is_inside = *self >= Self::Parameters;
        let section = match op {
            Op::Line | Op::NoLine | Op::ExtInst => return true,
            Op::Function => {
                *self = Self::Parameters;
                return true;
            }
            Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel => Self::MemoryModel,
            Op::EntryPoint => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::FunctionParameter => Self::Parameters,
            Op::Label if *self == Self::Parameters => Self::Variables,
            Op::Variable if is_inside => Self::Variables,
            Op::Variable => Self::Declarations,
            Op::Undef => return true,
            _ if op.is_debug() => Self::Debugging,
            _ if op.is_annotation() => Self::Annotations,
            _ if op.is_type() || op.is_constant() => Self::Declarations,
            _ => Self::Code,
        };
        std::mem::replace(self, section) <= section
    }
}

pub fn check(module: &Module) -> Result<(), Error> {
    let defined = |inst| Some((Instruction::result(inst).ok()?, inst));
    let globals: HashMap<Word, &Instruction> =
        module.global_inst_iter().filter_map(defined).collect();
    let kernels: HashSet<Word> = (module
        .entry_points
        .iter()
        .filter_map(|entry| entry.id(1).ok()))
    .collect();
    let extensions: HashSet<&str> = (module
        .extensions
        .iter()
        .filter_map(|inst| inst.string(0).ok()))
    .collect();
    each(&module.capabilities, |inst| {
        check_capability(inst, &extensions)
    })?;
    each(&module.ext_inst_imports, check_import)?;
    each(&module.execution_modes, |inst| {
        require(
            kernels.contains(&inst.id(0)?),
            "its function is no entry point",
        )
    })?;
    each(&module.annotations, |inst| check_annotation(inst, &globals))?;
    (module.functions.iter()).try_for_each(|function| {
        each(&function.def, |def| {
            check_signature(def, function, &globals)
        })
    })
}

fn require(rule: bool, otherwise: impl Into<String>) -> Result<()> {
    rule.then_some(())
        .ok_or_else(|| Problem::damaged(otherwise))
}

fn check_capability(inst: &Instruction, extensions: &HashSet<&str>) -> Result<()> {
    let Some(operand @ &Operand::Capability(capability)) = inst.operands.first() else {
        return Ok(());
    };
    if is_for_shaders(capability) {
        return Err(Problem::unsupported(format!(
            "{capability:?}, which only shaders have,"
        )));
    }
    match &operand.required_extensions()[..] {
        any_of @ [first, ..] if capability as u32 >= FIRST_OF_VENDORS => require(
            any_of.iter().any(|name| extensions.contains(name)),
            format!("{capability:?} needs the extension {first}"),
        ),
        _ => Ok(()),
    }
}

/// Every capability of graphics implies `Matrix`.
fn is_for_shaders(capability: Capability) -> bool {
    let implied = Operand::from(capability).required_capabilities();
    capability == Capability::Matrix || implied.into_iter().any(is_for_shaders)
}

fn check_import(inst: &Instruction) -> Result<()> {
    match inst.string(0)? {
        "OpenCL.std" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => Ok(()),
        name if name.starts_with("NonSemantic.") => Ok(()),
        name => Err(Problem::unsupported(format!("the instruction set {name}"))),
    }
}

fn check_annotation(inst: &Instruction, globals: &HashMap<Word, &Instruction>) -> Result<()> {
    let target = globals.get(&inst.id(0).unwrap_or_default());
    match (inst.class.opcode, inst.operands.last()) {
        (Op::GroupDecorate | Op::GroupMemberDecorate, _) => require(
            target.is_some_and(|group| group.class.opcode == Op::DecorationGroup),
            "its first operand is no decoration group",
        ),
        (Op::Decorate, Some(&Operand::BuiltIn(built_in))) => {
            let pointer = target.and_then(|variable| globals.get(&variable.result_type?));
            let pointee = pointer.and_then(|pointer| globals.get(&pointer.id(1).ok()?));
            let is_vector = pointee.is_some_and(|ty| ty.class.opcode == Op::TypeVector);
            require(
                !(is_vector && is_scalar(built_in)),
                format!("the type of {built_in:?} is a scalar"),
            )
        }
        _ => Ok(()),
    }
}

fn is_scalar(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, WorkDim | GlobalLinearId | LocalInvocationIndex)
        || (SubgroupSize as u32..=SubgroupLocalInvocationId as u32).contains(&(built_in as u32))
}

fn check_signature(
    def: &Instruction,
    function: &Function,
    globals: &HashMap<Word, &Instruction>,
) -> Result<()> {
    let id = def.id(1)?;
    let declared = globals
        .get(&id)
        .filter(|ty| ty.class.opcode == Op::TypeFunction);
    let declared = declared.ok_or_else(|| Problem::unknown(id, "function type"))?;
    let own = std::iter::once(def).chain(&function.parameters);
    fits(
        own.map(|inst| inst.result_type)
            .eq(declared.ids(0)?.into_iter().map(Some)),
    )
}
