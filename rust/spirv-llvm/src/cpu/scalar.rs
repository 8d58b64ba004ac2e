//! The scalar copy of a region, which runs one item from the start or from where a vector left off.

use super::maths;
use super::plan::Handover;
use super::region::{Environment, Item, SCALAR, SCALAR_END, restore, save};
use crate::ir::{Cast, Exit, Label, Operation, Scalar, Value};
use crate::text::{Form, Operand, Values, Writer, emit};

/// `points` are those where the vector copy hands over, in the order of their numbers from 1.
pub fn write(w: &mut Writer, frame: &Environment, points: &[Handover]) {
    let (region, plan) = (frame.region, frame.region.plan);
    let mut values = Values::new(&plan.kernel, "s");
    let item = frame.start(w, &mut values, SCALAR);
    let point = w.load(Scalar::I64, &frame.point, 8);
    let cases: String = (1..=points.len())
        .map(|number| format!("i64 {number}, label %resume{number} "))
        .collect();
    emit!(w, "switch {point}, label %resume0 [ {cases}]");

    let mut copy = ScalarCopy {
        w,
        frame,
        values,
        item,
    };
    copy.begin();
    for (index, &point) in points.iter().enumerate() {
        copy.values.start(copy.w, &format!("resume{}", index + 1));
        copy.resume(point, |copy, value| {
            (Environment::handover_array(value), copy.item.lane.clone())
        });
    }
    for &block in &region.blocks {
        copy.values.start(copy.w, &copy.values.label(block));
        plan.kernel.blocks[block]
            .body
            .iter()
            .for_each(|&value| copy.instruction(value));
        copy.exit(block);
    }
}

struct ScalarCopy<'a> {
    w: &'a mut Writer,
    frame: &'a Environment<'a>,
    values: Values<'a>,
    item: Item,
}

impl ScalarCopy<'_> {
    fn begin(&mut self) {
        self.values.start(self.w, "resume0");
        if self.frame.region.number > 0 {
            let waits = self.frame.waits_here(self.w, &self.item, 1);
            self.w.require(&waits, SCALAR_END);
        }
        let start = Handover::Before(self.frame.region.blocks[0]);
        self.resume(start, |copy, value| {
            (copy.frame.array_of(copy.w, value), copy.item.linear.clone())
        });
    }

    /// Goes on from `point`. `place` gives the array that holds a value, and the item's index there.
    fn resume(&mut self, point: Handover, place: impl Fn(&mut Self, Value) -> (Operand, Operand)) {
        let region = self.frame.region;
        for value in region.live(point) {
            if region.plan.is_repeatable(value) {
                self.repeat(value);
            } else {
                let (array, index) = place(self, value);
                let restored = restore(
                    self.w,
                    region.plan.kernel[value].scalar.into(),
                    &array,
                    &index,
                );
                self.values.set(self.w, value, Form::Base, restored);
            }
        }
        match point {
            Handover::Before(block) => self.w.jump(&self.values.label(block)),
            Handover::After(block) => self.exit(block),
        }
    }

    fn repeat(&mut self, value: Value) {
        if !self.values.has(value) {
            self.frame.region.plan.kernel[value]
                .operands
                .iter()
                .for_each(|&operand| self.repeat(operand));
            self.instruction(value);
        }
    }

    fn instruction(&mut self, value: Value) {
        if let Some(lifted) = self.frame.lifted.get(&value) {
            return self.values.set(self.w, value, Form::Base, lifted.clone());
        }
        let plan = self.frame.region.plan;
        let (node, operands) = (&plan.kernel[value], self.values.operands(self.w, value));
        let is_loaded = |&value: &Value| matches!(plan.kernel[value].operation, Operation::Load(_));
        let result = match node.operation {
            Operation::Maths(name) => maths::call(self.w, plan.host, name, node.scalar, &operands),
            Operation::Select
                if node.scalar.is_float() && node.operands[1..].iter().all(is_loaded) =>
            {
                select_bits(self.w, &operands)
            }
            _ => self.w.instruction(node, &operands),
        };
        self.values.set(self.w, value, Form::Base, result);
    }

    fn exit(&mut self, block: Label) {
        let region = self.frame.region;
        match &region.plan.kernel.blocks[block].exit {
            Exit::Jump(edge) => self.values.jump(self.w, edge),
            Exit::Branch(condition, edges) => self.values.branch(self.w, *condition, edges),
            exit @ (Exit::Cut(_) | Exit::Return) => {
                for value in exit
                    .edges()
                    .iter()
                    .flat_map(|edge| region.saved(edge.target))
                {
                    let (x, array) = (
                        self.values.get(self.w, value, Form::Base),
                        self.frame.array_of(self.w, value),
                    );
                    save(self.w, &x, &array, &self.item.linear);
                }
                self.frame.note_state(self.w, &self.item, 1, exit);
                self.w.jump(SCALAR_END);
            }
        }
    }
}

/// Selects between two floats as integers. x86 would select them by a branch, and a choice between
/// two elements, as in a merge, is seldom predictable.
fn select_bits(w: &mut Writer, operands: &[Operand]) -> Operand {
    let float = operands[1].ty.scalar;
    let mask = w.cast(Cast::SExt, &operands[0], float.word());
    let mask = w.opaque(&mask);
    let [a, b] = [1, 2].map(|index| w.cast(Cast::Bitcast, &operands[index], float.word()));
    let difference = w.binary("xor", &a, &b);
    let change = w.binary("and", &difference, &mask);
    let bits = w.binary("xor", &b, &change);
    w.cast(Cast::Bitcast, &bits, float)
}
