//! The function of a region: the loops over items, round the two copies of its code.
//!
//! ```text
//! for each row of the group, along the first dimension:
//!     do the divisions that its items share
//!     while a whole vector of items is left:
//!         run the vector copy; if it hands over, run the scalar copy for each of those items
//!     run the scalar copy for each item that is left
//! ```
//!
//! The counters are mostly hidden from LLVM. Its strength reduction would otherwise follow every
//! address through all these loops, which takes it longer than the rest of the build together.

use std::collections::HashMap;

use super::plan::{Plan, Region};
use super::run::FINISHED;
use super::scratch::{self, Placement, STATES};
use super::shape::Shapes;
use super::{Loops, SCRATCH_ALIGNMENT, lift, scalar, vector};
use crate::SUB_GROUP_SIZE;
use crate::error::Error;
use crate::ir::{Cast, Compare, Exit, Operation, Passing, Position, Scalar, Value};
use crate::text::{Operand, Type, Values, Writer};

/// The blocks where each copy starts, and where it goes once it has run its items.
pub const VECTOR: &str = "vector";
pub const VECTOR_END: &str = "vector.end";
pub const SCALAR: &str = "scalar";
pub const SCALAR_END: &str = "scalar.end";
/// Where to go when no item is left in the row.
pub const ROW_END: &str = "row.end";

pub fn write(w: &mut Writer, plan: &Plan, number: usize, function: &str) -> Result<Loops, Error> {
    let region = Region::new(plan, number);
    let shapes = (plan.lanes > 1).then(|| Shapes::of(&plan.kernel, plan.lanes));
    let shapes = shapes.filter(|shapes| region.suits_vectors(shapes));
    let mut frame = Environment::new(w, &region);
    let has_vector_copy = shapes.is_some();
    frame.write_loops(w, has_vector_copy);
    let points = shapes.map_or(Vec::new(), |shapes| vector::write(w, &frame, &shapes));
    scalar::write(w, &frame, &points);
    w.end_function(&format!(
        "internal void {function}(ptr %arguments, ptr %span, ptr %scratch) nounwind \"no-builtins\""
    ))?;
    Ok(match (region.has_loops(), has_vector_copy) {
        (false, _) => Loops::None,
        (true, true) => Loops::Vectorised,
        (true, false) => Loops::Scalar,
    })
}

/// What both copies use: the function's arguments, and the counters of its loops.
pub struct Environment<'a> {
    pub region: &'a Region<'a>,
    groups: [Operand; 3],
    items: [Operand; 3],
    group: [Operand; 3],
    /// Items in a row, which may run through several groups.
    width: Operand,
    /// Items in an item array.
    padded: Operand,
    arguments: Vec<Operand>,
    /// The slots of the item's index along each axis.
    counters: [Operand; 3],
    /// The slot of the index in the row at which the scalar copy stops.
    stop: Operand,
    /// The slot of the number of the point where the scalar copy takes over, or of 0 for the start.
    pub point: Operand,
    /// What has been computed for the whole row.
    pub lifted: HashMap<Value, Operand>,
}

/// The item that a copy is running, or the first of them.
pub struct Item {
    local: [Operand; 3],
    pub linear: Operand,
    pub lane: Operand,
}

fn pointer(name: &str) -> Operand {
    Operand::named(Scalar::Pointer, name)
}

/// None of the numbers that place an item in a launch comes near to overflowing.
fn add(w: &mut Writer, a: &Operand, b: &Operand) -> Operand {
    w.binary("add nuw nsw", a, b)
}

fn multiply(w: &mut Writer, a: &Operand, b: &Operand) -> Operand {
    w.binary("mul nuw nsw", a, b)
}

fn round_up(w: &mut Writer, number: &Operand, unit: u64) -> Operand {
    let more = w.binary("add", number, &Operand::index(unit - 1));
    w.binary("and", &more, &Operand::index(!(unit - 1)))
}

/// The address of entry `index` of an array whose entries are `bytes` apart.
pub fn element(w: &mut Writer, array: &Operand, index: &Operand, bytes: u64) -> Operand {
    let offset = multiply(w, index, &Operand::index(bytes));
    w.offset(array, &offset)
}

/// Stores a scalar or a vector in an array. There a truth takes a byte.
pub fn save(w: &mut Writer, x: &Operand, array: &Operand, index: &Operand) {
    let x = if x.ty.scalar == Scalar::Bool {
        w.cast(Cast::ZExt, x, Scalar::I8)
    } else {
        x.clone()
    };
    let address = element(w, array, index, x.ty.scalar.bytes());
    w.store(&x, &address, 1);
}

/// The inverse of [`save`].
pub fn restore(w: &mut Writer, ty: Type, array: &Operand, index: &Operand) -> Operand {
    let address = element(w, array, index, ty.scalar.bytes());
    if ty.scalar != Scalar::Bool {
        return w.load(ty, &address, 1);
    }
    let bytes = w.load(Type::vector(Scalar::I8, ty.lanes), &address, 1);
    w.cast(Cast::Trunc, &bytes, Scalar::Bool)
}

impl<'a> Environment<'a> {
    fn new(w: &mut Writer, region: &'a Region<'a>) -> Self {
        let mut field = |index: usize| {
            let word = restore(
                w,
                Scalar::I32.into(),
                &pointer("%span"),
                &Operand::index(index as u64),
            );
            w.cast(Cast::ZExt, &word, Scalar::I64)
        };
        let [groups, items, group] =
            [0, 3, 6].map(|first| std::array::from_fn(|axis| field(first + axis)));
        let count = field(9);
        let area = multiply(w, &items[0], &items[1]);
        let volume = multiply(w, &area, &items[2]);
        let mut frame = Self {
            region,
            width: multiply(w, &items[0], &count),
            padded: round_up(w, &volume, SUB_GROUP_SIZE.into()),
            groups,
            items,
            group,
            arguments: Vec::new(),
            counters: ["x", "y", "z"].map(|name| w.slot(name, "i64", 8)),
            stop: w.slot("stop", "i64", 8),
            point: w.slot("point", "i64", 8),
            lifted: HashMap::new(),
        };
        frame.read_arguments(w);
        frame
    }

    fn read_arguments(&mut self, w: &mut Writer) {
        let plan = self.region.plan;
        let mut free = self.item_array(w, plan.scratch.item_bytes);
        for (index, parameter) in plan.kernel.parameters.iter().enumerate() {
            let address = w.offset(&pointer("%arguments"), &Operand::index(parameter.offset));
            self.arguments.push(match parameter.passing {
                Passing::Scalar(scalar) => w.load(scalar, &address, 1),
                Passing::Bytes { bytes, alignment } => {
                    let copy = w.slot(
                        &format!("argument{index}"),
                        format_args!("[{bytes} x i8]"),
                        alignment,
                    );
                    w.copy(&copy, &address, &Operand::index(bytes));
                    copy
                }
                Passing::Local => {
                    let bytes = w.load(Scalar::I64, &address, 1);
                    let bytes = round_up(w, &bytes, SCRATCH_ALIGNMENT as u64);
                    let next = w.offset(&free, &bytes);
                    std::mem::replace(&mut free, next)
                }
            });
        }
    }

    fn write_loops(&mut self, w: &mut Writer, has_vector_copy: bool) {
        let ([x, y, z], zero) = (&self.counters.clone(), Operand::index(0));
        let lanes = Operand::index(self.region.plan.lanes.into());
        let step = |w: &mut Writer, counter: &Operand, by: &Operand| {
            let old = w.load(Scalar::I64, counter, 8);
            let new = add(w, &old, by);
            w.store(&new, counter, 8);
            new
        };
        let count = |w: &mut Writer, counter: &Operand, end: &Operand, again: &str, after: &str| {
            let next = step(w, counter, &Operand::index(1));
            let is_left = w.compare(Compare::Ult, &next, end);
            w.branch(&is_left, again, after);
            w.label(after);
        };
        let whole = w.binary(
            "and",
            &self.width,
            &Operand::index(!(u64::from(self.region.plan.lanes) - 1)),
        );
        let try_vector = |w: &mut Writer, at: &Operand| {
            let fits = w.compare(Compare::Ult, at, &whole);
            w.branch(&fits, VECTOR, "rest");
        };
        for (counter, label) in [(z, "plane"), (y, "row")] {
            w.store(&zero, counter, 8);
            w.jump(label);
            w.label(label);
            let index = w.load(Scalar::I64, counter, 8);
            let index = w.opaque(&index);
            w.store(&index, counter, 8);
        }
        w.store(&zero, x, 8);
        self.lift(w);
        w.jump("next");
        w.label("next");
        let at = w.load(Scalar::I64, x, 8);
        if has_vector_copy {
            try_vector(w, &at);
            w.label(VECTOR_END);
            let next = step(w, x, &lanes);
            try_vector(w, &next);
        } else {
            w.jump("rest");
        }
        w.label(SCALAR_END);
        let stop = w.load(Scalar::I64, &self.stop, 8);
        count(w, x, &stop, SCALAR, "scalar.done");
        w.jump(if has_vector_copy { "next" } else { ROW_END });

        w.label("rest");
        w.store(&self.width, &self.stop, 8);
        w.store(&zero, &self.point, 8);
        let at = w.load(Scalar::I64, x, 8);
        let is_left = w.compare(Compare::Ult, &at, &self.width);
        w.branch(&is_left, SCALAR, ROW_END);
        w.label(ROW_END);
        count(w, y, &self.items[1], "row", "plane.end");
        count(w, z, &self.items[2], "plane", "end");
        w.line(format_args!("ret void"));
    }

    fn lift(&mut self, w: &mut Writer) {
        let (kernel, item) = (&self.region.plan.kernel, self.item(w, true));
        for value in lift::values(self.region) {
            let operand = |operand: &Value| match self.lifted.get(operand) {
                Some(known) => known.clone(),
                None => self.floating(w, &item, *operand),
            };
            let operands: Vec<_> = kernel[value].operands.iter().map(operand).collect();
            let result = w.instruction(&kernel[value], &operands);
            self.lifted.insert(value, result);
        }
    }

    /// The item that the counters point to. LLVM is shown its place in the row only if it `is_hot`.
    fn item(&self, w: &mut Writer, is_hot: bool) -> Item {
        let (plan, [across, down, _]) = (self.region.plan, &self.items);
        let local: [Operand; 3] = std::array::from_fn(|axis| {
            let index = w.load(Scalar::I64, &self.counters[axis], 8);
            if axis > 0 || is_hot {
                index
            } else {
                w.opaque(&index)
            }
        });
        let mut linear = local[2].clone();
        for (size, index) in [(down, &local[1]), (across, &local[0])] {
            let before = multiply(w, &linear, size);
            linear = add(w, &before, index);
        }
        let lane = w.binary("and", &local[0], &Operand::index(u64::from(plan.lanes) - 1));
        Item {
            local,
            linear,
            lane,
        }
    }

    /// Starts a copy at `label`, and computes its floating values.
    pub fn start(&self, w: &mut Writer, values: &mut Values, label: &str) -> Item {
        let Region { plan, blocks, .. } = self.region;
        values.start(w, label);
        let item = self.item(w, label == VECTOR && self.region.is_light());
        // A value that is computed again may need floating values that only other regions read.
        let users = if plan.has_cuts() {
            &plan.kernel.order()
        } else {
            blocks
        };
        for value in plan.kernel.floating(users) {
            let operand = self.floating(w, &item, value);
            values.float(value, operand);
        }
        item
    }

    fn floating(&self, w: &mut Writer, item: &Item, value: Value) -> Operand {
        let node = &self.region.plan.kernel[value];
        match node.operation {
            Operation::Constant(bits) => Operand::constant(node.scalar, bits),
            Operation::Argument(index) => self.arguments[index].clone(),
            Operation::Table(index) => pointer(&format!("@table{index}")),
            Operation::ItemArray(offset) => self.item_array(w, offset),
            Operation::Variable(index) => self.variable(w, item, index),
            Operation::Position(Position::Global(axis)) => {
                let before = multiply(w, &self.group[axis], &self.items[axis]);
                add(w, &before, &item.local[axis])
            }
            Operation::Position(Position::Local(axis)) => item.local[axis].clone(),
            Operation::Position(Position::Group(axis)) => self.group[axis].clone(),
            Operation::Position(Position::Items(axis)) => self.items[axis].clone(),
            Operation::Position(Position::Groups(axis)) => self.groups[axis].clone(),
            Operation::Position(Position::Linear) => item.linear.clone(),
            operation => unreachable!("{operation:?} does not float"),
        }
    }

    fn variable(&self, w: &mut Writer, item: &Item, index: usize) -> Operand {
        let plan = self.region.plan;
        let mut at = |bytes| w.offset(&pointer("%scratch"), &Operand::index(bytes));
        let (array, copy) = match plan.scratch.variables[&index] {
            Placement::Group(start) => return at(start),
            Placement::Lanes(start) => (at(start), &item.lane),
            Placement::Items(offset) => (self.item_array(w, offset), &item.linear),
        };
        element(
            w,
            &array,
            copy,
            scratch::stride(plan.kernel.variables[index]),
        )
    }

    fn item_array(&self, w: &mut Writer, offset: u64) -> Operand {
        let arrays = w.offset(
            &pointer("%scratch"),
            &Operand::index(self.region.plan.scratch.group_bytes),
        );
        element(w, &arrays, &self.padded, offset)
    }

    /// The item array of a value that crosses a cut.
    pub fn array_of(&self, w: &mut Writer, value: Value) -> Operand {
        self.item_array(w, self.region.plan.scratch.values[&value])
    }

    /// The array in which the vector copy hands a value to the scalar copy.
    pub fn handover_array(value: Value) -> Operand {
        pointer(&format!("%handover{}", value.0))
    }

    /// Has the scalar copy run the items of the current vector from the point numbered `point`.
    pub fn hand_over(&self, w: &mut Writer, item: &Item, point: usize) {
        let stop = add(
            w,
            &item.local[0],
            &Operand::index(self.region.plan.lanes.into()),
        );
        w.store(&stop, &self.stop, 8);
        w.store(&Operand::index(point as u64), &self.point, 8);
        w.jump(SCALAR);
    }

    /// Whether each of `lanes` items from `item` on waits for this region.
    pub fn waits_here(&self, w: &mut Writer, item: &Item, lanes: u32) -> Operand {
        let states = self.item_array(w, STATES);
        let states = restore(w, Type::vector(Scalar::I16, lanes), &states, &item.linear);
        let here = state(w, self.region.number, lanes);
        w.compare(Compare::Eq, &states, &here)
    }

    /// Notes where `lanes` items from `item` on will go on, now that they leave the region by `exit`.
    pub fn note_state(&self, w: &mut Writer, item: &Item, lanes: u32, exit: &Exit) {
        let plan = self.region.plan;
        if plan.has_cuts() {
            let next = exit
                .edges()
                .first()
                .map_or(FINISHED as usize, |edge| plan.numbers[&edge.target]);
            let (next, states) = (state(w, next, lanes), self.item_array(w, STATES));
            save(w, &next, &states, &item.linear);
        }
    }
}

fn state(w: &mut Writer, number: usize, lanes: u32) -> Operand {
    let state = Operand::constant(Scalar::I16, number as u64);
    if lanes == 1 {
        state
    } else {
        w.splat(&state, lanes)
    }
}
