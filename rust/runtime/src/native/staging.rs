//! The host's share of a transfer: copying between the program's memory and a pinned chunk.
//!
//! One core copies at a fraction of the bus's speed, so a large copy is shared among a few threads.
//! They are started by the first such copy, and sleep between copies.
//!
//! A new array has no pages yet, and faulting them in one by one takes three times as long as the
//! copy. So while one chunk of a download is copied, other threads have the system supply huge pages
//! for the next. A system that refuses leaves the copy to meet the faults.

use std::ffi::c_int;
use std::sync::LazyLock;
use std::{slice, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::Address;

/// The least that is worth waking a thread for.
const SMALLEST_SHARE: usize = 1 << 20;
/// So many threads, the caller's among them, keep up with any bus.
const MOST_SHARES: usize = 8;
/// Clearing a new page takes about as long as copying into it.
const MOST_THREADS: usize = 2 * MOST_SHARES;
/// The size of a huge page on x86-64, and a multiple of an ordinary page's anywhere.
const HUGE_PAGE: usize = 2 << 20;

/// The threads besides the caller's. They are a matter of speed, so there may be none.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let helpers = thread::available_parallelism()
        .ok()?
        .get()
        .min(MOST_THREADS)
        - 1;
    let builder = ThreadPoolBuilder::new().thread_name(|_| "oneapi-copy".into());
    (helpers > 0).then(|| builder.num_threads(helpers).build().ok())?
});

fn copy(to: &mut [u8], from: &[u8]) {
    let shares = (from.len() / SMALLEST_SHARE).min(MOST_SHARES);
    let Some(helpers) = (shares > 1).then(|| HELPERS.as_ref()).flatten() else {
        return to.copy_from_slice(from);
    };
    let share = (from.len()).div_ceil(shares.min(helpers.current_num_threads() + 1));
    let ((own_to, to), (own_from, from)) = (to.split_at_mut(share), from.split_at(share));
    helpers.in_place_scope(|scope| {
        for (to, from) in to.chunks_mut(share).zip(from.chunks(share)) {
            scope.spawn(|_| to.copy_from_slice(from));
        }
        own_to.copy_from_slice(own_from);
    });
}

/// Copies `chunk` to the start of `rest`, while other threads supply the pages for the next chunk.
fn copy_and_populate(rest: &mut [u8], chunk: &[u8]) {
    if rest.len() == chunk.len() {
        return copy(rest, chunk);
    }
    advise(huge_pages(rest), libc::MADV_HUGEPAGE);
    let (now, later) = rest.split_at_mut(chunk.len());
    let Some(helpers) = HELPERS.as_ref() else {
        return copy(now, chunk);
    };
    helpers.in_place_scope(|scope| {
        // Each takes a whole page, since two threads that met in one would both clear it.
        let pages = huge_pages(later).chunks_mut(HUGE_PAGE);
        for page in pages.take(chunk.len() / HUGE_PAGE) {
            scope.spawn(|_| advise(page, libc::MADV_POPULATE_WRITE));
        }
        copy(now, chunk);
    });
}

/// The part of `bytes` that whole huge pages can hold.
fn huge_pages(bytes: &mut [u8]) -> &mut [u8] {
    let start = bytes.as_ptr().align_offset(HUGE_PAGE).min(bytes.len());
    let length = (bytes.len() - start) / HUGE_PAGE * HUGE_PAGE;
    &mut bytes[start..][..length]
}

fn advise(pages: &mut [u8], advice: c_int) {
    // SAFETY: the pages are borrowed, and neither advice that is given changes their contents.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), advice) };
}

impl Address {
    /// Fills a pinned chunk that the caller has locked and found clean.
    pub(crate) fn stage(self, bytes: &[u8]) {
        // SAFETY: the caller checked the range, and the program never has the address of a chunk.
        let chunk = unsafe { slice::from_raw_parts_mut(self.pointer().cast(), bytes.len()) };
        copy(chunk, bytes);
    }

    /// Copies `bytes` from a pinned chunk that the caller has locked and found clean. They go to the
    /// start of `rest`, which is all that the download has yet to fill.
    pub(crate) fn unstage(self, bytes: usize, rest: &mut [u8]) {
        // SAFETY: as in `stage`.
        let chunk = unsafe { slice::from_raw_parts(self.pointer().cast(), bytes) };
        copy_and_populate(rest, chunk);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn populating_changes_no_byte_after_the_chunk() {
        let before: Vec<u8> = (1..=251).cycle().take(6 * HUGE_PAGE).collect();
        let chunk = vec![0; 2 * HUGE_PAGE];
        for later in [0, 5, HUGE_PAGE, 3 * HUGE_PAGE + 1] {
            let (mut memory, mut expected) = (before.clone(), before.clone());
            copy_and_populate(&mut memory[3..][..chunk.len() + later], &chunk);
            expected[3..][..chunk.len()].fill(0);
            assert!(memory == expected);
        }
    }
}
