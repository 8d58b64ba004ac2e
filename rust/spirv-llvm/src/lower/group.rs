//! What the items of a group or a sub-group do together, built from shuffles, ballots, barriers and
//! local memory.
//!
//! Every item of the sub-group that has not returned must reach the instruction, even one of the
//! non-uniform family: a card cannot say which items of a warp took the same branch.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GroupOperation, Op, Scope, Word};

use super::arithmetic::{narrow, widen};
use super::conversion::greatest;
use super::{Lowering, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Access, Builder, Operation, Position, Scalar, Space, Term, Variable};
use crate::read::Operands;
use crate::{MAX_ITEMS, SUB_GROUP_SIZE};

const LANES: u64 = SUB_GROUP_SIZE as u64;

impl<'a> Lowering<'a> {
    pub(super) fn group(&mut self, inst: &Instruction) -> Taken {
        let (op, name) = (inst.class.opcode, inst.class.opname);
        if let Some(monoid) = Monoid::of(op) {
            self.fold(inst, monoid)?;
        } else if name.starts_with("SubgroupShuffle") {
            self.exchange(inst, 0)?;
        } else if op == Op::GroupBroadcast {
            self.broadcast(inst)?;
        } else if matches!(op, Op::GroupAll | Op::GroupAny) {
            self.vote(inst)?;
        } else if name.starts_with("GroupNonUniform") {
            fits(!self.is_whole_group(inst.id(0)?)?)?;
            self.non_uniform(inst)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Whether an execution scope is the group, and not the sub-group.
    pub(super) fn is_whole_group(&self, scope: Word) -> Result<bool> {
        match self.scope(scope)? {
            Scope::Workgroup => Ok(true),
            Scope::Subgroup => Ok(false),
            scope => Err(Problem::unsupported(format!(
                "the execution scope {scope:?}"
            ))),
        }
    }

    fn non_uniform(&mut self, inst: &Instruction) -> Result<()> {
        let sub_group = SubGroup(self.build);
        match inst.class.opcode {
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => self.vote(inst),
            Op::GroupNonUniformElect => {
                self.define(inst, vec![sub_group.lane().equals(sub_group.first())])
            }
            Op::GroupNonUniformBallot => {
                let votes = sub_group.ballot(self.term(inst, 1)?);
                self.define(
                    inst,
                    vec![votes, votes.like(0), votes.like(0), votes.like(0)],
                )
            }
            Op::GroupNonUniformAllEqual => {
                let (scalars, first) = (self.operand(inst, 1)?.scalars, sub_group.first());
                let differences = scalars
                    .into_iter()
                    .map(|x| !widen(x).equals(widen(sub_group.shuffle(x, first))));
                let differs = differences
                    .reduce(|a, b| a | b)
                    .ok_or_else(Problem::mismatch)?;
                self.define(inst, vec![sub_group.ballot(differs).equals(0)])
            }
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformBroadcastFirst
            | Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown => self.exchange(inst, 1),
            _ => Err(Problem::unsupported("this instruction")),
        }
    }

    /// A shuffle of any kind, whose operands start at `first`.
    fn exchange(&mut self, inst: &Instruction, first: usize) -> Result<()> {
        let (operands, sub_group) = (self.operands(inst, first)?, SubGroup(self.build));
        let word = |x: Term<'a>| x.resize(false, Scalar::I32);
        // The lanes of `high` follow those of `low`.
        let window = |low, high, from: Term<'a>| {
            from.below(LANES)
                .select(sub_group.shuffle(low, from), sub_group.shuffle(high, from))
        };
        self.each_lane(inst, &operands, |_, terms| {
            let lane = sub_group.lane();
            Ok(match (inst.class.opcode, terms) {
                (Op::SubgroupShuffleDownINTEL, &[x, next, by]) => window(x, next, lane + word(by)),
                (Op::SubgroupShuffleUpINTEL, &[previous, x, by]) => {
                    window(previous, x, lane + LANES - word(by))
                }
                (Op::SubgroupShuffleXorINTEL | Op::GroupNonUniformShuffleXor, &[x, mask]) => {
                    sub_group.shuffle(x, lane ^ word(mask))
                }
                (Op::GroupNonUniformShuffleUp, &[x, by]) => sub_group.shuffle(x, lane - word(by)),
                (Op::GroupNonUniformShuffleDown, &[x, by]) => sub_group.shuffle(x, lane + word(by)),
                (Op::GroupNonUniformBroadcastFirst, &[x]) => {
                    sub_group.shuffle(x, sub_group.first())
                }
                (_, &[x, from]) => sub_group.shuffle(x, word(from)),
                _ => return Err(Problem::mismatch()),
            })
        })
    }

    fn vote(&mut self, inst: &Instruction) -> Result<()> {
        let (vote, whole_group) = (self.term(inst, 1)?, self.is_whole_group(inst.id(0)?)?);
        let any = |vote| match whole_group {
            true => Group(self.build).fold(Monoid::Or, GroupOperation::Reduce, vote),
            false => !SubGroup(self.build).ballot(vote).equals(0),
        };
        let is_any = matches!(inst.class.opcode, Op::GroupAny | Op::GroupNonUniformAny);
        let outcome = if is_any { any(vote) } else { !any(!vote) };
        self.define(inst, vec![outcome])
    }

    fn broadcast(&mut self, inst: &Instruction) -> Result<()> {
        let (build, whole_group) = (self.build, self.is_whole_group(inst.id(0)?)?);
        let (value, ids) = (self.operand(inst, 1)?, self.operand(inst, 2)?.scalars);
        fits(ids.len() <= 3)?;
        let from = ids.iter().enumerate().rev().fold(
            build.constant(Scalar::I64, 0),
            |outer, (axis, id)| {
                outer * build.position(Position::Items(axis)) + id.resize(false, Scalar::I64)
            },
        );
        self.each_lane(inst, &[value], |_, terms| match whole_group {
            true => Ok(Group(build).broadcast(terms[0], from)),
            false => Ok(SubGroup(build).shuffle(terms[0], from.resize(false, Scalar::I32))),
        })
    }

    fn fold(&mut self, inst: &Instruction, monoid: Monoid) -> Result<()> {
        use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
        let Some(&Operand::GroupOperation(kind @ (Reduce | InclusiveScan | ExclusiveScan))) =
            inst.operands.get(1)
        else {
            return Err(Problem::unsupported("a clustered or partitioned operation"));
        };
        let (build, whole_group) = (self.build, self.is_whole_group(inst.id(0)?)?);
        let value = self.operand(inst, 2)?;
        self.each_lane(inst, &[value], |_, terms| match whole_group {
            true => Ok(Group(build).fold(monoid, kind, terms[0])),
            false => Ok(SubGroup(build).fold(monoid, kind, terms[0])),
        })
    }
}

/// An associative operation with an identity.
#[derive(Clone, Copy)]
enum Monoid {
    Sum,
    Product,
    Least { signed: bool },
    Greatest { signed: bool },
    And,
    Or,
    Xor,
}

impl Monoid {
    fn of(op: Op) -> Option<Self> {
        use Op::*;
        Some(match op {
            GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => Self::Sum,
            GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => {
                Self::Product
            }
            GroupUMin | GroupNonUniformUMin => Self::Least { signed: false },
            GroupUMax | GroupNonUniformUMax => Self::Greatest { signed: false },
            GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => {
                Self::Least { signed: true }
            }
            GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => {
                Self::Greatest { signed: true }
            }
            GroupBitwiseAndKHR
            | GroupLogicalAndKHR
            | GroupNonUniformBitwiseAnd
            | GroupNonUniformLogicalAnd => Self::And,
            GroupBitwiseOrKHR
            | GroupLogicalOrKHR
            | GroupNonUniformBitwiseOr
            | GroupNonUniformLogicalOr => Self::Or,
            GroupBitwiseXorKHR
            | GroupLogicalXorKHR
            | GroupNonUniformBitwiseXor
            | GroupNonUniformLogicalXor => Self::Xor,
            _ => return None,
        })
    }

    fn identity(self, x: Term) -> Term {
        match (self, x.scalar.is_float()) {
            (Self::Sum, true) => x.like(0.0),
            (Self::Product, true) => x.like(1.0),
            (Self::Least { .. }, true) => x.like(f64::INFINITY),
            (Self::Greatest { .. }, true) => x.like(f64::NEG_INFINITY),
            (Self::Product, _) => x.like(1),
            (Self::Least { signed }, _) => x.like(greatest(x.scalar, signed)),
            (Self::Greatest { signed }, _) => x.like(!greatest(x.scalar, signed)),
            (Self::And, _) => x.like(u64::MAX),
            (Self::Sum | Self::Or | Self::Xor, _) => x.like(0),
        }
    }

    fn combine<'a>(self, a: Term<'a>, b: Term<'a>) -> Term<'a> {
        let (x, y) = (widen(a), widen(b));
        let combined = match self {
            Self::Sum => x + y,
            Self::Product => x * y,
            Self::Least { .. } if x.scalar.is_float() => x.intrinsic("minnum", &[y]),
            Self::Greatest { .. } if x.scalar.is_float() => x.intrinsic("maxnum", &[y]),
            Self::Least { signed } => x.lesser(signed, y),
            Self::Greatest { signed } => x.greater(signed, y),
            Self::And => x & y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
        };
        narrow(combined, a.scalar)
    }
}

/// The sub-group of the item that is running. Its numbers have 32 bits.
#[derive(Clone, Copy)]
pub struct SubGroup<'a>(pub &'a Builder);

impl<'a> SubGroup<'a> {
    fn item(self) -> Term<'a> {
        self.0.position(Position::Linear).resize(false, Scalar::I32)
    }

    fn items(self) -> Term<'a> {
        let along = |axis| self.0.position(Position::Items(axis));
        (along(0) * along(1) * along(2)).resize(false, Scalar::I32)
    }

    pub fn id(self) -> Term<'a> {
        self.item() / LANES
    }

    pub fn lane(self) -> Term<'a> {
        self.item() & (LANES - 1)
    }

    pub fn count(self) -> Term<'a> {
        (self.items() + (LANES - 1)) / LANES
    }

    pub fn size(self) -> Term<'a> {
        (self.items() - self.id() * LANES).lesser(false, LANES)
    }

    fn ballot(self, vote: Term<'a>) -> Term<'a> {
        self.0.push(Operation::Ballot, Scalar::I32, &[vote])
    }

    /// A bit for each lane that has not returned.
    fn present(self) -> Term<'a> {
        self.ballot(self.0.constant(Scalar::Bool, 1))
    }

    fn first(self) -> Term<'a> {
        self.present().intrinsic("cttz", &[])
    }

    fn shuffle(self, x: Term<'a>, from: Term<'a>) -> Term<'a> {
        let bits = x.bits();
        let word = |bits: Term<'a>| {
            let operands = [bits.resize(false, Scalar::I32), from];
            self.0
                .push(Operation::Shuffle, Scalar::I32, &operands)
                .resize(false, bits.scalar)
        };
        let whole = if bits.scalar == Scalar::I64 {
            word(bits) | word(bits >> 32) << 32
        } else {
            word(bits)
        };
        whole.reinterpret(x.scalar)
    }

    /// A scan by doubling. Each lane holds the total of a run of lanes that ends with itself, and
    /// knows the last lane before that run, so lanes that have returned are passed over.
    fn fold(self, monoid: Monoid, kind: GroupOperation, x: Term<'a>) -> Term<'a> {
        let last_of = |lanes: Term<'a>| lanes.like(LANES - 1) - lanes.intrinsic("ctlz", &[]);
        let present = self.present();
        let previous = last_of(present & ((present.like(1) << self.lane()) - 1));
        let [_, _, inclusive] =
            self.0
                .repeat([present.like(1), previous, x], |[run, before, total]| {
                    let longer = monoid.combine(self.shuffle(total, before), total);
                    let (earlier, is_whole) = (self.shuffle(before, before), before.is_negative());
                    let next = [
                        run * 2,
                        earlier.unless(is_whole, before),
                        longer.unless(is_whole, total),
                    ];
                    (next[0].below(LANES), next)
                });
        match kind {
            GroupOperation::InclusiveScan => inclusive,
            GroupOperation::Reduce => self.shuffle(inclusive, last_of(present)),
            _ => self
                .shuffle(inclusive, previous)
                .unless(previous.is_negative(), monoid.identity(x)),
        }
    }
}

/// The group of the item that is running.
#[derive(Clone, Copy)]
struct Group<'a>(&'a Builder);

impl<'a> Group<'a> {
    /// Each slot of the local memory below holds any scalar.
    const SLOT: Access = Access {
        space: Space::Local,
        alignment: 8,
        volatile: false,
    };

    fn slots(self, count: u64) -> Term<'a> {
        self.0.variable(Variable {
            space: Space::Local,
            bytes: 8 * count,
            alignment: 8,
        })
    }

    fn barrier(self) {
        self.0
            .push(Operation::Barrier { whole_group: true }, Scalar::Void, &[]);
    }

    fn broadcast(self, x: Term<'a>, from: Term<'a>) -> Term<'a> {
        let slot = self.slots(1);
        self.0
            .when(self.0.position(Position::Linear).equals(from), || {
                slot.store(x, Self::SLOT)
            });
        self.barrier();
        let value = slot.load(x.scalar, Self::SLOT);
        self.barrier();
        value
    }

    fn fold(self, monoid: Monoid, kind: GroupOperation, x: Term<'a>) -> Term<'a> {
        let (sub_group, totals) = (SubGroup(self.0), self.slots(u64::from(MAX_ITEMS) / LANES));
        let slot = |index: Term<'a>| totals.offset(index.resize(false, Scalar::I64) * 8);
        let (id, is_total) = (sub_group.id(), kind == GroupOperation::Reduce);
        slot(id).store(
            sub_group.fold(monoid, GroupOperation::Reduce, x),
            Self::SLOT,
        );
        self.barrier();
        let end = if is_total { sub_group.count() } else { id };
        let [_, before] = self.0.repeat(
            [id.like(1), totals.load(x.scalar, Self::SLOT)],
            |[index, total]| {
                let more = monoid.combine(total, slot(index).load(x.scalar, Self::SLOT));
                (
                    (index + 1).below(end),
                    [index + 1, index.below(end).select(more, total)],
                )
            },
        );
        self.barrier();
        if is_total {
            return before;
        }
        let own = sub_group.fold(monoid, kind, x);
        monoid.combine(before, own).unless(id.equals(0), own)
    }
}
