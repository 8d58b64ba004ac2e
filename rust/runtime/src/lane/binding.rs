//! A native kernel handle that remembers its arguments, so that unchanged ones are not set again.
//!
//! A driver ties a pointer argument to the allocation that was there when it was set. So an equal
//! address counts as unchanged only while no memory has gone back to the driver.

use crate::error::{Result, require};
use crate::kernel::{Kernel, Launch, Parameter, Signature, word_at};
use crate::native::{self, Address, Command};

/// Where a launch reports to. Each is there if the kernel has that parameter.
#[derive(Clone, Copy, Default)]
pub struct Reports {
    pub fault: Option<Address>,
    pub output: Option<Address>,
}

pub struct Binding {
    native: native::Kernel,
    /// The memory epoch in which the fields below were all set, if they were.
    current: Option<u64>,
    /// The value of each argument of up to eight bytes.
    words: Box<[u64]>,
    /// The longer ones, each at its offset in the block.
    long: Box<[u8]>,
    items: [u32; 3],
}

impl Binding {
    pub fn new(kernel: &Kernel) -> Result<Self> {
        let signature = &kernel.signature;
        let is_long = |p: &Parameter| matches!(p, Parameter::Value { size: 9.., .. });
        let any_long = signature.arguments.iter().any(is_long);
        Ok(Self {
            native: kernel.native()?,
            current: None,
            words: vec![0; signature.arguments.len()].into(),
            long: vec![0; if any_long { signature.block_size } else { 0 }].into(),
            items: [0; 3],
        })
    }

    /// Sets what has changed, and gives the command to append.
    #[inline(always)]
    pub fn prepare(&mut self, launch: &Launch, reports: Reports) -> Result<Command<'static>> {
        let Launch {
            signature, block, ..
        } = *launch;
        let epoch = signature.context.memory_epoch();
        // Taken, so that a failure half way leaves nothing trusted.
        let stale = self.current.take() != Some(epoch);
        let mut bases = launch.bases.iter();
        let arguments = signature.arguments.iter().zip(&mut self.words);
        for (index, (&parameter, sent)) in (0..).zip(arguments) {
            let (word, size) = match parameter {
                Parameter::Value { offset, size: 8 } | Parameter::Pointer(offset) => {
                    (word_at(block, offset), 8)
                }
                Parameter::Value { offset, size } => {
                    let range = offset as usize..(offset + size) as usize;
                    let value = &block[range.clone()];
                    if size < 8 {
                        (short_word(value), value.len())
                    } else {
                        if stale || self.long[range] != *value {
                            self.native.set_argument(index, value)?;
                        }
                        continue;
                    }
                }
                Parameter::Memory(..) => (bases.next().expect("one for each").0, 8),
                Parameter::Fault => (reports.fault.unwrap_or_default().0, 8),
                Parameter::Output => (reports.output.unwrap_or_default().0, 8),
                Parameter::Seed => (scramble(launch.seed), 8),
                Parameter::Local(offset) => {
                    let bytes = word_at(block, offset);
                    if std::mem::replace(sent, bytes) != bytes || stale {
                        set_local(&mut self.native, signature, index, bytes)?;
                    }
                    continue;
                }
                Parameter::Uses(..) | Parameter::Atomics(_) => {
                    unreachable!("it is not an argument")
                }
            };
            if std::mem::replace(sent, word) != word || stale {
                self.native
                    .set_argument(index, &word.to_le_bytes()[..size])?;
            }
        }
        if !self.long.is_empty() {
            self.long.copy_from_slice(&block[..signature.block_size]);
        }
        if stale || self.items != launch.grid.items {
            self.native.set_items(launch.grid.items)?;
            self.items = launch.grid.items;
        }
        self.current = Some(epoch);
        Ok(self.native.launch(launch.grid.groups))
    }
}

/// Up to seven bytes as the low end of a word, without a call to `memcpy`.
#[inline]
fn short_word(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

fn set_local(native: &mut native::Kernel, signature: &Signature, index: u32, bytes: u64) -> Result {
    let total = signature.context.properties.local_memory;
    let room = total.saturating_sub(signature.info.local_memory);
    require!(
        (1..=room.into()).contains(&bytes),
        "kernel {:?} can have 1 to {room} bytes of local memory as an argument, not {bytes}",
        signature.name
    );
    native.set_local(index, bytes)
}

/// SplitMix64's output function: consecutive counts give unrelated seeds.
fn scramble(count: u64) -> u64 {
    let z = count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
