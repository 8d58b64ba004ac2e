//! The program's types: Julia's layout of each in memory, and the scalars that hold it.
//!
//! A struct's scalars are those of its fields in order. A union's are a one-byte tag, then those of
//! every member in order. A mutable object is one pointer to private memory.

use std::ops::Range;

use crate::graph::{Scalar, Space};
use crate::{Cause, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub ty: TypeId,
    /// None if Julia would store a reference to it.
    pub offset: Option<u32>,
}

#[derive(Debug)]
pub enum Kind {
    Bool,
    /// Any primitive type that is not one of the others, by its size in bytes.
    Int(u32),
    Float(u32),
    /// A `Ptr` does not say what it points into.
    Pointer(Option<Space>),
    /// Held as a number that Julia chose, and only ever compared.
    Symbol,
    /// Names an allocation to the runtime. It is a struct of one `UInt64`, which reads as zero.
    Handle,
    Struct(u32, Vec<Field>),
    Mutable(u32, Vec<Field>),
    /// In memory, its tag follows this many bytes.
    Union(u32, Vec<TypeId>),
    /// Whatever has no form on a device. It may be passed around, but not used.
    Opaque,
}

#[derive(Debug)]
struct Type {
    kind: Kind,
    /// How many scalars hold it.
    width: usize,
    /// Whether its bytes mean the same to every item and to the host.
    plain: bool,
    depth: usize,
    /// The size of its tree, which bounds the cost of any walk over it.
    parts: usize,
}

#[derive(Debug, Default)]
pub struct Types(Vec<Type>);

impl Types {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn kind(&self, ty: TypeId) -> &Kind {
        &self.0[ty.0].kind
    }

    pub fn width(&self, ty: TypeId) -> usize {
        self.0[ty.0].width
    }

    pub fn parts(&self, ty: TypeId) -> usize {
        self.0[ty.0].parts
    }

    pub fn is_plain(&self, ty: TypeId) -> bool {
        self.0[ty.0].plain
    }

    pub fn is_opaque(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Kind::Opaque)
    }

    /// The bytes that it takes as a field.
    pub fn size(&self, ty: TypeId) -> u32 {
        match *self.kind(ty) {
            Kind::Opaque => 0,
            Kind::Bool => 1,
            Kind::Int(size) | Kind::Float(size) | Kind::Struct(size, _) => size,
            Kind::Union(size, _) => size + 1,
            Kind::Pointer(_) | Kind::Symbol | Kind::Handle | Kind::Mutable(..) => 8,
        }
    }

    /// The fields of a struct or the members of a union, with the scalars that each takes.
    pub fn components(&self, ty: TypeId) -> Vec<(TypeId, Range<usize>)> {
        let (mut end, types) = match self.kind(ty) {
            Kind::Struct(_, fields) => (0, fields.iter().map(|field| field.ty).collect()),
            Kind::Union(_, members) => (1, members.clone()),
            _ => (0, Vec::new()),
        };
        let place = |component| {
            let start = end;
            end += self.width(component);
            (component, start..end)
        };
        types.into_iter().map(place).collect()
    }

    /// A Float16 is held as its bits, and a 128-bit integer as its low word and then its high one.
    pub fn scalars(&self, ty: TypeId) -> Vec<Scalar> {
        let own: &[Scalar] = match *self.kind(ty) {
            Kind::Bool => &[Scalar::Bool],
            Kind::Int(16) => &[Scalar::I64; 2],
            Kind::Float(4) => &[Scalar::F32],
            Kind::Float(8) => &[Scalar::F64],
            Kind::Int(size) | Kind::Float(size) => &[Scalar::integer(size)],
            Kind::Pointer(_) | Kind::Mutable(..) => &[Scalar::Pointer],
            Kind::Symbol => &[Scalar::I64],
            Kind::Union(..) => &[Scalar::I8],
            Kind::Struct(..) | Kind::Handle | Kind::Opaque => &[],
        };
        let inner = self.components(ty).into_iter();
        let inner = inner.flat_map(|(component, _)| self.scalars(component));
        own.iter().copied().chain(inner).collect()
    }

    /// Adds a type, all of whose components are here already.
    pub(super) fn push(&mut self, kind: Kind) -> Result<(), Cause> {
        let inner: Vec<&Type> = match &kind {
            Kind::Struct(_, fields) | Kind::Mutable(_, fields) => {
                fields.iter().map(|field| &self.0[field.ty.0]).collect()
            }
            Kind::Union(_, members) => members.iter().map(|member| &self.0[member.0]).collect(),
            _ => Vec::new(),
        };
        let depth = 1 + inner.iter().map(|ty| ty.depth).max().unwrap_or(0);
        let parts = 1 + inner.iter().map(|ty| ty.parts).sum::<usize>();
        Cause::bound(depth, limits::TYPE_DEPTH, "levels of types within types")?;
        Cause::bound(parts, limits::VALUE_SCALARS, "scalars in one value")?;
        self.check_layout(&kind)?;

        let inner_width = inner.iter().map(|ty| ty.width).sum::<usize>();
        let (width, plain) = match kind {
            Kind::Int(16) => (2, true),
            Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Pointer(_) => (1, true),
            Kind::Symbol | Kind::Mutable(..) => (1, false),
            Kind::Handle => (0, true),
            Kind::Opaque => (0, false),
            Kind::Struct(..) => (inner_width, inner.iter().all(|ty| ty.plain)),
            Kind::Union(..) => (1 + inner_width, inner.iter().all(|ty| ty.plain)),
        };
        self.0.push(Type {
            kind,
            width,
            plain,
            depth,
            parts,
        });
        Ok(())
    }

    fn check_layout(&self, kind: &Kind) -> Result<(), Cause> {
        if let Kind::Struct(size, _) | Kind::Mutable(size, _) | Kind::Union(size, _) = kind {
            let limit = limits::OBJECT_BYTES as usize;
            Cause::bound(*size as usize, limit, "bytes in one value")?;
        }
        let sound = match kind {
            Kind::Int(size) => matches!(size, 1 | 2 | 4 | 8 | 16),
            Kind::Float(size) => matches!(size, 2 | 4 | 8),
            Kind::Struct(size, fields) | Kind::Mutable(size, fields) => {
                fields.iter().all(|&field| self.lies_within(field, *size))
            }
            Kind::Union(size, members) => {
                Cause::bound(members.len(), limits::UNION_MEMBERS, "members in a union")?;
                let is_simple = |&ty| !matches!(self.kind(ty), Kind::Union(..) | Kind::Opaque);
                let fits = |&ty| self.size(ty) <= *size;
                !members.is_empty() && members.iter().all(|ty| is_simple(ty) && fits(ty))
            }
            _ => true,
        };
        let unsound = || Cause::Malformed(format!("t{} has an impossible layout", self.len()));
        sound.then_some(()).ok_or_else(unsound)
    }

    pub(super) fn lies_within(&self, field: Field, size: u32) -> bool {
        let end = |offset| u64::from(offset) + u64::from(self.size(field.ty));
        field.offset.is_none_or(|offset| end(offset) <= size.into())
    }
}
