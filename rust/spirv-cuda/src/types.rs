//! SPIR-V's types, with their C++ names and their layout.
//!
//! The layout is OpenCL's, which the C++ types of the prelude share. No type but `void` is empty,
//! so a type's size bounds the number of scalars in it.

use std::rc::Rc;

use rspirv::spirv::{Op, StorageClass};

use crate::binary::{Id, Instruction};
use crate::error::{Problem, Result};
use crate::limits;
use crate::module::Module;

pub(crate) struct Type {
    pub kind: Kind,
    pub name: String,
    pub size: u64,
    pub align: u64,
    depth: u32,
}

pub(crate) enum Kind {
    Void,
    Bool,
    Int,
    Float,
    Pointer(StorageClass, Id),
    Vector(Rc<Type>, u64),
    Array(Rc<Type>, u64),
    Struct(Vec<Member>),
}

pub(crate) struct Member {
    pub ty: Rc<Type>,
    pub offset: u64,
}

impl Type {
    /// The type that `inst` declares.
    pub fn declare(inst: &Instruction, module: &Module) -> Result<Self> {
        let part = |index| module.sized_type(inst.word(index)?);
        let ty = match inst.op {
            Op::TypeVoid => Self::scalar(Kind::Void, "void", 0),
            Op::TypeBool => Self::scalar(Kind::Bool, "bool", 1),
            Op::TypeInt => Self::integer(inst.word(0)?)?,
            Op::TypeFloat => Self::float(inst.operands)?,
            Op::TypePointer => {
                Self::pointer(inst.choice(0, StorageClass::from_u32)?, inst.word(1)?)
            }
            Op::TypeVector => Self::vector(part(0)?, inst.word(1)?)?,
            Op::TypeArray => Self::array(inst.id()?, part(0)?, module.integer(inst.word(1)?)?)?,
            Op::TypeStruct => {
                let members = (0..inst.operands.len()).map(part).collect::<Result<_>>()?;
                Self::structure(inst.id()?, members, module.decorations(inst.id()?).packed)?
            }
            _ => return Err(Problem::unsupported_instruction()),
        };
        if ty.depth > limits::TYPE_DEPTH {
            let limit = limits::TYPE_DEPTH.into();
            return Err(Problem::TooLarge("the nesting of a type", limit));
        }
        if ty.size > limits::TYPE_BYTES {
            return Err(Problem::TooLarge("the size of a type", limits::TYPE_BYTES));
        }
        Ok(ty)
    }

    fn scalar(kind: Kind, name: &str, size: u64) -> Self {
        Self {
            kind,
            name: name.into(),
            size,
            align: size.max(1),
            depth: 0,
        }
    }

    fn integer(bits: u32) -> Result<Self> {
        match bits {
            8 | 16 | 32 | 64 => Ok(Self::scalar(
                Kind::Int,
                &format!("u{bits}"),
                (bits / 8).into(),
            )),
            _ => Err(Problem::unsupported(format!("an integer of {bits} bits"))),
        }
    }

    fn float(width_and_encoding: &[u32]) -> Result<Self> {
        match width_and_encoding {
            [16] => Ok(Self::scalar(Kind::Float, "Half", 2)),
            [32] => Ok(Self::scalar(Kind::Float, "float", 4)),
            [64] => Ok(Self::scalar(Kind::Float, "double", 8)),
            _ => Err(Problem::unsupported("this floating-point format")),
        }
    }

    pub fn pointer(class: StorageClass, pointee: Id) -> Self {
        Self::scalar(Kind::Pointer(class, pointee), "Pointer", 8)
    }

    fn vector(lane: &Rc<Self>, lanes: u32) -> Result<Self> {
        if lane.depth > 0 || !matches!(lanes, 2 | 3 | 4 | 8 | 16) {
            return Err(Problem::Malformed("a vector has 2, 3, 4, 8 or 16 scalars"));
        }
        let size = lane.size * u64::from(lanes.next_power_of_two());
        Ok(Self {
            name: format!("Vector<{}, {lanes}>", lane.name),
            kind: Kind::Vector(lane.clone(), lanes.into()),
            size,
            align: size,
            depth: 1,
        })
    }

    fn array(id: Id, element: &Rc<Self>, length: u64) -> Result<Self> {
        if length == 0 {
            return Err(Problem::Malformed("an array has no elements"));
        }
        Ok(Self {
            kind: Kind::Array(element.clone(), length),
            name: format!("T{id}"),
            size: element.size.saturating_mul(length),
            align: element.align,
            depth: element.depth + 1,
        })
    }

    fn structure(id: Id, types: Vec<&Rc<Self>>, packed: bool) -> Result<Self> {
        let depth = types.iter().map(|ty| ty.depth).max();
        let depth = depth.ok_or_else(|| Problem::unsupported("a struct with no members"))?;
        let (mut end, mut align) = (0_u64, 1);
        let mut members = Vec::new();
        for ty in types.into_iter().cloned() {
            let member_align = if packed { 1 } else { ty.align };
            let offset = end.next_multiple_of(member_align);
            (end, align) = (offset + ty.size, align.max(member_align));
            members.push(Member { ty, offset });
        }
        Ok(Self {
            kind: Kind::Struct(members),
            name: format!("T{id}"),
            size: end.next_multiple_of(align),
            align,
            depth: depth + 1,
        })
    }

    /// The C++ definition, of a type that needs one.
    pub fn definition(&self) -> Option<String> {
        let Self { name, size, .. } = self;
        let fields = match &self.kind {
            Kind::Array(element, length) => format!(" {} e[{length}];", element.name),
            Kind::Struct(members) => {
                let field = |(i, member): (_, &Member)| format!(" {} m{i};", member.ty.name);
                members.iter().enumerate().map(field).collect()
            }
            _ => return None,
        };
        let definition =
            format!("struct {name} {{{fields} }}; static_assert(sizeof({name}) == {size});");
        Some(match self.align {
            1 => format!("#pragma pack(push, 1)\n{definition}\n#pragma pack(pop)"),
            _ => definition,
        })
    }

    /// The type and byte offset of a composite's part.
    pub fn part(&self, index: u64) -> Result<(&Rc<Self>, u64)> {
        let part = match &self.kind {
            Kind::Vector(element, length) | Kind::Array(element, length) => {
                (index < *length).then(|| (element, index * element.size))
            }
            Kind::Struct(members) => usize::try_from(index)
                .ok()
                .and_then(|index| members.get(index))
                .map(|member| (&member.ty, member.offset)),
            _ => None,
        };
        part.ok_or(Problem::Malformed("a composite has no such part"))
    }

    /// The C++ that selects a composite's part.
    pub fn selector(&self, index: u64) -> String {
        match self.kind {
            Kind::Struct(_) => format!(".m{index}"),
            _ => format!(".e[{index}]"),
        }
    }

    /// The C++ that builds a composite from a list of its parts.
    pub fn construct(&self, parts: &str) -> String {
        match self.kind {
            Kind::Struct(_) => format!("{}{{{parts}}}", self.name),
            _ => format!("{}{{{{{parts}}}}}", self.name),
        }
    }

    /// The number of lanes, of a vector.
    pub fn lanes(&self) -> Option<u64> {
        match self.kind {
            Kind::Vector(_, lanes) => Some(lanes),
            _ => None,
        }
    }

    /// The type of a vector's lanes; any other type is its own.
    pub fn lane(&self) -> &Self {
        match &self.kind {
            Kind::Vector(lane, _) => lane,
            _ => self,
        }
    }
}
