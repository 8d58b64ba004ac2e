//! Where each scalar of a value lies in memory, by Julia's offsets.

use super::{Lowered, Lowering};
use crate::Cause;
use crate::graph::{Scalar, Space};
use crate::typed::{Field, Kind};

/// One scalar of a value.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
    /// What its type says that it points into, if it is a pointer.
    pub space: Option<Space>,
    /// For the pointer of an array, the offset of the handle that names its allocation.
    pub handle: Option<u32>,
    /// For each union around it, which scalar is the tag, and the tag at which this is present.
    pub guards: Vec<(usize, u64)>,
}

impl Leaf {
    /// What memory holds for it. Floats stay floats, so that they need no integer register.
    pub fn stored(&self) -> Scalar {
        match self.scalar {
            Scalar::Bool => Scalar::I8,
            Scalar::Pointer => Scalar::I64,
            other => other,
        }
    }

    /// Its alignment inside an object that has `alignment`.
    pub fn alignment(&self, alignment: u32) -> u32 {
        1 << (alignment | self.offset | self.scalar.bytes()).trailing_zeros()
    }
}

#[derive(Debug, Default)]
pub struct Layout {
    /// One for each scalar, in order.
    pub leaves: Vec<Leaf>,
    /// The offsets of the memory handles, which take no scalar.
    pub handles: Vec<u32>,
    guards: Vec<(usize, u64)>,
}

impl Layout {
    fn push(&mut self, offset: u32, scalar: Scalar, space: Option<Space>, handle: Option<u32>) {
        self.leaves.push(Leaf {
            offset,
            scalar,
            space,
            handle,
            guards: self.guards.clone(),
        });
    }
}

impl Lowering<'_> {
    pub(super) fn layout(&mut self, field: Field) -> Lowered<Layout> {
        self.spend(self.types.parts(field.ty))?;
        let mut layout = Layout::default();
        self.lay_out(&mut layout, field, 0, None)?;
        Ok(layout)
    }

    fn lay_out(
        &self,
        layout: &mut Layout,
        field: Field,
        base: u32,
        handle: Option<u32>,
    ) -> Lowered<()> {
        let Some(offset) = field.offset.map(|offset| base + offset) else {
            let is_empty = self.types.width(field.ty) == 0;
            return is_empty.then_some(()).ok_or(Cause::Opaque.into());
        };
        match self.types.kind(field.ty) {
            Kind::Handle if layout.guards.is_empty() => layout.handles.push(offset),
            Kind::Handle => return Err(Cause::Unsupported("store an array in a union").into()),
            Kind::Pointer(space) => layout.push(offset, Scalar::Pointer, *space, handle),
            Kind::Mutable(..) => layout.push(offset, Scalar::Pointer, Some(Space::Private), None),
            Kind::Struct(_, fields) => {
                let is_handle = |field: &&Field| matches!(self.types.kind(field.ty), Kind::Handle);
                let handle = fields.iter().find(is_handle).and_then(|field| field.offset);
                let handle = handle.map(|within| offset + within);
                for &field in fields {
                    self.lay_out(layout, field, offset, handle)?;
                }
            }
            Kind::Union(size, members) => {
                let tag_index = layout.leaves.len();
                layout.push(offset + size, Scalar::I8, None, None);
                for (tag, &ty) in (0..).zip(members) {
                    layout.guards.push((tag_index, tag));
                    self.lay_out(layout, Field { ty, ..field }, base, None)?;
                    layout.guards.pop();
                }
            }
            _ => {
                for (word, scalar) in (0..).zip(self.types.scalars(field.ty)) {
                    layout.push(offset + 8 * word, scalar, None, None);
                }
            }
        }
        Ok(())
    }
}
