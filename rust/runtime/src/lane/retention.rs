//! A lane's own handles of kernels, and how long it must keep them.
//!
//! With handles of its own a lane needs no kernel lock, and can skip arguments that did not change.
//! A kernel is *retained* while a launch of it is unfinished: it then outlives its destruction.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Binding, Reports};
use crate::error::Result;
use crate::handle::{Handle, KernelId};
use crate::kernel::Launch;
use crate::native::Command;
use crate::timeline::Seq;

/// The most distinct kernels that a lane retains.
const MAX_RETAINED: usize = 10_000;

struct Known {
    binding: Binding,
    /// The latest launch, while the kernel is retained.
    last: Option<Seq>,
    destroyed: bool,
}

#[derive(Default)]
pub struct Retention {
    known: FxHashMap<KernelId, Known>,
    /// Each retained kernel once, under a launch of it that may not be its latest.
    retained: BinaryHeap<Reverse<(Seq, KernelId)>>,
}

impl Retention {
    pub fn retained(&self) -> usize {
        self.retained.len()
    }

    /// What must complete before `kernel` can be retained as well.
    #[inline]
    pub fn obstacle(&mut self, kernel: KernelId) -> Option<Seq> {
        let is_retained = |known: &Known| known.last.is_some();
        if self.retained.len() < MAX_RETAINED || self.known.get(&kernel).is_some_and(is_retained) {
            return None;
        }
        self.oldest().map(|(seq, _)| seq)
    }

    /// The retained kernel whose latest launch comes first.
    fn oldest(&mut self) -> Option<(Seq, KernelId)> {
        loop {
            let mut top = self.retained.peek_mut()?;
            let Reverse((filed, kernel)) = *top;
            match self.known[&kernel].last {
                Some(latest) if latest > filed => *top = Reverse((latest, kernel)),
                _ => return Some((filed, kernel)),
            }
        }
    }

    /// Sets the arguments for launch number `seq`, and retains the kernel until then.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        launch: &Launch,
        seq: Seq,
        reports: Reports,
        bind: impl FnOnce() -> Result<Binding>,
    ) -> Result<Command<'static>> {
        let known = match self.known.entry(launch.kernel) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Known {
                binding: bind()?,
                last: None,
                destroyed: false,
            }),
        };
        if known.destroyed {
            return Err(launch.kernel.invalid());
        }
        let command = known.binding.prepare(launch, reports)?;
        if known.last.replace(seq).is_none() {
            self.retained.push(Reverse((seq, launch.kernel)));
        }
        Ok(command)
    }

    pub fn retire(&mut self, completed: Seq) {
        while let Some((_, kernel)) = self.oldest().filter(|oldest| oldest.0 <= completed) {
            self.retained.pop();
            if let Entry::Occupied(mut known) = self.known.entry(kernel) {
                known.get_mut().last = None;
                if known.get().destroyed {
                    known.remove();
                }
            }
        }
    }

    pub fn forget(&mut self, kernel: KernelId) {
        if let Entry::Occupied(mut known) = self.known.entry(kernel) {
            known.get_mut().destroyed = true;
            if known.get().last.is_none() {
                known.remove();
            }
        }
    }
}
