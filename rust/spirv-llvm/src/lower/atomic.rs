//! Atomics, fences and barriers.
//!
//! The atomics that are built are relaxed, so a releasing one gets a fence before it and an
//! acquiring one a fence after it. What the hardware lacks is a loop of compare-and-swap.

use rspirv::dr::Instruction;
use rspirv::spirv::{MemorySemantics, Op, Scope, Word};

use super::arithmetic::{narrow, widen};
use super::memory::Pointer;
use super::{Lowering, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Atomic, Operation, Scalar, Term};
use crate::read::Operands;

const BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::ACQUIRE);
const RELEASES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::RELEASE);

impl<'a> Lowering<'a> {
    pub(super) fn atomic(&mut self, inst: &Instruction) -> Taken {
        match inst.class.opcode {
            Op::ControlBarrier => {
                // A barrier itself orders memory among those who meet at it.
                let memory = self.scope(inst.id(1)?)?;
                if matches!(memory, Scope::Device | Scope::CrossDevice) {
                    self.fence(memory);
                }
                let whole_group = self.is_whole_group(inst.id(0)?)?;
                self.build
                    .push(Operation::Barrier { whole_group }, Scalar::Void, &[]);
            }
            Op::MemoryBarrier => self.fence(self.scope(inst.id(0)?)?),
            _ if inst.class.opname.starts_with("Atomic") => self.access(inst)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn scope(&self, id: Word) -> Result<Scope> {
        let scope = u32::try_from(self.module.integer(id)?)
            .ok()
            .and_then(Scope::from_u32);
        scope.ok_or_else(|| Problem::unknown(id, "scope"))
    }

    /// Semantics that are known only at run time are taken to be the strongest.
    fn semantics(&mut self, inst: &Instruction) -> Result<MemorySemantics> {
        let bits = self.term(inst, 2)?.known();
        Ok(bits.map_or(BOTH_WAYS, |bits| {
            MemorySemantics::from_bits_truncate(bits as u32)
        }))
    }

    fn fence(&self, scope: Scope) {
        self.build.push(
            Operation::Fence {
                system: scope == Scope::CrossDevice,
            },
            Scalar::Void,
            &[],
        );
    }

    fn access(&mut self, inst: &Instruction) -> Result<()> {
        let place = self.place(inst.id(0)?)?;
        let scalar = place.pointee.scalar().ok_or_else(Problem::mismatch)?;
        if scalar.bits() < 16 {
            return Err(Problem::unsupported(format!(
                "an atomic of {} bits",
                scalar.bits()
            )));
        }
        let (scope, semantics) = (self.scope(inst.id(1)?)?, self.semantics(inst)?);
        let op = inst.class.opcode;
        let first = if matches!(
            op,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak
        ) {
            4
        } else {
            3
        };
        let values = self
            .operands(inst, first)?
            .iter()
            .map(|data| data.single())
            .collect::<Result<Vec<_>>>()?;
        fits(values.iter().all(|value| value.scalar == scalar))?;

        if semantics.intersects(RELEASES) {
            self.fence(scope);
        }
        let old = Cell {
            place,
            scalar,
            system: scope == Scope::CrossDevice,
        }
        .perform(op, &values)?;
        if semantics.intersects(ACQUIRES) {
            self.fence(scope);
        }
        if inst.result_id.is_some() {
            self.define(inst, vec![old])
        } else {
            Ok(())
        }
    }
}

/// A number in memory that is accessed atomically.
#[derive(Clone, Copy)]
struct Cell<'a> {
    place: Pointer<'a>,
    scalar: Scalar,
    system: bool,
}

impl<'a> Cell<'a> {
    fn perform(self, op: Op, values: &[Term<'a>]) -> Result<Term<'a>> {
        let number = |bits| self.place.address.builder.constant(self.scalar, bits);
        let is_float = self.scalar.is_float();
        let float = |name, x| {
            self.update(|old| narrow(widen(old).intrinsic(name, &[widen(x)]), self.scalar))
        };
        Ok(match (op, values) {
            (Op::AtomicLoad, []) => self.on_bits(Atomic::Load, &[]),
            (Op::AtomicStore, &[x]) => self.native(Atomic::Store, Scalar::Void, &[x.bits()]),
            (Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak, &[x, expected]) => {
                self.on_bits(Atomic::Replace, &[expected, x])
            }
            (Op::AtomicExchange, &[x]) if self.is_wide() => self.on_bits(Atomic::Xchg, &[x]),
            (Op::AtomicExchange, &[x]) => self.update(|_| x),
            (Op::AtomicFAddEXT, &[x]) if is_float => self.modify(Atomic::FAdd, x, |old| {
                narrow(widen(old) + widen(x), self.scalar)
            }),
            (Op::AtomicFMinEXT, &[x]) => float("minnum", x),
            (Op::AtomicFMaxEXT, &[x]) => float("maxnum", x),
            _ if is_float => return Err(Problem::mismatch()),
            (Op::AtomicIIncrement, []) => self.perform(Op::AtomicIAdd, &[number(1)])?,
            (Op::AtomicIDecrement, []) => self.perform(Op::AtomicIAdd, &[number(u64::MAX)])?,
            (Op::AtomicISub, &[x]) => self.perform(Op::AtomicIAdd, &[-x])?,
            (Op::AtomicIAdd, &[x]) => self.modify(Atomic::Add, x, |old| old + x),
            (Op::AtomicAnd, &[x]) => self.modify(Atomic::And, x, |old| old & x),
            (Op::AtomicOr, &[x]) => self.modify(Atomic::Or, x, |old| old | x),
            (Op::AtomicXor, &[x]) => self.modify(Atomic::Xor, x, |old| old ^ x),
            (Op::AtomicSMin, &[x]) => self.modify(Atomic::Min, x, |old| old.lesser(true, x)),
            (Op::AtomicSMax, &[x]) => self.modify(Atomic::Max, x, |old| old.greater(true, x)),
            (Op::AtomicUMin, &[x]) => self.modify(Atomic::UMin, x, |old| old.lesser(false, x)),
            (Op::AtomicUMax, &[x]) => self.modify(Atomic::UMax, x, |old| old.greater(false, x)),
            _ => return Err(Problem::unsupported("this instruction")),
        })
    }

    fn is_wide(self) -> bool {
        self.scalar.bits() >= 32
    }

    fn native(self, atomic: Atomic, result: Scalar, values: &[Term<'a>]) -> Term<'a> {
        let Pointer { address, space, .. } = self.place;
        let operation = Operation::Atomic {
            atomic,
            space,
            system: self.system,
        };
        address
            .builder
            .push(operation, result, &[&[address], values].concat())
    }

    /// An operation that only moves bits, whatever they stand for.
    fn on_bits(self, atomic: Atomic, values: &[Term<'a>]) -> Term<'a> {
        let words: Vec<_> = values.iter().map(|value| value.bits()).collect();
        self.native(atomic, self.scalar.word(), &words)
            .reinterpret(self.scalar)
    }

    /// The hardware's `atomic` with `x`, or else its equivalent, `change`.
    fn modify(
        self,
        atomic: Atomic,
        x: Term<'a>,
        change: impl FnOnce(Term<'a>) -> Term<'a>,
    ) -> Term<'a> {
        if self.is_wide() {
            self.native(atomic, self.scalar, &[x])
        } else {
            self.update(change)
        }
    }

    fn update(self, change: impl FnOnce(Term<'a>) -> Term<'a>) -> Term<'a> {
        let [old] =
            self.place
                .address
                .builder
                .repeat([self.on_bits(Atomic::Load, &[])], |[old]| {
                    let seen = self.on_bits(Atomic::Replace, &[old, change(old)]);
                    (!seen.bits().equals(old.bits()), [seen])
                });
        old
    }
}
