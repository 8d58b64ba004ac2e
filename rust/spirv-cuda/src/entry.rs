//! The `__global__` function of each entry point, which receives the arguments as CUDA passes them
//! and calls the translated function.

use std::fmt::Write;

use rspirv::spirv::{ExecutionModel, StorageClass};

use crate::LOCAL_ALIGNMENT;
use crate::binary::Instruction;
use crate::error::{Error, Problem, Result};
use crate::module::Module;
use crate::source::Source;
use crate::types::Kind;

/// The `__global__` function for the entry point `name`. Different names have different symbols.
pub fn symbol(name: &str) -> String {
    let mut symbol = String::from("kernel_");
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() && byte != b'Z' || byte == b'_' {
            symbol.push(byte.into());
        } else {
            write!(symbol, "Z{byte:02x}").expect("writing to a string cannot fail");
        }
    }
    symbol
}

pub(crate) fn write_kernels(module: &Module, source: &mut Source) -> Result<(), Error> {
    let locals = format!("extern __shared__ __align__({LOCAL_ALIGNMENT}) char locals[];");
    source.line(locals).map_err(|p| p.at("the module"))?;
    let write = |&inst| write_kernel(inst, module, source).map_err(|problem| problem.at(inst));
    module.entry_points.iter().try_for_each(write)
}

fn write_kernel(inst: &Instruction, module: &Module, source: &mut Source) -> Result<()> {
    let model = inst.choice(0, ExecutionModel::from_u32)?;
    if model != ExecutionModel::Kernel {
        return Err(Problem::unsupported(format!("a {model:?} entry point")));
    }
    let (id, symbol) = (inst.word(1)?, symbol(&inst.string(2)?));
    let parameters = module
        .function(id)?
        .parameters
        .iter()
        .map(|p| pass(p, module));
    let (mut formal, mut actual): (Vec<_>, Vec<_>) = parameters.collect::<Result<_>>()?;
    formal.push("u32 early".into());
    actual.push("early".into());
    let (formal, actual) = (formal.join(", "), actual.join(", "));
    source.line(format!(
        "extern \"C\" __global__ void {symbol}({formal}) {{"
    ))?;
    source.line(format!("  f{id}({actual});\n}}"))
}

/// How the kernel declares a parameter, and what it passes on.
fn pass(parameter: &Instruction, module: &Module) -> Result<(String, String)> {
    let (id, ty) = (parameter.id()?, module.sized_type(parameter.type_id()?)?);
    let (name, argument) = match ty.kind {
        Kind::Pointer(..) if module.decorations(id).by_value => {
            (&*module.pointee(ty)?.name, format!("Pointer(&v{id})"))
        }
        Kind::Pointer(StorageClass::Workgroup, _) => ("u32", format!("locals + v{id}")),
        _ => (&*ty.name, format!("v{id}")),
    };
    Ok((format!("{name} v{id}"), argument))
}
