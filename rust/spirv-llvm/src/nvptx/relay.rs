//! The kernels that relay arguments through memory. A *reader* is a copy of a small kernel that
//! takes its arguments from a buffer, and the *writer* fills that buffer. With these, all the
//! launches of a graph get new arguments from a change to one node.

use super::{body, end_kernel};
use crate::error::Error;
use crate::ir::{Compare, Kernel, Passing, Position, Scalar, Space};
use crate::symbol;
use crate::text::{Operand, Writer, value};

/// The kernel that copies a value of [`BYTES`] to an address, one 64-bit word for each item. Its
/// parameters are the address, the value, and a `u32` that it ignores.
pub const WRITER: &str = "relay";

/// As much as fits in CUDA's 4 KiB of parameters.
pub const BYTES: usize = 4072;

/// Words in the largest module that gets readers. A reader doubles the work of building, and a
/// larger kernel seldom runs more quickly than the host can launch it.
pub(super) const MOST_WORDS: usize = 2048;

/// The reader for the entry point `name`, if it has one. It takes the address of an argument block,
/// and then the same `u32` as the entry point.
pub fn reader(name: &str) -> String {
    symbol(name) + "Zreader"
}

/// Local memory is part of a node, and a value behind a pointer may be large.
pub(super) fn suits(kernel: &Kernel) -> bool {
    kernel
        .parameters
        .iter()
        .all(|parameter| matches!(parameter.passing, Passing::Scalar(_)))
}

fn in_buffer(w: &mut Writer, offset: &Operand) -> Operand {
    let address = w.offset(&Operand::named(Scalar::Pointer, "%buffer"), offset);
    body::within(w, &address, Space::Global)
}

pub(super) fn write_reader(w: &mut Writer, kernel: &Kernel) -> Result<(), Error> {
    let mut arguments = Vec::new();
    for parameter in &kernel.parameters {
        if let Passing::Scalar(scalar) = parameter.passing {
            let address = in_buffer(w, &Operand::index(parameter.offset));
            let mut argument = w.load(scalar, &address, 8);
            if scalar == Scalar::Pointer {
                // By way of this cast, LLVM learns what it knows of a kernel's own parameter.
                let global = body::within(w, &argument, Space::Global);
                argument = value!(w, scalar, "addrspacecast {global} to ptr");
            }
            arguments.push(argument);
        }
    }
    body::write(w, kernel, &arguments);
    end_kernel(w, &reader(&kernel.name), vec!["ptr %buffer".into()])
}

pub(super) fn write_writer(w: &mut Writer) -> Result<(), Error> {
    let index = body::position(w, Position::Global(0));
    let offset = w.binary("shl", &index, &Operand::index(3));
    let is_inside = w.compare(Compare::Ult, &offset, &Operand::index(BYTES as u64));
    w.require(&is_inside, body::END);
    let (to, from) = (
        in_buffer(w, &offset),
        w.offset(&Operand::named(Scalar::Pointer, "%contents"), &offset),
    );
    let word = w.load(Scalar::I64, &from, 8);
    w.store(&word, &to, 8);
    w.jump(body::END);
    end_kernel(
        w,
        WRITER,
        vec![
            "ptr %buffer".into(),
            format!("ptr byval([{BYTES} x i8]) align 8 %contents"),
        ],
    )
}
