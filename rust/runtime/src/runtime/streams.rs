//! Making and destroying streams, and noting the work that finished tasks leave on them.

use super::Runtime;
use crate::error::Result;
use crate::handle::StreamId;
use crate::native::Priority;
use crate::profile::Reason;
use crate::stream::{Route, Signatures, Stream, StreamKind, StreamLabel};
use crate::timeline::Seq;

impl Runtime {
    /// Makes a stream on a device. It may block while very many destroyed ones are still at work.
    pub fn create_stream(
        &self,
        device: u32,
        kind: StreamKind,
        priority: Priority,
    ) -> Result<StreamId> {
        let route = Route::open(self.device(device)?, kind, priority)?;
        let home = StreamLabel::of(&route);
        let stream = Stream {
            route,
            signatures: Signatures::new(),
            operands: Vec::new(),
            bases: Vec::new(),
        };
        Ok(self.streams.vacancy().fill(stream, home).into())
    }

    /// Lets go of a stream. It never waits: the work is submitted and runs to its end.
    pub fn destroy_stream(&self, stream: StreamId) -> Result {
        self.streams.remove(stream)?.route.close(&self.memory);
        Ok(())
    }

    /// Submits the launches that a stream has recorded.
    pub fn flush(&self, stream: StreamId) -> Result {
        self.streams.lock(stream)?.route.flush(Reason::Flush)
    }

    /// Makes the seeds of a stream's later launches follow from `seed`.
    pub fn seed(&self, stream: StreamId, seed: u64) -> Result {
        // Launches count up from here, so near seeds must not give overlapping runs.
        self.streams.lock(stream)?.route.seed = seed.rotate_left(32);
        Ok(())
    }

    /// A number that stands for a stream's latest operation, for [`Self::leave`].
    pub fn position(&self, stream: StreamId) -> Result<u64> {
        Ok(self.streams.lock(stream)?.route.lanes[0].tail().seq.0)
    }

    /// Declares a stream's work up to a position, or all of it for `u64::MAX`, to be left behind by
    /// a task that has finished. A synchronisation with [`Wait::AndLeftovers`] then waits for it too.
    pub fn leave(&self, stream: StreamId, position: u64) -> Result {
        let route = &self.streams.lock(stream)?.route;
        for mut work in route.tails() {
            // A position says nothing of an unordered stream's other lanes.
            if route.lanes.len() == 1 {
                work.seq = work.seq.min(Seq(position));
            }
            route.device.lanes.leave(work);
        }
        Ok(())
    }
}
