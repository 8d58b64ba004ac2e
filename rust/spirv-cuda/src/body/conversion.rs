//! Conversions between numbers and between pointers, with their rounding and saturation.

use rspirv::spirv::{FPRoundingMode, Op};

use super::{Body, Taken};
use crate::binary::Instruction;
use crate::error::{Problem, Result};

impl Body<'_> {
    pub(super) fn conversion(&mut self, inst: &Instruction) -> Taken {
        let decorations = inst.result.map(|id| self.module.decorations(id));
        let saturated = decorations.is_some_and(|d| d.saturated);
        let rounding = decorations.and_then(|d| d.rounding);
        let formula = match inst.op {
            Op::UConvert if saturated => "saturate<$T>($0)".into(),
            Op::SConvert if saturated => "saturate<Signed<$T>>(as_signed($0))".into(),
            Op::SatConvertSToU => "saturate<$T>(as_signed($0))".into(),
            Op::SatConvertUToS => "saturate<Signed<$T>>($0)".into(),
            Op::UConvert | Op::PtrCastToGeneric | Op::GenericCastToPtr => "$0".into(),
            Op::SConvert => "as_signed($0)".into(),
            Op::ConvertPtrToU | Op::ConvertUToPtr => "u64($0)".into(),
            Op::ConvertFToU => to_integer("$T", rounding, saturated),
            Op::ConvertFToS => to_integer("Signed<$T>", rounding, saturated),
            Op::ConvertUToF => self.to_float(inst, "$0", "ull", rounding)?,
            Op::ConvertSToF => self.to_float(inst, "as_signed($0)", "ll", rounding)?,
            Op::FConvert if self.result_type(inst)?.size > self.operand_type(inst, 0)?.size => {
                "real($0)".into()
            }
            Op::FConvert => self.to_float(inst, "real($0)", "double", rounding)?,
            Op::Bitcast => return self.bitcast(inst).map(|()| true),
            _ => return Ok(false),
        };
        self.apply(inst, &formula, inst.operands)?;
        Ok(true)
    }

    /// The formula that rounds `value` to a float. CUDA's intrinsics call its widest kind `from`.
    fn to_float(
        &self,
        inst: &Instruction,
        value: &str,
        from: &str,
        rounding: Option<FPRoundingMode>,
    ) -> Result<String> {
        let mode = match rounding {
            None | Some(FPRoundingMode::RTE) => return Ok(value.into()),
            Some(FPRoundingMode::RTZ) => "rz",
            Some(FPRoundingMode::RTP) => "ru",
            Some(FPRoundingMode::RTN) => "rd",
        };
        match &*self.result_type(inst)?.lane().name {
            "Half" => Err(Problem::unsupported("directed rounding to 16 bits")),
            to => Ok(format!("__{from}2{to}_{mode}({value})")),
        }
    }

    fn bitcast(&mut self, inst: &Instruction) -> Result<()> {
        let (from, to) = (self.operand_type(inst, 0)?, self.result_type(inst)?);
        let value = self.operand(inst, 0)?;
        if from.size != to.size {
            Err(Problem::Malformed("the two types differ in size"))
        } else if from.name == to.name {
            self.define(inst, value)
        } else {
            self.define(inst, format!("bit_cast<{}>({value})", to.name))
        }
    }
}

fn to_integer(ty: &str, rounding: Option<FPRoundingMode>, saturated: bool) -> String {
    let round = match rounding {
        None | Some(FPRoundingMode::RTZ) => "",
        Some(FPRoundingMode::RTE) => "rint",
        Some(FPRoundingMode::RTP) => "ceil",
        Some(FPRoundingMode::RTN) => "floor",
    };
    match saturated {
        true => format!("saturate_real<{ty}>({round}(real($0)))"),
        false => format!("static_cast<{ty}>({round}(real($0)))"),
    }
}
