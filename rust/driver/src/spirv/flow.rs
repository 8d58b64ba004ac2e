//! Follows values from where they arise to all that is computed from them.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::Word;

/// For each id, those that it leads to.
pub type Edges = HashMap<Word, Vec<Word>>;

pub fn body(function: &Function) -> impl Iterator<Item = &Instruction> {
    function.blocks.iter().flat_map(|block| &block.instructions)
}

/// The ids among an instruction's operands.
pub fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

/// The ids in `frontier`, and all that they lead to.
pub fn reach(mut frontier: Vec<Word>, graph: &Edges) -> HashSet<Word> {
    let mut reached = HashSet::new();
    while let Some(id) = frontier.pop() {
        if reached.insert(id) {
            frontier.extend(graph.get(&id).into_iter().flatten());
        }
    }
    reached
}
