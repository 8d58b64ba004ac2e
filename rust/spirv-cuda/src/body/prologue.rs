//! Where a kernel waits for the grid before it.
//!
//! The *prologue* is what an item can do before that grid has ended: reading its arguments and its
//! position, and computing addresses. It ends at the first instruction that could touch global
//! memory, or where paths meet. So each path waits exactly once, and never inside a loop.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::{Op, StorageClass};

use super::{Body, is_hint};
use crate::binary::{Id, Instruction};
use crate::error::Result;
use crate::module::Function;
use crate::types::Kind;

const WAIT: &str = "follow_previous_grid(early)";

#[derive(Default)]
pub(super) struct Prologue {
    /// The next instruction comes before the wait.
    open: bool,
    /// Blocks that one edge alone leads to, from an earlier block.
    sequels: HashSet<Id>,
    /// Blocks that begin before the wait.
    reached: HashSet<Id>,
}

impl Prologue {
    pub fn of(kernel: &Function) -> Self {
        let (mut mentions, mut sequels) = (HashMap::<Id, usize>::new(), HashSet::new());
        for inst in kernel.body {
            if is_branch(inst.op) {
                // Counting a literal as an edge only ends the prologue sooner.
                (inst.operands.iter()).for_each(|&id| *mentions.entry(id).or_default() += 1);
            } else if let (Op::Label, Some(label)) = (inst.op, inst.result) {
                sequels.extend(mentions.contains_key(&label).then_some(label));
            }
        }
        sequels.retain(|label| mentions[label] == 1);
        let entry = kernel.body.iter().find(|inst| inst.op == Op::Label);
        Self {
            open: false,
            sequels,
            reached: entry.and_then(|label| label.result).into_iter().collect(),
        }
    }
}

fn is_branch(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}

impl Body<'_> {
    /// Waits here, if the prologue must end before `inst`.
    pub(super) fn wait_before(&mut self, inst: &Instruction) -> Result<()> {
        if inst.op == Op::Label {
            self.prologue.open = self.prologue.reached.contains(&inst.id()?);
        } else if self.prologue.open && !self.can_run_early(inst)? {
            self.prologue.open = false;
            self.statement(WAIT)?;
        }
        Ok(())
    }

    /// Waits on an edge, unless the prologue can go on in its target.
    pub(super) fn wait_on_edge(&mut self, target: Id) -> Result<()> {
        if self.prologue.open && self.prologue.sequels.contains(&target) {
            self.prologue.reached.insert(target);
        } else if self.prologue.open {
            self.statement(WAIT)?;
        }
        Ok(())
    }

    fn can_run_early(&self, inst: &Instruction) -> Result<bool> {
        use Op::*;
        let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(inst.op as u32));
        let pointee_class = |id| match self.module.type_of(id).map(|ty| &ty.kind) {
            Ok(Kind::Pointer(class, _)) => Some(*class),
            _ => None,
        };
        Ok(match inst.op {
            Load | Store => matches!(
                pointee_class(inst.word(0)?),
                Some(StorageClass::Input | StorageClass::Function)
            ),
            ExtInst => inst.rest(2).iter().all(|&id| pointee_class(id).is_none()),
            Variable | Phi | Undef => true,
            op => {
                is_hint(op)
                    || is_branch(op)
                    || within(AccessChain, InBoundsPtrAccessChain)
                    || within(VectorExtractDynamic, CopyObject)
                    // Conversions, arithmetic, comparisons and bit operations.
                    || within(ConvertFToU, BitCount)
            }
        })
    }
}
