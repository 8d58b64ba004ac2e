//! Restates comparisons of `id + 1`, as Julia writes them, in the form that becomes a loop's bound.
//!
//! Behind any other form every load and store is masked, which can take several times as long.

use std::collections::HashMap;

use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};

use super::Values;
use super::flow::{body, ids};

/// A comparison that says `index < limit` or `index <= limit`, signed, or else the opposite.
#[derive(Clone, Copy)]
struct Bound {
    /// A global id plus one. No launch is large enough for that to overflow.
    index: Word,
    limit: Word,
    strict: bool,
    negated: bool,
}

impl Bound {
    fn of(comparison: &Instruction, values: &Values) -> Option<Self> {
        let strict = match comparison.class.opcode {
            Op::SLessThan => true,
            Op::SLessThanEqual => false,
            _ => return None,
        };
        let mut operands = ids(comparison);
        let (left, right) = (operands.next()?, operands.next()?);
        let is_index = |value| values.distance_from_global_id(value) == Some(1);
        let negated = !is_index(left);
        let (index, limit) = if negated {
            (right, left)
        } else {
            (left, right)
        };
        is_index(index).then_some(Self {
            index,
            limit,
            strict: strict != negated,
            negated,
        })
    }
}

/// A module in which each such comparison is `id < count`, unsigned, or its negation.
pub fn restate(mut module: Module) -> Module {
    let values = Values::new(&module);
    let bound =
        |comparison: &Instruction| Some((comparison.result_id?, Bound::of(comparison, &values)?));
    let instructions = module.functions.iter().flat_map(body);
    let bounds: HashMap<Word, Bound> = instructions.filter_map(bound).collect();
    if bounds.is_empty() {
        return module;
    }
    let mut functions = std::mem::take(&mut module.functions);
    let mut builder = Builder::new_from_module(module);
    let (word, boolean) = (builder.type_int(64, 0), builder.type_bool());
    let [zero, one] = [0, 1].map(|value| builder.constant_bit64(word, value));
    for block in functions.iter_mut().flat_map(|f| &mut f.blocks) {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if let Some(bound) = instruction.result_id.and_then(|id| bounds.get(&id)) {
                let mut emit = |opcode, kind, operands: &[Word]| {
                    let id = builder.id();
                    block.instructions.push(make(opcode, kind, id, operands));
                    id
                };
                let id = emit(Op::ISub, word, &[bound.index, one]);
                let any = emit(Op::SLessThan, boolean, &[zero, bound.limit]);
                let excluded = if bound.strict { one } else { zero };
                let count = emit(Op::ISub, word, &[bound.limit, excluded]);
                let count = emit(Op::Select, word, &[any, count, zero]);
                let below = emit(Op::ULessThan, boolean, &[id, count]);
                let last = if bound.negated {
                    Op::LogicalNot
                } else {
                    Op::CopyObject
                };
                let result = instruction.result_id.expect("it was found by its result");
                instruction = make(last, boolean, result, &[below]);
            }
            block.instructions.push(instruction);
        }
    }
    Module {
        functions,
        ..builder.module()
    }
}

fn make(opcode: Op, kind: Word, id: Word, operands: &[Word]) -> Instruction {
    let operands = operands.iter().copied().map(Operand::IdRef).collect();
    Instruction::new(opcode, Some(kind), Some(id), operands)
}
