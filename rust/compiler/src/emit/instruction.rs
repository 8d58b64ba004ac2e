//! The SPIR-V for each operation of the graph.

use rspirv::dr::Operand;
use rspirv::spirv::{self, BuiltIn, Capability, MemoryAccess, MemorySemantics, Op};

use super::Emitter;
use super::declarations::Type;
use crate::graph::{Node, Operation, Scalar, Scope, Space};

impl Emitter<'_> {
    pub(super) fn instruction(&mut self, node: Node) {
        let instruction = &self.graph[node];
        let operands = instruction.operands.iter().map(|&x| self.operand(x, node));
        let mut operands: Vec<Operand> = operands.collect();
        let op = match instruction.operation {
            Operation::Constant(_)
            | Operation::Argument(_)
            | Operation::Variable(_)
            | Operation::BlockParameter => return,
            Operation::Pure(op) => op,
            Operation::Fresh => Op::CopyObject,
            Operation::ToPointer(_) => Op::ConvertUToPtr,
            Operation::Library(function) => {
                let number = Operand::LiteralExtInstInteger(function as u32);
                operands.splice(..0, [Operand::IdRef(self.declarations.library), number]);
                Op::ExtInst
            }
            Operation::FromHalf => {
                operands = vec![self.temporary(Type::Half, Op::Bitcast, operands)];
                Op::FConvert
            }
            Operation::ToHalf => {
                operands = vec![self.temporary(Type::Half, Op::FConvert, operands)];
                Op::Bitcast
            }
            Operation::Shuffle => {
                self.declarations.require(Capability::SubgroupShuffleINTEL);
                Op::SubgroupShuffleINTEL
            }
            Operation::Any => {
                self.declarations.require(Capability::Groups);
                operands.insert(0, self.scope(spirv::Scope::Subgroup));
                Op::GroupAny
            }
            Operation::BuiltIn(variable, axis) => return self.built_in(node, variable, axis),
            Operation::Offset(stride) => return self.offset(node, stride, operands),
            Operation::Load(alignment) => return self.load(node, alignment),
            Operation::Store(alignment) => return self.store(node, alignment, operands),
            Operation::Atomic(op) => return self.atomic(node, op, operands),
            Operation::Barrier { scope, global } => return self.barrier(scope, global),
            Operation::Fence { scope, global } => {
                let operands = vec![self.scope(scope), self.ordering(global)];
                return self.effect(Op::MemoryBarrier, operands);
            }
        };
        self.define(node, op, operands);
    }

    fn scope(&mut self, scope: spirv::Scope) -> Operand {
        Operand::IdScope(self.declarations.constant(Scalar::I32, scope as u64))
    }

    fn semantics(&mut self, semantics: MemorySemantics) -> Operand {
        let bits = semantics.bits().into();
        Operand::IdMemorySemantics(self.declarations.constant(Scalar::I32, bits))
    }

    fn built_in(&mut self, node: Node, built_in: BuiltIn, axis: Option<u32>) {
        let ty = axis.map_or(Type::Scalar(Scalar::I32), |_| Type::Coordinates);
        let variable = vec![Operand::IdRef(self.declarations.built_in(built_in, ty))];
        let Some(axis) = axis else {
            return self.define(node, Op::Load, variable);
        };
        let all = self.temporary(ty, Op::Load, variable);
        self.define(
            node,
            Op::CompositeExtract,
            vec![all, Operand::LiteralBit32(axis)],
        );
    }

    /// The first operand of `node`, as a pointer to `element`.
    fn typed_pointer(&mut self, node: Node, element: Scalar) -> (Operand, Space) {
        let pointer = self.graph[node].operands[0];
        // An offset from null has a space of its own.
        let peer = match self.graph[node].scalar {
            Scalar::Pointer => node,
            _ => pointer,
        };
        let (bytes, space) = (self.operand(pointer, peer), self.spaces.of(peer));
        if element == Scalar::I8 {
            return (bytes, space);
        }
        let ty = Type::Pointer(space, element);
        (self.temporary(ty, Op::Bitcast, vec![bytes]), space)
    }

    fn offset(&mut self, node: Node, stride: u32, mut operands: Vec<Operand>) {
        let element = Scalar::integer(stride);
        let space;
        (operands[0], space) = self.typed_pointer(node, element);
        if element == Scalar::I8 {
            return self.define(node, Op::PtrAccessChain, operands);
        }
        let moved = self.temporary(Type::Pointer(space, element), Op::PtrAccessChain, operands);
        self.define(node, Op::Bitcast, vec![moved]);
    }

    fn load(&mut self, node: Node, alignment: u32) {
        let (pointer, _) = self.typed_pointer(node, self.graph[node].scalar);
        let access = Operand::MemoryAccess(MemoryAccess::ALIGNED);
        self.define(
            node,
            Op::Load,
            vec![pointer, access, Operand::LiteralBit32(alignment)],
        );
    }

    fn store(&mut self, node: Node, alignment: u32, mut operands: Vec<Operand>) {
        let value = self.graph[node].operands[1];
        (operands[0], _) = self.typed_pointer(node, self.graph[value].scalar);
        operands.push(Operand::MemoryAccess(MemoryAccess::ALIGNED));
        operands.push(Operand::LiteralBit32(alignment));
        self.effect(Op::Store, operands);
    }

    fn atomic(&mut self, node: Node, op: Op, mut operands: Vec<Operand>) {
        let scalar = self.graph[node].scalar;
        match scalar {
            Scalar::I64 => self.declarations.require(Capability::Int64Atomics),
            Scalar::F32 => self.declarations.require(Capability::AtomicFloat32AddEXT),
            _ => {}
        }
        let (pointer, space) = self.typed_pointer(node, scalar);
        let scope = self.scope(match space {
            Space::Local => spirv::Scope::Workgroup,
            _ => spirv::Scope::Device,
        });
        let relaxed = self.semantics(MemorySemantics::empty());
        let on_failure = (op == Op::AtomicCompareExchange).then(|| relaxed.clone());
        operands.splice(..1, [pointer, scope, relaxed].into_iter().chain(on_failure));
        self.define(node, op, operands);
    }

    fn barrier(&mut self, scope: Scope, global: bool) {
        let scope = self.scope(match scope {
            Scope::Group => spirv::Scope::Workgroup,
            Scope::SubGroup => spirv::Scope::Subgroup,
        });
        let ordered = self.ordering(global);
        self.effect(Op::ControlBarrier, vec![scope.clone(), scope, ordered]);
    }

    /// Semantics that order local memory, and global memory if asked.
    fn ordering(&mut self, global: bool) -> Operand {
        let mut ordered =
            MemorySemantics::SEQUENTIALLY_CONSISTENT | MemorySemantics::WORKGROUP_MEMORY;
        ordered.set(MemorySemantics::CROSS_WORKGROUP_MEMORY, global);
        self.semantics(ordered)
    }
}
