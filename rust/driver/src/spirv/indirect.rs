//! Finds kernels that reach global memory other than through a pointer argument.
//!
//! A GPU keeps such memory resident only if the kernel declares indirect access; a CPU would never
//! notice. A value is *rooted* if it may derive from a pointer argument or a variable, and an access
//! through a global pointer that is not rooted is indirect. Whatever is not followed exactly, such
//! as private memory and calls, counts as rooted, so a kernel is never accused falsely.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass, Word};
use spirv_llvm::read::{Kind, Module, Parsed};

use super::flow::{Edges, body, ids, reach};

/// The functions that make an indirect access, themselves or through those that they call.
pub fn functions(parsed: &Parsed, module: &Module) -> HashSet<Word> {
    let class_of = |value: &Instruction| match module.ty(value.result_type?).ok()?.kind {
        Kind::Pointer(class, _) => Some((value.result_id?, class)),
        _ => None,
    };
    let values = parsed.module.all_inst_iter().chain(&parsed.expressions);
    let pointers = Pointers(values.filter_map(class_of).collect());
    let rooted = rooted(parsed, &pointers);
    let is_indirect = |instruction: &Instruction| {
        accessed(instruction)
            .is_some_and(|pointer| pointers.is_global(pointer) && !rooted.contains(&pointer))
    };
    let mut direct = Vec::new();
    let mut callers = Edges::new();
    let functions = parsed.module.functions.iter();
    for (id, function) in functions.filter_map(|function| Some((function.def_id()?, function))) {
        direct.extend(body(function).any(is_indirect).then_some(id));
        let calls =
            body(function).filter(|instruction| instruction.class.opcode == Op::FunctionCall);
        for callee in calls.filter_map(|call| ids(call).next()) {
            callers.entry(callee).or_default().push(id);
        }
    }
    reach(direct, &callers)
}

/// The storage class of each value that is a pointer.
struct Pointers(HashMap<Word, StorageClass>);

impl Pointers {
    fn is_global(&self, value: Word) -> bool {
        self.0.get(&value) == Some(&StorageClass::CrossWorkgroup)
    }

    /// Whether what is loaded through it comes from outside the kernel.
    fn leads_outside(&self, value: Word) -> bool {
        self.is_global(value) || self.0.get(&value) == Some(&StorageClass::Input)
    }
}

fn rooted(parsed: &Parsed, pointers: &Pointers) -> HashSet<Word> {
    let module = &parsed.module;
    let kernels: HashSet<Word> = module
        .entry_points
        .iter()
        .filter_map(|entry| ids(entry).next())
        .collect();
    let is_pointer = |id: &Word| pointers.0.contains_key(id);
    let globals = module.types_global_values.iter().chain(&parsed.expressions);
    let globals = globals.filter_map(|global| global.result_id);
    let mut roots: Vec<Word> = globals.filter(is_pointer).collect();
    let mut users = Edges::new();
    for function in &module.functions {
        let is_kernel = function.def_id().is_some_and(|id| kernels.contains(&id));
        let parameters = function
            .parameters
            .iter()
            .filter_map(|parameter| parameter.result_id);
        roots.extend(parameters.filter(|id| !is_kernel || is_pointer(id)));
        for instruction in body(function) {
            let Some(result) = instruction.result_id else {
                continue;
            };
            match (instruction.class.opcode, accessed(instruction)) {
                (_, Some(pointer)) if pointers.leads_outside(pointer) => {}
                (_, Some(_)) | (Op::Variable | Op::FunctionCall | Op::Undef, _) => {
                    roots.push(result)
                }
                _ => ids(instruction)
                    .for_each(|operand| users.entry(operand).or_default().push(result)),
            }
        }
    }
    reach(roots, &users)
}

/// The pointer that an instruction reads or writes through.
fn accessed(instruction: &Instruction) -> Option<Word> {
    let accesses = matches!(instruction.class.opcode, Op::Load | Op::Store)
        || instruction.class.opname.starts_with("Atomic");
    ids(instruction).next().filter(|_| accesses)
}
