//! Writes a prepared graph as a SPIR-V module with one function. Nothing here can fail.

mod declarations;
mod instruction;

use std::collections::HashMap;

use rspirv::binary::{Assemble, Disassemble};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op, Word};

use declarations::{Declarations, Type};

use crate::flow::Flow;
use crate::graph::{BlockId, ENTRY, Exit, Graph, Node, Operation, Scalar};
use crate::passes::Spaces;
use crate::{Cause, Error, Kernel, ParameterKind, Prepared};

/// Emits a kernel.
pub fn emit(prepared: &Prepared) -> Kernel {
    let Prepared { graph, spaces, .. } = prepared;
    let mut declarations = Declarations::new();
    let flow = graph.flow();
    let placed = graph.placed();
    let labels = flow.order.iter().map(|&b| (b, declarations.id())).collect();
    let ids = placed
        .iter()
        .map(|&node| (node, declarations.id()))
        .collect();
    let emitter = Emitter {
        graph,
        spaces,
        declarations,
        labels,
        ids,
        private_variables: Vec::new(),
        prologue: Vec::new(),
        code: Vec::new(),
    };

    let native = prepared
        .arguments
        .iter()
        .filter_map(|&node| match graph[node].operation {
            Operation::Argument(parameter) => Some(parameter),
            _ => None,
        });
    Kernel {
        spirv: emitter.module(&flow, &prepared.arguments).assemble(),
        parameters: native.chain(prepared.uses.iter().copied()).collect(),
        indirect: prepared.indirect,
        sites: prepared.sites.clone(),
    }
}

/// A module as text.
pub fn disassemble(spirv: &[u8]) -> Result<String, Error> {
    let module = dr::load_bytes(spirv).map_err(|error| Cause::Malformed(error.to_string()))?;
    Ok(module.disassemble())
}

struct Emitter<'a> {
    graph: &'a Graph,
    spaces: &'a Spaces,
    declarations: Declarations,
    labels: HashMap<BlockId, Word>,
    ids: HashMap<Node, Word>,
    /// These must open the entry block.
    private_variables: Vec<dr::Instruction>,
    /// What follows them: casts of variables and arguments to plain byte pointers.
    prologue: Vec<dr::Instruction>,
    /// The block being written.
    code: Vec<dr::Instruction>,
}

impl Emitter<'_> {
    fn module(mut self, flow: &Flow, arguments: &[Node]) -> dr::Module {
        let mut function = dr::Function::new();
        function.parameters = arguments.iter().map(|&node| self.parameter(node)).collect();
        function.blocks = flow.order.iter().map(|&b| self.block(flow, b)).collect();
        let opening = self.private_variables.into_iter().chain(self.prologue);
        function.blocks[ENTRY].instructions.splice(..0, opening);

        let mut declarations = self.declarations;
        let void = declarations.ty(Type::Scalar(Scalar::Void));
        let types = function.parameters.iter().filter_map(|p| p.result_type);
        let signature = declarations.function_type(void, types.collect());
        let id = declarations.id();
        let operands = vec![
            Operand::FunctionControl(FunctionControl::NONE),
            Operand::IdRef(signature),
        ];
        function.def = Some(dr::Instruction::new(
            Op::Function,
            Some(void),
            Some(id),
            operands,
        ));
        function.end = Some(dr::Instruction::new(
            Op::FunctionEnd,
            None,
            None,
            Vec::new(),
        ));
        declarations.finish(function, id, &self.graph.name)
    }

    fn parameter(&mut self, node: Node) -> dr::Instruction {
        let id = self.declarations.id();
        let mut ty = self.type_of(node);
        self.ids.insert(node, id);
        if let Operation::Argument(parameter) = self.graph[node].operation
            && (parameter.kind, self.graph[node].scalar) == (ParameterKind::Value, Scalar::Pointer)
        {
            // Intel's CPU compiler crashes on a struct that is passed as a value.
            let unit = 1 << (parameter.offset | parameter.size | 8).trailing_zeros();
            let array = Type::Array(Scalar::integer(unit), parameter.size / unit);
            ty = self.declarations.pointer_to_struct_of(array);
            let by_value = Operand::FunctionParameterAttribute(FunctionParameterAttribute::ByVal);
            self.declarations
                .decorate(id, Decoration::FuncParamAttr, by_value);
            self.cast_in_prologue(node, id);
        }
        dr::Instruction::new(Op::FunctionParameter, Some(ty), Some(id), Vec::new())
    }

    fn block(&mut self, flow: &Flow, id: BlockId) -> dr::Block {
        let block = &self.graph.blocks[id];
        for (index, &parameter) in block.parameters.iter().enumerate() {
            let mut operands = Vec::new();
            for &source in &flow.predecessors[id] {
                let edges = self.graph.blocks[source].exit.edges().iter();
                for edge in edges.filter(|edge| edge.target == id) {
                    operands.push(self.operand(edge.arguments[index], parameter));
                    operands.push(Operand::IdRef(self.labels[&source]));
                }
            }
            self.define(parameter, Op::Phi, operands);
        }
        block.body.iter().for_each(|&node| self.instruction(node));

        let (op, condition) = match block.exit {
            Exit::Jump(_) => (Op::Branch, None),
            Exit::Branch(x, _) => (Op::BranchConditional, Some(self.operand(x, x))),
            Exit::Return | Exit::Throw(..) | Exit::Refuse(..) => (Op::Return, None),
        };
        let targets = block
            .exit
            .edges()
            .iter()
            .map(|edge| self.labels[&edge.target]);
        let operands = condition.into_iter().chain(targets.map(Operand::IdRef));
        self.effect(op, operands.collect());
        dr::Block {
            label: Some(dr::Instruction::new(
                Op::Label,
                None,
                Some(self.labels[&id]),
                Vec::new(),
            )),
            instructions: std::mem::take(&mut self.code),
        }
    }

    /// Every pointer is one to bytes, and is cast where it is used.
    fn type_of(&mut self, node: Node) -> Word {
        self.declarations.ty(match self.graph[node].scalar {
            Scalar::Pointer => Type::Pointer(self.spaces.of(node), Scalar::I8),
            scalar => Type::Scalar(scalar),
        })
    }

    /// A null pointer takes the address space of `peer`.
    fn operand(&mut self, node: Node, peer: Node) -> Operand {
        Operand::IdRef(
            match (self.graph[node].operation, self.graph[node].scalar) {
                (Operation::Constant(_), Scalar::Pointer) => {
                    self.declarations.null(self.spaces.of(peer))
                }
                (Operation::Constant(bits), scalar) => self.declarations.constant(scalar, bits),
                (Operation::Variable(index), _) if !self.ids.contains_key(&node) => {
                    let variable = &self.graph.variables[index];
                    let (id, private) = self.declarations.variable(variable);
                    self.private_variables.extend(private);
                    self.cast_in_prologue(node, id)
                }
                _ => self.ids[&node],
            },
        )
    }

    fn cast_in_prologue(&mut self, node: Node, pointer: Word) -> Word {
        let (ty, id) = (self.type_of(node), self.declarations.id());
        let operands = vec![Operand::IdRef(pointer)];
        self.prologue.push(dr::Instruction::new(
            Op::Bitcast,
            Some(ty),
            Some(id),
            operands,
        ));
        self.ids.insert(node, id);
        id
    }

    /// Writes the instruction that gives `node` its value.
    fn define(&mut self, node: Node, op: Op, operands: Vec<Operand>) {
        let (ty, id) = (self.type_of(node), self.ids[&node]);
        self.code
            .push(dr::Instruction::new(op, Some(ty), Some(id), operands));
    }

    /// Writes a step towards some node's value.
    fn temporary(&mut self, ty: Type, op: Op, operands: Vec<Operand>) -> Operand {
        let (ty, id) = (self.declarations.ty(ty), self.declarations.id());
        self.code
            .push(dr::Instruction::new(op, Some(ty), Some(id), operands));
        Operand::IdRef(id)
    }

    fn effect(&mut self, op: Op, operands: Vec<Operand>) {
        self.code
            .push(dr::Instruction::new(op, None, None, operands));
    }
}
