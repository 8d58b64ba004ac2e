//! Checks the types of the common instructions.
//!
//! This is no full validator. It covers what a damaged word most often breaks, and accepts any
//! instruction that it does not know.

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
        if let Some(instruction) = function.all_inst_iter().find(misfit) {
            return complain(instruction);
        }
    }
    Ok(())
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

    fn storage_class(&self, pointer: Word) -> Option<&Operand> {
        self.pointee(pointer)?;
        self.0.get(pointer)?.operands.first()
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
            Op::Constant => self.0.is(result?, Op::TypeInt) || self.0.is(result?, Op::TypeFloat),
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
            self.storage_class(pointer) == variable.operands.first()
                && initial.all(|id| self.of(id) == Some(pointee)),
        )
    }

    fn local(&self, instruction: &Instruction, function: &Function) -> Option<bool> {
        let result = instruction.result_type;
        let operand = |index| self.of(ids(instruction).nth(index)?);
        let uniform = |opcode| {
            Some(self.0.is(result?, opcode) && ids(instruction).all(|id| self.of(id) == result))
        };
        let compares = |opcode| {
            Some(
                self.0.is(result?, Op::TypeBool)
                    && self.0.is(operand(0)?, opcode)
                    && operand(0) == operand(1),
            )
        };
        let converts = |from, to| Some(self.0.is(operand(0)?, from) && self.0.is(result?, to));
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
            // Only shaders have this, though it needs no capability.
            Op::QuantizeToF16 => None,
            Op::Return => Some(self.0.is(function.def.as_ref()?.result_type?, Op::TypeVoid)),
            Op::ReturnValue => Some(operand(0) == function.def.as_ref()?.result_type),
            Op::Variable => self.variable(instruction),
            Op::Load => Some(self.pointee(operand(0)?) == result),
            Op::Store => Some(self.pointee(operand(0)?) == operand(1)),
            Op::Bitcast => Some(
                match [operand(0)?, result?].map(|id| self.storage_class(id)) {
                    [Some(from), Some(to)] => from == to,
                    _ => true,
                },
            ),
            Op::CompositeConstruct | Op::VectorShuffle | Op::VectorInsertDynamic => {
                Some(self.member(result?, Some(0)).is_some())
            }
            Op::VectorExtractDynamic => {
                Some(self.parts(operand(0)?, Op::TypeVector)?.next() == result)
            }
            Op::Any | Op::All => converts(Op::TypeBool, Op::TypeBool),
            opcode if between(opcode, Op::IsNan, Op::Unordered) => {
                converts(Op::TypeFloat, Op::TypeBool)
            }
            Op::CopyObject => Some(operand(0) == result),
            Op::CopyMemory => Some(self.pointee(operand(0)?)? == self.pointee(operand(1)?)?),
            Op::CopyMemorySized => Some(
                self.pointee(operand(0)?)
                    .and(self.pointee(operand(1)?))
                    .is_some(),
            ),
            Op::AtomicStore => Some(self.pointee(operand(0)?) == operand(3)),
            opcode
                if between(opcode, Op::AtomicLoad, Op::AtomicXor)
                    || opcode == Op::AtomicFAddEXT =>
            {
                self.atomic(instruction)
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(instruction, 1),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(instruction, 2),
            Op::CompositeExtract => Some(self.nested(operand(0)?, instruction) == result),
            Op::CompositeInsert => {
                Some(self.nested(result?, instruction) == operand(0) && operand(1) == result)
            }
            Op::Phi => Some(ids(instruction).step_by(2).all(|id| self.of(id) == result)),
            Op::Select => Some(
                self.0.is(operand(0)?, Op::TypeBool)
                    && operand(1) == result
                    && operand(2) == result,
            ),
            Op::BranchConditional => Some(self.0.is(operand(0)?, Op::TypeBool)),
            Op::UConvert
            | Op::SConvert
            | Op::SatConvertSToU
            | Op::SatConvertUToS
            | Op::BitCount => converts(Op::TypeInt, Op::TypeInt),
            Op::FConvert => converts(Op::TypeFloat, Op::TypeFloat),
            Op::ConvertFToU | Op::ConvertFToS => converts(Op::TypeFloat, Op::TypeInt),
            Op::ConvertUToF | Op::ConvertSToF => converts(Op::TypeInt, Op::TypeFloat),
            Op::ConvertPtrToU => converts(Op::TypePointer, Op::TypeInt),
            Op::ConvertUToPtr => converts(Op::TypeInt, Op::TypePointer),
            Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => {
                Some(self.pointee(operand(0)?)? == self.pointee(result?)?)
            }
            opcode if between(opcode, Op::ShiftRightLogical, Op::ShiftLeftLogical) => Some(
                operand(0) == result
                    && self.0.is(result?, Op::TypeInt)
                    && self.0.is(operand(1)?, Op::TypeInt),
            ),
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

    /// Checks an atomic operation with a result: a pointer, a scope and semantics, and values.
    fn atomic(&self, atomic: &Instruction) -> Option<bool> {
        let result = atomic.result_type?;
        let orderings = match atomic.class.opcode {
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => 3,
            _ => 2,
        };
        let mut types = ids(atomic).map(|id| self.of(id));
        Some(
            self.pointee(types.next()??)? == result
                && types
                    .by_ref()
                    .take(orderings)
                    .all(|id| id.is_some_and(|id| self.0.is(id, Op::TypeInt)))
                && types.all(|id| id == Some(result)),
        )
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
            .all(|index| self.of(index).is_some_and(|id| self.0.is(id, Op::TypeInt)));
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
