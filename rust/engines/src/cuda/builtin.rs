//! Fills and time stamps, with the engine's own kernels where CUDA has no command for them.

use std::ptr::from_mut;

use super::call::cuda;
use super::context::{Card, Stream};
use super::program::{Function, Module, launch};
use crate::{Pattern, Result};

const FILL_ITEMS: u32 = 256;
const MOST_FILL_GROUPS: usize = 1 << 16;

pub(super) struct Builtins {
    timestamp: Function,
    fill: Function,
}

impl Builtins {
    pub fn load(card: &'static Card) -> Result<Self> {
        let module = Module::load(card, concat!(include_str!("builtin.ptx"), "\0").as_bytes())?;
        Ok(Self {
            timestamp: module.function("timestamp")?,
            fill: module.function("fill")?,
        })
    }

    pub fn timestamp(&self, stream: &Stream, mut destination: usize) -> Result<()> {
        let mut arguments = [from_mut(&mut destination).cast()];
        let call = self.timestamp.call([1; 3], [1; 3], &mut arguments);
        // SAFETY: those are its arguments, and the driver has checked the destination.
        unsafe { launch(stream, &call, false) }
    }

    /// Fills with a pattern of 8 or 16 bytes.
    fn fill(&self, stream: &Stream, start: usize, bytes: usize, pattern: &[u8]) -> Result<()> {
        let (words, _) = pattern.as_chunks();
        let [even, odd] = [0, words.len() - 1].map(|index| u64::from_ne_bytes(words[index]));
        let mut values = [start as u64, (start + bytes) as u64, even, odd];
        let mut arguments = values.each_mut().map(|value| from_mut(value).cast());
        let groups = bytes
            .div_ceil(8 * FILL_ITEMS as usize)
            .min(MOST_FILL_GROUPS) as u32;
        let call = self
            .fill
            .call([groups, 1, 1], [FILL_ITEMS, 1, 1], &mut arguments);
        // SAFETY: those are its arguments, and the driver has checked the range.
        unsafe { launch(stream, &call, false) }
    }
}

pub(super) fn fill(stream: &Stream, start: usize, bytes: usize, pattern: Pattern) -> Result<()> {
    let (to, on) = (start as u64, stream.raw());
    // SAFETY: the driver has checked the range and its alignment.
    unsafe {
        match *pattern.bytes() {
            [a] => cuda!(cuMemsetD8Async(to, a, bytes, on)),
            [a, b] => cuda!(cuMemsetD16Async(
                to,
                u16::from_ne_bytes([a, b]),
                bytes / 2,
                on
            )),
            [a, b, c, d] => {
                cuda!(cuMemsetD32Async(
                    to,
                    u32::from_ne_bytes([a, b, c, d]),
                    bytes / 4,
                    on
                ))
            }
            _ => stream
                .card
                .builtins()?
                .fill(stream, start, bytes, pattern.bytes()),
        }
    }
}
