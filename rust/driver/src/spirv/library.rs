//! Checks the calls of OpenCL.std's functions, which the parser leaves as a number and some ids.

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::grammar::{OPENCL_STD_100_INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{Op, Word};

use super::flow::body;
use super::ids::{Definitions, ids};

/// The functions of floats and of integers whose arguments do not all have the result's type.
const MIXED: [&str; 13] = [
    "fract",
    "frexp",
    "ilogb",
    "ldexp",
    "lgamma_r",
    "modf",
    "nan",
    "pown",
    "remquo",
    "rootn",
    "sincos",
    "s_upsample",
    "u_upsample",
];

/// Requires that the ids have been checked.
pub fn check(module: &Module, definitions: &Definitions) -> Result<(), String> {
    let is_call = |instruction: &&Instruction| {
        let set = ids(instruction).next().and_then(|id| definitions.get(id));
        instruction.class.opcode == Op::ExtInst
            && set.is_some_and(|set| set.operands == [Operand::from("OpenCL.std")])
    };
    let mut calls = module.functions.iter().flat_map(body).filter(is_call);
    match calls.find(|call| fits(call, definitions) != Some(true)) {
        Some(call) => Err(format!(
            "the operands of the OpExtInst of id {} do not fit it",
            call.result_id.unwrap_or_default()
        )),
        None => Ok(()),
    }
}

fn fits(call: &Instruction, definitions: &Definitions) -> Option<bool> {
    let Operand::LiteralExtInstInteger(number) = *call.operands.get(1)? else {
        return None;
    };
    let function = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number)?;
    let arguments: Vec<Word> = ids(call).skip(1).collect();
    let is_variadic = function.operands.last()?.quantifier == OperandQuantifier::ZeroOrMore;
    let types = arguments
        .iter()
        .zip(function.operands)
        .filter(|(_, operand)| operand.kind == OperandKind::IdRef)
        .map(|(&id, _)| definitions.get(id)?.result_type);
    let types: Vec<Word> = types.collect::<Option<_>>()?;
    let is_uniform = match scalar(number) {
        Some(scalar) if !MIXED.contains(&function.opname) => {
            let result = call.result_type?;
            definitions.is(result, scalar) && types.iter().all(|&id| id == result)
        }
        _ => true,
    };
    Some(is_uniform && (is_variadic || arguments.len() == function.operands.len()))
}

/// What a function computes with, if it is one of the mathematical, common or integer ones.
fn scalar(number: Word) -> Option<Op> {
    match number {
        0..=103 => Some(Op::TypeFloat),
        141..=170 | 201..=204 => Some(Op::TypeInt),
        _ => None,
    }
}
