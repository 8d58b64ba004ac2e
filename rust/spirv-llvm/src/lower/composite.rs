//! Building vectors, arrays and structs, and taking them apart. Most of it only moves scalars about.

use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use super::{Lowering, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Scalar, Term};
use crate::read::Operands;

impl<'a> Lowering<'a> {
    pub(super) fn composite(&mut self, inst: &Instruction) -> Taken {
        let scalars = match inst.class.opcode {
            Op::Undef => {
                let leaves = self.module.leaves(self.result_type(inst)?)?;
                leaves
                    .iter()
                    .map(|leaf| self.build.constant(leaf.scalar, 0))
                    .collect()
            }
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.operand(inst, 0)?.scalars,
            Op::CompositeConstruct => {
                fits(self.result_type(inst)?.scalar().is_none())?;
                self.operands(inst, 0)?
                    .into_iter()
                    .flat_map(|part| part.scalars)
                    .collect()
            }
            Op::CompositeExtract => {
                let whole = self.operand(inst, 0)?;
                whole.scalars[self.module.follow(whole.ty, &inst.literals(1)?)?.1].to_vec()
            }
            Op::CompositeInsert => {
                let (part, mut whole) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                let (_, place) = self.module.follow(whole.ty, &inst.literals(2)?)?;
                whole.scalars.splice(place, part.scalars);
                whole.scalars
            }
            Op::VectorExtractDynamic => {
                vec![pick(&self.operand(inst, 0)?.scalars, self.term(inst, 1)?)?]
            }
            Op::VectorInsertDynamic => {
                let (lanes, new, index) = (
                    self.operand(inst, 0)?.scalars,
                    self.term(inst, 1)?,
                    self.term(inst, 2)?,
                );
                lanes
                    .into_iter()
                    .zip(0..)
                    .map(|(old, lane)| old.unless(index.equals(lane), new))
                    .collect()
            }
            Op::VectorShuffle => self.shuffle(inst)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.pair(inst)?
            }
            _ => return Ok(false),
        };
        self.define(inst, scalars).map(|()| true)
    }

    fn shuffle(&mut self, inst: &Instruction) -> Result<Vec<Term<'a>>> {
        const UNDEFINED: u64 = u32::MAX as u64;
        let lanes = [
            self.operand(inst, 0)?.scalars,
            self.operand(inst, 1)?.scalars,
        ]
        .concat();
        let lane = |index| {
            lanes
                .get(if index == UNDEFINED {
                    0
                } else {
                    index as usize
                })
                .copied()
        };
        let chosen = inst
            .literals(2)?
            .into_iter()
            .map(lane)
            .collect::<Option<_>>();
        chosen.ok_or_else(|| Problem::damaged("an index is out of range"))
    }

    /// The low halves of the results, and then the high ones.
    fn pair(&mut self, inst: &Instruction) -> Result<Vec<Term<'a>>> {
        let (xs, ys) = (
            self.operand(inst, 0)?.scalars,
            self.operand(inst, 1)?.scalars,
        );
        fits(xs.len() == ys.len())?;
        let halves = xs
            .into_iter()
            .zip(ys)
            .map(|(x, y)| match inst.class.opcode {
                Op::IAddCarry => (x + y, (x + y).below(x).resize(false, x.scalar)),
                Op::ISubBorrow => (x - y, x.below(y).resize(false, x.scalar)),
                op => (x * y, x.high_product(op == Op::SMulExtended, y)),
            });
        let (low, high): (Vec<_>, Vec<_>) = halves.unzip();
        Ok([low, high].concat())
    }
}

/// The lane with an index that is known only at run time, or the first if there is none.
pub fn pick<'a>(lanes: &[Term<'a>], index: Term<'a>) -> Result<Term<'a>> {
    let (&first, rest) = lanes.split_first().ok_or_else(Problem::mismatch)?;
    let index = index.resize(false, Scalar::I64);
    Ok(rest.iter().zip(1..).fold(first, |chosen, (&lane, at)| {
        chosen.unless(index.equals(at), lane)
    }))
}
