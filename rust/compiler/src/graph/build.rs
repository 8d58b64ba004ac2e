//! Appends instructions to a block, folding what it can. Callers see to it that operands have the
//! types that their operation takes.

use rspirv::spirv::{Op, OpenclStd100Op as LibraryOp};

use super::{BlockId, Exit, Graph, Instruction, Node, Operation, Origin, Scalar, Space};
use crate::Exception;

pub struct Builder<'g> {
    pub graph: &'g mut Graph,
    pub block: BlockId,
    pub origin: Origin,
}

impl<'g> Builder<'g> {
    pub fn new(graph: &'g mut Graph, block: BlockId) -> Self {
        let origin = Origin::default();
        Self {
            graph,
            block,
            origin,
        }
    }

    /// A builder for the end of another block.
    pub fn at(&mut self, block: BlockId) -> Builder<'_> {
        Builder {
            graph: self.graph,
            block,
            origin: self.origin,
        }
    }

    pub fn scalar(&self, node: Node) -> Scalar {
        self.graph[node].scalar
    }

    pub fn push(&mut self, operation: Operation, scalar: Scalar, operands: &[Node]) -> Node {
        if let Some(known) = self.graph.fold(operation, scalar, operands) {
            return known;
        }
        let node = self.graph.add(Instruction {
            operation,
            operands: operands.to_vec(),
            scalar,
            block: Some(self.block),
            origin: self.origin,
        });
        self.graph.blocks[self.block].body.push(node);
        node
    }

    pub fn finish(&mut self, exit: Exit) {
        self.graph.blocks[self.block].exit = exit;
    }

    /// Ends the block with a branch, and goes on where `condition` is false. Returns the other arm.
    pub fn divert_if(&mut self, condition: Node) -> BlockId {
        let arms = [self.graph.add_block(), self.graph.add_block()];
        self.finish(Exit::Branch(condition, arms.map(Into::into)));
        self.block = arms[1];
        arms[0]
    }

    pub fn throw_if(&mut self, condition: Node, exception: Exception) {
        if self.graph.as_constant(condition) != Some(0) {
            let thrower = self.divert_if(condition);
            self.graph.blocks[thrower].exit = Exit::Throw(exception, self.origin);
        }
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Node {
        self.graph.constant(scalar, bits)
    }

    pub fn boolean(&mut self, value: bool) -> Node {
        self.constant(Scalar::Bool, value.into())
    }

    /// A constant of the same type as `model`.
    pub fn like(&mut self, model: Node, bits: u64) -> Node {
        self.constant(self.scalar(model), bits)
    }

    pub fn convert(&mut self, op: Op, scalar: Scalar, x: Node) -> Node {
        self.push(Operation::Pure(op), scalar, &[x])
    }

    pub fn binary(&mut self, op: Op, x: Node, y: Node) -> Node {
        self.push(Operation::Pure(op), self.scalar(x), &[x, y])
    }

    pub fn binary_with(&mut self, op: Op, x: Node, bits: u64) -> Node {
        let y = self.like(x, bits);
        self.binary(op, x, y)
    }

    pub fn compare(&mut self, op: Op, x: Node, y: Node) -> Node {
        self.push(Operation::Pure(op), Scalar::Bool, &[x, y])
    }

    pub fn compare_with(&mut self, op: Op, x: Node, bits: u64) -> Node {
        let y = self.like(x, bits);
        self.compare(op, x, y)
    }

    pub fn library(&mut self, function: LibraryOp, operands: &[Node]) -> Node {
        let scalar = self.scalar(operands[0]);
        self.push(Operation::Library(function), scalar, operands)
    }

    pub fn and(&mut self, x: Node, y: Node) -> Node {
        self.binary(Op::LogicalAnd, x, y)
    }

    pub fn or(&mut self, x: Node, y: Node) -> Node {
        self.binary(Op::LogicalOr, x, y)
    }

    pub fn not(&mut self, x: Node) -> Node {
        self.convert(Op::LogicalNot, Scalar::Bool, x)
    }

    pub fn select(&mut self, condition: Node, yes: Node, no: Node) -> Node {
        let select = Operation::Pure(Op::Select);
        self.push(select, self.scalar(yes), &[condition, yes, no])
    }

    /// Widens or truncates an integer.
    pub fn resize(&mut self, x: Node, scalar: Scalar, signed: bool) -> Node {
        if self.scalar(x) == scalar {
            return x;
        }
        self.convert(if signed { Op::SConvert } else { Op::UConvert }, scalar, x)
    }

    /// The integer with the bytes that `x` has in memory.
    pub fn bits_of(&mut self, x: Node) -> Node {
        let integer = Scalar::integer(self.scalar(x).bytes());
        match self.scalar(x) {
            Scalar::Bool => {
                let [no, yes] = [0, 1].map(|bits| self.constant(integer, bits));
                self.select(x, yes, no)
            }
            Scalar::F32 | Scalar::F64 => self.convert(Op::Bitcast, integer, x),
            Scalar::Pointer => self.convert(Op::ConvertPtrToU, integer, x),
            _ => x,
        }
    }

    /// Undoes `bits_of`. `space` matters only to a pointer.
    pub fn with_bits(&mut self, bits: Node, scalar: Scalar, space: Option<Space>) -> Node {
        match scalar {
            Scalar::Bool => {
                let lowest = self.binary_with(Op::BitwiseAnd, bits, 1);
                self.compare_with(Op::INotEqual, lowest, 0)
            }
            Scalar::F32 | Scalar::F64 => self.convert(Op::Bitcast, scalar, bits),
            Scalar::Pointer => match self.displaced_pointer(bits) {
                Some((pointer, bytes)) => self.offset(pointer, bytes, 1),
                None => self.push(Operation::ToPointer(space), scalar, &[bits]),
            },
            _ => bits,
        }
    }

    /// Recognises a pointer's address plus or minus an integer, so that its space is not lost.
    fn displaced_pointer(&mut self, address: Node) -> Option<(Node, Node)> {
        let Instruction {
            operation: Operation::Pure(op @ (Op::IAdd | Op::ISub)),
            ref operands,
            ..
        } = self.graph[address]
        else {
            return None;
        };
        let (base, bytes) = (&self.graph[operands[0]], operands[1]);
        let is_address = base.operation == Operation::Pure(Op::ConvertPtrToU);
        let pointer = is_address.then(|| base.operands[0])?;
        let zero = self.like(bytes, 0);
        Some((pointer, self.binary(op, zero, bytes)))
    }

    /// `pointer` plus `index`, a 64-bit integer, times `stride` bytes.
    pub fn offset(&mut self, pointer: Node, index: Node, stride: u32) -> Node {
        let unit = 1 << stride.trailing_zeros().min(3);
        let units = self.binary_with(Op::IMul, index, (stride / unit).into());
        self.push(Operation::Offset(unit), Scalar::Pointer, &[pointer, units])
    }

    pub fn offset_by(&mut self, pointer: Node, bytes: u32) -> Node {
        let bytes = self.constant(Scalar::I64, bytes.into());
        self.offset(pointer, bytes, 1)
    }

    pub fn load(&mut self, pointer: Node, scalar: Scalar, alignment: u32) -> Node {
        self.push(Operation::Load(alignment), scalar, &[pointer])
    }

    pub fn store(&mut self, pointer: Node, value: Node, alignment: u32) {
        self.push(Operation::Store(alignment), Scalar::Void, &[pointer, value]);
    }
}
