//! Profiling: what ran where and for how long, why it was submitted, and who waited.
//!
//! While a profile runs, each operation stands between two time stamps, in the same batch as before.
//! Otherwise it all costs one look at a flag.

mod report;

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

pub use report::Profile;

use crate::lock::{Mutex, Rank};
use crate::native::{Address, Block, MemoryKind};
use crate::timeline::{LaneId, Seq, Use};
use crate::{Error, Result, Runtime};

/// Bytes of a start and an end stamp.
const SPAN_BYTES: u64 = 16;
const SPANS_IN_BLOCK: u64 = 4096;

/// Why work was handed to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Direct,
    Full,
    Idle,
    Flush,
    Operation,
    Event,
    Host,
    OtherStream,
    StreamEnd,
    Failure,
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Self::Direct => "not batched",
            Self::Full => "batch full",
            Self::Idle => "batch idle",
            Self::Flush => "flushed",
            Self::Operation => "before another operation",
            Self::Event => "event recorded",
            Self::Host => "needed by the host",
            Self::OtherStream => "needed by another stream",
            Self::StreamEnd => "stream ended",
            Self::Failure => "after a failure",
        }
    }
}

/// Something that the host did to a lane.
#[derive(Clone, Copy)]
pub enum Act {
    /// Submitted the operations after `since`.
    Submit { reason: Reason, since: Seq },
    /// Made the device wait for another lane.
    Follow(LaneId),
}

/// An operation between two time stamps.
struct Span {
    name: CString,
    work: Use,
    recorded: Duration,
    stamps: Address,
}

/// Host times count from `began`.
struct Log {
    began: Instant,
    blocks: Vec<Block>,
    spans: Vec<Span>,
    acts: Vec<(Duration, Use, Act)>,
    /// When the host began and ceased to wait for an operation.
    waits: FxHashMap<(LaneId, Seq), [Duration; 2]>,
}

/// A device's profiler.
pub struct Profiler {
    on: AtomicBool,
    log: Mutex<Option<Log>>,
}

impl Profiler {
    pub fn new() -> Self {
        Self {
            on: AtomicBool::new(false),
            log: Mutex::new(Rank::Leaf, None),
        }
    }

    #[inline]
    fn write<T>(&self, entry: impl FnOnce(&mut Log) -> Option<T>) -> Option<T> {
        if !self.on.load(Relaxed) {
            return None;
        }
        std::hint::cold_path();
        let mut log = self.log.lock();
        // Looked at again under the lock, so that nothing is added once the end has begun.
        entry(log.as_mut().filter(|_| self.on.load(Relaxed))?)
    }

    /// Where to stamp the start and the end of an operation, if it is to be timed.
    #[inline]
    pub fn span(&self, name: &CStr, work: Use) -> Option<[Address; 2]> {
        self.write(|log| {
            let place = log.spans.len() as u64 % SPANS_IN_BLOCK;
            if place == 0 {
                let (context, bytes) = (work.lane.device.context, SPANS_IN_BLOCK * SPAN_BYTES);
                // With no memory for stamps the operation still runs, untimed.
                log.blocks
                    .push(Block::new(context, MemoryKind::Host, bytes, SPAN_BYTES).ok()?);
            }
            let stamps = log.blocks.last()?.address().offset(place * SPAN_BYTES);
            stamps.write(&[0; SPAN_BYTES as usize]);
            log.spans.push(Span {
                name: name.into(),
                work,
                recorded: log.began.elapsed(),
                stamps,
            });
            Some([stamps, stamps.offset(SPAN_BYTES / 2)])
        })
    }

    #[inline]
    pub fn note(&self, work: Use, act: Act) {
        self.write(|log| {
            log.acts.push((log.began.elapsed(), work, act));
            Some(())
        });
    }

    /// Notes that the host is waiting for `work` at this moment.
    #[inline]
    pub fn note_wait(&self, work: Use) {
        self.write(|log| {
            let now = log.began.elapsed();
            log.waits
                .entry((work.lane.id, work.seq))
                .or_insert([now; 2])[1] = now;
            Some(())
        });
    }

    /// Stops, and gives up the log once the device has written all its stamps.
    fn finish(&self) -> Result<Option<Log>> {
        self.on.store(false, Relaxed);
        let mut last = FxHashMap::default();
        if let Some(log) = &*self.log.lock() {
            last.extend(log.spans.iter().map(|span| (span.work.lane.id, span.work)));
        }
        for work in last.into_values() {
            if !work.poll()? {
                return Err(work.would_block());
            }
        }
        Ok(self.log.lock().take())
    }

    /// Frees the stamps of an idle device.
    pub fn clear(&self) {
        *self.log.lock() = None;
    }
}

impl Runtime {
    /// Starts to profile a device's streams.
    pub fn begin_profile(&self, device: u32) -> Result {
        let profiler = &self.device(device)?.profiler;
        let running = Err(Error::InvalidState("the device is already being profiled"));
        if profiler.on.load(Relaxed) {
            return running;
        }
        // The end of an earlier profile may have been given up.
        profiler.finish()?;
        let mut log = profiler.log.lock();
        if profiler.on.swap(true, Relaxed) {
            return running;
        }
        *log = Some(Log {
            began: Instant::now(),
            blocks: Vec::new(),
            spans: Vec::new(),
            acts: Vec::new(),
            waits: FxHashMap::default(),
        });
        Ok(())
    }

    /// Ends a device's profile, and gives it once the work that it timed is done.
    pub fn end_profile(&self, device: u32) -> Result<Profile> {
        let device = self.device(device)?;
        let log = device.profiler.finish()?;
        let log = log.ok_or(Error::InvalidState("the device is not being profiled"))?;
        Ok(Profile::new(log, &device.context.properties))
    }
}
