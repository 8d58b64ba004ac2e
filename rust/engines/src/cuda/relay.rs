//! Gives a whole chain new arguments by changing one node.
//!
//! Telling CUDA a node's arguments takes the host about as long as a small kernel takes the card.
//! So while arguments keep changing, a chain runs as *readers*: copies of its kernels that take their
//! arguments from a buffer. One *writer* ahead of them fills it. A stream runs one graph at a time,
//! so one buffer serves.

#![forbid(unsafe_code)]

use std::sync::Arc;

use spirv_llvm::nvptx::relay::{BYTES, WRITER};

use super::context::Card;
use super::memory::Allocation;
use super::program::{BoundLaunch, CudaKernel, Module};
use crate::{Kernel, Memory, MemoryKind, Parameter, ParameterKind};

/// Changing fewer nodes than this costs less than running one more.
const WORTHWHILE: usize = 8;
/// Chains in a row that must call for the other way of running before it is taken.
const PATIENCE: u32 = 4;
const ITEMS: u32 = 32;

const ADDRESS: Parameter = Parameter {
    kind: ParameterKind::Pointer,
    offset: 0,
    bytes: 8,
};
const CONTENTS: Parameter = Parameter {
    kind: ParameterKind::Value,
    offset: ADDRESS.bytes,
    bytes: BYTES,
};

/// What a kernel needs to be part of a relayed chain.
pub(super) struct Relayed {
    reader: CudaKernel,
    writer: CudaKernel,
}

impl Relayed {
    /// A reader that takes smaller groups than its original is no use.
    pub fn load(module: &Arc<Module>, symbol: &str, original: &CudaKernel) -> Option<Self> {
        let reader = CudaKernel::new(module, symbol, &[ADDRESS]).ok()?;
        let writer = CudaKernel::new(module, WRITER, &[ADDRESS, CONTENTS]).ok()?;
        (reader.properties().max_items >= original.properties().max_items)
            .then_some(Self { reader, writer })
    }
}

/// Whether arguments change enough to be relayed.
#[derive(Default)]
pub(super) struct Churn {
    high: bool,
    doubts: u32,
}

impl Churn {
    pub fn is_worth_relaying(&self, nodes: usize) -> bool {
        self.high && nodes >= WORTHWHILE
    }

    /// Notes that a chain of `nodes` launches changed the arguments, and no more, of `changed`.
    pub fn note(&mut self, nodes: usize, relayed: bool, changed: usize) {
        if nodes < WORTHWHILE {
            return;
        }
        let high = changed >= if relayed { 1 } else { WORTHWHILE };
        self.doubts = if high == self.high {
            0
        } else {
            self.doubts + 1
        };
        if self.doubts == PATIENCE {
            *self = Self { high, doubts: 0 };
        }
    }
}

/// A queue's buffer, and the arguments of the relayed chain that it last prepared.
#[derive(Default)]
pub(super) struct Relay {
    buffer: Option<Allocation>,
    /// The writer's arguments: the buffer's address, and what goes there.
    block: Vec<u8>,
    /// Each reader's one argument.
    addresses: Vec<[u8; 8]>,
}

impl Relay {
    /// The chain that does the same by way of the buffer, if there is one.
    pub fn prepare<'a>(
        &'a mut self,
        card: &'static Card,
        chain: impl Iterator<Item = BoundLaunch<'a>> + Clone,
    ) -> Option<impl Iterator<Item = BoundLaunch<'a>> + Clone> {
        if self.buffer.is_none() {
            self.buffer = Allocation::new(card, MemoryKind::Device, BYTES, 8).ok();
        }
        let buffer = self.buffer.as_ref()?.address();
        self.addresses.clear();
        self.block.clear();
        self.block.extend(buffer.to_ne_bytes());
        let mut used = 0;
        for work in chain.clone() {
            work.kernel.relayed.as_ref()?;
            self.addresses.push((buffer + used).to_ne_bytes());
            used += work.block.len().next_multiple_of(8);
            self.block.extend(work.block);
            self.block.resize(CONTENTS.offset + used, 0);
        }
        if used > BYTES {
            return None;
        }
        self.block.resize(CONTENTS.offset + BYTES, 0);
        let relayed =
            |work: BoundLaunch<'a>| work.kernel.relayed.as_deref().expect("it was checked");
        let writer = BoundLaunch {
            kernel: &relayed(chain.clone().next()?).writer,
            groups: [(used as u32).div_ceil(8 * ITEMS).max(1), 1, 1],
            items: [ITEMS, 1, 1],
            block: &self.block,
            // A reader reads its arguments before it waits.
            early: false,
        };
        let readers = chain
            .zip(&self.addresses)
            .map(move |(work, address)| BoundLaunch {
                kernel: &relayed(work).reader,
                block: address,
                ..work
            });
        Some(std::iter::once(writer).chain(readers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of some chains of 32 are relayed, given how many launches of each have new arguments.
    fn relayed(changes: &[usize]) -> String {
        let mut churn = Churn::default();
        let run = |&changed: &usize| {
            let relayed = churn.is_worth_relaying(32);
            churn.note(32, relayed, if relayed { changed.min(1) } else { changed });
            if relayed { 'R' } else { '.' }
        };
        changes.iter().map(run).collect()
    }

    #[test]
    fn relaying_lasts_while_arguments_keep_changing() {
        assert_eq!(relayed(&[32, 32, 32, 32, 32, 0, 0, 0, 0, 0]), "....RRRRR.");
    }

    #[test]
    fn few_or_passing_changes_start_no_relaying() {
        assert_eq!(relayed(&[7, 7, 7, 7, 32, 32, 32, 0, 32, 32]), "..........");
    }
}
