//! Recording a stream's operations instead of running them.

use std::sync::Arc;

use super::{Recording, Step, Transfer, Work};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::kernel::{Kernel, Launch};
use crate::lane::Use;
use crate::lock::{Mutex, Rank};
use crate::memory::Claim;
use crate::native::LibraryCall;
use crate::operand::Operand;

/// A recording that the origin shares with the streams that join it.
pub struct Capture {
    pub device: &'static Device,
    /// None once the capture has ended.
    recording: Mutex<Option<Recording>>,
}

impl Capture {
    pub fn new(device: &'static Device) -> Arc<Self> {
        let recording = Mutex::new(Rank::Capture, Some(Recording::default()));
        Arc::new(Self { device, recording })
    }

    pub fn is_open(&self) -> bool {
        self.recording.lock().is_some()
    }

    fn edit(&self, edit: impl FnOnce(&mut Recording)) -> Result {
        let edited = self.recording.lock().as_mut().map(edit);
        edited.ok_or(Error::InvalidState(
            "the capture ended while a stream that had joined it was still adding work",
        ))
    }

    fn add(&self, claim: &mut Claim, step: Option<Step>) -> Result {
        self.edit(|recording| {
            for (operand, allocation) in claim.iter_mut() {
                let (memory, access) = (operand.memory(), operand.access());
                let known = recording.memory.entry(memory).or_insert_with(|| {
                    allocation.join_graph();
                    recording.rearrangements += u64::from(allocation.rearrangements);
                    access
                });
                *known = access.max(*known);
            }
            recording.steps.extend(step);
        })
    }

    pub fn add_launch(&self, claim: &mut Claim, kernel: Arc<Kernel>, launch: &Launch) -> Result {
        let work = Work::Launch {
            id: launch.kernel,
            kernel,
            grid: launch.grid,
            block: launch.block.into(),
            bases: launch.bases.into(),
        };
        let operands = launch.operands.into();
        self.add(claim, Some(Step { work, operands }))
    }

    pub fn add_transfer(
        &self,
        claim: &mut Claim,
        transfer: Transfer,
        operands: &[Operand],
    ) -> Result {
        let (work, operands) = (Work::Transfer(transfer), operands.into());
        self.add(claim, Some(Step { work, operands }))
    }

    pub fn add_call(
        &self,
        claim: &mut Claim,
        call: Arc<LibraryCall>,
        operands: &[Operand],
    ) -> Result {
        let (work, operands) = (Work::Call(call), operands.into());
        self.add(claim, Some(Step { work, operands }))
    }

    /// Makes replays own memory that steps reach through raw pointers.
    pub fn add_memory(&self, claim: &mut Claim) -> Result {
        self.add(claim, None)
    }

    pub fn add_dependency(&self, work: Use) -> Result {
        self.edit(|recording| recording.after.push(work))
    }

    pub fn end(&self) -> Recording {
        self.recording.lock().take().unwrap_or_default()
    }
}
