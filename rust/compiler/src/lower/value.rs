//! Julia values as lists of scalars, and the checks that keep the graph well typed.

use std::rc::Rc;

use super::{Lowered, Lowering, Stop};
use crate::Cause;
use crate::graph::{Node, Scalar};
use crate::typed::{Constant, Kind, TypeId};

/// `scalars` always have the types that `Types::scalars` lists for `ty`.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: TypeId,
    pub scalars: Rc<[Node]>,
}

impl Value {
    pub fn new(ty: TypeId, scalars: impl IntoIterator<Item = Node>) -> Self {
        let scalars = scalars.into_iter().collect();
        Self { ty, scalars }
    }
}

const MISTYPED: Cause = Cause::Unsupported("apply this operation to values of these types");

impl Lowering<'_> {
    /// The reason why a value of type `ty` does not suit an operation.
    pub(super) fn unsuitable(&self, ty: TypeId) -> Stop {
        match self.types.kind(ty) {
            Kind::Opaque | Kind::Union(..) => Cause::Opaque.into(),
            _ => MISTYPED.into(),
        }
    }

    pub(super) fn require(&self, holds: bool) -> Lowered<()> {
        holds.then_some(()).ok_or(MISTYPED.into())
    }

    /// Gives `scalars` the type `ty`, if they suit it.
    pub(super) fn result(&mut self, ty: TypeId, scalars: &[Node]) -> Lowered {
        self.spend(self.types.parts(ty))?;
        // Julia does not infer the type of a result that nothing uses.
        if self.types.is_opaque(ty) {
            return Ok(Value::new(ty, []));
        }
        let found = scalars.iter().map(|&node| self.build.scalar(node));
        self.require(found.eq(self.types.scalars(ty)))?;
        Ok(Value::new(ty, scalars.iter().copied()))
    }

    /// The node of a value that is one `scalar`.
    pub(super) fn single(&self, value: &Value, scalar: Scalar) -> Lowered<Node> {
        match (self.types.kind(value.ty), &value.scalars[..]) {
            (Kind::Struct(..) | Kind::Union(..), _) => Err(self.unsuitable(value.ty)),
            (_, &[node]) if self.build.scalar(node) == scalar => Ok(node),
            _ => Err(self.unsuitable(value.ty)),
        }
    }

    /// The bits of a 64-bit integer, if they are known now.
    pub(super) fn known(&self, value: &Value) -> Lowered<Option<u64>> {
        let node = self.single(value, Scalar::I64)?;
        Ok(self.build.graph.as_constant(node))
    }

    /// A value for where Julia defines none.
    pub(super) fn undefined(&mut self, ty: TypeId) -> Lowered {
        self.spend(self.types.parts(ty))?;
        let scalars = self.types.scalars(ty).into_iter();
        Ok(Value::new(ty, scalars.map(|s| self.build.constant(s, 0))))
    }

    /// The fields of a struct, or what each member of a union would hold.
    pub(super) fn components(&mut self, value: &Value) -> Lowered<Vec<Value>> {
        self.spend(self.types.parts(value.ty))?;
        let components = self.types.components(value.ty).into_iter();
        let part = |(ty, range): (_, std::ops::Range<_>)| {
            let scalars = value.scalars[range].into();
            Value { ty, scalars }
        };
        Ok(components.map(part).collect())
    }

    /// Chooses between two values of one type.
    pub(super) fn select(&mut self, condition: Node, yes: &Value, no: &Value) -> Value {
        let pairs = yes.scalars.iter().zip(no.scalars.iter());
        let chosen = pairs.map(|(&x, &y)| self.build.select(condition, x, y));
        Value::new(yes.ty, chosen)
    }

    pub(super) fn lower_constants(&mut self) -> Lowered<()> {
        for constant in &self.program.constants {
            let value = match constant {
                Constant::Bits(ty, bits) => self.constant_bits(*ty, *bits)?,
                Constant::Fields(ty, fields) => {
                    self.require(!matches!(self.types.kind(*ty), Kind::Mutable(..)))?;
                    let fields: Vec<_> =
                        fields.iter().map(|&c| self.constants[c].clone()).collect();
                    self.construct(*ty, &fields)?
                }
            };
            self.constants.push(value);
        }
        Ok(())
    }

    fn constant_bits(&mut self, ty: TypeId, bits: u128) -> Lowered {
        let words = [bits as u64, (bits >> 64) as u64];
        let scalars = match self.types.kind(ty) {
            Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Symbol => self.types.scalars(ty),
            Kind::Pointer(space) => {
                let address = self.build.constant(Scalar::I64, words[0]);
                let pointer = self.build.with_bits(address, Scalar::Pointer, *space);
                return self.result(ty, &[pointer]);
            }
            _ => return Err(self.unsuitable(ty)),
        };
        let nodes = scalars.into_iter().zip(words);
        Ok(Value::new(
            ty,
            nodes.map(|(s, w)| self.build.constant(s, w)),
        ))
    }
}
