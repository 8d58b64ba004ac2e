//! Everything in a module but its function. Each type, constant and capability is declared once,
//! when it is first needed.

use std::collections::HashMap;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel,
    Op, StorageClass, Word,
};

use crate::graph::{Scalar, Space, Variable};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Half,
    /// Three 64-bit integers, as a vector.
    Coordinates,
    Array(Scalar, u32),
    Pointer(Space, Scalar),
}

pub struct Declarations {
    builder: dr::Builder,
    /// The OpenCL.std instruction set.
    pub library: Word,
    capabilities: Vec<Capability>,
    types: HashMap<Type, Word>,
    constants: HashMap<(Type, u64), Word>,
    built_ins: Vec<(BuiltIn, Word)>,
}

fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Local => StorageClass::Workgroup,
        Space::Private => StorageClass::Function,
        Space::Constant => StorageClass::UniformConstant,
    }
}

impl Declarations {
    pub fn new() -> Self {
        let mut builder = dr::Builder::new();
        builder.set_version(1, 2);
        builder.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        Self {
            library: builder.ext_inst_import("OpenCL.std"),
            builder,
            capabilities: vec![Capability::Addresses, Capability::Kernel, Capability::Int64],
            types: HashMap::new(),
            constants: HashMap::new(),
            built_ins: Vec::new(),
        }
    }

    pub fn finish(mut self, function: dr::Function, id: Word, name: &str) -> dr::Module {
        for &capability in &self.capabilities {
            self.builder.capability(capability);
            self.builder.extension(match capability {
                Capability::SubgroupShuffleINTEL => "SPV_INTEL_subgroups",
                Capability::AtomicFloat32AddEXT => "SPV_EXT_shader_atomic_float_add",
                _ => continue,
            });
        }
        let interface: Vec<Word> = self.built_ins.iter().map(|built_in| built_in.1).collect();
        self.builder
            .entry_point(ExecutionModel::Kernel, id, name, interface);
        // Julia fuses a product and a sum only where it is asked to.
        self.builder
            .execution_mode(id, ExecutionMode::ContractionOff, []);
        self.builder.module_mut().functions.push(function);
        self.builder.module()
    }

    pub fn id(&mut self) -> Word {
        self.builder.id()
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operand: Operand) {
        self.builder.decorate(id, decoration, [operand]);
    }

    pub fn ty(&mut self, ty: Type) -> Word {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let id = match ty {
            Type::Scalar(scalar) => self.scalar_type(scalar),
            Type::Half => {
                self.require(Capability::Float16);
                self.builder.type_float(16, None)
            }
            Type::Coordinates => {
                let component = self.ty(Type::Scalar(Scalar::I64));
                self.builder.type_vector(component, 3)
            }
            Type::Array(element, count) => {
                let count = self.constant(Scalar::I64, count.into());
                let element = self.ty(Type::Scalar(element));
                self.builder.type_array(element, count)
            }
            Type::Pointer(space, element) => {
                self.pointer(storage_class(space), Type::Scalar(element))
            }
        };
        self.types.insert(ty, id);
        id
    }

    fn scalar_type(&mut self, scalar: Scalar) -> Word {
        match scalar {
            Scalar::I8 => self.require(Capability::Int8),
            Scalar::I16 => self.require(Capability::Int16),
            Scalar::F64 => self.require(Capability::Float64),
            _ => {}
        }
        let width = scalar.bits() as u32;
        match scalar {
            Scalar::Void => self.builder.type_void(),
            Scalar::Bool => self.builder.type_bool(),
            Scalar::F32 | Scalar::F64 => self.builder.type_float(width, None),
            _ => self.builder.type_int(width, 0),
        }
    }

    fn pointer(&mut self, class: StorageClass, pointee: Type) -> Word {
        let pointee = self.ty(pointee);
        self.builder.type_pointer(None, class, pointee)
    }

    pub fn pointer_to_struct_of(&mut self, member: Type) -> Word {
        let member = self.ty(member);
        let whole = self.builder.type_struct([member]);
        self.builder
            .type_pointer(None, StorageClass::Function, whole)
    }

    pub fn function_type(&mut self, result: Word, parameters: Vec<Word>) -> Word {
        self.builder.type_function(result, parameters)
    }

    /// A float is given by its bits too.
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let ty = self.ty(Type::Scalar(scalar));
        let entry = self.constants.entry((Type::Scalar(scalar), bits));
        *entry.or_insert_with(|| match (scalar.bits(), bits) {
            (1, 0) => self.builder.constant_false(ty),
            (1, _) => self.builder.constant_true(ty),
            (64, _) => self.builder.constant_bit64(ty, bits),
            _ => self.builder.constant_bit32(ty, bits as u32),
        })
    }

    pub fn null(&mut self, space: Space) -> Word {
        let pointer = Type::Pointer(space, Scalar::I8);
        let ty = self.ty(pointer);
        let entry = self.constants.entry((pointer, 0));
        *entry.or_insert_with(|| self.builder.constant_null(ty))
    }

    pub fn built_in(&mut self, built_in: BuiltIn, ty: Type) -> Word {
        if let Some(known) = self.built_ins.iter().find(|known| known.0 == built_in) {
            return known.1;
        }
        let pointer = self.pointer(StorageClass::Input, ty);
        let id = self
            .builder
            .variable(pointer, None, StorageClass::Input, None);
        self.decorate(id, Decoration::BuiltIn, Operand::BuiltIn(built_in));
        self.builder.decorate(id, Decoration::Constant, []);
        self.built_ins.push((built_in, id));
        id
    }

    /// The variable's id, and its instruction if that belongs in the function.
    pub fn variable(&mut self, variable: &Variable) -> (Word, Option<dr::Instruction>) {
        let element = Scalar::integer(variable.alignment);
        let array = Type::Array(element, variable.bytes.div_ceil(element.bytes()).max(1));
        let class = storage_class(variable.space);
        let (pointer, id) = (self.pointer(class, array), self.id());
        self.decorate(
            id,
            Decoration::Alignment,
            Operand::LiteralBit32(variable.alignment),
        );
        if variable.space == Space::Private {
            let operands = vec![Operand::StorageClass(class)];
            return (
                id,
                Some(dr::Instruction::new(
                    Op::Variable,
                    Some(pointer),
                    Some(id),
                    operands,
                )),
            );
        }
        let contents = (variable.space == Space::Constant).then(|| {
            self.builder.decorate(id, Decoration::Constant, []);
            let entries = variable
                .entries
                .iter()
                .map(|&bits| self.constant(element, bits));
            let (entries, array): (Vec<_>, _) = (entries.collect(), self.ty(array));
            self.builder.constant_composite(array, entries)
        });
        (
            self.builder.variable(pointer, Some(id), class, contents),
            None,
        )
    }
}
