//! Turns branches round short, pure code into selects, so that the items of a vector stay together.
//!
//! An *arm* is a block that only one edge leads to and that computes without touching memory. Its
//! code can run whichever way the branch goes.

use std::mem::take;

use super::shape::{Shapes, UNIFORM, VectorShape};
use crate::ir::{Binary, Edge, Exit, Kernel, Label, Operation, Scalar, Value};
use crate::passes::prune;

/// The most that an arm may cost if the lanes are likely to disagree, and if they are not.
const COSTLY: u32 = 96;
const CHEAP: u32 = 4;

/// Each round flattens at least one level of nested branches.
const ROUNDS: usize = 12;

pub fn run(kernel: &mut Kernel, lanes: u32) {
    for _ in 0..ROUNDS {
        let (order, shapes) = (kernel.order(), Shapes::of(kernel, lanes));
        // Lanes cannot part at a uniform branch, so LLVM is left to judge it.
        let parting = |&block: &Label| {
            let shape = shapes.shape(kernel.blocks[block].exit.condition()?);
            (shape != UNIFORM).then_some((block, shape == VectorShape::Varying))
        };
        let blocks: Vec<_> = order.iter().rev().filter_map(parting).collect();
        let entrances = kernel.predecessors(&order).iter().map(Vec::len).collect();
        let (mut flattening, mut changed) = (Flattening { kernel, entrances }, false);
        for (block, varies) in blocks {
            while flattening.step(block, varies) {
                changed = true;
            }
        }
        if !changed {
            return;
        }
        prune(kernel);
    }
}

struct Flattening<'a> {
    kernel: &'a mut Kernel,
    /// How many edges lead to each block.
    entrances: Vec<usize>,
}

impl Flattening<'_> {
    /// Simplifies the branch that ends `block` by one step, if it can.
    fn step(&mut self, block: Label, varies: bool) -> bool {
        let Exit::Branch(condition, edges) = self.kernel.blocks[block].exit.clone() else {
            return false;
        };
        let exit = match edges[0].target == edges[1].target {
            true => Some(Exit::Jump(self.merge(block, condition, &edges))),
            false => (0..2).find_map(|side| self.absorb(block, condition, &edges, side, varies)),
        };
        exit.map(|exit| self.kernel.blocks[block].exit = exit)
            .is_some()
    }

    /// Moves the arm on one `side` into `block`, if it leads to where the other side does.
    fn absorb(
        &mut self,
        block: Label,
        condition: Value,
        edges: &[Edge; 2],
        side: usize,
        varies: bool,
    ) -> Option<Exit> {
        let budget = if varies { COSTLY } else { CHEAP };
        let (other, mut edges) = (edges[1 - side].target, edges.clone());
        match self.arm(edges[side].target, budget)?.clone() {
            Exit::Jump(onward) => {
                let meets = matches!(self.arm(other, budget), Some(Exit::Jump(edge)) if edge.target == onward.target);
                (meets || onward.target == other).then_some(())?;
                self.hoist(edges[side].target, block);
                edges[side] = onward;
                Some(Exit::Branch(condition, edges))
            }
            // This is `a && b` or `a || b`.
            Exit::Branch(second, onward) if varies => {
                let shared = onward.iter().position(|edge| edge.target == other)?;
                self.hoist(edges[side].target, block);
                let (into_arm, past) = (
                    self.takes(block, condition, side),
                    self.takes(block, second, 1 - shared),
                );
                let both = self.push(
                    block,
                    Operation::Binary(Binary::And),
                    Scalar::Bool,
                    &[into_arm, past],
                );
                edges[side] = onward[shared].clone();
                Some(Exit::Branch(
                    both,
                    [
                        onward[1 - shared].clone(),
                        self.merge(block, condition, &edges),
                    ],
                ))
            }
            _ => None,
        }
    }

    /// The exit of `block`, if it is an arm.
    fn arm(&self, block: Label, budget: u32) -> Option<&Exit> {
        let arm = &self.kernel.blocks[block];
        let operations = || arm.body.iter().map(|&value| self.kernel[value].operation);
        let is_short = operations().all(Operation::is_pure)
            && operations().map(Operation::cost).sum::<u32>() <= budget;
        (self.entrances[block] == 1 && arm.parameters.is_empty() && is_short).then_some(&arm.exit)
    }

    fn hoist(&mut self, arm: Label, block: Label) {
        let body = take(&mut self.kernel.blocks[arm]).body;
        self.kernel.blocks[block].body.extend(body);
    }

    /// Whether a branch on `condition` takes the edge on `side`.
    fn takes(&mut self, block: Label, condition: Value, side: usize) -> Value {
        if side == 0 {
            return condition;
        }
        let truth = self.kernel.add(Operation::Constant(1), Scalar::Bool, &[]);
        self.push(
            block,
            Operation::Binary(Binary::Xor),
            Scalar::Bool,
            &[condition, truth],
        )
    }

    /// One edge for two that lead to the same block.
    fn merge(&mut self, block: Label, condition: Value, [then, otherwise]: &[Edge; 2]) -> Edge {
        self.entrances[then.target] -= 1;
        let choose = |(&a, &b): (&Value, &Value)| match a == b {
            true => a,
            false => self.push(
                block,
                Operation::Select,
                self.kernel[a].scalar,
                &[condition, a, b],
            ),
        };
        Edge {
            target: then.target,
            arguments: then
                .arguments
                .iter()
                .zip(&otherwise.arguments)
                .map(choose)
                .collect(),
        }
    }

    fn push(
        &mut self,
        block: Label,
        operation: Operation,
        scalar: Scalar,
        operands: &[Value],
    ) -> Value {
        let value = self.kernel.add(operation, scalar, operands);
        self.kernel.blocks[block].body.push(value);
        value
    }
}
