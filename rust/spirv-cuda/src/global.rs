//! Variables outside functions: local memory, tables, and the built-in work-item values.

use rspirv::spirv::{BuiltIn, StorageClass};

use crate::binary::Instruction;
use crate::constant::Constant;
use crate::error::{Problem, Result};
use crate::module::Module;
use crate::source::list;
use crate::types::Type;

/// The C++ declaration of a variable `g<id>`, and where it belongs.
pub(crate) enum Global {
    /// Once, ahead of the functions.
    Shared(String),
    /// In each function that names it, since every work-item has a value of its own.
    PerItem(String),
}

impl Global {
    pub fn declare(inst: &Instruction, module: &Module) -> Result<Self> {
        let id = inst.id()?;
        let ty = module.pointee(module.ty(inst.type_id()?)?)?;
        if let Some(built_in) = module.decorations(id).built_in {
            let value = built_in_value(built_in, ty)?;
            return Ok(Self::PerItem(format!("{} g{id} = {value};", ty.name)));
        }
        let initial = inst.rest(1).first().map(|&id| module.constant(id));
        let space = match (inst.choice(0, StorageClass::from_u32)?, &initial) {
            (StorageClass::Workgroup, None) => "__shared__",
            (StorageClass::UniformConstant, Some(_)) => "static __device__ const",
            (StorageClass::CrossWorkgroup, _) => "static __device__",
            (class, _) => return Err(Problem::unsupported(format!("this {class:?} variable"))),
        };
        let initialiser = match initial.transpose()? {
            Some(constant) if constant.ty.name != ty.name => {
                return Err(Problem::Malformed("an initialiser has the wrong type"));
            }
            Some(constant) => format!(" = {{{}}}", words(constant)?),
            None => String::new(),
        };
        let align = module.alignment(id, ty).max(4);
        let length = ty.size.div_ceil(4);
        Ok(Self::Shared(format!(
            "alignas({align}) {space} u32 g{id}[{length}]{initialiser};"
        )))
    }
}

fn words(constant: &Constant) -> Result<String> {
    if constant.is_zero() {
        return Ok(String::new());
    }
    let mut image = vec![0; constant.ty.size.next_multiple_of(4) as usize];
    constant.write(&mut image)?;
    let (words, _) = image.as_chunks();
    list(
        words
            .iter()
            .map(|&word| Ok(format!("{:#x}", u32::from_le_bytes(word)))),
    )
}

fn built_in_value(built_in: BuiltIn, ty: &Type) -> Result<String> {
    // `$` stands for the axis.
    let value = match built_in {
        BuiltIn::GlobalInvocationId => "u64(blockIdx.$) * blockDim.$ + threadIdx.$",
        BuiltIn::GlobalSize => "u64(gridDim.$) * blockDim.$",
        BuiltIn::GlobalOffset => "0",
        BuiltIn::LocalInvocationId => "threadIdx.$",
        BuiltIn::WorkgroupId => "blockIdx.$",
        BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => "blockDim.$",
        BuiltIn::NumWorkgroups => "gridDim.$",
        BuiltIn::WorkDim => "3",
        BuiltIn::GlobalLinearId => "global_linear_id()",
        BuiltIn::LocalInvocationIndex => "group::item()",
        BuiltIn::SubgroupId => "sub_group::id()",
        BuiltIn::SubgroupLocalInvocationId => "sub_group::lane()",
        BuiltIn::SubgroupSize => "sub_group::size()",
        BuiltIn::SubgroupMaxSize => "32",
        BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => "sub_group::count()",
        _ => return Err(Problem::unsupported(format!("the built-in {built_in:?}"))),
    };
    let along = |axis| format!("{}({})", ty.lane().name, value.replace('$', axis));
    Ok(match ty.lanes() {
        Some(_) => ty.construct(&["x", "y", "z"].map(along).join(", ")),
        None => along("x"),
    })
}
