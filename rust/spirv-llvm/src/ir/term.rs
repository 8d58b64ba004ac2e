//! Values with operators, so that a formula reads as it would on paper: `(x >> 1) + (y >> 1)`
//! appends three operations to the block being built.
//!
//! A number in a formula takes the type of the term beside it. Operators and comparisons work on
//! floats, or else on unsigned integers; the signed forms are methods.

use std::ops;

use super::{Access, Binary, Builder, Cast, Compare, Operation, Scalar, Value};

#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub builder: &'a Builder,
    pub value: Value,
    pub scalar: Scalar,
}

/// A term, or a number that can become one.
pub trait Beside<'a> {
    fn beside(self, peer: Term<'a>) -> Term<'a>;
}

impl<'a> Beside<'a> for Term<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Beside<'a> for u64 {
    fn beside(self, peer: Term<'a>) -> Term<'a> {
        peer.builder.require(!peer.scalar.is_float());
        peer.builder.constant(peer.scalar, self)
    }
}

impl<'a> Beside<'a> for f64 {
    fn beside(self, peer: Term<'a>) -> Term<'a> {
        let builder = peer.builder;
        match peer.scalar {
            Scalar::F64 => builder.constant(Scalar::F64, self.to_bits()),
            scalar => builder
                .constant(Scalar::F32, (self as f32).to_bits().into())
                .convert(scalar),
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $integer:ident $float:ident;)*) => {$(
        impl<'a, T: Beside<'a>> ops::$name<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(if self.scalar.is_float() { Binary::$float } else { Binary::$integer }, other)
            }
        }
    )*};
}

operators! {
    Add add: Add FAdd;
    Sub sub: Sub FSub;
    Mul mul: Mul FMul;
    Div div: UDiv FDiv;
    BitAnd bitand: And And;
    BitOr bitor: Or Or;
    BitXor bitxor: Xor Xor;
    Shl shl: Shl Shl;
    Shr shr: LShr LShr;
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.scalar.is_float() {
            true => self.builder.push(Operation::Negate, self.scalar, &[self]),
            false => self.like(0) - self,
        }
    }
}

impl<'a> Term<'a> {
    /// A constant of this term's type.
    pub fn like(self, number: impl Beside<'a>) -> Self {
        number.beside(self)
    }

    /// Its bits, if it is a constant.
    pub fn known(self) -> Option<u64> {
        self.builder.kernel().constant(self.value)
    }

    fn apply(self, operation: Operation, scalar: Scalar, others: &[Self]) -> Self {
        self.builder
            .push(operation, scalar, &[&[self], others].concat())
    }

    pub fn binary(self, binary: Binary, other: impl Beside<'a>) -> Self {
        self.apply(Operation::Binary(binary), self.scalar, &[self.like(other)])
    }

    pub fn shift_right(self, signed: bool, count: impl Beside<'a>) -> Self {
        self.binary(if signed { Binary::AShr } else { Binary::LShr }, count)
    }

    pub fn high_product(self, signed: bool, other: Self) -> Self {
        self.apply(Operation::HighProduct { signed }, self.scalar, &[other])
    }

    pub fn intrinsic(self, name: &'static str, others: &[Self]) -> Self {
        self.apply(Operation::Intrinsic(name), self.scalar, others)
    }

    pub fn maths(self, name: &'static str, others: &[Self]) -> Self {
        let scalar = if name == "ilogb" {
            Scalar::I32
        } else {
            self.scalar
        };
        self.apply(Operation::Maths(name), scalar, others)
    }

    pub fn compare(self, compare: Compare, other: impl Beside<'a>) -> Self {
        self.apply(
            Operation::Compare(compare),
            Scalar::Bool,
            &[self.like(other)],
        )
    }

    pub fn equals(self, other: impl Beside<'a>) -> Self {
        self.compare(
            if self.scalar.is_float() {
                Compare::Oeq
            } else {
                Compare::Eq
            },
            other,
        )
    }

    pub fn below(self, other: impl Beside<'a>) -> Self {
        self.less(false, other)
    }

    pub fn above(self, other: impl Beside<'a>) -> Self {
        self.like(other).below(self)
    }

    pub fn less(self, signed: bool, other: impl Beside<'a>) -> Self {
        let integers = if signed { Compare::Slt } else { Compare::Ult };
        self.compare(
            if self.scalar.is_float() {
                Compare::Olt
            } else {
                integers
            },
            other,
        )
    }

    pub fn is_nan(self) -> Self {
        !self.compare(Compare::Ord, self)
    }

    pub fn is_infinite(self) -> Self {
        self.abs().equals(f64::INFINITY)
    }

    /// Whether the top bit of an integer or a float is set.
    pub fn is_negative(self) -> Self {
        self.bits().less(true, 0)
    }

    /// `then` if this holds, and else `otherwise`.
    pub fn select(self, then: Self, otherwise: impl Beside<'a>) -> Self {
        self.apply(
            Operation::Select,
            then.scalar,
            &[then, then.like(otherwise)],
        )
    }

    /// `instead` if `condition` holds, and else this.
    pub fn unless(self, condition: Self, instead: impl Beside<'a>) -> Self {
        condition.select(self.like(instead), self)
    }

    pub fn lesser(self, signed: bool, other: impl Beside<'a>) -> Self {
        let other = self.like(other);
        self.unless(other.less(signed, self), other)
    }

    pub fn greater(self, signed: bool, other: impl Beside<'a>) -> Self {
        let other = self.like(other);
        self.unless(self.less(signed, other), other)
    }

    pub fn abs(self) -> Self {
        self.intrinsic("fabs", &[])
    }

    pub fn with_sign(self, sign: Self) -> Self {
        self.intrinsic("copysign", &[sign])
    }

    pub fn cast(self, cast: Cast, to: Scalar) -> Self {
        self.apply(Operation::Cast(cast), to, &[])
    }

    /// An integer or a truth, at another width.
    pub fn resize(self, signed: bool, to: Scalar) -> Self {
        match self.scalar {
            from if from == to && to.is_integer() => self,
            from if from.bits() > to.bits() => self.cast(Cast::Trunc, to),
            _ => self.cast(if signed { Cast::SExt } else { Cast::ZExt }, to),
        }
    }

    /// A float, at another width.
    pub fn convert(self, to: Scalar) -> Self {
        match self.scalar {
            from if from == to && to.is_float() => self,
            from if from.bits() > to.bits() => self.cast(Cast::FpTrunc, to),
            _ => self.cast(Cast::FpExt, to),
        }
    }

    /// The integer that it is in memory.
    pub fn bits(self) -> Self {
        match self.scalar {
            Scalar::Pointer => self.cast(Cast::PtrToInt, Scalar::I64),
            float if float.is_float() => self.cast(Cast::Bitcast, float.word()),
            scalar => self.resize(false, scalar.word()),
        }
    }

    /// The inverse of [`Self::bits`].
    pub fn reinterpret(self, to: Scalar) -> Self {
        match to {
            _ if to == self.scalar => self,
            Scalar::Pointer => self.cast(Cast::IntToPtr, to),
            Scalar::Bool => self.compare(Compare::Ne, 0),
            _ => self.cast(Cast::Bitcast, to),
        }
    }

    pub fn offset(self, bytes: impl Beside<'a>) -> Self {
        let bytes = self.builder.constant(Scalar::I64, 0).like(bytes);
        match (self.scalar, bytes.known()) {
            (Scalar::Pointer, Some(0)) => self,
            _ => self.apply(Operation::Offset, Scalar::Pointer, &[bytes]),
        }
    }

    /// Reads what this points to. In memory a truth is a byte.
    pub fn load(self, scalar: Scalar, access: Access) -> Self {
        let stored = if scalar == Scalar::Bool {
            Scalar::I8
        } else {
            scalar
        };
        self.apply(Operation::Load(access), stored, &[])
            .reinterpret(scalar)
    }

    pub fn store(self, value: Self, access: Access) {
        let stored = if value.scalar == Scalar::Bool {
            value.bits()
        } else {
            value
        };
        self.apply(Operation::Store(access), Scalar::Void, &[stored]);
    }
}
