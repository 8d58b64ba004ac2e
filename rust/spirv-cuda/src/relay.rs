//! Twins of small kernels, which read their arguments from memory, and the kernel that puts them
//! there. With these a graph's launches all get new arguments from a change to one node.

use crate::binary::Instruction;
use crate::entry::symbol;
use crate::error::{Error, Result};
use crate::module::Module;
use crate::source::{Source, list};
use crate::types::Kind;
use rspirv::spirv::StorageClass;

/// The kernel that copies a value of [`BYTES`] to an address, one 64-bit word for each item. Its
/// parameters are the address, the value, and a `u32` that it ignores.
pub const SYMBOL: &str = "relay";

/// As much as fits in CUDA's 4 KiB of parameters.
pub const BYTES: usize = 4072;

/// Words in the largest module that gets twins. A twin doubles the work of building, and a larger
/// kernel seldom runs more quickly than the host can launch it.
pub(crate) const MOST_WORDS: usize = 2048;

/// The twin of the entry point `name`, if it has one. It takes the address of its arguments, each
/// at the next multiple of 8, and then the same `u32` as the entry point.
pub fn twin(name: &str) -> String {
    symbol(name) + "Ztwin"
}

pub(crate) fn write(module: &Module, source: &mut Source) -> Result<(), Error> {
    let words = BYTES / 8;
    let relay = format!(
        "struct Relayed {{ u64 words[{words}]; }};\n\
         extern \"C\" __global__ void {SYMBOL}(u64* to, const __grid_constant__ Relayed from, u32) {{\n  \
           u32 i = blockIdx.x * blockDim.x + threadIdx.x;\n  \
           if (i < {words}) to[i] = from.words[i];\n\
         }}"
    );
    source.line(relay).map_err(|p| p.at("the module"))?;
    let write = |&inst| write_twin(inst, module, source).map_err(|problem| problem.at(inst));
    module.entry_points.iter().try_for_each(write)
}

fn write_twin(entry: &Instruction, module: &Module, source: &mut Source) -> Result<()> {
    let (id, mut offset, mut arguments) = (entry.word(1)?, 0, Vec::new());
    for parameter in module.function(id)?.parameters {
        let ty = module.sized_type(parameter.type_id()?)?;
        let word = 1 << (ty.size | 8).trailing_zeros();
        let read = |name: &str| format!("load_words<{name}, Bits<{word}>>(block + {offset})");
        arguments.push(Ok(match ty.kind {
            // Left generic: told that it is global, NVRTC 13.0 never finishes with some atomics.
            Kind::Pointer(StorageClass::CrossWorkgroup, _) => format!("Pointer({})", read("u64")),
            // Local memory is part of a node, and a value behind a pointer may be large.
            Kind::Pointer(..) | Kind::Struct(_) | Kind::Array(..) => return Ok(()),
            _ => read(&ty.name),
        }));
        offset += ty.size.next_multiple_of(8);
    }
    let arguments = list(arguments.into_iter().chain([Ok("early".into())]))?;
    source.line(format!(
        "extern \"C\" __global__ void {}(Pointer block, u32 early) {{\n  f{id}({arguments});\n}}",
        twin(&entry.string(2)?)
    ))
}
