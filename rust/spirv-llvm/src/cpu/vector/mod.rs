//! The vector copy of a region, which runs neighbouring items together while they take one path.
//!
//! A linear value is held as its base, and a varying one as its lanes. A guess is held as both,
//! with the scalar that says whether it is valid; LLVM removes whichever goes unused.

mod guess;
mod memory;

use std::collections::HashSet;

use super::maths;
use super::plan::{Handover, Plan};
use super::region::{Environment, Item, ROW_END, VECTOR, VECTOR_END, restore, save};
use super::shape::{Shapes, UNIFORM, VectorShape};
use crate::ir::{Cast, Compare, Edge, Exit, Label, Node, Operation, Scalar, Value};
use crate::text::{Form, Operand, Type, Values, Writer, emit, list, value};

/// The block that has the scalar copy run the vector's items from the start of the region.
const RESTART: &str = "restart";

/// Gives the points where it hands over, in the order of their numbers from 1.
pub fn write(w: &mut Writer, frame: &Environment, shapes: &Shapes) -> Vec<Handover> {
    let plan = frame.region.plan;
    let mut values = Values::new(&plan.kernel, "v");
    let item = frame.start(w, &mut values, VECTOR);
    let (points, handed) = Default::default();
    let mut copy = VectorCopy {
        w,
        frame,
        plan,
        shapes,
        values,
        item,
        points,
        handed,
    };
    copy.begin();
    frame
        .region
        .blocks
        .iter()
        .for_each(|&block| copy.block(block));
    copy.w.label(RESTART);
    frame.hand_over(copy.w, &copy.item, 0);
    copy.points
}

struct VectorCopy<'a> {
    w: &'a mut Writer,
    frame: &'a Environment<'a>,
    plan: &'a Plan<'a>,
    shapes: &'a Shapes<'a>,
    values: Values<'a>,
    item: Item,
    points: Vec<Handover>,
    /// The values that have an array to be handed over in.
    handed: HashSet<Value>,
}

impl VectorCopy<'_> {
    fn begin(&mut self) {
        let (region, start) = (self.frame.region, self.frame.region.blocks[0]);
        if region.number > 0 {
            let (waits, all) = (
                self.frame.waits_here(self.w, &self.item, self.plan.lanes),
                self.w.fresh(),
            );
            self.switch(&waits, &all, VECTOR_END, RESTART);
            self.w.label(&all);
        }
        for value in region.live(Handover::Before(start)) {
            if self.plan.is_repeatable(value) {
                self.repeat(value)
            } else {
                self.restore(value)
            }
        }
        self.w.jump(&self.values.label(start));
    }

    fn repeat(&mut self, value: Value) {
        if !self.values.has(value) {
            self.plan.kernel[value]
                .operands
                .iter()
                .for_each(|&operand| self.repeat(operand));
            self.instruction(value);
        }
    }

    /// Loads a value that has crossed a cut. The items may have come by different paths, so its
    /// shape must be checked.
    fn restore(&mut self, value: Value) {
        let (ty, array) = (
            self.vector(self.plan.kernel[value].scalar),
            self.frame.array_of(self.w, value),
        );
        let (lanes, shape) = (
            restore(self.w, ty, &array, &self.item.linear),
            self.shapes.shape(value),
        );
        if let Some(stride) = shape.stride() {
            let base = self.w.extract(&lanes, 0);
            let expected = self.spread(&base, stride);
            let valid = self.are_identical(&lanes, &expected);
            match shape {
                VectorShape::Linear(_) => self.w.require(&valid, RESTART),
                _ => self.values.set(self.w, value, Form::Valid, valid),
            }
            self.values.set(self.w, value, Form::Base, base);
        }
        if !matches!(shape, VectorShape::Linear(_)) {
            self.values.set(self.w, value, Form::Lanes(ty.lanes), lanes);
        }
    }

    fn are_identical(&mut self, a: &Operand, b: &Operand) -> Operand {
        let [a, b] = [a, b].map(|x| match x.ty.scalar {
            float if float.is_float() => self.w.cast(Cast::Bitcast, x, float.word()),
            _ => x.clone(),
        });
        let equal = self.w.compare(Compare::Eq, &a, &b);
        self.w.call(
            Scalar::Bool,
            &format!("llvm.vector.reduce.and.{}", equal.ty.suffix()),
            &[equal],
            "",
        )
    }

    fn vector(&self, scalar: Scalar) -> Type {
        Type::vector(scalar, self.plan.lanes)
    }

    fn base(&mut self, value: Value) -> Operand {
        self.values.get(self.w, value, Form::Base)
    }

    /// Any form of a value. Only one with a stride has a base.
    fn form(&mut self, value: Value, form: Form) -> Operand {
        match (self.shapes.shape(value), form) {
            (VectorShape::Linear(_), Form::Valid) => Operand::truth(true),
            (VectorShape::Linear(stride), Form::Lanes(_)) => {
                let base = self.base(value);
                self.spread(&base, stride)
            }
            _ => self.values.get(self.w, value, form),
        }
    }

    fn lanes(&mut self, value: Value) -> Operand {
        self.form(value, Form::Lanes(self.plan.lanes))
    }

    /// The lanes of a linear value.
    fn spread(&mut self, base: &Operand, stride: i64) -> Operand {
        let same = self.w.splat(base, self.plan.lanes);
        if stride == 0 {
            return same;
        }
        let word = base.ty.scalar.word();
        let steps = (0..self.plan.lanes)
            .map(|lane| Operand::constant(word, stride.wrapping_mul(lane.into()) as u64));
        let steps = Operand::named(self.vector(word), format!("<{}>", list(steps)));
        if base.ty.scalar == Scalar::Pointer {
            self.w.offset(base, &steps)
        } else {
            self.w.binary("add", &same, &steps)
        }
    }

    fn block(&mut self, block: Label) {
        self.values.start(self.w, &self.values.label(block));
        if self.frame.region.is_scalar_only(block) {
            return self.hand_over(Handover::Before(block));
        }
        let (region, kernel) = (self.frame.region, &self.plan.kernel);
        kernel.blocks[block]
            .body
            .iter()
            .for_each(|&value| self.instruction(value));
        match &kernel.blocks[block].exit {
            Exit::Jump(edge) => self.jump(edge),
            Exit::Branch(condition, edges) => self.branch(block, *condition, edges),
            exit @ (Exit::Cut(_) | Exit::Return) => {
                for value in exit
                    .edges()
                    .iter()
                    .flat_map(|edge| region.saved(edge.target))
                {
                    let (lanes, array) = (self.lanes(value), self.frame.array_of(self.w, value));
                    save(self.w, &lanes, &array, &self.item.linear);
                }
                self.frame
                    .note_state(self.w, &self.item, self.plan.lanes, exit);
                self.w.jump(VECTOR_END);
            }
        }
    }

    fn instruction(&mut self, value: Value) {
        if let Some(lifted) = self.frame.lifted.get(&value) {
            return self.values.set(self.w, value, Form::Base, lifted.clone());
        }
        let (node, shape) = (&self.plan.kernel[value], self.shapes.shape(value));
        if let VectorShape::Linear(_) = shape {
            let operands = self.values.operands(self.w, value);
            let base = self.compute(node, &operands);
            return self.values.set(self.w, value, Form::Base, base);
        }
        let lanes = match node.operation {
            Operation::Store(access) => {
                return self.store(node.operands[0], node.operands[1], access);
            }
            Operation::Load(access) => self.load(node.operands[0], node.scalar, access),
            Operation::Offset if self.shapes.shape(node.operands[0]) == UNIFORM => {
                let (array, offsets) = (self.base(node.operands[0]), self.lanes(node.operands[1]));
                self.w.offset(&array, &offsets)
            }
            _ => {
                let operands: Vec<_> = node
                    .operands
                    .iter()
                    .map(|&operand| self.lanes(operand))
                    .collect();
                self.compute(node, &operands)
            }
        };
        self.values
            .set(self.w, value, Form::Lanes(self.plan.lanes), lanes);
        if let VectorShape::Guess(_) = shape {
            let (base, valid) = self.guess(node);
            self.values.set(self.w, value, Form::Base, base);
            self.values.set(self.w, value, Form::Valid, valid);
        }
    }

    fn compute(&mut self, node: &Node, operands: &[Operand]) -> Operand {
        match node.operation {
            Operation::Maths(name) => {
                maths::call(self.w, self.plan.host, name, node.scalar, operands)
            }
            _ => self.w.instruction(node, operands),
        }
    }

    /// All arguments are read before any parameter is set.
    fn jump(&mut self, edge: &Edge) {
        let (lanes, mut moves) = (Form::Lanes(self.plan.lanes), Vec::new());
        for (&parameter, &argument) in self.plan.kernel.blocks[edge.target]
            .parameters
            .iter()
            .zip(&edge.arguments)
        {
            let forms: &[Form] = match self.shapes.shape(parameter) {
                VectorShape::Linear(_) => &[Form::Base],
                VectorShape::Guess(_) => &[Form::Base, Form::Valid, lanes],
                VectorShape::Varying => &[lanes],
            };
            moves.extend(
                forms
                    .iter()
                    .map(|&form| (parameter, form, self.form(argument, form))),
            );
        }
        for (parameter, form, operand) in moves {
            self.values.pass(self.w, parameter, form, &operand);
        }
        self.w.jump(&self.values.label(edge.target));
    }

    fn branch(&mut self, block: Label, condition: Value, edges: &[Edge; 2]) {
        let ([then, otherwise, parted], shape) = (
            [(); 3].map(|()| self.w.fresh()),
            self.shapes.shape(condition),
        );
        match shape {
            VectorShape::Linear(_) => {
                let holds = self.base(condition);
                self.w.branch(&holds, &then, &otherwise);
            }
            // Asked this way, a guard that all lanes pass costs one comparison.
            VectorShape::Guess(_) => {
                let (holds, valid) = (self.base(condition), self.form(condition, Form::Valid));
                let (all_hold, next) = (self.w.binary("and", &holds, &valid), self.w.fresh());
                self.w.branch(&all_hold, &then, &next);
                self.w.label(&next);
                self.w.expect(&valid, &otherwise, &parted);
            }
            VectorShape::Varying => {
                let holds = self.lanes(condition);
                self.switch(&holds, &then, &otherwise, &parted);
            }
        }
        for (side, label) in [then, otherwise].iter().enumerate() {
            self.w.label(label);
            match self.frame.region.ends_row(self.shapes, block, side) {
                true => self.w.jump(ROW_END),
                false => self.jump(&edges[side]),
            }
        }
        if shape != UNIFORM {
            self.w.label(&parted);
            self.hand_over(Handover::After(block));
        }
    }

    /// Goes one of three ways, as a vector of truths holds in all lanes, in none or in some.
    fn switch(&mut self, truths: &Operand, all: &str, none: &str, some: &str) {
        let word = format!("i{}", self.plan.lanes);
        let bits = value!(self.w, Scalar::I8, "bitcast {truths} to {word}").name;
        emit!(
            self.w,
            "switch {word} {bits}, label %{some} [ {word} -1, label %{all} {word} 0, label %{none} ]"
        );
    }

    fn hand_over(&mut self, point: Handover) {
        if self.frame.region.can_restart(point) {
            return self.w.jump(RESTART);
        }
        for value in self
            .frame
            .region
            .live(point)
            .into_iter()
            .filter(|&value| !self.plan.is_repeatable(value))
        {
            let array = Environment::handover_array(value);
            if self.handed.insert(value) {
                let bytes = self.plan.kernel[value].scalar.bytes() * u64::from(self.plan.lanes);
                self.w
                    .slot(&array.name[1..], format_args!("[{bytes} x i8]"), 16);
            }
            let lanes = self.lanes(value);
            save(self.w, &lanes, &array, &Operand::index(0));
        }
        self.points.push(point);
        self.frame.hand_over(self.w, &self.item, self.points.len());
    }
}
