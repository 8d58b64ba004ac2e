//! Waiting for the device: by blocking the caller, or by calling it back.

use std::time::Duration;

use super::{Progress, Runtime};
use crate::error::{Error, Point, Result};
use crate::lane::Use;
use crate::timeline::{LaneId, LanePoint, Seq};

impl Runtime {
    fn work_at(&self, point: Point) -> Result<Use> {
        let (lane, seq) = (LaneId(point.lane), Seq(point.number));
        let work = self
            .device(point.device)?
            .lanes
            .work_at(LanePoint { lane, seq });
        work.ok_or_else(|| {
            Error::InvalidArgument(format!(
                "{point:?} is not a point that the runtime gave out"
            ))
        })
    }

    /// Submits the work up to `point` and blocks until it is done, or at most for `timeout`. Says
    /// whether it is done.
    pub fn wait(&self, point: Point, timeout: Duration) -> Result<bool> {
        self.work_at(point)?.wait(timeout)
    }

    /// Calls `wake` from another thread, with no lock held, once [`Self::wait`] for `point` would
    /// return at once.
    pub fn notify(&'static self, point: Point, wake: impl FnOnce() + Send + 'static) -> Result {
        self.waiter.notify(self.work_at(point)?, Box::new(wake))
    }

    /// Repeats a call until it no longer asks to wait or to collect, blocking this thread meanwhile.
    pub fn block_on<T>(&self, mut call: impl FnMut(&mut Progress) -> Result<T>) -> Result<T> {
        let mut progress = Progress::default();
        let result = loop {
            match call(&mut progress) {
                Err(Error::Collect(_)) => {}
                Err(Error::WouldBlock(point)) => {
                    if let Err(error) = self.wait(point, Duration::MAX) {
                        break Err(error);
                    }
                }
                result => break result,
            }
        };
        self.abandon(&mut progress);
        result
    }
}
