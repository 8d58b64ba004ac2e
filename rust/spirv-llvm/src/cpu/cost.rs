//! An upper bound on the instructions that one item runs, by which an engine knows that a launch
//! will end soon.
//!
//! A loop is *counted* if one of its variables starts at a constant, each round gives it a value
//! that follows from its last alone, and some value of it is sure to end the loop. The rounds are
//! found by stepping that variable. A kernel with any other loop has no bound.

use std::collections::{HashMap, HashSet};

use crate::ir::{Binary, Compare, ENTRY, Edge, Exit, Kernel, Label, Operation, Value};

/// Longer loops, and more of them, are not worth following.
const MOST_ROUNDS: u32 = 256;
const MOST_LOOPS: usize = 16;
/// How many operations may lie between a loop's variable and what follows from it.
const DEPTH: u32 = 4;

/// The bound, given the blocks in reverse postorder.
pub fn bound(kernel: &Kernel, order: &[Label]) -> Option<u32> {
    let positions: HashMap<Label, usize> = order.iter().copied().zip(0..).collect();
    let edges = |&block: &Label| {
        let edges = kernel.blocks[block].exit.edges().iter();
        edges.map(move |edge| (block, edge))
    };
    let leads_back =
        |&(source, edge): &(Label, &Edge)| positions[&edge.target] <= positions[&source];
    let back_edges: Vec<_> = order.iter().flat_map(edges).filter(leads_back).collect();
    if back_edges.len() > MOST_LOOPS {
        return None;
    }
    let (predecessors, mut runs) = (kernel.predecessors(order), vec![1_u32; kernel.blocks.len()]);
    for (latch, back) in back_edges {
        let counted = Loop::new(kernel, &predecessors, latch, back)?;
        let rounds = counted.rounds()?;
        for &block in &counted.body {
            runs[block] = runs[block].checked_mul(rounds)?;
        }
    }
    order.iter().try_fold(0_u32, |total, &block| {
        let body = kernel.blocks[block].body.iter();
        let cost: u32 = body.map(|&value| kernel[value].operation.cost()).sum();
        total.checked_add((cost + 1).checked_mul(runs[block])?)
    })
}

/// A loop with one way in, to its *header*, and one way back there, from its *latch*. So every
/// round passes both.
struct Loop<'a> {
    kernel: &'a Kernel,
    body: HashSet<Label>,
    latch: Label,
    entrance: &'a Edge,
    back: &'a Edge,
}

impl<'a> Loop<'a> {
    fn new(
        kernel: &'a Kernel,
        predecessors: &[Vec<Label>],
        latch: Label,
        back: &'a Edge,
    ) -> Option<Self> {
        let header = back.target;
        let (mut body, mut pending) = (HashSet::from([header]), vec![latch]);
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
        let sources: [Label; 2] = predecessors[header][..].try_into().ok()?;
        let before = sources.into_iter().find(|source| !body.contains(source))?;
        let mut ways = kernel.blocks[before].exit.edges().iter();
        let entrance = ways.find(|edge| edge.target == header)?;
        // If the search has come to the kernel's start, there is a way in that avoids the header.
        (!body.contains(&ENTRY)).then_some(Self {
            kernel,
            body,
            latch,
            entrance,
            back,
        })
    }

    /// The most times that its header runs.
    fn rounds(&self) -> Option<u32> {
        let variables = self.kernel.blocks[self.back.target].parameters.iter();
        let changes = self.entrance.arguments.iter().zip(&self.back.arguments);
        let rounds = variables
            .zip(changes)
            .filter_map(|(&variable, (&first, &next))| {
                let step = |&bits: &u64| self.evaluate(next, (variable, bits), DEPTH);
                let values = std::iter::successors(self.kernel.constant(first), step);
                let mut rounds = (1..=MOST_ROUNDS).zip(values);
                rounds.find_map(|(round, bits)| self.ends((variable, bits)).then_some(round))
            });
        rounds.min()
    }

    /// Whether a round is sure to be the last, given the bits of one variable.
    fn ends(&self, known: (Value, u64)) -> bool {
        [self.back.target, self.latch].into_iter().any(|block| {
            let Exit::Branch(condition, edges) = &self.kernel.blocks[block].exit else {
                return false;
            };
            let holds = self.evaluate(*condition, known, DEPTH);
            holds.is_some_and(|holds| !self.body.contains(&edges[usize::from(holds == 0)].target))
        })
    }

    /// The bits of `value`, if they follow from those of one variable.
    fn evaluate(&self, value: Value, known: (Value, u64), depth: u32) -> Option<u64> {
        let node = &self.kernel[value];
        let &[left, right] = &node.operands[..] else {
            let bits = self
                .kernel
                .constant(value)
                .or((value == known.0).then_some(known.1));
            return bits.map(|bits| bits & node.scalar.mask());
        };
        let depth = depth.checked_sub(1)?;
        let [a, b] = [left, right].map(|operand| self.evaluate(operand, known, depth));
        let signed = |bits| self.kernel[left].scalar.signed(bits);
        let bits = match node.operation {
            Operation::Binary(Binary::And) if a == Some(0) || b == Some(0) => 0,
            Operation::Binary(Binary::Add) => a?.wrapping_add(b?),
            Operation::Binary(Binary::Sub) => a?.wrapping_sub(b?),
            Operation::Binary(Binary::Xor) => a? ^ b?,
            Operation::Compare(Compare::Eq) => (a? == b?).into(),
            Operation::Compare(Compare::Ne) => (a? != b?).into(),
            Operation::Compare(Compare::Ult) => (a? < b?).into(),
            Operation::Compare(Compare::Ule) => (a? <= b?).into(),
            Operation::Compare(Compare::Slt) => (signed(a?) < signed(b?)).into(),
            Operation::Compare(Compare::Sle) => (signed(a?) <= signed(b?)).into(),
            _ => return None,
        };
        Some(bits & node.scalar.mask())
    }
}
