//! Takes the halves of a widening product of 32-bit integers without leaving 32 bits.
//!
//! Random number generators and hashes are made of these. In vectors, widening and narrowing again
//! moves data between lanes, which takes longer than the multiplying.

use crate::ir::{Binary, Cast, Kernel, Node, Operation, Scalar, Value};
use crate::passes::prune;

pub fn run(kernel: &mut Kernel) {
    for value in (0..kernel.nodes.len()).map(Value) {
        if let Some(narrowed) = half_of_product(kernel, value) {
            kernel[value] = narrowed;
        }
    }
    prune(kernel);
}

fn operands(kernel: &Kernel, value: Value, operation: Operation) -> Option<Vec<Value>> {
    (kernel[value].operation == operation).then(|| kernel[value].operands.clone())
}

fn half_of_product(kernel: &mut Kernel, value: Value) -> Option<Node> {
    let scalar = Some(kernel[value].scalar).filter(|&scalar| scalar == Scalar::I32)?;
    let wide = operands(kernel, value, Operation::Cast(Cast::Trunc))?[0];
    let (operation, product) = match operands(kernel, wide, Operation::Binary(Binary::LShr)) {
        Some(shift) if kernel.constant(shift[1]) == Some(32) => {
            (Operation::HighProduct { signed: false }, shift[0])
        }
        _ => (Operation::Binary(Binary::Mul), wide),
    };
    let factors = operands(kernel, product, Operation::Binary(Binary::Mul))?;
    let operands = factors
        .into_iter()
        .map(|factor| before_widening(kernel, factor))
        .collect::<Option<_>>()?;
    Some(Node {
        operation,
        scalar,
        operands,
    })
}

/// The unsigned 32-bit integer that a 64-bit one equals.
fn before_widening(kernel: &mut Kernel, wide: Value) -> Option<Value> {
    if let Some(bits) = kernel
        .constant(wide)
        .filter(|&bits| bits <= Scalar::I32.mask())
    {
        return Some(kernel.add(Operation::Constant(bits), Scalar::I32, &[]));
    }
    Some(operands(kernel, wide, Operation::Cast(Cast::ZExt))?[0])
        .filter(|&narrow| kernel[narrow].scalar == Scalar::I32)
}
