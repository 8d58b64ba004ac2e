//! Command lists and command queues.
//!
//! An immediate list submits each operation to its stream at once. A regular list records them, for
//! a queue or an immediate list to submit.

mod queue;
mod regular;

pub use queue::Queue;
pub use regular::{Regular, Stamp};

use crate::context::Home;
use crate::device;
use crate::order::{Operation, Track};
use crate::refusal::{Result, refuse, require};
use crate::table::{Kind, Table};

pub static LISTS: Table<List> = Table::new(Kind::List);
pub static QUEUES: Table<Queue> = Table::new(Kind::Queue);

pub enum List {
    Immediate(Queue),
    Regular(Regular),
}

impl List {
    pub fn home(&self) -> &Home {
        match self {
            Self::Immediate(queue) => &queue.stream.home,
            Self::Regular(list) => &list.home,
        }
    }

    /// The present recording, if the list is a regular one.
    pub fn stamp(&self) -> Stamp {
        match self {
            Self::Regular(list) => list.stamp,
            Self::Immediate(_) => Stamp::default(),
        }
    }

    /// Appends an operation whose hardware threads spill so many bytes each. `hold` pins what it
    /// names.
    #[inline]
    pub fn append(
        &mut self,
        operation: Operation,
        spill: u32,
        hold: impl FnOnce(&mut Track),
    ) -> Result<()> {
        match self {
            Self::Immediate(queue) => queue.append(operation, spill, hold),
            Self::Regular(list) => list.append(operation, spill, hold),
        }
    }

    pub fn immediate(&mut self) -> Result<&mut Queue> {
        match self {
            Self::Immediate(queue) => Ok(queue),
            Self::Regular(_) => refuse!(
                ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                "the list is not an immediate one"
            ),
        }
    }

    pub fn regular(&mut self) -> Result<&mut Regular> {
        match self {
            Self::Regular(list) => Ok(list),
            Self::Immediate(_) => refuse!(
                ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                "the list is not a regular one"
            ),
        }
    }

    /// Refuses while the list's work is in flight.
    pub fn check_idle(&self) -> Result<()> {
        match self {
            Self::Immediate(queue) => queue.stream.check_idle(),
            Self::Regular(list) => list.check_idle(),
        }
    }
}

fn check_ordinal(ordinal: u32) -> Result<()> {
    require!(
        (ordinal as usize) < device::queue_groups(),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "there is no queue group {ordinal}"
    );
    Ok(())
}
