//! Ends a block at each barrier, shuffle and ballot, where an item must wait for others.
//!
//! Before a shuffle or a ballot an item stores what it offers, and afterwards it loads the outcome.
//! [`super::run`] does the rest in between.

use std::mem::take;

use super::scratch::{OFFERED, SEEN};
use crate::SUB_GROUP_SIZE;
use crate::ir::{
    Access, Builder, ENTRY, Exit, Kernel, Label, Node, Operation, Position, Scalar, Space, Term,
    Value,
};

/// What a region comes after. Regions are numbered in this order.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Start,
    Shuffle,
    Ballot,
    SubGroupBarrier,
    Barrier,
}

/// The start of a region.
#[derive(Clone, Copy)]
pub struct Cut {
    pub kind: Kind,
    pub block: Label,
}

const WORD: Access = Access {
    space: Space::Any,
    alignment: 4,
    volatile: false,
};

pub fn run(kernel: Kernel) -> (Kernel, Vec<Cut>) {
    let (order, build) = (kernel.order(), Builder::new(kernel));
    let mut cuts = vec![Cut {
        kind: Kind::Start,
        block: ENTRY,
    }];
    for mut block in order {
        let body = take(&mut build.kernel().blocks[block].body);
        let exit = take(&mut build.kernel().blocks[block].exit);
        build.enter(block);
        for value in body {
            let operation = build.kernel()[value].operation;
            if let Some(kind) = kind(operation) {
                block = split(&build, kind, value);
                cuts.push(Cut { kind, block });
            }
            if !matches!(operation, Operation::Barrier { .. }) {
                build.kernel().blocks[block].body.push(value);
            }
        }
        build.exit(exit);
    }
    cuts.sort_by_key(|cut| cut.kind);
    (build.finish(), cuts)
}

fn kind(operation: Operation) -> Option<Kind> {
    match operation {
        Operation::Shuffle => Some(Kind::Shuffle),
        Operation::Ballot => Some(Kind::Ballot),
        Operation::Barrier { whole_group: false } => Some(Kind::SubGroupBarrier),
        Operation::Barrier { whole_group: true } => Some(Kind::Barrier),
        _ => None,
    }
}

/// Goes on in a new block. If `value` has a result, it becomes the load of that.
fn split(build: &Builder, kind: Kind, value: Value) -> Label {
    let operands = build.kernel()[value].operands.clone();
    let item = build.position(Position::Linear);
    let entry = |array, item: Term<'_>| {
        let item = build.term(item.value);
        build
            .floating(Operation::ItemArray(array), Scalar::Pointer)
            .offset(item * 4)
    };
    if let Some(&offer) = operands.first() {
        entry(OFFERED, item).store(build.term(offer).resize(false, Scalar::I32), WORD);
    }
    let block = build.add_block();
    build.exit(Exit::Cut(block.into()));
    build.enter(block);
    let lanes = u64::from(SUB_GROUP_SIZE) - 1;
    let source = match kind {
        Kind::Shuffle => item & !lanes | build.term(operands[1]).resize(false, Scalar::I64) & lanes,
        Kind::Ballot => item,
        _ => return block,
    };
    let operands = vec![entry(SEEN, source).value];
    build.kernel()[value] = Node {
        operation: Operation::Load(WORD),
        scalar: Scalar::I32,
        operands,
    };
    block
}
