//! Appends operations to a kernel.
//!
//! Building never fails. An operation that is ill typed is noted instead, and whoever builds from
//! unchecked input asks [`Builder::is_sound`] afterwards.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;

use super::check::is_well_typed;
use super::{Binary, Cast, ENTRY, Edge, Exit, Kernel, Label, Operation, Position, Scalar};
use super::{Term, Value, Variable};

pub struct Builder {
    kernel: RefCell<Kernel>,
    block: Cell<Label>,
    floating: RefCell<HashMap<(Operation, Scalar), Value>>,
    is_sound: Cell<bool>,
}

impl Builder {
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel: RefCell::new(kernel),
            block: Cell::new(ENTRY),
            floating: RefCell::default(),
            is_sound: Cell::new(true),
        }
    }

    pub fn finish(self) -> Kernel {
        self.kernel.into_inner()
    }

    pub fn kernel(&self) -> RefMut<'_, Kernel> {
        self.kernel.borrow_mut()
    }

    /// Whether everything so far has been well typed.
    pub fn is_sound(&self) -> bool {
        self.is_sound.get()
    }

    pub fn require(&self, condition: bool) {
        self.is_sound.set(self.is_sound() && condition);
    }

    pub fn term(&self, value: Value) -> Term<'_> {
        Term {
            builder: self,
            value,
            scalar: self.kernel()[value].scalar,
        }
    }

    pub fn floating(&self, operation: Operation, scalar: Scalar) -> Term<'_> {
        let mut known = self.floating.borrow_mut();
        let entry = known.entry((operation, scalar));
        self.term(*entry.or_insert_with(|| self.kernel().add(operation, scalar, &[])))
    }

    pub fn constant(&self, scalar: Scalar, bits: u64) -> Term<'_> {
        self.floating(Operation::Constant(bits & scalar.mask()), scalar)
    }

    pub fn position(&self, position: Position) -> Term<'_> {
        self.floating(Operation::Position(position), Scalar::I64)
    }

    /// The address of a new variable.
    pub fn variable(&self, variable: Variable) -> Term<'_> {
        let index = self.kernel().variables.len();
        self.kernel().variables.push(variable);
        self.floating(Operation::Variable(index), Scalar::Pointer)
    }

    pub fn push<'a>(
        &'a self,
        operation: Operation,
        scalar: Scalar,
        operands: &[Term<'a>],
    ) -> Term<'a> {
        let scalars: Vec<_> = operands.iter().map(|operand| operand.scalar).collect();
        self.require(is_well_typed(operation, scalar, &scalars));
        if let Some(bits) = fold(operation, operands) {
            return self.constant(scalar, bits);
        }
        let operands: Vec<_> = operands.iter().map(|operand| operand.value).collect();
        let value = self.kernel().add(operation, scalar, &operands);
        self.kernel().blocks[self.block.get()].body.push(value);
        Term {
            builder: self,
            value,
            scalar,
        }
    }

    pub fn add_block(&self) -> Label {
        self.kernel().add_block()
    }

    pub fn add_parameter(&self, block: Label, scalar: Scalar) -> Term<'_> {
        let value = self.kernel().add_parameter(block, scalar);
        self.term(value)
    }

    /// Goes on at the end of `block`.
    pub fn enter(&self, block: Label) {
        self.block.set(block);
    }

    pub fn edge(&self, target: Label, arguments: &[Term]) -> Edge {
        let kernel = self.kernel();
        let wanted = kernel.blocks[target]
            .parameters
            .iter()
            .map(|&value| kernel[value].scalar);
        self.require(wanted.eq(arguments.iter().map(|argument| argument.scalar)));
        Edge {
            target,
            arguments: arguments.iter().map(|argument| argument.value).collect(),
        }
    }

    pub fn exit(&self, exit: Exit) {
        self.kernel().blocks[self.block.get()].exit = exit;
    }

    pub fn jump(&self, target: Label, arguments: &[Term]) {
        self.exit(Exit::Jump(self.edge(target, arguments)));
    }

    pub fn branch(&self, condition: Term, edges: [Edge; 2]) {
        self.require(condition.scalar == Scalar::Bool);
        self.exit(Exit::Branch(condition.value, edges));
    }

    /// A loop that runs at least once. `step` takes the state, and gives whether to go on and the
    /// next state. The last state is returned.
    pub fn repeat<'a, const N: usize>(
        &'a self,
        initial: [Term<'a>; N],
        step: impl FnOnce([Term<'a>; N]) -> (Term<'a>, [Term<'a>; N]),
    ) -> [Term<'a>; N] {
        let (head, after) = (self.add_block(), self.add_block());
        let state = initial.map(|term| self.add_parameter(head, term.scalar));
        self.jump(head, &initial);
        self.enter(head);
        let (again, next) = step(state);
        self.branch(again, [self.edge(head, &next), after.into()]);
        self.enter(after);
        next
    }

    /// Runs what `then` builds only if `condition` holds.
    pub fn when(&self, condition: Term, then: impl FnOnce()) {
        let (inside, after) = (self.add_block(), self.add_block());
        self.branch(condition, [inside.into(), after.into()]);
        self.enter(inside);
        then();
        self.jump(after, &[]);
        self.enter(after);
    }
}

/// Folds what addresses and shifts are made of, since the passes look for constants there.
fn fold(operation: Operation, operands: &[Term]) -> Option<u64> {
    let known = |index: usize| operands.get(index)?.known();
    match operation {
        Operation::Cast(Cast::Trunc | Cast::ZExt) => known(0),
        Operation::Cast(Cast::SExt) => Some(operands[0].scalar.signed(known(0)?) as u64),
        Operation::Binary(Binary::Add) => Some(known(0)?.wrapping_add(known(1)?)),
        Operation::Binary(Binary::Mul) => Some(known(0)?.wrapping_mul(known(1)?)),
        Operation::Binary(Binary::And) => Some(known(0)? & known(1)?),
        _ => None,
    }
}
