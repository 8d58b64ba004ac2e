//! Checks that every id is defined once, where it can be seen, as the right sort of thing.

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};

/// The specification's limit on a module's id bound.
const MAX_IDS: Word = 4_194_303;

/// The ids among an instruction's operands.
pub fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sort {
    Type,
    Value,
    Label,
    Function,
    Import,
    Other,
}

impl Sort {
    fn of(definition: &Instruction) -> Self {
        match definition.class.opcode {
            Op::Label => Self::Label,
            Op::Function => Self::Function,
            Op::ExtInstImport => Self::Import,
            _ if definition.result_type.is_some() => Self::Value,
            _ if definition.class.opname.starts_with("Type") => Self::Type,
            _ => Self::Other,
        }
    }

    /// What an instruction's `index`th id must be, where that is known.
    fn wanted(instruction: &Instruction, index: usize) -> Option<Self> {
        Some(match (instruction.class.opcode, index) {
            (Op::Branch | Op::SelectionMerge | Op::LoopMerge, _)
            | (Op::BranchConditional | Op::Switch, 1..) => Self::Label,
            (Op::Phi, _) if index % 2 == 1 => Self::Label,
            (Op::FunctionCall, 0) => Self::Function,
            (Op::ExtInst, 0) => Self::Import,
            (Op::TypeArray, 1) => Self::Value,
            (Op::Function, _) => Self::Type,
            (Op::Line | Op::ExtInst, _) => return None,
            // Vendors' extensions take all sorts.
            (opcode, _) if opcode as u32 >= 4096 => return None,
            _ if instruction.class.opname.starts_with("Type") => Self::Type,
            _ => Self::Value,
        })
    }
}

/// The instruction that defines each id.
pub struct Definitions<'a>(Vec<Option<&'a Instruction>>);

impl<'a> Definitions<'a> {
    pub fn new(module: &'a Module) -> Result<Self, String> {
        let bound = module.header.as_ref().map_or(0, |header| header.bound);
        if bound > MAX_IDS {
            return Err(format!("its id bound, {bound}, is above {MAX_IDS}"));
        }
        let mut all = Self(vec![None; bound as usize]);
        for instruction in module.all_inst_iter() {
            let Some(id) = instruction.result_id else {
                continue;
            };
            match all.0.get_mut(id as usize) {
                Some(slot @ None) if id != 0 => *slot = Some(instruction),
                _ => return Err(format!("id {id} is out of bounds or defined twice")),
            }
        }
        let mut uses = module
            .all_inst_iter()
            .flat_map(|instruction| ids(instruction).chain(instruction.result_type));
        if let Some(id) = uses.find(|&id| all.get(id).is_none()) {
            return Err(format!("id {id} is used but never defined"));
        }
        Scope {
            all: &all,
            visible: vec![false; bound as usize],
        }
        .check(module)?;
        Ok(all)
    }

    pub fn get(&self, id: Word) -> Option<&'a Instruction> {
        *self.0.get(id as usize)?
    }

    /// Whether a type is a scalar that `opcode` declares, or a vector of them.
    pub fn is(&self, id: Word, opcode: Op) -> bool {
        let scalar = self
            .get(id)
            .and_then(|declaration| match declaration.class.opcode {
                Op::TypeVector => self.get(ids(declaration).next()?),
                _ => Some(declaration),
            });
        scalar.is_some_and(|scalar| scalar.class.opcode == opcode)
    }
}

/// The ids that the instruction at hand may use.
struct Scope<'a> {
    all: &'a Definitions<'a>,
    visible: Vec<bool>,
}

impl Scope<'_> {
    fn check(&mut self, module: &Module) -> Result<(), String> {
        let early = module
            .ext_inst_imports
            .iter()
            .chain(&module.debug_string_source);
        self.show(
            early.chain(module.functions.iter().flat_map(|function| &function.def)),
            true,
        );
        for global in &module.types_global_values {
            if global.class.opcode == Op::TypeForwardPointer {
                ids(global).for_each(|id| self.visible[id as usize] = true);
            }
            // Debugging information may refer ahead.
            if global.class.opcode != Op::ExtInst {
                self.uses(global)?;
            }
            self.show([global], true);
        }
        module
            .functions
            .iter()
            .try_for_each(|function| self.function(function))
    }

    fn function(&mut self, function: &Function) -> Result<(), String> {
        let is_phi = |instruction: &&Instruction| instruction.class.opcode == Op::Phi;
        self.show(function.blocks.iter().flat_map(|block| &block.label), true);
        for instruction in function.all_inst_iter() {
            if !is_phi(&instruction) {
                self.uses(instruction)?;
            }
            self.show([instruction], true);
        }
        function
            .all_inst_iter()
            .filter(is_phi)
            .try_for_each(|phi| self.uses(phi))?;
        self.show(function.all_inst_iter().skip(1), false);
        Ok(())
    }

    fn show<'i>(&mut self, definitions: impl IntoIterator<Item = &'i Instruction>, visible: bool) {
        let ids = definitions
            .into_iter()
            .filter_map(|definition| definition.result_id);
        ids.for_each(|id| self.visible[id as usize] = visible);
    }

    fn uses(&self, instruction: &Instruction) -> Result<(), String> {
        let name = instruction.class.opname;
        let operands = ids(instruction)
            .enumerate()
            .map(|(index, id)| (id, Sort::wanted(instruction, index)));
        for (id, wanted) in operands.chain(instruction.result_type.map(|id| (id, Some(Sort::Type))))
        {
            if !self.visible[id as usize] {
                return Err(format!(
                    "Op{name} uses id {id} before its definition or outside its function"
                ));
            }
            if let Some(wanted) =
                wanted.filter(|&wanted| self.all.get(id).map(Sort::of) != Some(wanted))
            {
                return Err(format!("Op{name} uses id {id}, which is no {wanted:?}"));
            }
        }
        Ok(())
    }
}
