//! Unions, and moving values between types.
//!
//! Every member of a union has scalars of its own, so an operation on a union is done for each
//! member, without branching, and the tag selects among the results.

use rspirv::spirv::Op;

use super::{Lowered, Lowering, Stop, Value};
use crate::graph::{Node, Scalar};
use crate::typed::{Kind, TypeId, TypeTest};
use crate::{Cause, Exception};

/// Inference has ruled a value out. Julia's own code generator traps there too.
const IMPOSSIBLE: Stop = Stop::Throw(Exception::TypeError);

impl Lowering<'_> {
    /// Each value that this may be, with the condition under which it is.
    pub(super) fn cases(&mut self, value: &Value) -> Lowered<Vec<(Node, Value)>> {
        if !matches!(self.types.kind(value.ty), Kind::Union(..)) {
            return Ok(vec![(self.build.boolean(true), value.clone())]);
        }
        let mut cases = Vec::new();
        for (tag, member) in (0..).zip(self.components(value)?) {
            let holds = self.build.compare_with(Op::IEqual, value.scalars[0], tag);
            if self.build.graph.as_constant(holds) != Some(0) {
                cases.push((holds, member));
            }
        }
        Ok(cases)
    }

    /// Selects among values of one type, given that one condition holds.
    pub(super) fn merge(&mut self, mut cases: Vec<(Node, Value)>) -> Lowered {
        let (_, mut merged) = cases.pop().ok_or(IMPOSSIBLE)?;
        for (condition, value) in cases {
            self.spend(value.scalars.len())?;
            merged = self.select(condition, &value, &merged);
        }
        Ok(merged)
    }

    /// Applies `step`, which has no effects, to whichever member `value` is.
    pub(super) fn for_member(
        &mut self,
        value: &Value,
        mut step: impl FnMut(&mut Self, Node, &Value) -> Lowered,
    ) -> Lowered {
        let mut results = Vec::new();
        for (condition, member) in self.cases(value)? {
            match step(self, condition, &member) {
                Ok(result) => results.push((condition, result)),
                Err(Stop::Throw(Exception::TypeError)) => {}
                Err(other) => return Err(other),
            }
        }
        self.merge(results)
    }

    /// Like `coerce`, but keeps what is known of a value whose new type says nothing.
    pub(super) fn narrow(&mut self, value: &Value, ty: TypeId) -> Lowered {
        if self.types.is_opaque(ty) {
            return Ok(value.clone());
        }
        self.coerce(value, ty)
    }

    /// Gives `value` the form of `ty`, to which inference says that it belongs.
    pub(super) fn coerce(&mut self, value: &Value, ty: TypeId) -> Lowered {
        if value.ty == ty {
            self.spend(value.scalars.len())?;
            return Ok(value.clone());
        }
        match (self.types.kind(value.ty), self.types.kind(ty)) {
            (_, Kind::Opaque) => Ok(Value::new(ty, [])),
            (Kind::Opaque, _) if self.types.width(ty) == 0 => Ok(Value::new(ty, [])),
            (Kind::Opaque, _) => Err(Cause::Opaque.into()),
            (Kind::Union(_, members), _) if members.contains(&ty) => {
                let mut members = self.components(value)?.into_iter();
                members.find(|member| member.ty == ty).ok_or(IMPOSSIBLE)
            }
            (Kind::Union(..), _) => self.for_member(value, |this, _, x| this.coerce(x, ty)),
            (_, Kind::Union(..)) => self.inject(value, ty),
            // Tuples are covariant, and a named tuple is made from a tuple.
            (Kind::Struct(_, from), Kind::Struct(_, to)) if from.len() == to.len() => {
                let fields = self.components(value)?;
                self.construct(ty, &fields)
            }
            _ => Err(IMPOSSIBLE),
        }
    }

    fn inject(&mut self, value: &Value, union: TypeId) -> Lowered {
        let members = self.types.components(union);
        let tag = members.iter().position(|member| member.0 == value.ty);
        let tag = tag.ok_or(IMPOSSIBLE)?;
        let mut scalars = self.undefined(union)?.scalars.to_vec();
        scalars[0] = self.build.constant(Scalar::I8, tag as u64);
        scalars[members[tag].1.clone()].copy_from_slice(&value.scalars);
        Ok(Value::new(union, scalars))
    }

    /// Whether `value` is one of the types that `accepts` takes.
    pub(super) fn is_among(
        &mut self,
        value: &Value,
        accepts: impl Fn(TypeId) -> Lowered<bool>,
    ) -> Lowered<Node> {
        let (mut any, mut all) = (self.build.boolean(false), true);
        for (condition, member) in self.cases(value)? {
            match accepts(member.ty)? {
                true => any = self.build.or(any, condition),
                false => all = false,
            }
        }
        Ok(if all { self.build.boolean(true) } else { any })
    }

    pub(super) fn passes(&mut self, value: &Value, test: &TypeTest) -> Lowered<Node> {
        let types = self.types;
        self.spend(test.passing.len() + test.unsure.len())?;
        self.is_among(value, |ty| match test.passing.contains(&ty) {
            false if types.is_opaque(ty) || test.unsure.contains(&ty) => Err(Cause::Opaque.into()),
            passes => Ok(passes),
        })
    }

    /// The Bool to branch on. Any other member of a union, such as `missing`, throws.
    pub(super) fn condition(&mut self, value: &Value) -> Lowered<Node> {
        if self.types.is_opaque(value.ty) {
            return Err(Cause::Opaque.into());
        }
        let mut cases = self.cases(value)?.into_iter();
        let boolean = cases.find(|(_, x)| matches!(self.types.kind(x.ty), Kind::Bool));
        let (is_boolean, boolean) = boolean.ok_or(IMPOSSIBLE)?;
        let is_other = self.build.not(is_boolean);
        self.build.throw_if(is_other, Exception::TypeError);
        Ok(boolean.scalars[0])
    }

    /// Julia's `===`.
    pub(super) fn egal(&mut self, x: &Value, y: &Value) -> Lowered<Node> {
        if self.types.is_opaque(x.ty) || self.types.is_opaque(y.ty) {
            return Err(Cause::Opaque.into());
        }
        let mut any = self.build.boolean(false);
        let others = self.cases(y)?;
        for (is_this, this) in self.cases(x)? {
            if let Some((is_other, other)) = others.iter().find(|other| other.1.ty == this.ty) {
                let same_type = self.build.and(is_this, *is_other);
                let same_contents = self.same_contents(&this, other)?;
                let same = self.build.and(same_type, same_contents);
                any = self.build.or(any, same);
            }
        }
        Ok(any)
    }

    fn same_contents(&mut self, x: &Value, y: &Value) -> Lowered<Node> {
        let mut all = self.build.boolean(true);
        if let Kind::Struct(..) = self.types.kind(x.ty) {
            for (x, y) in self.components(x)?.iter().zip(self.components(y)?) {
                let same = self.egal(x, &y)?;
                all = self.build.and(all, same);
            }
            return Ok(all);
        }
        for (&x, &y) in x.scalars.iter().zip(y.scalars.iter()) {
            let (x, y) = (self.build.bits_of(x), self.build.bits_of(y));
            let same = self.build.compare(Op::IEqual, x, y);
            all = self.build.and(all, same);
        }
        Ok(all)
    }
}
