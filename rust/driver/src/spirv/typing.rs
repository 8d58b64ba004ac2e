//! Checks the types of the common instructions, and that each phi names its block's predecessors.
//!
//! This is no full validator. It covers what a damaged word most often breaks, and accepts any
//! instruction that it does not know.

use std::collections::{BTreeSet, HashMap};

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};

use super::ids::{Definitions, ids};

/// Requires that the ids have been checked.
pub fn check(module: &Module, definitions: &Definitions) -> Result<(), String> {
    let typing = Typing(definitions);
    let complain = |instruction: &Instruction| {
        let id = instruction.result_id.map(|id| format!(" of id {id}"));
        Err(format!(
            "the operands of the Op{}{} do not fit it",
            instruction.class.opname,
            id.unwrap_or_default()
        ))
    };
    for global in &module.types_global_values {
        if typing.global(global) != Some(true) {
            return complain(global);
        }
    }
    for function in &module.functions {
        let misfit = |instruction: &&Instruction| typing.local(instruction, function) != Some(true);
        if let Some(instruction) = function
            .all_inst_iter()
            .find(misfit)
            .or_else(|| stray_phi(function))
        {
            return complain(instruction);
        }
    }
    Ok(())
}

/// A phi that does not have one value for each predecessor of its block.
fn stray_phi(function: &Function) -> Option<&Instruction> {
    let mut predecessors: HashMap<Word, BTreeSet<Word>> = HashMap::new();
    for block in &function.blocks {
        for target in block.instructions.last().into_iter().flat_map(ids) {
            predecessors
                .entry(target)
                .or_default()
                .extend(block.label_id());
        }
    }
    function.blocks.iter().find_map(|block| {
        let expected = predecessors.remove(&block.label_id()?).unwrap_or_default();
        let mut phis = block
            .instructions
            .iter()
            .filter(|instruction| instruction.class.opcode == Op::Phi);
        phis.find(|phi| ids(phi).skip(1).step_by(2).collect::<BTreeSet<_>>() != expected)
    })
}

/// Each check gives `Some(true)` for an instruction that fits.
struct Typing<'a>(&'a Definitions<'a>);

impl Typing<'_> {
    fn of(&self, value: Word) -> Option<Word> {
        self.0.get(value)?.result_type
    }

    /// The ids in a type's declaration, if `opcode` declares it.
    fn parts(&self, id: Word, opcode: Op) -> Option<impl Iterator<Item = Word>> {
        self.0
            .get(id)
            .filter(|declaration| declaration.class.opcode == opcode)
            .map(ids)
    }

    fn pointee(&self, pointer: Word) -> Option<Word> {
        self.parts(pointer, Op::TypePointer)?.next()
    }

    /// Whether a type is a scalar that `opcode` declares, or a vector of them.
    fn is(&self, id: Word, opcode: Op) -> bool {
        let element = self
            .parts(id, Op::TypeVector)
            .and_then(|mut parts| parts.next());
        self.parts(element.unwrap_or(id), opcode).is_some()
    }

    fn constant(&self, id: Word) -> Option<u64> {
        self.0
            .get(id)
            .filter(|constant| constant.class.opcode == Op::Constant)?
            .operands
            .first()
            .and_then(literal)
    }

    /// The type of a composite's member. Only a structure needs to know the index.
    fn member(&self, composite: Word, index: Option<u64>) -> Option<Word> {
        let declaration = self.0.get(composite)?;
        match declaration.class.opcode {
            Op::TypeStruct => ids(declaration).nth(index?.try_into().ok()?),
            Op::TypeArray | Op::TypeVector => ids(declaration).next(),
            _ => None,
        }
    }

    fn global(&self, global: &Instruction) -> Option<bool> {
        let result = global.result_type;
        Some(match global.class.opcode {
            Op::TypeInt | Op::TypeFloat => {
                matches!(literal(global.operands.first()?)?, 8 | 16 | 32 | 64)
            }
            Op::TypeVector => matches!(literal(global.operands.get(1)?)?, 2 | 3 | 4 | 8 | 16),
            Op::Constant => self.is(result?, Op::TypeInt) || self.is(result?, Op::TypeFloat),
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(result?, global)?,
            Op::Variable => self.variable(global)?,
            _ => true,
        })
    }

    /// Checks that a constant gives each member of a composite type, in that member's type.
    fn composite(&self, id: Word, constant: &Instruction) -> Option<bool> {
        let declaration = self.0.get(id)?;
        let members = match declaration.class.opcode {
            Op::TypeStruct => ids(declaration).count() as u64,
            Op::TypeArray => self.constant(ids(declaration).nth(1)?)?,
            Op::TypeVector => literal(declaration.operands.get(1)?)?,
            _ => return None,
        };
        let fits = |(index, value)| self.member(id, Some(index)) == self.of(value);
        Some(ids(constant).count() as u64 == members && (0..).zip(ids(constant)).all(fits))
    }

    fn variable(&self, variable: &Instruction) -> Option<bool> {
        let (pointer, mut initial) = (variable.result_type?, ids(variable));
        let pointee = self.pointee(pointer)?;
        Some(
            self.0.get(pointer)?.operands.first() == variable.operands.first()
                && initial.all(|id| self.of(id) == Some(pointee)),
        )
    }

    fn local(&self, instruction: &Instruction, function: &Function) -> Option<bool> {
        let result = instruction.result_type;
        let operand = |index| self.of(ids(instruction).nth(index)?);
        let uniform = |opcode| {
            Some(self.is(result?, opcode) && ids(instruction).all(|id| self.of(id) == result))
        };
        let compares = |opcode| {
            Some(
                self.is(result?, Op::TypeBool)
                    && self.is(operand(0)?, opcode)
                    && operand(0) == operand(1),
            )
        };
        let converts = |from, to| Some(self.is(operand(0)?, from) && self.is(result?, to));
        match instruction.class.opcode {
            Op::Function => {
                let parameters = function
                    .parameters
                    .iter()
                    .filter_map(|parameter| parameter.result_type);
                Some(
                    self.signature(instruction)?
                        .eq(result.into_iter().chain(parameters)),
                )
            }
            Op::FunctionCall => {
                let arguments = ids(instruction).skip(1).filter_map(|id| self.of(id));
                Some(
                    self.signature(self.0.get(ids(instruction).next()?)?)?
                        .eq(result.into_iter().chain(arguments)),
                )
            }
            // Only shaders have these.
            Op::QuantizeToF16 | Op::Kill => None,
            Op::Return => Some(self.is(function.def.as_ref()?.result_type?, Op::TypeVoid)),
            Op::ReturnValue => Some(operand(0) == function.def.as_ref()?.result_type),
            Op::Variable => self.variable(instruction),
            Op::Load => Some(self.pointee(operand(0)?) == result),
            Op::Store => Some(self.pointee(operand(0)?) == operand(1)),
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(instruction, 1),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(instruction, 2),
            Op::CompositeExtract => Some(self.nested(operand(0)?, instruction) == result),
            Op::CompositeInsert => {
                Some(self.nested(result?, instruction) == operand(0) && operand(1) == result)
            }
            Op::Phi => Some(ids(instruction).step_by(2).all(|id| self.of(id) == result)),
            Op::Select => Some(
                self.is(operand(0)?, Op::TypeBool) && operand(1) == result && operand(2) == result,
            ),
            Op::BranchConditional => Some(self.is(operand(0)?, Op::TypeBool)),
            Op::UConvert | Op::SConvert => converts(Op::TypeInt, Op::TypeInt),
            Op::FConvert => converts(Op::TypeFloat, Op::TypeFloat),
            Op::ConvertFToU | Op::ConvertFToS => converts(Op::TypeFloat, Op::TypeInt),
            Op::ConvertUToF | Op::ConvertSToF => converts(Op::TypeInt, Op::TypeFloat),
            Op::ConvertPtrToU => converts(Op::TypePointer, Op::TypeInt),
            Op::ConvertUToPtr => converts(Op::TypeInt, Op::TypePointer),
            Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::UDiv
            | Op::SDiv
            | Op::UMod
            | Op::SRem
            | Op::SMod => uniform(Op::TypeInt),
            Op::SNegate | Op::Not | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd => {
                uniform(Op::TypeInt)
            }
            Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
                uniform(Op::TypeFloat)
            }
            opcode if between(opcode, Op::LogicalEqual, Op::LogicalNot) => uniform(Op::TypeBool),
            opcode if between(opcode, Op::IEqual, Op::SLessThanEqual) => compares(Op::TypeInt),
            opcode if between(opcode, Op::FOrdEqual, Op::FUnordGreaterThanEqual) => {
                compares(Op::TypeFloat)
            }
            _ => Some(true),
        }
    }

    /// A function's result type, and then its parameters' types.
    fn signature(&self, function: &Instruction) -> Option<impl Iterator<Item = Word>> {
        self.parts(ids(function).next()?, Op::TypeFunction)
    }

    /// Checks an access chain whose indices into the pointee start at its `first` id.
    fn chain(&self, chain: &Instruction, first: usize) -> Option<bool> {
        let base = self.pointee(self.of(ids(chain).next()?)?)?;
        let reached = ids(chain).skip(first).try_fold(base, |outer, index| {
            self.member(outer, self.constant(index))
        })?;
        let integers = ids(chain)
            .skip(1)
            .all(|index| self.of(index).is_some_and(|id| self.is(id, Op::TypeInt)));
        Some(integers && self.pointee(chain.result_type?)? == reached)
    }

    /// The type that an instruction's literal indices lead to.
    fn nested(&self, composite: Word, instruction: &Instruction) -> Option<Word> {
        instruction
            .operands
            .iter()
            .filter_map(literal)
            .try_fold(composite, |outer, index| self.member(outer, Some(index)))
    }
}

fn literal(operand: &Operand) -> Option<u64> {
    match *operand {
        Operand::LiteralBit32(value) => Some(value.into()),
        Operand::LiteralBit64(value) => Some(value),
        _ => None,
    }
}

fn between(opcode: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(opcode as u32))
}
