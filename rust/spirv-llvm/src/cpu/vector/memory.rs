//! Loads and stores for all lanes: as one access where the addresses are neighbours or are all the
//! same, and else lane by lane. Where lanes store to one address, the last wins.

use super::VectorCopy;
use crate::cpu::shape::VectorShape;
use crate::ir::{Access, Scalar, Value};
use crate::text::{Form, Operand, Type, list, value};

impl VectorCopy<'_> {
    pub(super) fn load(&mut self, address: Value, scalar: Scalar, access: Access) -> Operand {
        let (ty, alignment) = (self.vector(scalar), access.alignment);
        let strided = |this: &mut Self, base: &Operand, stride: i64| match stride {
            0 => {
                let x = this.w.load(scalar, base, alignment);
                this.w.splat(&x, ty.lanes)
            }
            _ if stride == scalar.bytes() as i64 => this.w.load(ty, base, alignment),
            // Every other element, as in complex numbers. Neither load passes the last lane's.
            _ if stride == 2 * scalar.bytes() as i64 => {
                let middle = this.w.offset(
                    base,
                    &Operand::index(u64::from(ty.lanes - 1) * scalar.bytes()),
                );
                let (low, high) = (
                    this.w.load(ty, base, alignment),
                    this.w.load(ty, &middle, 1),
                );
                let index = |lane| 2 * lane + u32::from(2 * lane >= ty.lanes);
                this.w.shuffle(&low, &high, (0..ty.lanes).map(index))
            }
            _ => this.w.assemble(ty, |w, lane| {
                let address = w.offset(
                    base,
                    &Operand::index(stride.wrapping_mul(lane.into()) as u64),
                );
                w.load(scalar, &address, alignment)
            }),
        };
        self.access(address, scalar, ty, strided, |this, addresses| {
            let name = format!(
                "llvm.masked.gather.{}.{}",
                ty.suffix(),
                addresses.ty.suffix()
            );
            let [alignment, mask] = this.options(access);
            this.w.call(
                ty,
                &name,
                &[addresses, alignment, mask, Operand::named(ty, "poison")],
                "",
            )
        })
    }

    pub(super) fn store(&mut self, address: Value, value: Value, access: Access) {
        let (lanes, alignment) = (self.lanes(value), access.alignment);
        let strided = |this: &mut Self, base: &Operand, stride: i64| {
            if stride == lanes.ty.scalar.bytes() as i64 {
                this.w.store(&lanes, base, alignment);
            } else {
                for lane in if stride == 0 { lanes.ty.lanes - 1 } else { 0 }..lanes.ty.lanes {
                    let address = this.w.offset(
                        base,
                        &Operand::index(stride.wrapping_mul(lane.into()) as u64),
                    );
                    let x = this.w.extract(&lanes, lane);
                    this.w.store(&x, &address, alignment);
                }
            }
            Operand::named(Scalar::Void, "")
        };
        self.access(
            address,
            lanes.ty.scalar,
            Scalar::Void.into(),
            strided,
            |this, addresses| {
                let name = format!(
                    "llvm.masked.scatter.{}.{}",
                    lanes.ty.suffix(),
                    addresses.ty.suffix()
                );
                let [alignment, mask] = this.options(access);
                this.w.call(
                    Scalar::Void,
                    &name,
                    &[lanes.clone(), addresses, alignment, mask],
                    "",
                )
            },
        );
    }

    /// The alignment and the mask of a gather or a scatter.
    fn options(&self, access: Access) -> [Operand; 2] {
        let mask = format!(
            "<{}>",
            list((0..self.plan.lanes).map(|_| Operand::truth(true)))
        );
        [
            Operand::constant(Scalar::I32, access.alignment.min(8)),
            Operand::named(self.vector(Scalar::Bool), mask),
        ]
    }

    /// Writes the `strided` access to a `scalar` if the address is linear, a choice if a valid guess
    /// would make that one access, and else the `scattered` one. Either gives a `ty`.
    fn access(
        &mut self,
        address: Value,
        scalar: Scalar,
        ty: Type,
        strided: impl Fn(&mut Self, &Operand, i64) -> Operand,
        scattered: impl Fn(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let write = |this: &mut Self, stride: Option<i64>| match stride {
            Some(stride) => {
                let base = this.base(address);
                strided(this, &base, stride)
            }
            None => {
                let addresses = this.lanes(address);
                scattered(this, addresses)
            }
        };
        let stride = match self.shapes.shape(address) {
            VectorShape::Linear(stride) => return write(self, Some(stride)),
            VectorShape::Guess(stride) if stride == 0 || stride == scalar.bytes() as i64 => stride,
            _ => return write(self, None),
        };
        let (valid, [right, wrong, after]) = (
            self.form(address, Form::Valid),
            [(); 3].map(|()| self.w.fresh()),
        );
        self.w.expect(&valid, &right, &wrong);
        let results = [(right, Some(stride)), (wrong, None)].map(|(label, stride)| {
            self.w.label(&label);
            let result = write(self, stride);
            self.w.jump(&after);
            format!("[ {}, %{label} ]", result.name)
        });
        self.w.label(&after);
        if ty.scalar == Scalar::Void {
            Operand::named(ty, "")
        } else {
            value!(self.w, ty, "phi {ty} {}", list(results))
        }
    }
}
