//! A call of another library as an operation of a stream. It claims its memory as a launch does, and so
//! is ordered, captured, profiled and followed by its failure in the same way.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::{Progress, Runtime};
use crate::error::Result;
use crate::handle::{MemoryId, StreamId};
use crate::memory::Claim;
use crate::native::{LibraryCall, LibraryInterface, MemoryKind, Platform, RoutineFn};
use crate::operand::{Access, Operand};

/// What cuBLAS asks of a workspace, and more than any other library does.
const WORKSPACE_ALIGNMENT: u64 = 256;

/// A stretch of an allocation that a call uses.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// The allocation.
    pub memory: MemoryId,
    /// Where the stretch starts in it.
    pub offset: u64,
    /// How long the stretch is.
    pub bytes: u64,
    /// What the call does with the stretch.
    pub access: Access,
}

/// A call of another library.
pub struct Call<'a> {
    /// What the profiler and error messages call it.
    pub name: &'a CStr,
    /// All the memory that it uses, but for its workspace.
    pub arguments: &'a [Argument],
    /// How many bytes of device memory it needs while it runs.
    pub workspace: u64,
    /// Whether the routine may block until its stream has caught up.
    pub waits: bool,
    /// It is given the address of each argument, and then that of the workspace.
    pub routine: Box<RoutineFn>,
}

impl Runtime {
    /// Which libraries can work on a device.
    pub fn platform(&self, device: u32) -> Result<Platform> {
        Ok(self.interface(device)?.platform)
    }

    /// The index of a stream's device.
    pub fn device_of(&self, stream: StreamId) -> Result<u32> {
        Ok(self.streams.label(stream)?.device.context.index)
    }

    fn interface(&self, device: u32) -> Result<LibraryInterface> {
        let device = self.device(device)?;
        device.context.usable()?;
        match device.libraries.get() {
            Some(interface) => Ok(*interface),
            None => {
                LibraryInterface::query(device.context).inspect(|&it| _ = device.libraries.set(it))
            }
        }
    }

    /// Puts a call on a stream. If its routine fails, what it writes is spoiled by [`Error::Library`].
    ///
    /// [`Error::Library`]: crate::error::Error::Library
    pub fn call(&self, stream: StreamId, call: Call, progress: &mut Progress) -> Result {
        let (kind, bytes) = (MemoryKind::Device, call.workspace);
        let (memory, _) = self.allocate(stream, kind, bytes, WORKSPACE_ALIGNMENT, progress)?;
        let workspace = Argument {
            memory,
            offset: 0,
            bytes,
            access: Access::Overwrite,
        };
        let called = self.call_with(stream, call, workspace);
        called.and(self.free(memory))
    }

    fn call_with(&self, stream: StreamId, call: Call, workspace: Argument) -> Result {
        let interface = self.interface(self.device_of(stream)?)?;
        let route = &mut self.streams.lock(stream)?.route;
        let capture = route.capture()?;
        let arguments = || call.arguments.iter().chain([&workspace]);
        let mut operands: SmallVec<[Operand; 8]> = arguments()
            .map(|it| Operand::new(it.memory, it.access))
            .collect();
        let mut claim = Claim::default();
        claim.lock(&self.memory, route.device.lanes, &mut operands)?;

        let mut addresses = Vec::with_capacity(operands.len());
        for (argument, operand) in arguments().zip(&mut operands) {
            let allocation = claim.get(argument.memory)?;
            addresses.push(allocation.range(argument.offset, argument.bytes)?);
            let access = match argument.access {
                Access::Overwrite if argument.bytes < allocation.bytes => Access::Write,
                access => access,
            };
            *operand = Operand::new(argument.memory, access);
        }
        let bound = Arc::new(LibraryCall {
            name: call.name.into(),
            interface,
            routine: call.routine,
            addresses,
        });
        if !bound.can_be_recorded() {
            route.device.services.keeps_lists.store(true, Relaxed);
        }
        match capture {
            Some(capture) => capture.add_call(&mut claim, bound, &operands),
            None => route.run(&mut claim, |state| state.call(bound, &operands, call.waits)),
        }
    }
}
