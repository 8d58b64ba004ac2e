//! What the API's rules need to know about a SPIR-V module: its kernels and their parameters.
//!
//! The translator's reader parses the module and lays out its types, so the driver and the engines
//! agree on every size. The engine has built the module by then, so it is not checked here. Nothing
//! here recurses, so nesting has no limit.

#![forbid(unsafe_code)]

mod atomics;
mod flow;
mod indirect;

use std::error::Error;
use std::ffi::CString;

use oneapi_engines::{Parameter, ParameterKind};
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass, Word};
use spirv_llvm::read::{self, Kind, Operands};

/// An error is a line for the build log.
type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What a module needs and offers.
pub struct Interface {
    pub entries: Vec<EntryPoint>,
    pub needs_float16: bool,
    pub needs_float64: bool,
    pub divides_floats: bool,
}

pub struct EntryPoint {
    pub name: CString,
    pub parameters: Vec<Parameter>,
    /// The group size that it was compiled for, if any.
    pub required_items: Option<[u32; 3]>,
    /// Whether it surely reaches global memory other than through a pointer argument.
    pub indirect: bool,
    /// The parameters through which it surely makes atomic operations.
    pub atomic: Vec<usize>,
}

impl EntryPoint {
    /// The length of an argument block.
    pub fn block_bytes(&self) -> usize {
        self.parameters
            .last()
            .map_or(0, |last| last.offset + last.bytes)
    }
}

impl Interface {
    pub fn read(words: &[Word]) -> Result<Self> {
        let parsed = read::parse(words)?;
        let (source, module) = (&parsed.module, read::Module::new(&parsed)?);
        let indirect = indirect::functions(&parsed, &module);
        let mut entries = Vec::new();
        for entry in &module.entry_points {
            let (id, given) = (entry.declaration.id(1)?, &entry.function.parameters);
            let sources = atomics::sources(entry.function);
            let is_atomic = |&i: &usize| given[i].result_id.is_some_and(|id| sources.contains(&id));
            entries.push(EntryPoint {
                name: CString::new(entry.name)?,
                parameters: parameters(&module, given)?,
                required_items: required_items(source, id),
                indirect: indirect.contains(&id),
                atomic: (0..given.len()).filter(is_atomic).collect(),
            });
        }
        if entries.is_empty() {
            return Err("the module has no kernel".into());
        }
        let declares = |capability: Capability| {
            let mut declarations = source.capabilities.iter();
            declarations.any(|declaration| declaration.operands == [capability.into()])
        };
        Ok(Self {
            entries,
            needs_float16: declares(Capability::Float16),
            needs_float64: declares(Capability::Float64),
            divides_floats: source.all_inst_iter().any(|it| it.class.opcode == Op::FDiv),
        })
    }
}

/// How each of a kernel's parameters is passed, and where it lies in the argument block.
fn parameters(module: &read::Module, given: &[Instruction]) -> Result<Vec<Parameter>> {
    let (mut parameters, mut end) = (Vec::new(), 0_usize);
    for parameter in given {
        let ty = module.sized(parameter.type_id()?)?;
        let (kind, passed) = match ty.kind {
            Kind::Pointer(..) if module.decorations(parameter.result()?).by_value => {
                (ParameterKind::Value, module.pointee(ty)?)
            }
            Kind::Pointer(StorageClass::Workgroup, _) => (ParameterKind::Local, ty),
            Kind::Pointer(..) => (ParameterKind::Pointer, ty),
            _ => (ParameterKind::Value, ty),
        };
        let (offset, bytes) = (end.next_multiple_of(8), passed.bytes as usize);
        parameters.push(Parameter {
            kind,
            offset,
            bytes,
        });
        end = offset + bytes;
    }
    Ok(parameters)
}

fn required_items(module: &dr::Module, function: Word) -> Option<[u32; 3]> {
    use Operand::{IdRef, LiteralBit32};
    let mut modes = module.execution_modes.iter();
    modes.find_map(|mode| match mode.operands[..] {
        [
            IdRef(id),
            Operand::ExecutionMode(ExecutionMode::LocalSize),
            LiteralBit32(x),
            LiteralBit32(y),
            LiteralBit32(z),
        ] if id == function => Some([x, y, z]),
        _ => None,
    })
}
