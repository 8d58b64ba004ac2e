//! Making structs and tuples, and reading and writing their fields.
//!
//! A mutable object lives in a private variable of the statement that makes it. `passes::escape`
//! refuses a kernel in which two objects would need one variable at once.

use rspirv::spirv::Op;

use super::{Lowered, Lowering, Stop, Value};
use crate::graph::{Node, Operation, Scalar, Space, Variable};
use crate::typed::{Field, Kind, Object, TypeId};
use crate::{Cause, Exception};

const OBJECT_ALIGNMENT: u32 = 8;

impl Lowering<'_> {
    pub(super) fn object(&mut self, op: Object, ty: TypeId, operands: &[Value]) -> Lowered {
        match op {
            Object::New => self.construct(ty, operands),
            Object::Narrow => self.narrow(&operands[0], ty),
            Object::GetField => self.get_field(ty, &operands[0], &operands[1], &operands[2]),
            Object::SetField => {
                self.set_field(&operands[0], &operands[1], &operands[2])?;
                Ok(operands[2].clone())
            }
            Object::Egal => {
                let same = self.egal(&operands[0], &operands[1])?;
                self.result(ty, &[same])
            }
            Object::IfElse => {
                let condition = self.condition(&operands[0])?;
                if let Some(bits) = self.build.graph.as_constant(condition) {
                    return self.narrow(&operands[if bits == 1 { 1 } else { 2 }], ty);
                }
                let yes = self.coerce(&operands[1], ty)?;
                let no = self.coerce(&operands[2], ty)?;
                Ok(self.select(condition, &yes, &no))
            }
            Object::Defined => {
                let defined = self.condition(&operands[0])?;
                let undefined = self.build.not(defined);
                self.build.throw_if(undefined, Exception::UndefVarError);
                self.result(ty, &[])
            }
        }
    }

    pub(super) fn construct(&mut self, ty: TypeId, values: &[Value]) -> Lowered {
        match self.types.kind(ty) {
            Kind::Opaque | Kind::Handle => Ok(Value::new(ty, [])),
            Kind::Struct(_, fields) if values.len() <= fields.len() => {
                let mut scalars = Vec::new();
                for (index, field) in fields.iter().enumerate() {
                    let value = match values.get(index) {
                        Some(value) => self.coerce(value, field.ty)?,
                        None => self.undefined(field.ty)?,
                    };
                    scalars.extend(value.scalars.iter());
                }
                Ok(Value::new(ty, scalars))
            }
            Kind::Mutable(size, fields) if values.len() <= fields.len() => {
                let variable = Variable::uninitialized(Space::Private, *size, OBJECT_ALIGNMENT);
                let variable = self.build.graph.add_variable(variable);
                let object = self
                    .build
                    .push(Operation::Fresh, Scalar::Pointer, &[variable]);
                for (&field, value) in fields.iter().zip(values) {
                    let value = self.coerce(value, field.ty)?;
                    self.write(object, field, OBJECT_ALIGNMENT, &value)?;
                }
                Ok(Value::new(ty, [object]))
            }
            Kind::Union(_, members) => self.construct_member(ty, members, values),
            _ => Err(self.unsuitable(ty)),
        }
    }

    /// A tuple of unions is a union of tuples, and its elements' tags decide which.
    fn construct_member(&mut self, ty: TypeId, members: &[TypeId], values: &[Value]) -> Lowered {
        let types = self.types;
        let mut cases = Vec::new();
        for &member in members {
            let Kind::Struct(_, fields) = types.kind(member) else {
                return Err(self.unsuitable(member));
            };
            let mut matches = self.build.boolean(fields.len() == values.len());
            for (field, value) in fields.iter().zip(values) {
                let fits = self.is_among(value, |found| match types.is_opaque(field.ty) {
                    false if types.is_opaque(found) => Err(Cause::Opaque.into()),
                    takes_anything => Ok(takes_anything || found == field.ty),
                })?;
                matches = self.build.and(matches, fits);
            }
            if self.build.graph.as_constant(matches) != Some(0) {
                let tuple = self.construct(member, values)?;
                cases.push((matches, self.coerce(&tuple, ty)?));
            }
        }
        self.merge(cases)
    }

    fn get_field(&mut self, ty: TypeId, object: &Value, index: &Value, check: &Value) -> Lowered {
        let index = self.single(index, Scalar::I64)?;
        let index = self.build.binary_with(Op::ISub, index, 1);
        let check = self.single(check, Scalar::Bool)?;
        let Kind::Union(..) = self.types.kind(object.ty) else {
            let field = self.field_at(ty, object, index, check)?;
            return self.narrow(&field, ty);
        };
        self.for_member(object, |this, holds, member| {
            // The other members' pointers lead nowhere, so nothing may be loaded through them.
            if let Kind::Mutable(..) = this.types.kind(member.ty) {
                return Err(Cause::Opaque.into());
            }
            let check = this.build.and(check, holds);
            match this.field_at(ty, member, index, check) {
                Err(Stop::Throw(Exception::BoundsError)) => {
                    this.build.throw_if(holds, Exception::BoundsError);
                    this.undefined(ty)
                }
                field => this.coerce(&field?, ty),
            }
        })
    }

    /// The field at `index`, from 0, which throws if it is out of range and `check` holds.
    fn field_at(&mut self, ty: TypeId, object: &Value, index: Node, check: Node) -> Lowered {
        let count = match self.types.kind(object.ty) {
            Kind::Struct(_, fields) | Kind::Mutable(_, fields) => fields.len(),
            Kind::Handle => return self.undefined(ty),
            Kind::Opaque => return self.coerce(object, ty),
            _ => 0,
        };
        match self.build.graph.as_constant(index) {
            Some(index) if index < count as u64 => self.field(object, index as usize),
            None if count > 0 => {
                let inside = self.build.compare_with(Op::ULessThan, index, count as u64);
                let outside = self.build.not(inside);
                let fails = self.build.and(check, outside);
                self.build.throw_if(fails, Exception::BoundsError);
                let fields = match self.types.kind(object.ty) {
                    Kind::Struct(..) => self.components(object)?,
                    _ => Result::from_iter((0..count).map(|i| self.field(object, i)))?,
                };
                let fields = fields.iter().map(|field| self.coerce(field, ty));
                let fields = fields.collect::<Lowered<Vec<_>>>()?;
                self.look_up(ty, &fields, index)
            }
            _ => Err(Stop::Throw(Exception::BoundsError)),
        }
    }

    fn field(&mut self, object: &Value, index: usize) -> Lowered {
        if let Kind::Mutable(_, fields) = self.types.kind(object.ty) {
            return self.read(object.scalars[0], fields[index], OBJECT_ALIGNMENT);
        }
        let mut components = self.types.components(object.ty);
        self.spend(components.len() / 16)?;
        let (ty, range) = components.swap_remove(index);
        self.spend(range.len())?;
        Ok(Value::new(ty, object.scalars[range].iter().copied()))
    }

    fn set_field(&mut self, object: &Value, index: &Value, value: &Value) -> Lowered<()> {
        let Kind::Mutable(_, fields) = self.types.kind(object.ty) else {
            return Err(self.unsuitable(object.ty));
        };
        let index = self.known(index)?;
        let index = index.ok_or(Cause::Unsupported("set a field that is chosen at run time"))?;
        let field: Option<&Field> = fields.get((index as usize).wrapping_sub(1));
        let &field = field.ok_or(Stop::Throw(Exception::BoundsError))?;
        let value = self.coerce(value, field.ty)?;
        self.write(object.scalars[0], field, OBJECT_ALIGNMENT, &value)
    }
}
