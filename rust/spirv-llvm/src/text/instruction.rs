//! The instructions that are the same on every target. Each works on scalars or on vectors.

use std::fmt::Debug;

use super::{Operand, Type, Writer, emit, list, value};
use crate::ir::{Atomic, Cast, Compare, Node, Operation, Scalar};

fn mnemonic(operation: impl Debug) -> String {
    format!("{operation:?}").to_lowercase()
}

impl Writer {
    /// Writes a node that the target has no way of its own to write.
    pub fn instruction(&mut self, node: &Node, operands: &[Operand]) -> Operand {
        let ty = Type::vector(
            node.scalar,
            operands.first().map_or(1, |operand| operand.ty.lanes),
        );
        let volatile = |volatile| if volatile { "volatile " } else { "" };
        match (node.operation, operands) {
            (Operation::Binary(binary), [a, b]) => self.binary(&mnemonic(binary), a, b),
            (Operation::Compare(compare), [a, b]) => self.compare(compare, a, b),
            (Operation::Cast(cast @ (Cast::FpToSi | Cast::FpToUi)), [x]) => {
                let perhaps_poison = self.cast(cast, x, node.scalar);
                value!(self, ty, "freeze {perhaps_poison}")
            }
            (Operation::Cast(cast), [x]) => self.cast(cast, x, node.scalar),
            (Operation::Negate, [x]) => value!(self, ty, "fneg {x}"),
            (Operation::Select, [condition, a, b]) => self.select(condition, a, b),
            (Operation::Offset, [address, bytes]) => self.offset(address, bytes),
            (Operation::HighProduct { signed }, [a, b]) => self.high_product(signed, a, b),
            (Operation::Intrinsic(name @ ("ctlz" | "cttz")), [x]) => {
                self.intrinsic(name, &[x.clone(), Operand::truth(false)])
            }
            (Operation::Intrinsic(name), _) => self.intrinsic(name, operands),
            (Operation::Load(access), [address]) => {
                value!(
                    self,
                    ty,
                    "load {}{ty}, {address}, align {}",
                    volatile(access.volatile),
                    access.alignment
                )
            }
            (Operation::Store(access), [address, x]) => {
                value!(
                    self,
                    ty,
                    "store {}{x}, {address}, align {}",
                    volatile(access.volatile),
                    access.alignment
                )
            }
            (Operation::Copy, [to, from, bytes]) => self.copy(to, from, bytes),
            (Operation::Atomic { atomic, .. }, [address, values @ ..]) => {
                self.atomic(atomic, ty, address, values)
            }
            (Operation::Fence { .. }, []) => value!(self, ty, "fence seq_cst"),
            (operation, _) => unreachable!("the target writes {operation:?} itself"),
        }
    }

    pub fn binary(&mut self, mnemonic: &str, a: &Operand, b: &Operand) -> Operand {
        value!(self, a.ty, "{mnemonic} {a}, {}", b.name)
    }

    pub fn compare(&mut self, compare: Compare, a: &Operand, b: &Operand) -> Operand {
        let kind = if a.ty.scalar.is_float() {
            "fcmp"
        } else {
            "icmp"
        };
        value!(
            self,
            Type::vector(Scalar::Bool, a.ty.lanes),
            "{kind} {} {a}, {}",
            mnemonic(compare),
            b.name
        )
    }

    pub fn not(&mut self, truth: &Operand) -> Operand {
        self.binary("xor", truth, &Operand::truth(true))
    }

    pub fn cast(&mut self, cast: Cast, x: &Operand, to: Scalar) -> Operand {
        let to = Type::vector(to, x.ty.lanes);
        value!(self, to, "{} {x} to {to}", mnemonic(cast))
    }

    pub fn select(&mut self, condition: &Operand, a: &Operand, b: &Operand) -> Operand {
        value!(self, a.ty, "select {condition}, {a}, {b}")
    }

    /// A vector of offsets gives a vector of addresses.
    pub fn offset(&mut self, address: &Operand, bytes: &Operand) -> Operand {
        let ty = Type {
            lanes: address.ty.lanes.max(bytes.ty.lanes),
            ..address.ty
        };
        value!(self, ty, "getelementptr i8, {address}, {bytes}")
    }

    pub fn load(&mut self, ty: impl Into<Type>, address: &Operand, alignment: u64) -> Operand {
        let ty = ty.into();
        value!(self, ty, "load {ty}, {address}, align {alignment}")
    }

    pub fn store(&mut self, x: &Operand, address: &Operand, alignment: u64) {
        emit!(self, "store {x}, {address}, align {alignment}");
    }

    pub fn copy(&mut self, to: &Operand, from: &Operand, bytes: &Operand) -> Operand {
        let name = format!("llvm.memcpy.{}.{}.i64", to.ty.suffix(), from.ty.suffix());
        self.call(
            Scalar::Void,
            &name,
            &[
                to.clone(),
                from.clone(),
                bytes.clone(),
                Operand::truth(false),
            ],
            "",
        )
    }

    /// An integer of which the optimiser knows nothing. It costs no instruction.
    pub fn opaque(&mut self, x: &Operand) -> Operand {
        value!(
            self,
            x.ty,
            "call {} asm \"\", \"=r,0\"({x}) nounwind willreturn memory(none)",
            x.ty
        )
    }

    pub fn jump(&mut self, target: &str) {
        emit!(self, "br label %{target}");
    }

    pub fn branch(&mut self, condition: &Operand, then: &str, otherwise: &str) {
        emit!(self, "br {condition}, label %{then}, label %{otherwise}");
    }

    /// A branch whose condition mostly holds.
    pub fn expect(&mut self, condition: &Operand, then: &str, otherwise: &str) {
        let weights = "!{!\"branch_weights\", i32 31, i32 1}";
        emit!(
            self,
            "br {condition}, label %{then}, label %{otherwise}, !prof {weights}"
        );
    }

    /// Goes on in a new block if `condition` holds.
    pub fn require(&mut self, condition: &Operand, otherwise: &str) {
        let next = self.fresh();
        self.branch(condition, &next, otherwise);
        self.label(&next);
    }

    pub fn extract(&mut self, vector: &Operand, lane: u32) -> Operand {
        value!(
            self,
            vector.ty.scalar,
            "extractelement {vector}, i32 {lane}"
        )
    }

    /// A vector of what `lane` gives for each index.
    pub fn assemble(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, u32) -> Operand,
    ) -> Operand {
        (0..ty.lanes).fold(Operand::named(ty, "poison"), |vector, index| {
            let scalar = lane(self, index);
            value!(self, ty, "insertelement {vector}, {scalar}, i32 {index}")
        })
    }

    /// The lanes at `indices` of `a` followed by `b`.
    pub fn shuffle(
        &mut self,
        a: &Operand,
        b: &Operand,
        indices: impl ExactSizeIterator<Item = u32>,
    ) -> Operand {
        let (lanes, indices) = (
            indices.len() as u32,
            list(indices.map(|index| format!("i32 {index}"))),
        );
        value!(
            self,
            Type { lanes, ..a.ty },
            "shufflevector {a}, {b}, <{lanes} x i32> <{indices}>"
        )
    }

    /// A vector with `x` in every lane.
    pub fn splat(&mut self, x: &Operand, lanes: u32) -> Operand {
        let ty = Type { lanes, ..x.ty };
        let first = value!(self, ty, "insertelement {ty} poison, {x}, i32 0");
        value!(
            self,
            ty,
            "shufflevector {first}, {ty} poison, <{lanes} x i32> zeroinitializer"
        )
    }

    fn intrinsic(&mut self, name: &str, operands: &[Operand]) -> Operand {
        let ty = operands[0].ty;
        self.call(ty, &format!("llvm.{name}.{}", ty.suffix()), operands, "")
    }

    fn high_product(&mut self, signed: bool, a: &Operand, b: &Operand) -> Operand {
        let (ty, bits, extend) = (
            a.ty,
            a.ty.scalar.bits(),
            if signed { "sext" } else { "zext" },
        );
        let word = format!("i{}", 2 * bits);
        let (wide, shift) = match ty.lanes {
            1 => (word, bits.to_string()),
            lanes => (
                format!("<{lanes} x {word}>"),
                format!("<{}>", list((0..lanes).map(|_| format!("{word} {bits}")))),
            ),
        };
        // These have a type that `Type` cannot name, so only their names are used.
        let [a, b] = [a, b].map(|x| value!(self, ty, "{extend} {x} to {wide}").name);
        let product = value!(self, ty, "mul {wide} {a}, {b}").name;
        let high = value!(self, ty, "lshr {wide} {product}, {shift}").name;
        value!(self, ty, "trunc {wide} {high} to {ty}")
    }

    fn atomic(
        &mut self,
        atomic: Atomic,
        ty: Type,
        address: &Operand,
        values: &[Operand],
    ) -> Operand {
        let alignment = values.first().map_or(ty, |x| x.ty).scalar.bytes();
        let values = list(values);
        match atomic {
            Atomic::Load => value!(
                self,
                ty,
                "load atomic {ty}, {address} monotonic, align {alignment}"
            ),
            Atomic::Store => value!(
                self,
                ty,
                "store atomic {values}, {address} monotonic, align {alignment}"
            ),
            Atomic::Replace => {
                let pair = value!(
                    self,
                    ty,
                    "cmpxchg {address}, {values} monotonic monotonic, align {alignment}"
                )
                .name;
                value!(self, ty, "extractvalue {{ {ty}, i1 }} {pair}, 0")
            }
            _ => value!(
                self,
                ty,
                "atomicrmw {} {address}, {values} monotonic, align {alignment}",
                mnemonic(atomic)
            ),
        }
    }
}
