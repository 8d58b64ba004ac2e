//! The uses of one allocation that later work may have to wait for.
//!
//! A reader comes after the last writer. A writer comes after the readers since then, and through
//! them after the last writer. Readers never wait for one another.

#![forbid(unsafe_code)]

use smallvec::SmallVec;

use crate::error::Result;
use crate::lane::Use;
use crate::operand::Access;

#[derive(Default)]
pub struct Uses {
    writer: Option<Use>,
    /// At most one on each lane, the latest last.
    readers: SmallVec<[Use; 2]>,
}

impl Uses {
    /// For memory whose previous allocation had this last use.
    #[inline]
    pub fn after(writer: Option<Use>) -> Self {
        let readers = SmallVec::new();
        Self { writer, readers }
    }

    /// The uses whose end is the end of them all.
    #[inline]
    pub fn last(&self) -> &[Use] {
        match *self.readers {
            [] => self.writer.as_slice(),
            _ => &self.readers,
        }
    }

    /// Whether several lanes may be reading.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.readers.len() > 1
    }

    /// What an access must come after. Some of it may be done.
    #[inline(always)]
    pub fn before(&self, access: Access) -> &[Use] {
        match access {
            Access::Read => self.writer.as_slice(),
            _ => self.last(),
        }
    }

    /// What an access must come after, and is not known to be done.
    #[inline]
    pub fn conflicts(&self, access: Access) -> impl Iterator<Item = Use> {
        (self.before(access).iter().copied()).filter(|earlier| !earlier.is_done())
    }

    /// Passes once the host may have that access.
    #[inline]
    pub fn conclude(&self, access: Access) -> Result {
        if access.writes() {
            (self.readers.iter()).try_for_each(|reader| reader.conclude())?;
        }
        self.writer.map_or(Ok(()), Use::conclude)
    }

    /// Adds a use that has been ordered after all [before](Self::before) it.
    #[inline(always)]
    pub fn add(&mut self, new: Use, access: Access) {
        if access.writes() {
            self.writer = Some(new);
            self.readers.clear();
        } else if let Some(latest) = self.readers.last_mut().filter(|it| it.is_on(new.lane)) {
            *latest = new;
        } else {
            if !self.readers.is_empty() {
                self.forget_readers(new);
            }
            self.readers.push(new);
        }
    }

    /// Drops the readers that are done, or that `new` comes after.
    #[cold]
    fn forget_readers(&mut self, new: Use) {
        (self.readers).retain(|reader| !reader.is_on(new.lane) && !reader.is_done());
    }
}
