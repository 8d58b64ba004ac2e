//! The scalar code that checks a guess; see [`Rule`].
//!
//! Where a guess is not valid its base is arbitrary, so nothing here may trap on any input.

use super::VectorCopy;
use crate::cpu::shape::Rule;
use crate::ir::{Compare, Node, Operation, Value};
use crate::text::{Form, Operand};

impl VectorCopy<'_> {
    /// The base of a node's result, and whether the lanes follow from it.
    pub(super) fn guess(&mut self, node: &Node) -> (Operand, Operand) {
        let (rule, _) = self.shapes.rule(node).expect("a guess has a rule");
        let bases: Vec<_> = node
            .operands
            .iter()
            .map(|&operand| self.base(operand))
            .collect();
        let mut checks: Vec<_> = node
            .operands
            .iter()
            .map(|&operand| self.form(operand, Form::Valid))
            .collect();
        if let Rule::Widens { signed } | Rule::Orders { signed } | Rule::Divides { signed } = rule {
            checks.extend(
                node.operands
                    .iter()
                    .map(|&operand| self.stays_in_range(operand, signed)),
            );
        }
        let (base, holds) = match rule {
            Rule::Always | Rule::Widens { .. } => {
                (self.compute(node, &bases), Operand::truth(true))
            }
            Rule::Orders { .. } => self.order(node, &bases),
            Rule::Differs => self.difference(node, &bases),
            Rule::Divides { .. } => self.quotient(node, &bases),
            Rule::Prefers(1) => (bases[1].clone(), bases[0].clone()),
            Rule::Prefers(_) => (bases[2].clone(), self.w.not(&bases[0])),
        };
        let needed = checks
            .iter()
            .filter(|check| check.name != Operand::truth(true).name);
        (
            base,
            needed.fold(holds, |all, check| self.w.binary("and", &all, check)),
        )
    }

    fn stride(&self, value: Value) -> i64 {
        self.shapes
            .shape(value)
            .stride()
            .expect("the operands of a guess have strides")
    }

    /// The distance from the first lane to the last.
    fn span(&self, stride: i64) -> i64 {
        stride * i64::from(self.plan.lanes - 1)
    }

    fn last(&mut self, value: Value) -> Operand {
        let (base, span) = (self.base(value), self.span(self.stride(value)));
        self.w.binary(
            "add",
            &base,
            &Operand::constant(base.ty.scalar, span as u64),
        )
    }

    /// Whether the lanes of a linear value reach the last without wrapping round.
    fn stays_in_range(&mut self, value: Value, signed: bool) -> Operand {
        if self.stride(value) == 0 || self.shapes.never_wraps(value, signed) {
            return Operand::truth(true);
        }
        let (first, last) = (self.base(value), self.last(value));
        let (low, high) = if self.stride(value) > 0 {
            (first, last)
        } else {
            (last, first)
        };
        self.w.compare(
            if signed { Compare::Slt } else { Compare::Ult },
            &low,
            &high,
        )
    }

    /// `a < b` is hardest to meet at one end of the vector, and easiest at the other. If it holds at
    /// the first it holds in all lanes, and if it fails at the second it fails in all.
    fn order(&mut self, node: &Node, bases: &[Operand]) -> (Operand, Operand) {
        let [a, b] = [node.operands[0], node.operands[1]];
        let lasts = [self.last(a), self.last(b)];
        let (first, last) = (self.compute(node, bases), self.compute(node, &lasts));
        let (hardest, easiest) = if self.stride(a) > self.stride(b) {
            (last, first)
        } else {
            (first, last)
        };
        let all_fail = self.w.not(&easiest);
        let agree = self.w.binary("or", &hardest, &all_fail);
        (hardest, agree)
    }

    /// The side with the greater stride can meet the other only if that starts within its reach.
    fn difference(&mut self, node: &Node, bases: &[Operand]) -> (Operand, Operand) {
        let gain = self.stride(node.operands[0]) - self.stride(node.operands[1]);
        let (chaser, chased) = if gain > 0 {
            (&bases[0], &bases[1])
        } else {
            (&bases[1], &bases[0])
        };
        let lead = self.w.binary("sub", chased, chaser);
        let reach = Operand::constant(lead.ty.scalar, self.span(gain.abs()) as u64);
        (
            Operand::truth(node.operation == Operation::Compare(Compare::Ne)),
            self.w.compare(Compare::Ult, &reach, &lead),
        )
    }

    /// Dividing by a positive number keeps order, so equal quotients at both ends settle it.
    fn quotient(&mut self, node: &Node, bases: &[Operand]) -> (Operand, Operand) {
        let number = |bits| Operand::constant(node.scalar, bits);
        let is_positive = self.w.compare(Compare::Slt, &number(0), &bases[1]);
        let (divisor, last) = (
            self.w.select(&is_positive, &bases[1], &number(1)),
            self.last(node.operands[0]),
        );
        let [first, last] =
            [bases[0].clone(), last].map(|end| self.compute(node, &[end, divisor.clone()]));
        let agree = self.w.compare(Compare::Eq, &first, &last);
        (first, self.w.binary("and", &agree, &is_positive))
    }
}
