//! Whether a device can run a case, and what comes of it.

#![forbid(unsafe_code)]

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op};

use crate::Result;
use crate::abi::Device;
use crate::case::Case;
use crate::compare::Agreement;
use crate::replay::Replay;

/// How much is asked of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The recorded results.
    Results,
    /// Only that it builds the kernels and takes the launches, for a device that executes nothing.
    Acceptance,
}

/// What came of a case that did not fail.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It did what it had done when it was recorded.
    Passed(Agreement),
    /// It was built and launched, and no more was asked.
    Accepted,
    /// This device cannot repeat it, for the reason given.
    Skipped(String),
}

/// Runs a case on a stream of its own, in an `ONEAPI_MEMORY_` kind. An error is a failure.
pub fn check(case: &Case, device: &Device, kind: u32, demand: Demand) -> Result<Verdict> {
    // The size of a sub-group changes only the results.
    let sub_group_size = (demand == Demand::Results).then_some(case.sub_group_size);
    for kernel in &case.kernels {
        if let Some(lack) = lack(&case.blob(&kernel.spirv)?, sub_group_size, device)? {
            return Ok(Verdict::Skipped(format!("it needs {lack}")));
        }
    }
    let stream = device.stream()?;
    let replay = Replay::new(case, device, &stream, kind)?;
    if let Some(reason) = replay.oversize(device)? {
        return Ok(Verdict::Skipped(reason));
    }
    if demand == Demand::Acceptance {
        replay.launch_all()?;
        stream.synchronize()?;
        return Ok(Verdict::Accepted);
    }
    replay.run(device)?;
    replay.compare().map(Verdict::Passed)
}

/// What a module needs that the device does not have.
fn lack(spirv: &[u8], sub_group_size: Option<u32>, device: &Device) -> Result<Option<String>> {
    let module = rspirv::dr::load_bytes(spirv).map_err(|error| error.to_string())?;
    let other_size = sub_group_size.filter(|&size| size != device.info.sub_group_size);
    let lack = |inst: &rspirv::dr::Instruction| match (inst.class.opcode, &inst.operands[..]) {
        (Op::Capability, [Operand::Capability(Capability::Float64)]) if !device.info.float64 => {
            Some("Float64".into())
        }
        (Op::Capability, [Operand::Capability(Capability::Float16)]) if !device.info.float16 => {
            Some("Float16".into())
        }
        (
            Op::Decorate,
            [
                _,
                Operand::Decoration(Decoration::BuiltIn),
                Operand::BuiltIn(value),
            ],
        ) if is_of_sub_group(*value) => other_size.map(|size| format!("sub-groups of {size}")),
        _ => None,
    };
    Ok(module.global_inst_iter().find_map(lack))
}

fn is_of_sub_group(value: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        value,
        SubgroupSize | SubgroupMaxSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId
    )
}
