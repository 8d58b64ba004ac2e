//! The place that a call of several steps has reached.

use super::Runtime;
use crate::handle::{EventId, Handle, MemoryId};

/// Lets a call that answered *would block* go on where it stopped.
///
/// Start with the default, pass the same one to each retry, and give it to [`Runtime::abandon`]
/// if the call is given up or fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What has been done, in the call's own terms.
    pub(super) step: u64,
    /// The handle of something that the call made for itself, or zero.
    pub(super) held: u64,
}

impl Progress {
    pub(super) fn held<H: Handle>(&self) -> Option<H> {
        Some(H::from(self.held)).filter(|handle| handle.has_right_kind())
    }
}

impl From<[u64; 2]> for Progress {
    fn from([step, held]: [u64; 2]) -> Self {
        Self { step, held }
    }
}

impl From<Progress> for [u64; 2] {
    fn from(progress: Progress) -> Self {
        [progress.step, progress.held]
    }
}

impl Runtime {
    /// Lets go of whatever an unfinished call holds.
    #[inline]
    pub fn abandon(&self, progress: &mut Progress) {
        if progress.held == 0 {
            return;
        }
        // Either can only fail for being gone already.
        if let Some(staging) = progress.held::<MemoryId>() {
            let _ = self.free(staging);
        } else if let Some(goal) = progress.held::<EventId>() {
            let _ = self.destroy_event(goal);
        }
        progress.held = 0;
    }
}
