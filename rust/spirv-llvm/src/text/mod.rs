//! Writes LLVM IR as text. No name in it comes from the module, except through [`crate::symbol`].

mod instruction;
mod values;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

pub use values::{Form, Values};

use crate::error::{Error, bound};
use crate::ir::{Scalar, Table};
use crate::limits;

/// A scalar, or a vector of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u32,
    /// A pointer's address space.
    pub space: u32,
}

impl Type {
    pub fn vector(scalar: Scalar, lanes: u32) -> Self {
        Self {
            scalar,
            lanes,
            space: 0,
        }
    }

    /// How the name of an intrinsic spells it.
    pub fn suffix(self) -> String {
        let lanes = if self.lanes > 1 {
            format!("v{}", self.lanes)
        } else {
            String::new()
        };
        match self.scalar {
            Scalar::Pointer => format!("{lanes}p{}", self.space),
            scalar => format!(
                "{lanes}{}{}",
                if scalar.is_float() { 'f' } else { 'i' },
                scalar.bits()
            ),
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.scalar {
            _ if self.lanes > 1 => write!(out, "<{} x {}>", self.lanes, Self { lanes: 1, ..*self }),
            Scalar::Pointer if self.space != 0 => write!(out, "ptr addrspace({})", self.space),
            Scalar::Pointer => out.write_str("ptr"),
            Scalar::Void => out.write_str("void"),
            Scalar::F16 => out.write_str("half"),
            Scalar::F32 => out.write_str("float"),
            Scalar::F64 => out.write_str("double"),
            integer => write!(out, "i{}", integer.bits()),
        }
    }
}

/// An LLVM value. It prints with its type.
#[derive(Clone)]
pub struct Operand {
    pub ty: Type,
    pub name: String,
}

impl Operand {
    pub fn named(ty: impl Into<Type>, name: impl Into<String>) -> Self {
        Self {
            ty: ty.into(),
            name: name.into(),
        }
    }

    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        let (word, number) = (scalar.bits(), scalar.signed(bits));
        let name = match scalar {
            Scalar::Pointer => format!("inttoptr (i64 {number} to ptr)"),
            float if float.is_float() => {
                format!("bitcast (i{word} {number} to {})", Type::from(float))
            }
            _ => number.to_string(),
        };
        Self::named(scalar, name)
    }

    pub fn index(number: u64) -> Self {
        Self::constant(Scalar::I64, number)
    }

    pub fn truth(holds: bool) -> Self {
        Self::constant(Scalar::Bool, holds.into())
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// Appends a line to the function being written.
macro_rules! emit {
    ($writer:expr, $($text:tt)*) => { $writer.line(format_args!($($text)*)) };
}

/// Appends an instruction that gives a value of a type.
macro_rules! value {
    ($writer:expr, $ty:expr, $($text:tt)*) => { $writer.value($ty, format_args!($($text)*)) };
}

pub(crate) use {emit, value};

#[derive(Default)]
pub struct Writer {
    module: String,
    declarations: BTreeSet<String>,
    /// The stack slots of the function being written, and then its code.
    slots: String,
    code: String,
    names: usize,
}

const INFALLIBLE: &str = "writing to a string cannot fail";

impl Writer {
    pub fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.code, "  {text}").expect(INFALLIBLE);
    }

    /// A name for a value or a block that no other has, without its `%`.
    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    pub fn value(&mut self, ty: impl Into<Type>, instruction: fmt::Arguments) -> Operand {
        let result = Operand::named(ty, format!("%{}", self.fresh()));
        match result.ty.scalar {
            Scalar::Void => self.line(instruction),
            _ => emit!(self, "{} = {instruction}", result.name),
        }
        result
    }

    /// Starts a block.
    pub fn label(&mut self, name: &str) {
        writeln!(self.code, "{name}:").expect(INFALLIBLE);
    }

    /// Makes room on the stack for the whole of the function.
    pub fn slot(&mut self, name: &str, ty: impl Display, alignment: u64) -> Operand {
        writeln!(self.slots, "  %{name} = alloca {ty}, align {alignment}").expect(INFALLIBLE);
        Operand::named(Scalar::Pointer, format!("%{name}"))
    }

    /// Adds a line outside all functions, unless it is there already.
    pub fn declare(&mut self, declaration: String) {
        self.declarations.insert(declaration);
    }

    /// Calls a function that is defined elsewhere, and declares it with `attributes`.
    pub fn call(
        &mut self,
        ty: impl Into<Type>,
        name: &str,
        operands: &[Operand],
        attributes: &str,
    ) -> Operand {
        let (ty, parameters) = (ty.into(), list(operands.iter().map(|operand| operand.ty)));
        self.declare(format!("declare {ty} @{name}({parameters}) {attributes}"));
        value!(self, ty, "call {ty} @{name}({})", list(operands))
    }

    /// Makes a function of all that was written since the last one.
    pub fn end_function(&mut self, header: &str) -> Result<(), Error> {
        writeln!(
            self.module,
            "define {header} {{\nentry:\n{}{}}}",
            self.slots, self.code
        )
        .expect(INFALLIBLE);
        self.slots.clear();
        self.code.clear();
        let outcome = bound(
            self.module.len() as u64,
            limits::TEXT_BYTES,
            "bytes of LLVM IR",
        );
        outcome.map_err(|problem| problem.within("the module"))
    }

    /// Defines `@table0` and so on, in the address space `space`.
    pub fn tables(&mut self, tables: &[Table], space: u32) {
        for (
            index,
            Table {
                bytes,
                alignment,
                image,
                is_constant,
            },
        ) in tables.iter().enumerate()
        {
            let kind = if *is_constant { "constant" } else { "global" };
            let contents = image.as_ref().map_or("zeroinitializer".into(), |image| {
                let mut text = String::from("c\"");
                image
                    .iter()
                    .for_each(|byte| write!(text, "\\{byte:02X}").expect(INFALLIBLE));
                text + "\""
            });
            self.declare(format!(
                "@table{index} = internal addrspace({space}) {kind} [{bytes} x i8] {contents}, align {alignment}"
            ));
        }
    }

    pub fn finish(self) -> String {
        self.declarations
            .into_iter()
            .fold(self.module, |text, line| text + &line + "\n")
    }
}
