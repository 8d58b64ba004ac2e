//! What kernels print: the buffers that they print into, and the records taken out of those.
//!
//! A buffer is large, so a lane has one only from a printing launch until the lane is next found
//! drained. Its layout is part of the kernel ABI: the bytes claimed and the capacity, as two `u32`,
//! and then the records.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Result;
use crate::lock::{Mutex, Rank};
use crate::native::{Address, Block, Context, MemoryKind};
use crate::timeline::LaneId;

const HEADER: u64 = 8;
const CAPACITY: u64 = (1 << 20) - HEADER;
const EMPTY_HEADER: u64 = CAPACITY << 32;
/// Empty buffers that are kept. With so many in use, idle lanes are asked to give theirs back.
const FEW_BUFFERS: usize = 16;

/// A lane's reference to its buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PrintBuffer {
    pub address: Address,
    /// Tells this buffer from an earlier one at the same address.
    serial: u64,
}

struct Buffer {
    block: Block,
    serial: u64,
    /// The bytes of records that were taken while kernels were still running.
    taken: u64,
}

impl Buffer {
    fn new(context: &'static Context) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        // Shared, because kernels claim room with atomics, which host memory may not offer.
        let block = Block::new(context, MemoryKind::Shared, HEADER + CAPACITY, HEADER)?;
        let mut buffer = Self {
            block,
            serial: SERIAL.fetch_add(1, Relaxed),
            taken: CAPACITY,
        };
        buffer.empty();
        Ok(buffer)
    }

    fn records(&self) -> Address {
        self.block.address().offset(HEADER)
    }

    fn take_records(&mut self) -> Vec<u8> {
        let claimed = u64::from(self.block.first_word().load(Relaxed) as u32).min(CAPACITY);
        let mut records = vec![0; claimed.saturating_sub(self.taken) as usize];
        self.records().offset(self.taken).read(&mut records);
        self.taken = claimed;
        records
    }

    /// A record that did not fit leaves zeros, by which the reader knows that output was dropped.
    fn empty(&mut self) {
        let used = std::mem::take(&mut self.taken);
        self.records().write(&vec![0; used as usize]);
        self.block.first_word().store(EMPTY_HEADER, Relaxed);
    }
}

#[derive(Default)]
struct Inner {
    /// Longest unvisited first.
    in_use: VecDeque<(LaneId, Buffer)>,
    spare: Vec<Buffer>,
    printed: VecDeque<Vec<u8>>,
}

/// A device's print buffers.
pub struct Output {
    context: &'static Context,
    inner: Mutex<Inner>,
}

impl Output {
    pub fn new(context: &'static Context) -> Self {
        let inner = Mutex::new(Rank::Leaf, Inner::default());
        Self { context, inner }
    }

    /// An empty buffer, for a lane that has none.
    #[cold]
    pub fn open(&self, lane: LaneId) -> Result<PrintBuffer> {
        let spare = self.inner.lock().spare.pop();
        let buffer = spare.map_or_else(|| Buffer::new(self.context), Ok)?;
        let (address, serial) = (buffer.block.address(), buffer.serial);
        self.inner.lock().in_use.push_back((lane, buffer));
        Ok(PrintBuffer { address, serial })
    }

    /// Takes back a lane's buffer, and queues its records. No kernel of the lane may be running.
    pub fn close(&self, lane: LaneId) {
        let mut inner = self.inner.lock();
        let place = inner.in_use.iter().rposition(|(user, _)| *user == lane);
        let found = place.and_then(|place| inner.in_use.remove(place));
        drop(inner);
        let Some((_, mut buffer)) = found else { return };
        // Touching shared memory may migrate it, which is too slow to do under the lock.
        let records = buffer.take_records();
        buffer.empty();
        let mut inner = self.inner.lock();
        inner
            .printed
            .extend((!records.is_empty()).then_some(records));
        if inner.spare.len() < FEW_BUFFERS {
            inner.spare.push(buffer);
        }
    }

    /// A lane that should be asked for its buffer before a new one is made. Lanes take turns.
    pub fn next_to_ask(&self) -> Option<LaneId> {
        let mut inner = self.inner.lock();
        (inner.spare.is_empty() && inner.in_use.len() >= FEW_BUFFERS).then(|| {
            let lane = inner.in_use[0].0;
            inner.in_use.rotate_left(1);
            lane
        })
    }

    /// Queues what kernels have printed so far, although they may still be running.
    pub fn salvage(&self) {
        let Inner {
            in_use, printed, ..
        } = &mut *self.inner.lock();
        let records = in_use.iter_mut().map(|(_, buffer)| buffer.take_records());
        printed.extend(records.filter(|records| !records.is_empty()));
    }

    /// Takes the oldest records that are queued.
    pub fn take(&self) -> Option<Vec<u8>> {
        self.inner.lock().printed.pop_front()
    }

    /// Frees the buffers of an idle device. The queued records stay.
    pub fn clear(&self) {
        let mut inner = self.inner.lock();
        let buffers = (
            std::mem::take(&mut inner.in_use),
            std::mem::take(&mut inner.spare),
        );
        drop(inner);
        drop(buffers);
    }
}
