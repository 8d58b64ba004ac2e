//! Checks that a module is whole instructions, each in its place. The parser takes both on trust.

use rspirv::dr::{Function, Instruction, Module};
use rspirv::spirv::{Op, Word};

/// The opcode of each instruction, if the header is sound and the instructions fill the rest.
pub fn opcodes(words: &[Word]) -> Result<Vec<Word>, String> {
    let ([_, version, _, _, schema], mut rest) = words
        .split_first_chunk()
        .ok_or("it is shorter than a header")?;
    if version & !0x0700 != 0x0001_0000 || version >> 8 & 7 > 6 || *schema != 0 {
        return Err("its header is not that of SPIR-V 1.0 to 1.6".into());
    }
    let mut opcodes = Vec::new();
    while let Some(first) = rest.first() {
        let at = words.len() - rest.len();
        rest = rest
            .get((first >> 16) as usize..)
            .filter(|next| next.len() < rest.len())
            .ok_or_else(|| format!("the instruction at word {at} has a wrong length"))?;
        opcodes.push(first & 0xffff);
    }
    Ok(opcodes)
}

/// The parser sorts instructions into their sections, so it has moved any that was out of place.
pub fn check(module: &Module, opcodes: &[Word]) -> Result<(), String> {
    let mut written = opcodes.iter().filter(|&&opcode| !is_line(opcode));
    let misplaced = without_lines(module.all_inst_iter())
        .find(|instruction| written.next() != Some(&(instruction.class.opcode as Word)))
        .or_else(|| module.functions.iter().find_map(late_in_its_block));
    match misplaced {
        Some(instruction) => Err(format!(
            "its instructions are out of order, at an Op{}",
            instruction.class.opname
        )),
        None => Ok(()),
    }
}

/// Variables open the first block, and phis any other.
fn late_in_its_block(function: &Function) -> Option<&Instruction> {
    let mut blocks = function.blocks.iter().enumerate();
    blocks.find_map(|(index, block)| {
        let opening = if index == 0 { Op::Variable } else { Op::Phi };
        without_lines(block.instructions.iter())
            // Debugging information may come between them.
            .skip_while(|instruction| [opening, Op::ExtInst].contains(&instruction.class.opcode))
            .find(|instruction| matches!(instruction.class.opcode, Op::Variable | Op::Phi))
    })
}

fn is_line(opcode: Word) -> bool {
    opcode == Op::Line as Word || opcode == Op::NoLine as Word
}

fn without_lines<'a>(
    instructions: impl Iterator<Item = &'a Instruction>,
) -> impl Iterator<Item = &'a Instruction> {
    instructions.filter(|instruction| !is_line(instruction.class.opcode as Word))
}
