//! What kernels report back: the fault word and the print buffer.
//!
//! Both are made when a kernel first asks for them. Their layouts are part of the kernel ABI.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::device::Device;
use crate::native::{Address, Block, MemoryKind};
use crate::{Error, Result};

/// The print buffer starts with the bytes claimed and the capacity, as two `u32`.
const HEADER: u64 = 8;
const CAPACITY: u64 = (1 << 20) - HEADER;
const EMPTY_HEADER: u64 = CAPACITY << 32;
const ALIGNMENT: u64 = 64;

pub struct Report {
    device: &'static Device,
    /// Tells this report from any other, even one whose memory had the same address.
    pub serial: u64,
    fault: Option<Block>,
    output: Option<Block>,
}

impl Report {
    pub fn new(device: &'static Device) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            device,
            serial: SERIAL.fetch_add(1, Relaxed),
            fault: None,
            output: None,
        }
    }

    #[inline]
    pub fn fault_word(&mut self) -> Result<Address> {
        if let Some(block) = &self.fault {
            return Ok(block.address());
        }
        let block = self.zeroed(MemoryKind::Host, ALIGNMENT)?;
        Ok(self.fault.insert(block).address())
    }

    pub fn print_buffer(&mut self) -> Result<Address> {
        if let Some(block) = &self.output {
            return Ok(block.address());
        }
        // Shared, because kernels claim room with atomics, which host memory may not offer.
        let block = self.zeroed(MemoryKind::Shared, HEADER + CAPACITY)?;
        block.first_word().store(EMPTY_HEADER, Relaxed);
        Ok(self.output.insert(block).address())
    }

    #[cold]
    fn zeroed(&self, kind: MemoryKind, bytes: u64) -> Result<Block> {
        let block = Block::new(self.device.context, kind, bytes, ALIGNMENT)?;
        block.address().write(&vec![0; bytes as usize]);
        Ok(block)
    }

    /// Fails, once, with the site that a kernel stored.
    pub(super) fn take_fault(&mut self) -> Result {
        match self.fault.as_ref().map(Block::first_word) {
            Some(word) if word.load(Relaxed) != 0 => Err(Error::KernelFault(word.swap(0, Relaxed))),
            _ => Ok(()),
        }
    }

    /// Moves the printed records to the device's queue. No kernel of the lane may be running.
    pub fn collect_output(&mut self) {
        let Some(block) = &self.output else { return };
        let claimed = u64::from(block.first_word().load(Relaxed) as u32);
        if claimed > 0 {
            let start = block.address().offset(HEADER);
            let mut records = vec![0; claimed.min(CAPACITY) as usize];
            start.read(&mut records);
            start.write(&vec![0; records.len()]);
            block.first_word().store(EMPTY_HEADER, Relaxed);
            self.device.output.lock().push_back(records);
        }
    }
}
