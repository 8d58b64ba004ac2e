//! Copies that keep their place in the stream, and never hold up the caller.
//!
//! CUDA does neither for pageable memory, which it reads at the call or waits to write, nor between
//! two places on the host. There the host's share is a function in the stream, and the card's goes
//! through a pinned buffer, whose reuse the stream's order makes safe.

use std::ffi::c_void;
use std::ptr::from_mut;

use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute};

use super::call::cuda;
use super::context::Stream;
use super::memory::Allocation;
use crate::{Memory, MemoryKind, Result};

const SMALLEST_BUFFER: usize = 64 << 10;
const LARGEST_BUFFER: usize = 4 << 20;

/// One end of a copy.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub address: usize,
    pub pageable: bool,
}

impl End {
    fn is_on_host(self) -> Result<bool> {
        if self.pageable {
            return Ok(true);
        }
        let mut kind = 0_u32;
        let question = CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        let answer = from_mut(&mut kind).cast();
        // SAFETY: the answer to this question is a 32-bit integer.
        unsafe { cuda!(cuPointerGetAttribute(answer, question, self.address as u64)) }?;
        Ok(kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32)
    }
}

/// The copies of one stream.
#[derive(Default)]
pub(super) struct Copier {
    /// Each is larger than the one before, which the stream may still be using.
    buffers: Vec<Allocation>,
}

impl Copier {
    pub fn copy(&mut self, stream: &Stream, to: End, from: End, bytes: usize) -> Result<()> {
        if to.is_on_host()? && from.is_on_host()? {
            return Transfer::new(to.address, from.address, bytes).by_host(stream);
        }
        if !to.pageable && !from.pageable {
            return Transfer::new(to.address, from.address, bytes).by_card(stream);
        }
        let buffer = self.buffer(stream, bytes)?;
        for done in (0..bytes).step_by(buffer.bytes()) {
            let piece = buffer.bytes().min(bytes - done);
            let inward = Transfer::new(buffer.address(), from.address + done, piece);
            let outward = Transfer::new(to.address + done, buffer.address(), piece);
            if from.pageable {
                inward.by_host(stream)?;
                outward.by_card(stream)?;
            } else {
                inward.by_card(stream)?;
                outward.by_host(stream)?;
            }
        }
        Ok(())
    }

    fn buffer(&mut self, stream: &Stream, bytes: usize) -> Result<&Allocation> {
        let bytes = bytes
            .clamp(SMALLEST_BUFFER, LARGEST_BUFFER)
            .next_power_of_two();
        if self.buffers.last().is_none_or(|last| last.bytes() < bytes) {
            self.buffers
                .push(Allocation::new(stream.card, MemoryKind::Host, bytes, 64)?);
        }
        Ok(&self.buffers[self.buffers.len() - 1])
    }
}

/// Two ranges that do not overlap, and stay valid until the stream has passed the copy.
struct Transfer {
    to: usize,
    from: usize,
    bytes: usize,
}

impl Transfer {
    fn new(to: usize, from: usize, bytes: usize) -> Self {
        Self { to, from, bytes }
    }

    fn by_card(self, stream: &Stream) -> Result<()> {
        // SAFETY: the type's invariant.
        unsafe {
            cuda!(cuMemcpyAsync(
                self.to as u64,
                self.from as u64,
                self.bytes,
                stream.raw()
            ))
        }
    }

    fn by_host(self, stream: &Stream) -> Result<()> {
        unsafe extern "C" fn run(transfer: *mut c_void) {
            // SAFETY: this is the box made below, and both ranges are on the host.
            unsafe {
                let Transfer { to, from, bytes } = *Box::from_raw(transfer.cast());
                std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes);
            }
        }
        let transfer = Box::into_raw(Box::new(self));
        // SAFETY: CUDA calls `run` at most once, and not at all if this fails.
        unsafe {
            cuda!(cuLaunchHostFunc(stream.raw(), Some(run), transfer.cast()))
                .inspect_err(|_| drop(Box::from_raw(transfer)))
        }
    }
}
