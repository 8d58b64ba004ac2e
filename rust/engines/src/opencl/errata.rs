//! Keeps a module away from what Intel's CPU compiler gets wrong.
//!
//! Its pass `sycl-kernel-wg-loop-bound` turns a kernel's first checks on an item's id into the bounds
//! of the loop over a group. That saves masking, and is right for `id < n`, unsigned. Where it must
//! solve for the id it errs: given `i + 1 <= m && j + 1 <= n`, it skips items that are in range.
//!
//! So [`bounds`] gives the usual checks the form that it gets right. The pass gives up on an
//! operation that it cannot invert, and so in every other comparison, an operand that may depend on
//! an id is or-ed with the global offset, which is always zero here.

#![forbid(unsafe_code)]

mod bounds;
mod flow;

use std::collections::{HashMap, HashSet};

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};

use crate::{Error, Result};
use flow::{Graph, body, ids, reach};

/// Part of the device's identity, so that a change here retires the saved binaries.
pub const REVISION: u32 = 2;

/// A module that computes the same as `spirv`.
pub fn avoid(spirv: &[Word]) -> Result<Vec<Word>> {
    let module = dr::load_words(spirv).map_err(|error| Error::Build(error.to_string()))?;
    check_names(&module)?;
    let mut module = bounds::restate(module);
    let exposed = Values::new(&module).exposed(&module);
    if exposed.is_empty() {
        return Ok(module.assemble());
    }
    let mut functions = std::mem::take(&mut module.functions);
    let mut veil = Veil::new(module);
    for block in functions
        .iter_mut()
        .flat_map(|function| &mut function.blocks)
    {
        for mut instruction in std::mem::take(&mut block.instructions) {
            let (compared, key) = (compared(&instruction), instruction.result_id);
            for operand in instruction.operands[..compared]
                .iter_mut()
                .filter_map(Operand::id_ref_any_mut)
            {
                if let Some(&integer) = exposed.get(&(key, *operand)) {
                    *operand = veil.hide(*operand, integer, &mut block.instructions);
                }
            }
            // A merge must stay just before its branch, and a kernel can do without.
            if instruction.class.opcode != Op::SelectionMerge {
                block.instructions.push(instruction);
            }
        }
    }
    Ok(Module {
        functions,
        ..veil.builder.module()
    }
    .assemble())
}

/// The vectoriser keeps kernels' names in a list with commas, and aborts if one holds a comma.
fn check_names(module: &Module) -> Result<()> {
    let mut operands = module.entry_points.iter().flat_map(|entry| &entry.operands);
    match operands
        .find(|operand| matches!(operand, Operand::LiteralString(name) if name.contains(',')))
    {
        Some(name) => Err(Error::Build(format!(
            "Intel's CPU compiler cannot take the comma in the kernel name {name}"
        ))),
        None => Ok(()),
    }
}

/// How many of an instruction's first operands are integers that it compares.
fn compared(instruction: &Instruction) -> usize {
    match instruction.class.opcode {
        Op::Switch => 1,
        opcode if (Op::IEqual as u32..=Op::SLessThanEqual as u32).contains(&(opcode as u32)) => 2,
        _ => 0,
    }
}

fn built_ins(module: &Module) -> impl Iterator<Item = (Word, BuiltIn)> {
    module
        .annotations
        .iter()
        .filter_map(|annotation| match annotation.operands[..] {
            [Operand::IdRef(variable), _, Operand::BuiltIn(built_in)] => Some((variable, built_in)),
            _ => None,
        })
}

struct Values<'a> {
    definitions: HashMap<Word, &'a Instruction>,
    built_ins: HashMap<Word, BuiltIn>,
}

impl<'a> Values<'a> {
    fn new(module: &'a Module) -> Self {
        let definitions = module
            .all_inst_iter()
            .filter_map(|instruction| Some((instruction.result_id?, instruction)));
        Self {
            definitions: definitions.collect(),
            built_ins: built_ins(module).collect(),
        }
    }

    fn type_of(&self, value: Word) -> Option<&'a Instruction> {
        self.definitions
            .get(&self.definitions.get(&value)?.result_type?)
            .copied()
    }

    /// The operands to hide, by their comparison's id and their own, each with its type.
    fn exposed(&self, module: &Module) -> HashMap<(Option<Word>, Word), Word> {
        let varying = self.varying(module);
        let comparisons = module
            .functions
            .iter()
            .flat_map(body)
            .filter(|instruction| !self.is_plain_bound(instruction));
        let operands = comparisons.flat_map(|comparison| {
            ids(comparison)
                .take(compared(comparison))
                .map(|id| (comparison.result_id, id))
        });
        let integer = |id| {
            self.type_of(id)
                .filter(|kind| kind.class.opcode == Op::TypeInt)?
                .result_id
        };
        operands
            .filter(|(_, id)| varying.contains(id))
            .filter_map(|key| Some((key, integer(key.1)?)))
            .collect()
    }

    /// The values in which the compiler might find an id. Calls and private memory are not followed.
    fn varying(&self, module: &Module) -> HashSet<Word> {
        use BuiltIn::*;
        let uniform = [
            WorkDim,
            GlobalSize,
            GlobalOffset,
            WorkgroupSize,
            NumWorkgroups,
            WorkgroupId,
        ];
        let mut roots: Vec<Word> = built_ins(module)
            .filter(|(_, kind)| !uniform.contains(kind))
            .map(|(id, _)| id)
            .collect();
        let kernels: HashSet<Word> = module
            .entry_points
            .iter()
            .filter_map(|entry| ids(entry).next())
            .collect();
        let mut users = Graph::new();
        for function in &module.functions {
            if function.def_id().is_some_and(|id| !kernels.contains(&id)) {
                roots.extend(
                    function
                        .parameters
                        .iter()
                        .filter_map(|parameter| parameter.result_id),
                );
            }
            for (result, instruction) in
                body(function).filter_map(|instruction| Some((instruction.result_id?, instruction)))
            {
                match instruction.class.opcode {
                    Op::Variable | Op::FunctionCall => roots.push(result),
                    _ => ids(instruction)
                        .for_each(|operand| users.entry(operand).or_default().push(result)),
                }
            }
        }
        reach(roots, &users)
    }

    /// Whether it is `id < n`, unsigned, of a global id.
    fn is_plain_bound(&self, comparison: &Instruction) -> bool {
        comparison.class.opcode == Op::ULessThan
            && ids(comparison)
                .next()
                .is_some_and(|id| self.distance_from_global_id(id) == Some(0))
    }

    /// `k`, if the value is a global id plus the constant `k`.
    fn distance_from_global_id(&self, mut value: Word) -> Option<u64> {
        let mut offset = 0_u64;
        loop {
            let definition = self.definitions.get(&value)?;
            let operand = |index| self.definitions.get(&ids(definition).nth(index)?);
            match (
                definition.class.opcode,
                operand(1).map(|constant| (constant.class.opcode, &constant.operands[..])),
            ) {
                (Op::IAdd, Some((Op::Constant, &[Operand::LiteralBit64(step)]))) => {
                    offset = offset.wrapping_add(step)
                }
                (Op::ISub, Some((Op::Constant, &[Operand::LiteralBit64(step)]))) => {
                    offset = offset.wrapping_sub(step)
                }
                (Op::CompositeExtract | Op::Load, _) => {}
                _ => {
                    let is_id = self.built_ins.get(&value) == Some(&BuiltIn::GlobalInvocationId);
                    return is_id.then_some(offset);
                }
            }
            value = ids(definition).next()?;
        }
    }
}

/// Makes the instructions that hide a value.
struct Veil {
    builder: Builder,
    word: Word,
    vector: Word,
    global_offset: Word,
}

impl Veil {
    fn new(module: Module) -> Self {
        let declared = built_ins(&module).find(|&(_, kind)| kind == BuiltIn::GlobalOffset);
        let mut builder = Builder::new_from_module(module);
        let word = builder.type_int(64, 0);
        let vector = builder.type_vector(word, 3);
        let global_offset = declared.map(|(variable, _)| variable).unwrap_or_else(|| {
            let pointer = builder.type_pointer(None, StorageClass::Input, vector);
            let variable = builder.variable(pointer, None, StorageClass::Input, None);
            builder.decorate(
                variable,
                Decoration::BuiltIn,
                [BuiltIn::GlobalOffset.into()],
            );
            builder.decorate(variable, Decoration::Constant, []);
            variable
        });
        for entry in &mut builder.module_mut().entry_points {
            if !entry.operands.contains(&Operand::IdRef(global_offset)) {
                entry.operands.push(Operand::IdRef(global_offset));
            }
        }
        Self {
            builder,
            word,
            vector,
            global_offset,
        }
    }

    fn hide(&mut self, value: Word, integer: Word, block: &mut Vec<Instruction>) -> Word {
        use Operand::{IdRef, LiteralBit32};
        let mut emit = |opcode, kind, operands| {
            let id = self.builder.id();
            block.push(Instruction::new(opcode, Some(kind), Some(id), operands));
            id
        };
        let offsets = emit(Op::Load, self.vector, vec![IdRef(self.global_offset)]);
        let mut zero = emit(
            Op::CompositeExtract,
            self.word,
            vec![IdRef(offsets), LiteralBit32(0)],
        );
        if integer != self.word {
            zero = emit(Op::UConvert, integer, vec![IdRef(zero)]);
        }
        emit(Op::BitwiseOr, integer, vec![IdRef(value), IdRef(zero)])
    }
}
