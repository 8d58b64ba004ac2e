//! What a capture records: a list of steps, with the kernels and memory that they name.
//!
//! Recording spends no number and changes no allocation's uses. It only holds references.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Transfer;
use crate::handle::{KernelId, MemoryId};
use crate::kernel::{Grid, Kernel, Signature};
use crate::lane::Use;
use crate::memory::Allocations;
use crate::native::{Address, LibraryCall};
use crate::operand::{Access, Footprint, Operand};

pub struct Step {
    pub work: Work,
    pub operands: Box<[Operand]>,
}

pub enum Work {
    Launch {
        id: KernelId,
        kernel: Arc<Kernel>,
        grid: Grid,
        block: Box<[u8]>,
        bases: Box<[Address]>,
    },
    Transfer(Transfer),
    Call(Arc<LibraryCall>),
}

impl Step {
    pub fn signature(&self) -> Option<&Signature> {
        match &self.work {
            Work::Launch { kernel, .. } => Some(&kernel.signature),
            Work::Transfer(_) | Work::Call(_) => None,
        }
    }

    /// Whether it needs a fault word.
    pub fn can_fail(&self) -> bool {
        matches!(self.work, Work::Call(_)) || self.signature().is_some_and(|it| it.can_fail)
    }

    /// Whether it can go in a regular list.
    pub fn can_be_recorded(&self) -> bool {
        !matches!(&self.work, Work::Call(call) if !call.can_be_recorded())
    }

    pub fn footprint(&self) -> Footprint<'_> {
        Footprint {
            operands: &self.operands,
            raw: self.signature().is_some_and(|signature| signature.raw),
        }
    }
}

#[derive(Default)]
pub struct Recording {
    pub steps: Vec<Step>,
    /// In locking order, each with an access that writes if any step's does. Each counts this graph
    /// among its holders.
    pub memory: BTreeMap<MemoryId, Access>,
    /// The sum of that memory's counts of rearrangements, each from when it was first recorded. The
    /// counts only rise, so the sum stays the same only while they all do.
    pub rearrangements: u64,
    /// Running work that the captured streams were told to come after.
    pub after: Vec<Use>,
}

impl Recording {
    pub fn release_memory(&mut self, table: &Allocations) {
        let memory = std::mem::take(&mut self.memory);
        memory.into_keys().for_each(|id| table.leave_graph(id));
    }
}
