//! Where the values of one copy of a kernel's code are kept.
//!
//! A value that leaves its block goes through a stack slot, and LLVM puts those back in SSA form.
//! So the code may be entered anywhere, once the values that are live there have been set.

use std::collections::{HashMap, HashSet};

use super::{Operand, Type, Writer};
use crate::ir::{Edge, Kernel, Label, Scalar, Value};

/// Code that runs several items at once may hold a value in several forms; see `cpu::shape`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A scalar: the value itself, or that of the first lane.
    Base,
    /// Whether the lanes follow from the base.
    Valid,
    /// A vector with this many lanes.
    Lanes(u32),
}

pub struct Values<'a> {
    kernel: &'a Kernel,
    /// For each value, whether it is read outside the body that defines it.
    leaves_block: Vec<bool>,
    /// What the names of this copy's blocks and slots start with.
    prefix: &'static str,
    floating: HashMap<Value, Operand>,
    /// What the current block has defined.
    defined: HashMap<(Value, Form), Operand>,
    slots: HashSet<(Value, Form)>,
}

fn leaves_block(kernel: &Kernel) -> Vec<bool> {
    let (mut homes, mut leaves) = (
        vec![None; kernel.nodes.len()],
        vec![false; kernel.nodes.len()],
    );
    for (label, block) in kernel.blocks.iter().enumerate() {
        block
            .body
            .iter()
            .for_each(|value| homes[value.0] = Some(label));
        kernel
            .uses(label)
            .for_each(|value| leaves[value.0] |= homes[value.0] != Some(label));
    }
    leaves
}

impl<'a> Values<'a> {
    pub fn new(kernel: &'a Kernel, prefix: &'static str) -> Self {
        let (floating, defined, slots) = Default::default();
        Self {
            kernel,
            leaves_block: leaves_block(kernel),
            prefix,
            floating,
            defined,
            slots,
        }
    }

    pub fn label(&self, block: Label) -> String {
        format!("{}{block}", self.prefix)
    }

    /// Starts a block, which knows nothing of what others have defined.
    pub fn start(&mut self, w: &mut Writer, label: &str) {
        self.defined.clear();
        w.label(label);
    }

    /// Gives a floating value, which must have been computed ahead of the whole copy.
    pub fn float(&mut self, value: Value, operand: Operand) {
        self.floating.insert(value, operand);
    }

    /// Whether the value is at hand without a load from its slot.
    pub fn has(&self, value: Value) -> bool {
        self.kernel[value].operation.floats() || self.defined.contains_key(&(value, Form::Base))
    }

    pub fn get(&mut self, w: &mut Writer, value: Value, form: Form) -> Operand {
        if let Some(bits) = self.kernel.constant(value) {
            return Operand::constant(self.kernel[value].scalar, bits);
        }
        if let Some(known) = self
            .defined
            .get(&(value, form))
            .or(self.floating.get(&value))
        {
            return known.clone();
        }
        let (ty, slot) = self.slot(w, value, form);
        w.load(ty, &slot, 1)
    }

    pub fn set(&mut self, w: &mut Writer, value: Value, form: Form, operand: Operand) {
        if self.leaves_block[value.0] {
            self.pass(w, value, form, &operand);
        }
        self.defined.insert((value, form), operand);
    }

    /// Sets a value for other blocks only.
    pub fn pass(&mut self, w: &mut Writer, value: Value, form: Form, operand: &Operand) {
        let (_, slot) = self.slot(w, value, form);
        w.store(operand, &slot, 1);
    }

    fn slot(&mut self, w: &mut Writer, value: Value, form: Form) -> (Type, Operand) {
        let scalar = self.kernel[value].scalar;
        let (ty, kind) = match form {
            Form::Base => (scalar.into(), "base"),
            Form::Valid => (Scalar::Bool.into(), "valid"),
            Form::Lanes(lanes) => (Type::vector(scalar, lanes), "lanes"),
        };
        let name = format!("{}.{kind}{}", self.prefix, value.0);
        if self.slots.insert((value, form)) {
            w.slot(&name, ty, 1);
        }
        (ty, Operand::named(Scalar::Pointer, format!("%{name}")))
    }

    /// The scalars that a node takes.
    pub fn operands(&mut self, w: &mut Writer, value: Value) -> Vec<Operand> {
        let kernel = self.kernel;
        kernel[value]
            .operands
            .iter()
            .map(|&operand| self.get(w, operand, Form::Base))
            .collect()
    }

    /// Takes an edge in scalar code. All arguments are read before any parameter is set.
    pub fn jump(&mut self, w: &mut Writer, edge: &Edge) {
        let arguments: Vec<_> = edge
            .arguments
            .iter()
            .map(|&value| self.get(w, value, Form::Base))
            .collect();
        for (&parameter, argument) in self.kernel.blocks[edge.target]
            .parameters
            .iter()
            .zip(&arguments)
        {
            self.pass(w, parameter, Form::Base, argument);
        }
        w.jump(&self.label(edge.target));
    }

    /// Takes one of two edges in scalar code.
    pub fn branch(&mut self, w: &mut Writer, condition: Value, edges: &[Edge; 2]) {
        let (condition, labels) = (self.get(w, condition, Form::Base), [w.fresh(), w.fresh()]);
        w.branch(&condition, &labels[0], &labels[1]);
        for (label, edge) in labels.iter().zip(edges) {
            w.label(label);
            self.jump(w, edge);
        }
    }
}
