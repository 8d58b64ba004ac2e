//! Converts to and from Float16 with integer operations, for a device that cannot. Nothing else in
//! a graph is of that type.

use rspirv::spirv::Op;

use crate::graph::{Builder, Graph, Node, Operation, Scalar};

const SIGN: u64 = 0x8000;
const INFINITY: u64 = 0x7c00;
const NAN: u64 = 0x7e00;
const FRACTION_BITS: u64 = 10;
const BIAS: u64 = 15;

pub fn emulate(graph: &mut Graph) {
    for block in graph.flow().order {
        for node in std::mem::take(&mut graph.blocks[block].body) {
            let mut build = Builder::new(graph, block);
            let instruction = build.graph[node].clone();
            let result = match instruction.operation {
                Operation::FromHalf => Some(widen(&mut build, instruction.operands[0])),
                Operation::ToHalf => Some(round(&mut build, instruction.operands[0])),
                _ => None,
            };
            if let Some(result) = result {
                graph[node].operation = Operation::Pure(Op::CopyObject);
                graph[node].operands = vec![result];
            }
            graph.blocks[block].body.push(node);
        }
    }
}

/// The number of fraction bits of a wider float, and its exponent's bias.
fn format(float: Scalar) -> (u64, u64) {
    match float {
        Scalar::F64 => (52, 1023),
        _ => (23, 127),
    }
}

/// `below` if the unsigned `x` is less than `bound`, and otherwise `beyond`.
fn split_at(build: &mut Builder, x: Node, bound: u64, [below, beyond]: [Node; 2]) -> Node {
    let is_below = build.compare_with(Op::ULessThan, x, bound);
    build.select(is_below, below, beyond)
}

fn widen(build: &mut Builder, half: Node) -> Node {
    let (fraction_bits, bias) = format(Scalar::F32);
    let bits = build.resize(half, Scalar::I32, false);
    let magnitude = build.binary_with(Op::BitwiseAnd, bits, SIGN - 1);
    let aligned = build.binary_with(
        Op::ShiftLeftLogical,
        magnitude,
        fraction_bits - FRACTION_BITS,
    );
    let normal = build.binary_with(Op::IAdd, aligned, (bias - BIAS) << fraction_bits);
    let special = build.binary_with(Op::BitwiseOr, aligned, f32::INFINITY.to_bits().into());

    let steps = build.convert(Op::ConvertUToF, Scalar::F32, magnitude);
    let subnormal = build.binary_with(Op::FMul, steps, (bias - 24) << fraction_bits);
    let subnormal = build.bits_of(subnormal);

    let finite = split_at(build, magnitude, 1 << FRACTION_BITS, [subnormal, normal]);
    let unsigned = split_at(build, magnitude, INFINITY, [finite, special]);
    let sign = build.binary_with(Op::BitwiseAnd, bits, SIGN);
    let sign = build.binary_with(Op::ShiftLeftLogical, sign, 16);
    let signed = build.binary(Op::BitwiseOr, unsigned, sign);
    build.with_bits(signed, Scalar::F32, None)
}

/// To nearest, with ties to even.
fn round(build: &mut Builder, x: Node) -> Node {
    let float = build.scalar(x);
    let (fraction_bits, bias) = format(float);
    let power_of_two = |exponent: i64| bias.wrapping_add_signed(exponent) << fraction_bits;
    let bits = build.bits_of(x);
    let magnitude = build.binary_with(Op::BitwiseAnd, bits, float.sign_bit() - 1);

    let dropped = fraction_bits - FRACTION_BITS;
    let kept = build.binary_with(Op::ShiftRightLogical, magnitude, dropped);
    let is_odd = build.binary_with(Op::BitwiseAnd, kept, 1);
    let rebiased = build.binary_with(Op::ISub, magnitude, power_of_two(-(BIAS as i64)));
    let nearly_half_up = build.binary_with(Op::IAdd, rebiased, (1 << (dropped - 1)) - 1);
    let normal = build.binary(Op::IAdd, nearly_half_up, is_odd);
    let normal = build.binary_with(Op::ShiftRightLogical, normal, dropped);

    // Adding a number whose last place is the least Float16 makes the device do the rounding.
    let anchor = power_of_two(fraction_bits as i64 - 24);
    let absolute = build.with_bits(magnitude, float, None);
    let anchored = build.binary_with(Op::FAdd, absolute, anchor);
    let anchored = build.bits_of(anchored);
    let subnormal = build.binary_with(Op::ISub, anchored, anchor);

    let finite = split_at(build, magnitude, power_of_two(-14), [subnormal, normal]);
    let specials = [INFINITY, NAN].map(|special| build.like(bits, special));
    let special = split_at(
        build,
        magnitude,
        power_of_two(bias as i64 + 1) + 1,
        specials,
    );
    let unsigned = split_at(build, magnitude, power_of_two(16), [finite, special]);
    let sign = build.binary_with(Op::ShiftRightLogical, bits, float.bits() - 16);
    let sign = build.binary_with(Op::BitwiseAnd, sign, SIGN);
    let signed = build.binary(Op::BitwiseOr, unsigned, sign);
    build.resize(signed, Scalar::I16, false)
}
