//! Works round instructions that NVIDIA's assembler gets wrong.
//!
//! It holds a 16-bit integer in a 32-bit register, and takes the result of `neg.s16` and `abs.s16`
//! to be sign-extended already. For -32768 that is untrue, so the result compares as 32768 (seen with
//! CUDA 13.0). LLVM makes these instructions out of others, so they are replaced in the PTX.

/// PTX that does the same as LLVM's, and that is assembled correctly.
pub fn mend(ptx: &str) -> String {
    ptx.lines()
        .map(|line| widened(line).unwrap_or_else(|| line.into()) + "\n")
        .collect()
}

fn widened(line: &str) -> Option<String> {
    let (name, operands) = line
        .trim()
        .split_once(".s16")
        .filter(|(name, _)| matches!(*name, "abs" | "neg"))?;
    let (result, operand) = operands.trim().strip_suffix(';')?.split_once(", ")?;
    Some(format!(
        "\t{{ .reg .s32 wide; cvt.s32.s16 wide, {operand}; {name}.s32 wide, wide; cvt.u16.u32 {result}, wide; }}"
    ))
}
