//! Recording a stream's operations instead of running them.

use std::sync::Arc;

use super::{Recording, SharedGraph, Step, Work};
use crate::device::Device;
use crate::kernel::{Kernel, Launch};
use crate::lock::{Mutex, Rank};
use crate::memory::Claim;
use crate::operand::Operand;
use crate::profile::Reason;
use crate::stream::{Mode, Transfer};
use crate::timeline::Use;
use crate::{Error, GraphId, Result, Runtime, StreamId};

/// A recording that the origin shares with the streams that join it.
pub struct Capture {
    pub device: &'static Device,
    /// None once the capture has ended.
    recording: Mutex<Option<Recording>>,
}

impl Capture {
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
            for (Operand { memory, access }, allocation) in claim.iter_mut() {
                let known = recording.memory.entry(memory).or_insert_with(|| {
                    allocation.join_graph();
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

    /// Makes replays own memory that steps reach through raw pointers.
    pub fn add_memory(&self, claim: &mut Claim) -> Result {
        self.add(claim, None)
    }

    pub fn add_dependency(&self, work: Use) -> Result {
        self.edit(|recording| recording.after.push(work))
    }

    fn end(&self) -> Recording {
        self.recording.lock().take().unwrap_or_default()
    }

    pub fn discard(&self, runtime: &Runtime) {
        self.end().release_memory(runtime);
    }
}

impl Runtime {
    /// Submits a stream's work, then records its later operations instead of running them.
    pub fn begin_capture(&self, stream: StreamId) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        if route.capture()?.is_some() {
            return Err(Error::InvalidState("the stream is already in a capture"));
        }
        route.flush(Reason::Operation)?;
        let capture = Arc::new(Capture {
            device: route.device,
            recording: Mutex::new(Rank::Capture, Some(Recording::default())),
        });
        route.mode = Mode::Capturing {
            capture,
            origin: true,
        };
        Ok(())
    }

    /// Ends the capture that a stream began, for it and for all that joined, and gives the graph.
    pub fn end_capture(&self, stream: StreamId) -> Result<GraphId> {
        let route = &mut self.streams.lock(stream)?.route;
        let Mode::Capturing {
            capture,
            origin: true,
        } = &route.mode
        else {
            return Err(Error::InvalidState("the stream did not begin a capture"));
        };
        let graph = SharedGraph::new(route.device, capture.end());
        route.mode = Mode::Running;
        Ok(self.graphs.insert(graph))
    }

    /// Whether a stream's operations go into a capture.
    pub fn is_capturing(&self, stream: StreamId) -> Result<bool> {
        let route = &self.streams.lock(stream)?.route;
        Ok(matches!(&route.mode, Mode::Capturing { capture, .. } if capture.is_open()))
    }
}
