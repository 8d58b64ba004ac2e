//! Scratch memory: where a running group keeps its local memory, its large private arrays, and the
//! values that cross a barrier.
//!
//! Each thread has one block on the heap, which it uses for one group after another. So no kernel
//! needs a large stack.

use std::cell::Cell;
use std::sync::OnceLock;

use spirv_llvm::cpu::SCRATCH_ALIGNMENT;

use crate::host::Block;
use crate::{Error, Memory, Result};

/// The most for one group. A kernel that would need more takes smaller groups.
pub const LIMIT: u64 = 1 << 30;
/// A larger block is freed after use. Its kernel is slow enough to hide the allocation.
const LARGEST_KEPT: usize = 16 << 20;

thread_local! {
    static KEPT: Cell<Option<Block>> = const { Cell::new(None) };
}

/// The size of the first block that could not be had.
static SHORTFALL: OnceLock<usize> = OnceLock::new();

/// Calls `run` with so many bytes. If there are none it is not called, and [`check`] fails for good.
#[inline]
pub fn with(bytes: usize, run: impl FnOnce(*mut u8)) {
    if bytes == 0 {
        return run(std::ptr::without_provenance_mut(SCRATCH_ALIGNMENT));
    }
    // A thread that is being torn down keeps nothing.
    let kept = KEPT.try_with(Cell::take).ok().flatten();
    let block = match kept.filter(|block| block.bytes() >= bytes) {
        Some(block) => block,
        None => match Block::new(bytes, SCRATCH_ALIGNMENT) {
            Ok(block) => block,
            Err(_) => {
                SHORTFALL.get_or_init(|| bytes);
                return;
            }
        },
    };
    run(block.address() as *mut u8);
    if block.bytes() <= LARGEST_KEPT {
        let _ = KEPT.try_with(|kept| kept.set(Some(block)));
    }
}

/// Fails if groups were ever left out. Their launch had been accepted, so the device is lost.
#[inline]
pub fn check() -> Result<()> {
    SHORTFALL.get().map_or(Ok(()), |bytes| {
        Err(Error::Lost(format!(
            "the host could not give {bytes} bytes for a kernel's private and local memory"
        )))
    })
}
