//! The host's share of a transfer: copying between the program's memory and a pinned chunk.
//!
//! One core copies at a fraction of the bus's speed, so a large copy is shared among a few threads.
//! They are started by the first such copy, and sleep between copies.

use std::sync::LazyLock;
use std::{slice, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::Address;

/// The least that is worth waking a thread for.
const SMALLEST_SHARE: usize = 1 << 20;
/// So many threads, the caller's among them, keep up with any bus.
const MOST_THREADS: usize = 8;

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
    let shares = from.len() / SMALLEST_SHARE;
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

impl Address {
    /// Fills a pinned chunk that the caller has locked and found clean.
    pub(crate) fn stage(self, bytes: &[u8]) {
        // SAFETY: the caller checked the range, and the program never has the address of a chunk.
        let chunk = unsafe { slice::from_raw_parts_mut(self.pointer().cast(), bytes.len()) };
        copy(chunk, bytes);
    }

    /// Copies from a pinned chunk that the caller has locked and found clean.
    pub(crate) fn unstage(self, bytes: &mut [u8]) {
        // SAFETY: as in `stage`.
        let chunk = unsafe { slice::from_raw_parts(self.pointer().cast(), bytes.len()) };
        copy(bytes, chunk);
    }
}
