//! Atomics, fences and barriers.
//!
//! CUDA's atomics are relaxed, so a releasing one gets a fence before it and an acquiring one a
//! fence after it. An atomic has at least device scope, which costs nothing more in local memory.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::{Body, Taken};
use crate::binary::{Id, Instruction};
use crate::error::{Problem, Result};

const BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::ACQUIRE);
const RELEASES: MemorySemantics = BOTH_WAYS.union(MemorySemantics::RELEASE);

impl Body<'_> {
    pub(super) fn atomic(&mut self, inst: &Instruction) -> Taken {
        match inst.op {
            Op::ControlBarrier => self.barrier(inst),
            Op::MemoryBarrier => self.statement(fence(self.scope(inst.word(0)?)?)),
            op => match formula(op) {
                Some(formula) => self.access(inst, formula),
                None => return Ok(false),
            },
        }?;
        Ok(true)
    }

    pub(super) fn scope(&self, id: Id) -> Result<Scope> {
        let scope = u32::try_from(self.module.integer(id)?).ok();
        scope
            .and_then(Scope::from_u32)
            .ok_or(Problem::Unknown(id, "scope"))
    }

    /// Semantics that are known only at run time are taken to be the strongest.
    fn semantics(&self, id: Id) -> MemorySemantics {
        let bits = self.module.integer(id);
        bits.map_or(BOTH_WAYS, |bits| {
            MemorySemantics::from_bits_truncate(bits as u32)
        })
    }

    fn barrier(&mut self, inst: &Instruction) -> Result<()> {
        // A barrier itself orders memory among those who meet at it.
        let memory = self.scope(inst.word(1)?)?;
        if matches!(memory, Scope::Device | Scope::CrossDevice) {
            self.statement(fence(memory))?;
        }
        let group = self.namespace(inst.word(0)?)?;
        self.statement(format!("{group}::barrier()"))
    }

    fn access(&mut self, inst: &Instruction, formula: &str) -> Result<()> {
        let ty = self.module.pointee(self.operand_type(inst, 0)?)?;
        if !matches!(ty.size, 2 | 4 | 8) {
            return Err(Problem::unsupported(format!("an atomic {}", ty.name)));
        }
        let (scope, semantics) = (self.scope(inst.word(1)?)?, self.semantics(inst.word(2)?));
        let call = format!(
            "Atomic<$T, {}>{{$0}}.{formula}",
            scope == Scope::CrossDevice
        );
        let call = self.substitute(&call, inst.operands, ty, None)?;
        if semantics.intersects(RELEASES) {
            self.statement(fence(scope))?;
        }
        match inst.result {
            Some(_) => self.define(inst, call),
            None => self.statement(call),
        }?;
        if semantics.intersects(ACQUIRES) {
            self.statement(fence(scope))?;
        }
        Ok(())
    }
}

fn formula(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicLoad => "get()",
        Op::AtomicStore => "set($3)",
        Op::AtomicExchange => "exchange($3)",
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => "replace($5, $4)",
        Op::AtomicIIncrement => "add(1)",
        Op::AtomicIDecrement => "add($T(-1))",
        Op::AtomicIAdd | Op::AtomicFAddEXT => "add($3)",
        Op::AtomicISub => "add($T(0 - $3))",
        Op::AtomicAnd => "bit_and($3)",
        Op::AtomicOr => "bit_or($3)",
        Op::AtomicXor => "bit_xor($3)",
        Op::AtomicUMin => "lower($3)",
        Op::AtomicUMax => "raise($3)",
        Op::AtomicSMin => "lower(as_signed($3))",
        Op::AtomicSMax => "raise(as_signed($3))",
        Op::AtomicFMinEXT => "update([=]($T x) { return $T(fmin(real(x), real($3))); })",
        Op::AtomicFMaxEXT => "update([=]($T x) { return $T(fmax(real(x), real($3))); })",
        _ => return None,
    })
}

fn fence(scope: Scope) -> &'static str {
    match scope {
        Scope::Invocation | Scope::Subgroup | Scope::Workgroup => "__threadfence_block()",
        Scope::CrossDevice => "__threadfence_system()",
        _ => "__threadfence()",
    }
}
