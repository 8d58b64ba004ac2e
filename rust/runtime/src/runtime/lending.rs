//! Working with code that knows no streams of ours: raw pointers, and lending the native list.

use super::Runtime;
use crate::error::{Error, Result};
use crate::handle::{MemoryId, StreamId};
use crate::lane::State;
use crate::memory::Claim;
use crate::native::{Address, NativeHandles};
use crate::operand::{Access, Operand};
use crate::stream::Mode;

impl Runtime {
    /// An allocation's address, for work on `stream` that the runtime will not see using it.
    ///
    /// The stream takes ownership, with no wait on the host, and the allocation
    /// [escapes](Self::escape). If it is already known to be spoiled, that is thrown first, once.
    pub fn device_pointer(&self, stream: StreamId, memory: MemoryId) -> Result<Address> {
        let route = &mut self.streams.lock(stream)?.route;
        let capture = match route.mode {
            Mode::Lent => None,
            _ => route.capture()?,
        };
        self.escape(memory)?;
        let mut claim = Claim::default();
        claim.lock(
            &self.memory,
            route.device.lanes,
            &mut [Operand::new(memory, Access::Update)],
        )?;
        if claim.get(memory)?.uses.conflicts(Access::Read).count() == 0 {
            self.check_sound(claim.get(memory)?, memory, Some(stream))?;
        }
        match capture {
            Some(capture) => capture.add_memory(&mut claim)?,
            // The first lane is the one that is lent.
            None => claim.run(route.lanes[0], |state| state.reserve(memory))?,
        }
        Ok(claim.get(memory)?.address)
    }

    /// Lends a stream's native list or queue to a library, until [`Self::take_back`].
    ///
    /// What the library appends comes after all that the stream has recorded, and before all that
    /// follows. Meanwhile the stream takes only [`Self::device_pointer`].
    pub fn lend(&self, stream: StreamId) -> Result<NativeHandles> {
        let route = &mut self.streams.lock(stream)?.route;
        if route.capture()?.is_some() {
            return Err(Error::InvalidState(
                "a capture cannot record what a library appends to the native list",
            ));
        }
        let first = route.lanes[0];
        route.tails().try_for_each(|work| first.follow(work))?;
        let handles = first.enter(State::lend)?;
        route.mode = Mode::Lent;
        Ok(handles)
    }

    /// Ends a loan.
    pub fn take_back(&self, stream: StreamId) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        if !matches!(route.mode, Mode::Lent) {
            return Err(Error::InvalidState(
                "the stream's native handles are not borrowed",
            ));
        }
        route.mode = Mode::Running;
        route.lanes[0].visit(State::take_back);
        Ok(())
    }
}
