//! An event: the uses at the tail of a stream when it was recorded.
//!
//! It needs no native event of its own, since the timeline has a mark that covers it, or makes one.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Capture, LANES};
use crate::error::{Error, Result};
use crate::lane::Use;
use crate::native;

#[derive(Clone, Default)]
pub struct Event {
    pub work: SmallVec<[Use; LANES]>,
    /// The capture that it was recorded in, where alone it has a meaning.
    pub capture: Option<Arc<Capture>>,
    /// Native events that must not be reused early while this one lives.
    pub pinned: Vec<Arc<native::Event>>,
}

impl Event {
    pub fn running_work(&self) -> Result<impl Iterator<Item = Use>> {
        match self.capture {
            None => Ok(self.work.iter().copied()),
            Some(_) => Err(Error::InvalidState(
                "an event that was recorded in a capture orders only streams within that capture",
            )),
        }
    }
}
