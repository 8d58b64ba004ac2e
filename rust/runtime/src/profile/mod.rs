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
use crate::native::{Address, Block, Context, MemoryKind};
use crate::timeline::{LaneId, LanePoint, Seq};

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
    work: LanePoint,
    recorded: Duration,
    stamps: Address,
}

/// Host times count from `began`.
struct Log {
    began: Instant,
    blocks: Vec<Block>,
    spans: Vec<Span>,
    acts: Vec<(Duration, LanePoint, Act)>,
    /// When the host began and ceased to wait for an operation.
    waits: FxHashMap<(LaneId, Seq), [Duration; 2]>,
}

/// A device's profiler.
pub struct Profiler {
    context: &'static Context,
    on: AtomicBool,
    log: Mutex<Option<Log>>,
}

impl Profiler {
    pub fn new(context: &'static Context) -> Self {
        Self {
            context,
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
    pub fn span(&self, name: &CStr, work: LanePoint) -> Option<[Address; 2]> {
        self.write(|log| {
            let place = log.spans.len() as u64 % SPANS_IN_BLOCK;
            if place == 0 {
                let (context, bytes) = (self.context, SPANS_IN_BLOCK * SPAN_BYTES);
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
    pub fn note(&self, work: LanePoint, act: Act) {
        self.write(|log| {
            log.acts.push((log.began.elapsed(), work, act));
            Some(())
        });
    }

    /// Notes that the host is waiting for `work` at this moment.
    #[inline]
    pub fn note_wait(&self, work: LanePoint) {
        self.write(|log| {
            let now = log.began.elapsed();
            log.waits.entry((work.lane, work.seq)).or_insert([now; 2])[1] = now;
            Some(())
        });
    }

    pub fn is_on(&self) -> bool {
        self.on.load(Relaxed)
    }

    /// Starts a new log, in place of any that was left. Says whether the profiler was off.
    pub fn start(&self) -> bool {
        let mut log = self.log.lock();
        let was_off = !self.on.swap(true, Relaxed);
        if was_off {
            *log = Some(Log {
                began: Instant::now(),
                blocks: Vec::new(),
                spans: Vec::new(),
                acts: Vec::new(),
                waits: FxHashMap::default(),
            });
        }
        was_off
    }

    /// Stops, and gives the last timed operation of each lane.
    pub fn stop(&self) -> Vec<LanePoint> {
        self.on.store(false, Relaxed);
        let log = self.log.lock();
        let spans = log.iter().flat_map(|log| &log.spans);
        let last: FxHashMap<_, _> = spans.map(|span| (span.work.lane, span.work)).collect();
        last.into_values().collect()
    }

    /// Takes the profile. The operations that [`Self::stop`] gave must be done.
    pub fn take(&self) -> Option<Profile> {
        let log = self.log.lock().take()?;
        Some(Profile::new(log, &self.context.properties))
    }

    /// Frees the stamps of an idle device.
    pub fn clear(&self) {
        *self.log.lock() = None;
    }
}
