//! What the items of a work-group or a sub-group do together. A sub-group is a warp.
//!
//! Every item of the group that has not returned must reach the instruction, even one of the
//! non-uniform family: CUDA cannot say which items of a warp took the same branch.

use rspirv::spirv::{GroupOperation, Op, Scope};

use super::{Body, Taken};
use crate::binary::{Id, Instruction};
use crate::error::{Problem, Result};

impl Body<'_> {
    pub(super) fn group(&mut self, inst: &Instruction) -> Taken {
        let formula = if let Some(formula) = intel_shuffle(inst.op) {
            format!("sub_group::{formula}")
        } else if let Some(formula) = exchange(inst.op) {
            format!("{}::{formula}", self.namespace(inst.word(0)?)?)
        } else if let Some((identity, combine)) = monoid(inst.op) {
            let (group, fold) = (self.namespace(inst.word(0)?)?, fold(inst)?);
            let combine = format!("[]($T a, $T b) {{ return $T({combine}); }}");
            format!("{group}::fold<Fold::{fold}>($2, $T({identity}), {combine})")
        } else if inst.op == Op::GroupNonUniformBallot {
            let (ty, vote) = (self.result_type(inst)?, self.operand(inst, 1)?);
            self.define(inst, ty.construct(&format!("sub_group::ballot({vote})")))?;
            return Ok(true);
        } else if inst.op == Op::GroupBroadcast {
            let (group, item) = (self.namespace(inst.word(0)?)?, self.operand(inst, 2)?);
            format!("{group}::broadcast($1, group::flatten({item}))")
        } else {
            return Ok(false);
        };
        self.apply(inst, &formula, inst.operands)?;
        Ok(true)
    }

    /// The prelude's namespace for an execution scope.
    pub(super) fn namespace(&self, scope: Id) -> Result<&'static str> {
        match self.scope(scope)? {
            Scope::Workgroup => Ok("group"),
            Scope::Subgroup => Ok("sub_group"),
            scope => Err(Problem::unsupported(format!("execution scope {scope:?}"))),
        }
    }
}

fn fold(inst: &Instruction) -> Result<&'static str> {
    match inst.choice(1, GroupOperation::from_u32)? {
        GroupOperation::Reduce => Ok("total"),
        GroupOperation::InclusiveScan => Ok("inclusive"),
        GroupOperation::ExclusiveScan => Ok("exclusive"),
        operation => Err(Problem::unsupported(format!("{operation:?}"))),
    }
}

fn intel_shuffle(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::SubgroupShuffleINTEL => "broadcast($0, $1)",
        Op::SubgroupShuffleXorINTEL => "broadcast($0, sub_group::lane() ^ $1)",
        Op::SubgroupShuffleDownINTEL => "window($0, $1, sub_group::lane() + $2)",
        Op::SubgroupShuffleUpINTEL => "window($0, $1, sub_group::lane() + 32 - $2)",
        _ => return None,
    })
}

fn exchange(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll | Op::GroupNonUniformAll => "all($1)",
        Op::GroupAny | Op::GroupNonUniformAny => "any($1)",
        Op::GroupNonUniformAllEqual => "all($1 == sub_group::broadcast($1, sub_group::first()))",
        Op::GroupNonUniformElect => "lane() == sub_group::first()",
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => "broadcast($1, $2)",
        Op::GroupNonUniformBroadcastFirst => "broadcast($1, sub_group::first())",
        Op::GroupNonUniformShuffleXor => "broadcast($1, sub_group::lane() ^ $2)",
        Op::GroupNonUniformShuffleUp => "broadcast($1, sub_group::lane() - $2)",
        Op::GroupNonUniformShuffleDown => "broadcast($1, sub_group::lane() + $2)",
        _ => return None,
    })
}

/// The identity of a reduction, and how it combines `a` and `b`.
fn monoid(op: Op) -> Option<(&'static str, &'static str)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("0", "a + b"),
        GroupIMulKHR | GroupNonUniformIMul => ("1", "wide(a) * b"),
        GroupFMulKHR | GroupNonUniformFMul => ("1", "a * b"),
        GroupUMin | GroupNonUniformUMin => ("greatest<$T>", "lesser(a, b)"),
        GroupUMax | GroupNonUniformUMax => ("0", "greater(a, b)"),
        GroupSMin | GroupNonUniformSMin => {
            ("greatest<Signed<$T>>", "lesser(as_signed(a), as_signed(b))")
        }
        GroupSMax | GroupNonUniformSMax => {
            ("least<Signed<$T>>", "greater(as_signed(a), as_signed(b))")
        }
        GroupFMin | GroupNonUniformFMin => ("infinity()", "fmin(real(a), real(b))"),
        GroupFMax | GroupNonUniformFMax => ("-infinity()", "fmax(real(a), real(b))"),
        GroupBitwiseAndKHR | GroupLogicalAndKHR => ("-1", "a & b"),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => ("-1", "a & b"),
        GroupBitwiseOrKHR | GroupLogicalOrKHR => ("0", "a | b"),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => ("0", "a | b"),
        GroupBitwiseXorKHR | GroupLogicalXorKHR => ("0", "a ^ b"),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => ("0", "a ^ b"),
        _ => return None,
    })
}
