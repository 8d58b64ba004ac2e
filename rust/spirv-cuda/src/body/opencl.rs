//! The OpenCL.std instructions, by way of CUDA's maths library.
//!
//! CUDA's functions are at least as accurate as OpenCL demands. A `Half` is computed as a `float`.

use rspirv::grammar::ext_inst_table;
use rspirv::spirv::Op;

use super::{Body, Taken};
use crate::binary::Instruction;
use crate::error::{Problem, Result};

const OPENCL: &str = "OpenCL.std";

impl Body<'_> {
    pub(super) fn extended(&mut self, inst: &Instruction) -> Taken {
        if inst.op != Op::ExtInst {
            return Ok(false);
        }
        match self.module.instruction_set(inst.word(0)?)? {
            OPENCL => self.opencl(inst)?,
            set if set.starts_with("NonSemantic.") || set.contains("DebugInfo") => {}
            set => return Err(Problem::unsupported(format!("the instruction set {set}"))),
        }
        Ok(true)
    }

    fn opencl(&mut self, inst: &Instruction) -> Result<()> {
        let (number, operands) = (inst.word(1)?, inst.rest(2));
        let entry = ext_inst_table(OPENCL).and_then(|table| table.lookup_opcode(number));
        let name = entry
            .ok_or(Problem::Malformed("OpenCL.std has no such instruction"))?
            .opname;
        match name {
            "prefetch" => Ok(()),
            "vloadn" => self.vector_load(inst),
            "vstoren" => self.vector_store(inst),
            "select" if self.result_type(inst)?.lanes().is_some() => {
                self.apply(inst, "as_signed($2) < 0 ? $1 : $0", operands)
            }
            _ => match formula(name) {
                Some(formula) => self.apply(inst, &formula, operands),
                None => Err(Problem::unsupported(format!("{OPENCL} {name}"))),
            },
        }
    }

    fn vector_load(&mut self, inst: &Instruction) -> Result<()> {
        let ty = &self.result_type(inst)?.name;
        let (offset, pointer) = (self.operand(inst, 2)?, self.operand(inst, 3)?);
        self.define(inst, format!("load_lanes({ty}{{}}, {pointer}, {offset})"))
    }

    fn vector_store(&mut self, inst: &Instruction) -> Result<()> {
        let ty = self.operand_type(inst, 2)?;
        let store = self.substitute("store_lanes($0, $2, $1)", inst.rest(2), ty, None)?;
        self.statement(store)
    }
}

fn formula(name: &str) -> Option<String> {
    // These may be less accurate than the plain function, but need not be.
    let relaxed = name.strip_prefix("native_").or(name.strip_prefix("half_"));
    let name = relaxed.unwrap_or(name);
    match name {
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "ceil" | "cos"
        | "cosh" | "cospi" | "erf" | "erfc" | "exp" | "exp2" | "exp10" | "expm1" | "floor"
        | "lgamma" | "log" | "log2" | "log10" | "log1p" | "logb" | "rint" | "round" | "rsqrt"
        | "sin" | "sinh" | "sinpi" | "sqrt" | "tan" | "tanh" | "tgamma" | "trunc" | "ilogb" => {
            Some(format!("{name}(real($0))"))
        }
        "atan2" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "pow" | "remainder" => {
            Some(format!("{name}(real($0), real($1))"))
        }
        _ => match name.split_once('_') {
            Some(("s", name)) => integer(name).map(signed),
            Some(("u", name)) => integer(name).map(String::from),
            _ => float(name).or(bitwise(name)).map(String::from),
        },
    }
}

fn float(name: &str) -> Option<&'static str> {
    Some(match name {
        "fabs" => "magnitude($0)",
        "copysign" => "with_sign($0, $1)",
        "fma" | "mad" => "fused($0, $1, $2)",
        "nextafter" => "next_after($0, $1)",
        "nan" => "bit_cast<float>(0x7fc00000u)",
        "acospi" => "acos(double($0)) / pi()",
        "asinpi" => "asin(double($0)) / pi()",
        "atanpi" => "atan(double($0)) / pi()",
        "atan2pi" => "atan2(double($0), double($1)) / pi()",
        "tanpi" => "sinpi(real($0)) / cospi(real($0))",
        "powr" => "$0 < 0 ? sqrt(real($0)) : pow(real($0), real($1))",
        "pown" => "pow(double($0), double(as_signed($1)))",
        "rootn" => "root(double($0), as_signed($1))",
        "ldexp" => "ldexp(real($0), as_signed($1))",
        "divide" => "$0 / $1",
        "recip" => "1 / $0",
        "maxmag" => "by_magnitude(real($0), real($1), true)",
        "minmag" => "by_magnitude(real($0), real($1), false)",
        "sincos" => "(store($1, $T(cos(real($0)))), sin(real($0)))",
        "modf" => "split_whole($0, $1)",
        "fract" => "split_floor($0, $1)",
        "frexp" => "frexp(real($0), (int*)$1)",
        "remquo" => "remquo(real($0), real($1), (int*)$2)",
        "fmax_common" => "fmax(real($0), real($1))",
        "fmin_common" => "fmin(real($0), real($1))",
        "fclamp" => "fmin(fmax(real($0), real($1)), real($2))",
        "degrees" => "$0 * (180 / pi())",
        "radians" => "$0 * (pi() / 180)",
        "mix" => "$0 + ($1 - $0) * $2",
        "step" => "$1 < $0 ? 0 : 1",
        "smoothstep" => "smooth(($2 - $0) / ($1 - $0))",
        "sign" => "$0 != $0 ? 0 : $0 == 0 ? real($0) : real(with_sign($T(1), $0))",
        _ => return None,
    })
}

fn bitwise(name: &str) -> Option<&'static str> {
    Some(match name {
        "clz" => "leading_zeros($0)",
        "ctz" => "trailing_zeros($0)",
        "popcount" => "count_ones($0)",
        "rotate" => "wide($0) << $1 % bits<$T> | wide($0) >> (0 - wide($1)) % bits<$T>",
        "select" => "$2 ? $1 : $0",
        "bitselect" => "select_bits($0, $1, $2)",
        _ => return None,
    })
}

/// The functions that come as `s_name` and `u_name`, for operands of either signedness.
fn integer(name: &str) -> Option<&'static str> {
    Some(match name {
        "abs" => "$0 < 0 ? 0 - $T($0) : $T($0)",
        "abs_diff" => "$T(greater($0, $1)) - $T(lesser($0, $1))",
        "min" => "lesser($0, $1)",
        "max" => "greater($0, $1)",
        "clamp" => "lesser(greater($0, $1), $2)",
        "add_sat" => "saturating_sum($0, $1)",
        "sub_sat" => "saturating_difference($0, $1)",
        "hadd" => "($0 >> 1) + ($1 >> 1) + ($0 & $1 & 1)",
        "rhadd" => "($0 >> 1) + ($1 >> 1) + (($0 | $1) & 1)",
        "mul_hi" => "high_product($0, $1)",
        "mad_hi" => "$T(high_product($0, $1)) + $T($2)",
        "mul24" => "$T($0) * $T($1)",
        "mad24" => "$T($0) * $T($1) + $T($2)",
        "upsample" => "$T($0) << bits<$T> / 2 | bits_of($1)",
        _ => return None,
    })
}

fn signed(formula: &str) -> String {
    let reinterpret =
        |text: String, operand| text.replace(operand, &format!("as_signed({operand})"));
    ["$0", "$1", "$2"]
        .into_iter()
        .fold(formula.into(), reinterpret)
}
