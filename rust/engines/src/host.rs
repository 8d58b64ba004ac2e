//! The host's memory and clock, for the engines whose device is the host.

use std::alloc::{self, Layout};
use std::sync::LazyLock;
use std::time::Instant;

use super::{Error, Memory, Result};

/// Nanoseconds on a clock that never goes back.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

pub fn out_of_memory(bytes: usize) -> Error {
    Error::OutOfMemory(format!("the host cannot give {bytes} bytes"))
}

/// A block of the heap.
pub struct Block {
    address: usize,
    layout: Layout,
}

impl Block {
    pub fn allocate(bytes: usize, alignment: usize) -> Result<Box<dyn Memory>> {
        let layout =
            Layout::from_size_align(bytes.max(1), alignment).map_err(|_| out_of_memory(bytes))?;
        // SAFETY: the layout is not empty.
        match unsafe { alloc::alloc(layout) }.expose_provenance() {
            0 => Err(out_of_memory(bytes)),
            address => {
                prefer_huge_pages(address, bytes);
                Ok(Box::new(Self { address, layout }))
            }
        }
    }
}

/// Kernels stream through large blocks, and with small pages they wait on the page tables. This is
/// only advice, so a system that turns it down is no worse off.
fn prefer_huge_pages(address: usize, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = address.next_multiple_of(HUGE_PAGE);
    let end = (address + bytes) / HUGE_PAGE * HUGE_PAGE;
    if start < end {
        // SAFETY: the range lies in a block of ours, and the advice changes no contents.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
}

impl Memory for Block {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and the driver has seen its last use end.
        unsafe { alloc::dealloc(self.address as *mut u8, self.layout) };
    }
}
