//! The OpenCL.std instructions. Those that work lane by lane on values are formulas in [`float`]
//! and [`integer`]; this file has those that take pointers or whole vectors.

mod float;
mod integer;

use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::ext_inst_table;
use rspirv::spirv::{FPRoundingMode, Op};

use super::arithmetic::{dot, narrow, widen};
use super::composite::pick;
use super::conversion::round;
use super::memory::Pointer;
use super::{Data, Lowering, Taken};
use crate::error::{Problem, Result, fits};
use crate::ir::{Scalar, Term};
use crate::read::Operands;

const OPENCL: &str = "OpenCL.std";

impl<'a> Lowering<'a> {
    pub(super) fn extended(&mut self, inst: &Instruction) -> Taken {
        if inst.class.opcode != Op::ExtInst {
            return Ok(false);
        }
        match self.module.instruction_set(inst.id(0)?)? {
            OPENCL => self.opencl(inst)?,
            set if set.starts_with("NonSemantic.") || set.contains("DebugInfo") => {}
            set => return Err(Problem::unsupported(format!("the instruction set {set}"))),
        }
        Ok(true)
    }

    fn opencl(&mut self, inst: &Instruction) -> Result<()> {
        let number = inst.literal(1)? as u32;
        let entry = ext_inst_table(OPENCL).and_then(|table| table.lookup_opcode(number));
        match entry
            .ok_or_else(|| Problem::damaged("OpenCL.std has no such instruction"))?
            .opname
        {
            "prefetch" => Ok(()),
            "printf" => Err(Problem::unsupported("OpenCL.std printf")),
            name if name.starts_with("vload") => self.vector_load(inst, name),
            name if name.starts_with("vstore") => self.vector_store(inst, name),
            "shuffle" | "shuffle2" => self.vector_shuffle(inst),
            name @ ("fract" | "frexp" | "lgamma_r" | "modf" | "remquo" | "sincos") => {
                self.two_results(inst, name)
            }
            name => match name.trim_start_matches("fast_") {
                name @ ("cross" | "distance" | "length" | "normalize") => self.geometry(inst, name),
                name => self.lane_by_lane(inst, name),
            },
        }
    }

    fn lane_by_lane(&mut self, inst: &Instruction, name: &'static str) -> Result<()> {
        // These may be less accurate than the plain function, but need not be.
        let name = name
            .trim_start_matches("native_")
            .trim_start_matches("half_");
        let (operands, options) = (self.operands(inst, 2)?, self.options);
        let is_vector = self.result_type(inst)?.is_vector();
        self.each_lane(inst, &operands, |result, terms| {
            let value = integer::bitwise(name, terms, is_vector).or_else(|| {
                match terms.first()?.scalar.is_float() {
                    true => float::formula(name, terms, options),
                    false => integer::formula(name, result, terms),
                }
            });
            value.ok_or_else(|| Problem::damaged(format!("{name} does not take these operands")))
        })
    }

    /// A function that stores a second result where its last operand points.
    fn two_results(&mut self, inst: &Instruction, name: &str) -> Result<()> {
        let place = self.place(inst.id(inst.operands.len() - 1)?)?;
        let (operands, mut seconds) = (self.operands(inst, 2)?, Vec::new());
        self.each_lane(inst, &operands[..operands.len() - 1], |_, terms| {
            let (first, second) = float::two_results(name, terms).ok_or_else(Problem::mismatch)?;
            seconds.push(second);
            Ok(first)
        })?;
        self.store(
            place.address,
            &self.typed(place.pointee, seconds)?,
            place.access(),
        )
    }

    /// The places of the `lanes` elements that a vector load or store names from its operand `first`.
    fn elements(
        &mut self,
        inst: &Instruction,
        name: &str,
        first: usize,
        lanes: u64,
    ) -> Result<Vec<Pointer<'a>>> {
        let (index, place) = (
            self.term(inst, first)?.resize(false, Scalar::I64),
            self.place(inst.id(first + 1)?)?,
        );
        fits(
            place
                .pointee
                .scalar()
                .is_some_and(|scalar| scalar == Scalar::F16 || !name.contains("half")),
        )?;
        let stride = if name.contains("a_half") {
            lanes.next_power_of_two()
        } else {
            lanes
        };
        let address = |lane| {
            place
                .address
                .offset((index * stride + lane) * place.pointee.bytes)
        };
        Ok((0..lanes)
            .map(|lane| Pointer {
                address: address(lane),
                ..place
            })
            .collect())
    }

    fn vector_load(&mut self, inst: &Instruction, name: &str) -> Result<()> {
        let ty = self.result_type(inst)?;
        let (scalar, mut scalars) = (self.module.lane(ty)?, Vec::new());
        for place in self.elements(inst, name, 2, ty.leaves)? {
            let x = self.load(place.address, place.pointee, place.access())?[0];
            scalars.push(if name.contains("half") {
                round(x, scalar, None)
            } else {
                x
            });
        }
        self.define(inst, scalars)
    }

    fn vector_store(&mut self, inst: &Instruction, name: &str) -> Result<()> {
        let mode = match inst.operands.get(5) {
            Some(&Operand::FPRoundingMode(mode)) => Some(mode),
            operand => operand
                .and_then(Operand::id_ref_any)
                .and_then(FPRoundingMode::from_u32),
        };
        let values = self.operand(inst, 2)?;
        for (place, x) in self
            .elements(inst, name, 3, values.ty.leaves)?
            .into_iter()
            .zip(values.scalars)
        {
            let x = if name.contains("half") {
                round(x, Scalar::F16, mode)
            } else {
                x
            };
            self.store(
                place.address,
                &self.typed(place.pointee, vec![x])?,
                place.access(),
            )?;
        }
        Ok(())
    }

    fn vector_shuffle(&mut self, inst: &Instruction) -> Result<()> {
        let mut operands = self.operands(inst, 2)?;
        let mask = operands.pop().ok_or_else(Problem::mismatch)?;
        fits(operands.len() <= 2 && operands.iter().all(|operand| operand.ty.is_vector()))?;
        let lanes: Vec<_> = operands
            .into_iter()
            .flat_map(|operand| operand.scalars)
            .collect();
        let used_bits = lanes.len().next_power_of_two() as u64 - 1;
        self.each_lane(inst, &[mask], |_, index| pick(&lanes, index[0] & used_bits))
    }

    fn geometry(&mut self, inst: &Instruction, name: &str) -> Result<()> {
        let scalar = self.module.lane(self.result_type(inst)?)?;
        let widened = |data: Data<'a>| data.scalars.into_iter().map(widen).collect::<Vec<_>>();
        let operands: Vec<_> = self.operands(inst, 2)?.into_iter().map(widened).collect();
        fits(scalar.is_float() && operands.iter().all(|lanes| (1..=4).contains(&lanes.len())))?;
        let lanes = match (name, &operands[..]) {
            ("length", [p]) => vec![length(p)],
            ("distance", [p, q]) => vec![length(
                &p.iter().zip(q).map(|(&p, &q)| p - q).collect::<Vec<_>>(),
            )],
            ("normalize", [p]) => normalize(p)?,
            ("cross", [p, q]) if p.len() >= 3 && p.len() == q.len() => {
                let minor = |i: usize, j: usize| p[i] * q[j] - p[j] * q[i];
                [minor(1, 2), minor(2, 0), minor(0, 1), p[0].like(0.0)][..p.len()].to_vec()
            }
            _ => return Err(Problem::mismatch()),
        };
        self.define(
            inst,
            lanes.into_iter().map(|lane| narrow(lane, scalar)).collect(),
        )
    }
}

fn length<'a>(lanes: &[Term<'a>]) -> Term<'a> {
    lanes[1..]
        .iter()
        .fold(lanes[0].abs(), |length, &lane| float::hypot(length, lane))
}

/// Dividing by the largest lane first keeps the squares in range.
fn normalize<'a>(lanes: &[Term<'a>]) -> Result<Vec<Term<'a>>> {
    let largest = lanes.iter().fold(lanes[0].abs(), |largest, lane| {
        largest.greater(true, lane.abs())
    });
    let scale = |&x: &Term<'a>| (x / largest).unless(x.is_infinite(), x.like(1.0).with_sign(x));
    let scaled: Vec<_> = lanes.iter().map(scale).collect();
    let length = dot(&scaled, &scaled)?.intrinsic("sqrt", &[]);
    Ok(scaled
        .iter()
        .zip(lanes)
        .map(|(&y, &x)| (y / length).unless(largest.equals(0.0), x))
        .collect())
}
