//! Divides a function's statements into basic blocks.

use std::ops::Range;

use super::Statement;
use crate::flow::Flow;

/// Block 0 is the entry. Control enters a block only at its start.
#[derive(Debug, Default)]
pub struct Blocks {
    pub ranges: Vec<Range<usize>>,
    /// The block of each statement.
    pub containing: Vec<usize>,
    /// Each block's place in reverse post-order.
    pub rank: Vec<Option<usize>>,
}

impl Statement {
    /// Where control may go after this statement, which is at `index`.
    pub(super) fn successors(&self, index: usize) -> Vec<usize> {
        match *self {
            Self::Nop | Self::Phi(..) | Self::Call(..) => vec![index + 1],
            Self::Goto(target) => vec![target],
            Self::Unless(_, target) => vec![index + 1, target],
            Self::Return(_) | Self::Throw(_) | Self::Unreachable | Self::Refuse => Vec::new(),
        }
    }
}

impl Blocks {
    /// Every statement that `statements` name must exist.
    pub(super) fn new(statements: &[Statement]) -> (Self, Flow) {
        let mut starts = vec![false; statements.len() + 1];
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Nop | Statement::Call(..) => {}
                Statement::Phi(_, edges) => edges.iter().for_each(|edge| starts[edge.0 + 1] = true),
                Statement::Goto(target) | Statement::Unless(_, target) => {
                    starts[*target] = true;
                    starts[index + 1] = true;
                }
                _ => starts[index + 1] = true,
            }
        }
        let mut blocks = Self::default();
        for (index, &starts_block) in starts[..statements.len()].iter().enumerate() {
            match blocks.ranges.last_mut() {
                Some(range) if !starts_block => range.end += 1,
                _ => blocks.ranges.push(index..index + 1),
            }
            blocks.containing.push(blocks.ranges.len() - 1);
        }

        let successors = |range: &Range<usize>| {
            let next = statements[range.end - 1].successors(range.end - 1);
            next.into_iter().map(|s| blocks.containing[s]).collect()
        };
        let flow = Flow::new(&blocks.ranges.iter().map(successors).collect::<Vec<_>>(), 0);
        blocks.rank = (0..blocks.ranges.len()).map(|b| flow.rank(b)).collect();
        (blocks, flow)
    }
}
