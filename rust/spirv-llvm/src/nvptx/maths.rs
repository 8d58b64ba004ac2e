//! Calls of libdevice, which LLVM inlines.
//!
//! The Float32 trigonometric functions have a long path for huge arguments. Inlined, it takes
//! registers from the whole kernel, so that fewer items are in flight. Here it is called instead.

use crate::ir::Scalar;
use crate::text::{Operand, Writer, value};

/// Where libdevice takes the long path. With any other number the results would be the same.
const HUGE: &str = "105615.0";

pub fn call(w: &mut Writer, name: &str, result: Scalar, operands: &[Operand]) -> Operand {
    match (name, operands[0].ty.scalar) {
        ("sin" | "cos" | "tan", Scalar::F32) => trigonometric(w, name, &operands[0]),
        (_, Scalar::F32) => w.call(result, &format!("__nv_{name}f"), operands, ""),
        _ => w.call(result, &format!("__nv_{name}"), operands, ""),
    }
}

/// Once the test has failed, LLVM knows that the inlined copy cannot take the long path.
fn trigonometric(w: &mut Writer, name: &str, x: &Operand) -> Operand {
    w.declare(format!("declare float @__nv_{name}f(float)"));
    w.declare(format!(
        "define internal float @{name}_of_huge(float %x) noinline cold {{\n  \
           %y = call float @__nv_{name}f(float %x)\n  \
           ret float %y\n\
         }}"
    ));
    let size = w.call(Scalar::F32, "llvm.nvvm.fabs.f", std::slice::from_ref(x), "");
    let is_huge = value!(w, Scalar::Bool, "fcmp oge {size}, {HUGE}");
    let [huge, usual, after] = [(); 3].map(|()| w.fresh());
    w.branch(&is_huge, &huge, &usual);
    let paths = [
        (huge, format!("{name}_of_huge")),
        (usual, format!("__nv_{name}f")),
    ];
    let [huge, usual] = paths.map(|(label, function)| {
        w.label(&label);
        let y = value!(w, x.ty, "call float @{function}({x})");
        w.jump(&after);
        format!("[ {}, %{label} ]", y.name)
    });
    w.label(&after);
    value!(w, x.ty, "phi float {huge}, {usual}")
}
