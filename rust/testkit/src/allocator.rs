//! Counts the heap allocations of one thread.
//!
//! Only code that is linked into the test is counted: a loaded library has its own allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
}

/// The system's allocator, counting. Declare it with `#[global_allocator]`.
pub struct CountingAllocator;

// SAFETY: every call is passed on to `System`.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// How often this thread allocates or reallocates while it runs `body`.
pub fn allocations(body: impl FnOnce()) -> u64 {
    let before = COUNT.get();
    drop(std::hint::black_box(Box::new(0)));
    assert_eq!(
        COUNT.get(),
        before + 1,
        "CountingAllocator is not the global allocator"
    );
    body();
    COUNT.get() - before - 1
}
