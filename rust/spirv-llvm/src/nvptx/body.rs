//! The code of one item on a card.
//!
//! Pointers are generic, and each is cast to its address space where it is used. LLVM then moves
//! the arithmetic on it into that space too.

use super::{GLOBAL, SHARED, local_variable, maths};
use crate::ir::{
    Access, Atomic, Binary, Cast, ENTRY, Exit, Kernel, Node, Operation, Position, Scalar, Space,
};
use crate::text::{Form, Operand, Type, Values, Writer, list, value};

/// The block that returns.
pub const END: &str = "end";

/// Waits until the previous grid has finished and its writes are visible, and only then lets the
/// next one be set up: at most one grid of a chain holds its place on the card while it waits.
const AWAIT_GRID: &str = "griddepcontrol.wait; \
    { .reg .pred early; setp.ne.u32 early, $0, 0; @early griddepcontrol.launch_dependents; }";

/// The generic address of a variable in the address space `space`.
pub fn generic(variable: &str, space: u32) -> Operand {
    Operand::named(
        Scalar::Pointer,
        format!("addrspacecast (ptr addrspace({space}) {variable} to ptr)"),
    )
}

pub fn write(w: &mut Writer, kernel: &Kernel, arguments: &[Operand]) {
    let order = kernel.order();
    let mut values = Values::new(kernel, "b");
    for value in kernel.floating(&order) {
        let operand = floating(w, kernel, &kernel[value], arguments);
        values.float(value, operand);
    }
    w.jump(&values.label(ENTRY));
    for block in order {
        values.start(w, &values.label(block));
        for &value in &kernel.blocks[block].body {
            let result = element(w, kernel, &mut values, &kernel[value]).unwrap_or_else(|| {
                let operands = values.operands(w, value);
                instruction(w, &kernel[value], operands)
            });
            values.set(w, value, Form::Base, result);
        }
        match &kernel.blocks[block].exit {
            Exit::Jump(edge) | Exit::Cut(edge) => values.jump(w, edge),
            Exit::Branch(condition, edges) => values.branch(w, *condition, edges),
            Exit::Return => w.jump(END),
        }
    }
}

/// An offset by a multiple of a word, as an index into an array of those. In that form LLVM derives
/// one address from another, and so keeps fewer registers.
fn element(w: &mut Writer, kernel: &Kernel, values: &mut Values, node: &Node) -> Option<Operand> {
    let (Operation::Offset, &[array, bytes]) = (node.operation, &node.operands[..]) else {
        return None;
    };
    // The factors of a product in an earlier block may not have been kept.
    let product = Some(&kernel[bytes]).filter(|product| {
        product.operation == Operation::Binary(Binary::Mul) && values.has(bytes)
    })?;
    let word = Type::from(Scalar::integer(
        kernel.constant(product.operands[1])?.checked_mul(8)?,
    )?);
    let [array, index] = [array, product.operands[0]].map(|value| values.get(w, value, Form::Base));
    Some(value!(
        w,
        array.ty,
        "getelementptr {word}, {array}, {index}"
    ))
}

fn floating(w: &mut Writer, kernel: &Kernel, node: &Node, arguments: &[Operand]) -> Operand {
    match node.operation {
        Operation::Constant(bits) => Operand::constant(node.scalar, bits),
        Operation::Argument(index) => arguments[index].clone(),
        Operation::Position(which) => position(w, which),
        Operation::Table(index) => generic(&format!("@table{index}"), GLOBAL),
        Operation::Variable(index) => match kernel.variables[index] {
            variable if variable.space == Space::Local => {
                generic(&local_variable(kernel, index), SHARED)
            }
            variable => w.slot(
                &format!("private{index}"),
                format_args!("[{} x i8]", variable.bytes.max(1)),
                variable.alignment,
            ),
        },
        operation => unreachable!("{operation:?} does not float on a card"),
    }
}

pub fn position(w: &mut Writer, which: Position) -> Operand {
    use Position::*;
    let mut register = |name: &str, axis: usize| {
        let word = w.call(
            Scalar::I32,
            &format!("llvm.nvvm.read.ptx.sreg.{name}.{}", ["x", "y", "z"][axis]),
            &[],
            "",
        );
        w.cast(Cast::ZExt, &word, Scalar::I64)
    };
    let nest = |w: &mut Writer, outer: Operand, axis| {
        let (items, inner) = (position(w, Items(axis)), position(w, Local(axis)));
        let before = w.binary("mul nuw nsw", &outer, &items);
        w.binary("add nuw nsw", &before, &inner)
    };
    match which {
        Local(axis) => register("tid", axis),
        Items(axis) => register("ntid", axis),
        Group(axis) => register("ctaid", axis),
        Groups(axis) => register("nctaid", axis),
        Global(axis) => {
            let group = register("ctaid", axis);
            nest(w, group, axis)
        }
        Linear => {
            let plane = register("tid", 2);
            [1, 0]
                .into_iter()
                .fold(plane, |outer, axis| nest(w, outer, axis))
        }
    }
}

fn instruction(w: &mut Writer, node: &Node, mut operands: Vec<Operand>) -> Operand {
    // A lane that does not exist, or has returned, is not waited for.
    let (everyone, last_lane) = (
        Operand::constant(Scalar::I32, u64::MAX),
        Operand::constant(Scalar::I32, 31),
    );
    let mut nvvm = |name: &str, operands: &[Operand]| {
        w.call(node.scalar, &format!("llvm.nvvm.{name}"), operands, "")
    };
    match node.operation {
        Operation::Barrier { whole_group: true } => nvvm("barrier0", &[]),
        Operation::Barrier { whole_group: false } => nvvm("bar.warp.sync", &[everyone]),
        Operation::Fence { system } => nvvm(if system { "membar.sys" } else { "membar.gl" }, &[]),
        Operation::Shuffle => nvvm(
            "shfl.sync.idx.i32",
            &[&[everyone], &operands[..], &[last_lane]].concat(),
        ),
        Operation::Ballot => nvvm("vote.ballot.sync", &[&[everyone], &operands[..]].concat()),
        Operation::AwaitGrid => assembly(
            w,
            Scalar::Void,
            AWAIT_GRID,
            &[Operand::named(Scalar::I32, "%early")],
        ),
        Operation::Maths(name) => maths::call(w, name, node.scalar, &operands),
        Operation::Atomic {
            atomic: which,
            space,
            system,
        } => atomic(w, node, which, space, system, operands),
        Operation::Load(Access { space, .. }) | Operation::Store(Access { space, .. }) => {
            operands[0] = within(w, &operands[0], space);
            w.instruction(node, &operands)
        }
        _ => w.instruction(node, &operands),
    }
}

pub fn within(w: &mut Writer, address: &Operand, space: Space) -> Operand {
    let space = match space {
        Space::Global => GLOBAL,
        Space::Local => SHARED,
        Space::Private | Space::Any => return address.clone(),
    };
    let ty = Type {
        space,
        ..address.ty
    };
    value!(w, ty, "addrspacecast {address} to {ty}")
}

/// LLVM 18 has only the atomics of 32 and 64 bits whose scope is the card.
fn atomic(
    w: &mut Writer,
    node: &Node,
    which: Atomic,
    space: Space,
    system: bool,
    mut operands: Vec<Operand>,
) -> Operand {
    let bits = operands
        .get(1)
        .map_or(node.scalar, |value| value.ty.scalar)
        .bits();
    let access = Access {
        space,
        alignment: bits / 8,
        volatile: true,
    };
    let (name, kind) = match which {
        Atomic::Load => {
            return instruction(
                w,
                &Node {
                    operation: Operation::Load(access),
                    ..node.clone()
                },
                operands,
            );
        }
        Atomic::Store => {
            return instruction(
                w,
                &Node {
                    operation: Operation::Store(access),
                    ..node.clone()
                },
                operands,
            );
        }
        _ if bits >= 32 && !system => {
            operands[0] = within(w, &operands[0], space);
            return w.instruction(node, &operands);
        }
        Atomic::Replace => ("cas", 'b'),
        Atomic::Xchg => ("exch", 'b'),
        Atomic::And => ("and", 'b'),
        Atomic::Or => ("or", 'b'),
        Atomic::Xor => ("xor", 'b'),
        Atomic::Add => ("add", 'u'),
        Atomic::FAdd => ("add", 'f'),
        Atomic::Min => ("min", 's'),
        Atomic::Max => ("max", 's'),
        Atomic::UMin => ("min", 'u'),
        Atomic::UMax => ("max", 'u'),
    };
    let (scope, values) = (
        if system { "sys" } else { "gpu" },
        list((2..=operands.len()).map(|index| format!("${index}"))),
    );
    assembly(
        w,
        node.scalar,
        &format!("atom.{scope}.{name}.{kind}{bits} $0, [$1], {values};"),
        &operands,
    )
}

/// PTX that may touch any memory. In it `$0` is the result, if there is one, and the operands follow.
fn assembly(w: &mut Writer, result: Scalar, code: &str, operands: &[Operand]) -> Operand {
    let register = |scalar| match scalar {
        Scalar::I16 => "h,",
        Scalar::I32 => "r,",
        Scalar::F32 => "f,",
        Scalar::F64 => "d,",
        _ => "l,",
    };
    let output = if result == Scalar::Void {
        String::new()
    } else {
        format!("={}", register(result))
    };
    let inputs: String = operands
        .iter()
        .map(|operand| register(operand.ty.scalar))
        .collect();
    let ty = Type::from(result);
    value!(
        w,
        ty,
        "call {ty} asm sideeffect \"{code}\", \"{output}{inputs}~{{memory}}\"({})",
        list(operands)
    )
}
