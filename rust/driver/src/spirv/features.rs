//! Checks that a module declares the features that it uses, and that they are a kernel's.

use std::collections::HashSet;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::Capability;

/// Capabilities from here on belong to vendors' extensions.
const FIRST_VENDORS: u32 = 5000;

pub fn check(module: &Module) -> Result<(), String> {
    check_imports(module)?;
    check_extensions(module)?;
    let capabilities = capabilities(module);
    // Every capability of graphics implies this one.
    if capabilities.contains(&Capability::Matrix) {
        return Err("it declares a capability that only shaders have".into());
    }
    let mut instructions = module.all_inst_iter().skip(module.capabilities.len());
    instructions.try_for_each(|instruction| check_use(instruction, &capabilities))
}

/// Those that are declared, and those that they imply.
pub fn capabilities(module: &Module) -> HashSet<Capability> {
    let mut frontier: Vec<Capability> = declared(module).collect();
    let mut all = HashSet::new();
    while let Some(capability) = frontier.pop() {
        if all.insert(capability) {
            frontier.extend(Operand::from(capability).required_capabilities());
        }
    }
    all
}

fn declared(module: &Module) -> impl Iterator<Item = Capability> {
    operands(&module.capabilities).filter_map(|operand| match operand {
        Operand::Capability(capability) => Some(*capability),
        _ => None,
    })
}

fn operands(section: &[Instruction]) -> impl Iterator<Item = &Operand> {
    section.iter().flat_map(|instruction| &instruction.operands)
}

fn check_use(instruction: &Instruction, capabilities: &HashSet<Capability>) -> Result<(), String> {
    let check = |any_of: &[Capability]| match any_of {
        [first, ..] if !any_of.iter().any(|one| capabilities.contains(one)) => Err(format!(
            "an Op{} needs the capability {first:?}",
            instruction.class.opname
        )),
        _ => Ok(()),
    };
    check(instruction.class.capabilities)?;
    let mut operands = instruction.operands.iter();
    operands.try_for_each(|operand| check(&operand.required_capabilities()))
}

fn check_extensions(module: &Module) -> Result<(), String> {
    let names: HashSet<&str> = operands(&module.extensions)
        .filter_map(|operand| match operand {
            Operand::LiteralString(name) => Some(name.as_str()),
            _ => None,
        })
        .collect();
    for capability in declared(module).filter(|&capability| capability as u32 >= FIRST_VENDORS) {
        let any_of = Operand::from(capability).required_extensions();
        if !any_of.is_empty() && !any_of.iter().any(|name| names.contains(name)) {
            return Err(format!("{capability:?} needs the extension {}", any_of[0]));
        }
    }
    Ok(())
}

fn check_imports(module: &Module) -> Result<(), String> {
    let is_known = |name: &str| {
        ["OpenCL.std", "OpenCL.DebugInfo.100", "SPIRV.debug"].contains(&name)
            || name.starts_with("NonSemantic.")
    };
    for name in operands(&module.ext_inst_imports) {
        if !matches!(name, Operand::LiteralString(name) if is_known(name)) {
            return Err(format!("it imports the unknown instruction set {name}"));
        }
    }
    Ok(())
}
