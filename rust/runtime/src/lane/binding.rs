//! A native kernel handle that remembers its arguments, so that unchanged ones are not set again.
//!
//! A driver ties a pointer argument to the allocation that was there when it was set. So an equal
//! address counts as unchanged only while no memory has gone back to the driver.

use smallvec::SmallVec;

use crate::error::{Result, require};
use crate::kernel::{Kernel, Launch, Parameter, Signature, word_at};
use crate::native::{self, Address, Command};

/// Where a launch reports to. Each is there if the kernel has that parameter.
#[derive(Clone, Copy, Default)]
pub struct Reports {
    pub fault: Option<Address>,
    pub output: Option<Address>,
}

/// An argument of `N` bytes that are taken from the block as they are, as most arguments are.
struct Plain<const N: usize> {
    index: u32,
    offset: u32,
    sent: [u8; N],
}

impl<const N: usize> Plain<N> {
    fn new(index: u32, offset: u32) -> Self {
        let sent = [0; N];
        Self {
            index,
            offset,
            sent,
        }
    }

    #[inline(always)]
    fn set(&mut self, kernel: &mut native::Kernel, block: &[u8], stale: bool) -> Result {
        let value = block[self.offset as usize..]
            .first_chunk()
            .expect("the block's length was checked");
        if std::mem::replace(&mut self.sent, *value) != *value || stale {
            kernel.set_argument(self.index, value)?;
        }
        Ok(())
    }
}

/// Any other argument. `sent` serves those of up to eight bytes.
struct Other {
    index: u32,
    parameter: Parameter,
    sent: u64,
}

pub struct Binding {
    native: native::Kernel,
    /// The memory epoch in which the fields below were all set, if they were.
    current: Option<u64>,
    words: Box<[Plain<8>]>,
    halves: Box<[Plain<4>]>,
    others: Box<[Other]>,
    /// The arguments that take the fault word, which is new for each launch.
    faults: SmallVec<[u32; 1]>,
    /// The values of more than eight bytes, each at its offset in the block.
    long: Box<[u8]>,
    items: [u32; 3],
}

impl Binding {
    pub fn new(kernel: &Kernel) -> Result<Self> {
        let signature = &kernel.signature;
        let (mut words, mut halves) = (Vec::new(), Vec::new());
        let (mut others, mut faults, sent) = (Vec::new(), SmallVec::new(), 0);
        for (index, &parameter) in (0..).zip(&signature.arguments) {
            match parameter {
                Parameter::Value { offset, size: 8 } | Parameter::Pointer(offset) => {
                    words.push(Plain::new(index, offset));
                }
                Parameter::Value { offset, size: 4 } => halves.push(Plain::new(index, offset)),
                Parameter::Fault => faults.push(index),
                _ => others.push(Other {
                    index,
                    parameter,
                    sent,
                }),
            }
        }
        let is_long = |p: &Parameter| matches!(p, Parameter::Value { size: 9.., .. });
        let any_long = signature.arguments.iter().any(is_long);
        Ok(Self {
            native: kernel.native()?,
            current: None,
            words: words.into(),
            halves: halves.into(),
            others: others.into(),
            faults,
            long: vec![0; if any_long { signature.block_size } else { 0 }].into(),
            items: [0; 3],
        })
    }

    /// Sets what has changed, and gives the command to append.
    #[inline(always)]
    pub fn prepare(&mut self, launch: &Launch, reports: Reports) -> Result<Command<'static>> {
        let epoch = launch.signature.context.memory_epoch();
        // Taken, so that a failure half way leaves nothing trusted.
        let stale = self.current.take() != Some(epoch);
        for word in &mut self.words {
            word.set(&mut self.native, launch.block, stale)?;
        }
        for half in &mut self.halves {
            half.set(&mut self.native, launch.block, stale)?;
        }
        if let Some(fault) = reports.fault {
            for &index in &self.faults {
                self.native.set_argument(index, &fault.0.to_le_bytes())?;
            }
        }
        if !self.others.is_empty() {
            self.set_others(launch, reports, stale)?;
        }
        if stale || self.items != launch.grid.items {
            self.native.set_items(launch.grid.items)?;
            self.items = launch.grid.items;
        }
        self.current = Some(epoch);
        Ok(self.native.launch(launch.grid.groups))
    }

    fn set_others(&mut self, launch: &Launch, reports: Reports, stale: bool) -> Result {
        let (signature, block, mut bases) = (launch.signature, launch.block, launch.bases.iter());
        for &mut Other {
            index,
            parameter,
            ref mut sent,
        } in &mut self.others
        {
            let (word, size) = match parameter {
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
                Parameter::Output => (reports.output.unwrap_or_default().0, 8),
                Parameter::Seed => (scramble(launch.seed), 8),
                Parameter::Local(offset) => {
                    let bytes = word_at(block, offset);
                    if std::mem::replace(sent, bytes) != bytes || stale {
                        set_local(&mut self.native, signature, index, bytes)?;
                    }
                    continue;
                }
                _ => unreachable!("it is plain, a fault word or no argument"),
            };
            if std::mem::replace(sent, word) != word || stale {
                self.native
                    .set_argument(index, &word.to_le_bytes()[..size])?;
            }
        }
        if !self.long.is_empty() {
            self.long.copy_from_slice(&block[..signature.block_size]);
        }
        Ok(())
    }
}

/// Up to seven bytes as the low end of a word, without a call to `memcpy`.
#[inline]
fn short_word(bytes: &[u8]) -> u64 {
    (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte))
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
