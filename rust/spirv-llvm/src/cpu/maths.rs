//! Calls of the maths library.
//!
//! Where glibc has a vector version of a function, even scalar code calls that one. The two may
//! round differently, and an element's value must not depend on where it lies in its array.

use super::Host;
use crate::ir::Scalar;
use crate::text::{Operand, Type, Writer};

const PURE: &str = "nobuiltin nounwind willreturn memory(none)";

pub fn call(
    w: &mut Writer,
    host: &Host,
    name: &str,
    result: Scalar,
    operands: &[Operand],
) -> Operand {
    let Type { scalar, lanes, .. } = operands[0].ty;
    let function = format!("{name}{}", if scalar == Scalar::F32 { "f" } else { "" });
    let width = host.simd_width() * 32 / scalar.bits() as u32;
    let variant = if host.has_avx2 { 'd' } else { 'b' };
    let vector = format!(
        "_ZGV{variant}N{width}{}_{function}",
        "v".repeat(operands.len())
    );
    let on = |w: &mut Writer,
              function: &str,
              ty: Type,
              part: &dyn Fn(&mut Writer, &Operand) -> Operand| {
        let parts: Vec<_> = operands.iter().map(|operand| part(w, operand)).collect();
        w.call(ty, function, &parts, PURE)
    };
    let native = Type::vector(result, width);
    match (host.vector_maths.contains(&vector), lanes) {
        (false, 1) => w.call(result, &function, operands, PURE),
        (false, _) => w.assemble(Type::vector(result, lanes), |w, lane| {
            on(w, &function, result.into(), &|w, x| w.extract(x, lane))
        }),
        (true, 1) => {
            let all = on(w, &vector, native, &|w, x| w.splat(x, width));
            w.extract(&all, 0)
        }
        (true, _) if lanes == width => w.call(native, &vector, operands, PURE),
        (true, _) => {
            let [low, high] = [0, width].map(|first| {
                on(w, &vector, native, &|w, x| {
                    w.shuffle(x, x, first..first + width)
                })
            });
            w.shuffle(&low, &high, 0..lanes)
        }
    }
}
