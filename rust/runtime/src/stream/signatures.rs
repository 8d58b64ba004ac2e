//! A stream's own copy of what it needs from the table of kernels, which threads would contend for.

use std::sync::Arc;

use crate::error::Result;
use crate::handle::{Handle, KernelId};
use crate::kernel::Signature;

const FEWEST: usize = 8;
const MOST: usize = 1 << 14;

/// A cache in which a kernel's slot number says where it goes. Slots are dense, so it doubles at each
/// collision until the stream's kernels fit, and a destroyed kernel makes way for its slot's next.
pub struct Signatures(Box<[Option<Remembered>]>);

type Remembered = (KernelId, Arc<Signature>);

impl Signatures {
    pub fn new() -> Self {
        Self(vec![None; FEWEST].into())
    }

    #[inline]
    fn place(&self, kernel: KernelId) -> usize {
        kernel.slot() & (self.0.len() - 1)
    }

    #[inline(always)]
    pub fn get(
        &mut self,
        kernel: KernelId,
        look_up: impl FnOnce() -> Result<Arc<Signature>>,
    ) -> Result<&Signature> {
        if !matches!(self.0[self.place(kernel)], Some((known, _)) if known == kernel) {
            self.insert(kernel, look_up()?);
        }
        Ok(&self.0[self.place(kernel)]
            .as_ref()
            .expect("it was put in")
            .1)
    }

    #[cold]
    fn insert(&mut self, kernel: KernelId, signature: Arc<Signature>) {
        let occupant = self.0[self.place(kernel)].as_ref();
        if occupant.is_some_and(|(other, _)| other.slot() != kernel.slot()) && self.0.len() < MOST {
            let larger = vec![None; 2 * self.0.len()].into();
            for entry in std::mem::replace(&mut self.0, larger).into_iter().flatten() {
                let place = self.place(entry.0);
                self.0[place] = Some(entry);
            }
        }
        self.0[self.place(kernel)] = Some((kernel, signature));
    }
}
