//! Checks that decorations and execution modes fit what they are given to. Khronos's validator
//! checks a built-in's type only in shaders.

use std::collections::HashSet;

use rspirv::dr::{Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op, Word};

use super::ids::{Definitions, ids};

/// Requires that the ids have been checked.
pub fn check(module: &Module, definitions: &Definitions) -> Result<(), String> {
    let kernels: HashSet<_> = module
        .entry_points
        .iter()
        .map(|entry| ids(entry).next())
        .collect();
    if module
        .execution_modes
        .iter()
        .any(|mode| !kernels.contains(&ids(mode).next()))
    {
        return Err("an execution mode names no entry point".into());
    }
    for annotation in &module.annotations {
        let opcode = annotation.class.opcode;
        let target = ids(annotation).next().and_then(|id| definitions.get(id));
        if matches!(opcode, Op::GroupDecorate | Op::GroupMemberDecorate)
            && target.is_none_or(|group| group.class.opcode != Op::DecorationGroup)
        {
            return Err(format!("an Op{opcode:?} names no decoration group"));
        }
        match annotation.operands[..] {
            [Operand::IdRef(id), _, Operand::BuiltIn(built_in)]
                if wanted(built_in).is_some_and(|shape| held(id, definitions) != Some(shape)) =>
            {
                return Err(format!(
                    "id {id} is no variable of the type of {built_in:?}"
                ));
            }
            [
                _,
                Operand::Decoration(Decoration::Alignment),
                Operand::LiteralBit32(bytes),
            ] if !bytes.is_power_of_two() => {
                return Err(format!("the alignment {bytes} is not a power of two"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// How many integers, and the bits in each.
type Shape = (u32, u32);

fn wanted(built_in: BuiltIn) -> Option<Shape> {
    use BuiltIn::*;
    Some(match built_in {
        GlobalSize
        | GlobalInvocationId
        | GlobalOffset
        | WorkgroupSize
        | EnqueuedWorkgroupSize
        | LocalInvocationId
        | NumWorkgroups
        | WorkgroupId => (3, 64),
        GlobalLinearId | LocalInvocationIndex => (1, 64),
        WorkDim
        | SubgroupSize
        | SubgroupMaxSize
        | NumSubgroups
        | NumEnqueuedSubgroups
        | SubgroupId
        | SubgroupLocalInvocationId => (1, 32),
        _ => return None,
    })
}

/// What a variable holds, if that is integers.
fn held(variable: Word, definitions: &Definitions) -> Option<Shape> {
    let variable = definitions
        .get(variable)
        .filter(|found| found.class.opcode == Op::Variable)?;
    let inner = |outer| definitions.get(ids(outer).next()?);
    let pointee = inner(definitions.get(variable.result_type?)?)?;
    let (count, scalar) = match pointee.operands[..] {
        [Operand::IdRef(_), Operand::LiteralBit32(count)] => (count, inner(pointee)?),
        _ => (1, pointee),
    };
    match (scalar.class.opcode, &scalar.operands[..]) {
        (Op::TypeInt, &[Operand::LiteralBit32(bits), _]) => Some((count, bits)),
        _ => None,
    }
}
