//! What the API's rules need to know about a SPIR-V module: its kernels and their parameters.
//!
//! The engine has built the module by then, so it is not checked here. Nothing here recurses, so
//! nesting has no limit.

#![forbid(unsafe_code)]

mod atomics;
mod flow;
mod indirect;
mod layout;

use std::collections::HashMap;
use std::ffi::CString;

use oneapi_engines::Parameter;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel, Word};

use layout::Types;

/// What a module needs and offers.
pub struct Interface {
    pub entries: Vec<EntryPoint>,
    pub needs_float16: bool,
    pub needs_float64: bool,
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
    /// Fails with a line for the build log.
    pub fn read(words: &[Word]) -> Result<Self, String> {
        let module = parse(words)?;
        let types = Types::new(&module);
        let functions = module
            .functions
            .iter()
            .filter_map(|function| Some((function.def_id()?, function)));
        let reader = Reader {
            module: &module,
            types,
            functions: functions.collect(),
        };
        let indirect = indirect::functions(&module, &reader.types);
        let entries = module
            .entry_points
            .iter()
            .map(|entry| reader.entry_point(entry, |id| indirect.contains(&id)));
        let entries: Vec<_> = entries.collect::<Result<_, _>>()?;
        if entries.is_empty() {
            return Err("the module has no kernel".into());
        }
        let declares = |capability: Capability| {
            let mut declarations = module.capabilities.iter();
            declarations.any(|declaration| declaration.operands == [capability.into()])
        };
        Ok(Self {
            entries,
            needs_float16: declares(Capability::Float16),
            needs_float64: declares(Capability::Float64),
        })
    }
}

fn parse(words: &[Word]) -> Result<dr::Module, String> {
    // The parser panics on an `OpSpecConstantOp` that names certain operations.
    let outcome =
        std::panic::catch_unwind(|| dr::load_words(words).map_err(|error| error.to_string()));
    outcome.unwrap_or_else(|_| Err("an instruction has impossible operands".into()))
}

struct Reader<'a> {
    module: &'a dr::Module,
    types: Types,
    functions: HashMap<Word, &'a dr::Function>,
}

impl Reader<'_> {
    fn entry_point(
        &self,
        entry: &Instruction,
        is_indirect: impl Fn(Word) -> bool,
    ) -> Result<EntryPoint, String> {
        let [
            Operand::ExecutionModel(ExecutionModel::Kernel),
            Operand::IdRef(id),
            Operand::LiteralString(name),
            ..,
        ] = &entry.operands[..]
        else {
            return Err("an entry point is not a kernel".into());
        };
        let function = self
            .functions
            .get(id)
            .filter(|function| !function.blocks.is_empty());
        let function = function.ok_or_else(|| format!("the kernel {name} has no body"))?;
        let mut parameters = Vec::new();
        let mut end = 0_usize;
        for (index, parameter) in function.parameters.iter().enumerate() {
            let Some((kind, bytes)) = self.types.parameter(parameter) else {
                return Err(format!(
                    "parameter {index} of {name} has a type that cannot be passed"
                ));
            };
            let offset = end.next_multiple_of(8);
            parameters.push(Parameter {
                kind,
                offset,
                bytes,
            });
            end = offset + bytes;
        }
        let sources = atomics::sources(function);
        let is_atomic = |&index: &usize| {
            (function.parameters[index].result_id).is_some_and(|id| sources.contains(&id))
        };
        Ok(EntryPoint {
            atomic: (0..parameters.len()).filter(is_atomic).collect(),
            name: CString::new(name.as_str()).map_err(|error| error.to_string())?,
            parameters,
            required_items: self.required_items(*id),
            indirect: is_indirect(*id),
        })
    }

    fn required_items(&self, function: Word) -> Option<[u32; 3]> {
        use Operand::{IdRef, LiteralBit32};
        self.module
            .execution_modes
            .iter()
            .find_map(|mode| match mode.operands[..] {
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
}
