//! Small fills and copies as kernels.
//!
//! CUDA's own commands for them would cut a batch into several graphs, each of which costs the host
//! and the card as much as several launches. As a kernel, a transfer is one more node of the chain.

use super::context::Card;
use super::program::{CudaKernel, Module};
use crate::{Batch, Command, KernelRef, Launch, Parameter, ParameterKind, Result};

/// Beyond this many bytes, CUDA's own commands gain more than the cut costs.
const LARGEST: usize = 4 << 20;
/// The bytes that one item moves.
const WORD: usize = 4;
const ITEMS: u32 = 256;
/// The kernel's parameters, which are all of 8 bytes: see `inline.ptx`.
const PARAMETERS: usize = 5;

/// Builds the kernel for a card.
pub(super) fn load(card: &'static Card) -> Result<CudaKernel> {
    let (target, wait) = match card.early_items {
        0 => ("sm_70", ""),
        _ => (
            "sm_90",
            "griddepcontrol.wait; @%early griddepcontrol.launch_dependents;",
        ),
    };
    let text = concat!(include_str!("inline.ptx"), "\0");
    let text = text.replace("$TARGET", target).replace("$WAIT", wait);
    let parameters: [_; PARAMETERS] = std::array::from_fn(|index| Parameter {
        kind: ParameterKind::Value,
        offset: 8 * index,
        bytes: 8,
    });
    CudaKernel::new(
        &Module::load(card, text.as_bytes())?,
        "transfer",
        &parameters,
    )
}

/// The kernel's arguments for a command that it can stand in for.
fn arguments(command: &Command) -> Option<[u64; PARAMETERS]> {
    let (to, from, bytes, pattern) = match command {
        &Command::Copy {
            destination,
            source,
            bytes,
            pageable_destination: false,
            pageable_source: false,
        } => (destination, source, bytes, &[0][..]),
        Command::Fill {
            destination,
            bytes,
            pattern,
        } => (*destination, 0, *bytes, pattern.bytes()),
        _ => return None,
    };
    let half = |first: usize| std::array::from_fn(|index| pattern[(first + index) % pattern.len()]);
    let [low, high] = [0, 8].map(|first| u64::from_le_bytes(half(first)));
    let suits = (to | from | bytes).is_multiple_of(WORD) && (1..=LARGEST).contains(&bytes);
    suits.then_some([to as u64, from as u64, bytes as u64, low, high])
}

/// Whether a batch has a transfer that would cut a chain, and need not.
pub(super) fn is_worthwhile(batch: Batch) -> bool {
    batch.commands.len() > 1 && batch.commands.iter().any(|it| arguments(it).is_some())
}

/// Room for a rewritten batch, which is kept so that rewriting allocates nothing.
#[derive(Default)]
pub(super) struct Inlined {
    commands: Vec<Command>,
    arguments: Vec<u8>,
}

impl Inlined {
    /// The same work, with launches of `kernel` in place of the small transfers.
    pub fn rewrite(&mut self, batch: Batch, kernel: KernelRef) -> Batch<'_> {
        batch.commands.clone_into(&mut self.commands);
        batch.arguments.clone_into(&mut self.arguments);
        for command in &mut self.commands {
            let Some(values @ [_, _, bytes, ..]) = arguments(command) else {
                continue;
            };
            *command = Command::Launch(Launch {
                kernel,
                groups: [(bytes as u32 / WORD as u32).div_ceil(ITEMS), 1, 1],
                items: [ITEMS, 1, 1],
                block_start: self.arguments.len(),
                block_bytes: size_of_val(&values),
            });
            (self.arguments).extend(values.into_iter().flat_map(u64::to_le_bytes));
        }
        Batch {
            commands: &self.commands,
            arguments: &self.arguments,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pattern;

    fn fill(destination: usize, bytes: usize, pattern: &[u8]) -> Option<[u64; PARAMETERS]> {
        arguments(&Command::Fill {
            destination,
            bytes,
            pattern: Pattern::new(pattern)?,
        })
    }

    #[test]
    fn a_pattern_is_repeated_to_sixteen_bytes() {
        let twice = 0x0201_0201_0201_0201;
        assert_eq!(fill(64, 12, &[1, 2]), Some([64, 0, 12, twice, twice]));
        let long = 0x0f0e_0d0c_0b0a_0908_0706_0504_0302_0100_u128.to_le_bytes();
        let halves = [0x0706_0504_0302_0100, 0x0f0e_0d0c_0b0a_0908];
        assert_eq!(fill(64, 32, &long).unwrap()[3..], halves);
    }

    #[test]
    fn a_transfer_that_is_large_or_not_of_whole_words_is_left_to_cuda() {
        for (destination, bytes) in [(65, 4), (64, 6), (64, LARGEST + WORD)] {
            assert_eq!(fill(destination, bytes, &[0]), None);
        }
    }
}
