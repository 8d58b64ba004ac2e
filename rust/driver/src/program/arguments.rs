//! The arguments that a kernel's next launch will capture.
//!
//! A pointer is tied to its allocation when it is set. The last few allocations are remembered, so
//! a kernel that alternates between arrays neither searches the context nor counts references.

#![forbid(unsafe_code)]

use std::sync::Arc;

use oneapi_engines::{MemoryKind, Parameter, ParameterKind};

use super::{LARGE_BUFFERS, Module};
use crate::device::{SMALL_ALLOCATION, is_discrete};
use crate::list::Stamp;
use crate::memory::{Allocation, unallocated};
use crate::order::Track;
use crate::refusal::{Result, refuse, require};
use crate::spirv::EntryPoint;

/// How many allocations are remembered beyond one for each pointer.
const SPARE_MEMORIES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Unset,
    Value,
    Null,
    /// So many bytes of local memory.
    Local(u32),
    /// A pointer into this one of the remembered allocations.
    Memory(u32),
}

/// A remembered allocation.
struct Remembered {
    allocation: Arc<Allocation>,
    pinned_by: Stamp,
}

impl Remembered {
    fn holds(&self, address: usize) -> bool {
        self.allocation.contains(address) && !self.allocation.is_freed()
    }
}

pub struct Arguments {
    slots: Box<[(Parameter, Argument)]>,
    /// The arguments that must not be host memory, as the device has no atomic operations there.
    atomic: Vec<usize>,
    block: Box<[u8]>,
    memories: Vec<Remembered>,
    /// The one to forget next, unless it is bound.
    oldest: usize,
    /// The recording in which the next launch needs no checks and no pins, having had them.
    pub checked_for: Stamp,
}

impl Arguments {
    pub fn new(entry: &EntryPoint) -> Self {
        let pointers = entry
            .parameters
            .iter()
            .filter(|parameter| parameter.kind == ParameterKind::Pointer);
        Self {
            slots: entry
                .parameters
                .iter()
                .map(|&parameter| (parameter, Argument::Unset))
                .collect(),
            atomic: if is_discrete() {
                entry.atomic.clone()
            } else {
                Vec::new()
            },
            block: vec![0; entry.block_bytes()].into(),
            memories: Vec::with_capacity(pointers.count() + SPARE_MEMORIES),
            oldest: 0,
            checked_for: Stamp::default(),
        }
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn block(&self) -> &[u8] {
        &self.block
    }

    /// Sets an argument. A value has `bytes` bytes; with none, `bytes` may be a size.
    #[inline(always)]
    pub fn set(
        &mut self,
        module: &Module,
        index: usize,
        bytes: usize,
        value: Option<&[u8]>,
    ) -> Result<()> {
        // Most arguments are a word or half of one, and most pointers stay within their allocation.
        if let Some(&(parameter, argument)) = self.slots.get(index)
            && let Some(Ok(word)) = value.map(<[u8; 8]>::try_from)
            && match argument {
                Argument::Value => parameter.bytes == 8,
                Argument::Memory(memory) => {
                    self.memories[memory as usize].holds(usize::from_ne_bytes(word))
                }
                _ => false,
            }
        {
            self.block[parameter.offset..][..8].copy_from_slice(&word);
            return Ok(());
        }
        if let Some(&(parameter @ Parameter { bytes: 4, .. }, Argument::Value)) =
            self.slots.get(index)
            && let Some(Ok(half)) = value.map(<[u8; 4]>::try_from)
        {
            self.block[parameter.offset..][..4].copy_from_slice(&half);
            return Ok(());
        }
        self.rebind(module, index, bytes, value)
    }

    #[inline(never)]
    fn rebind(
        &mut self,
        module: &Module,
        index: usize,
        bytes: usize,
        value: Option<&[u8]>,
    ) -> Result<()> {
        let Some(&(parameter, _)) = self.slots.get(index) else {
            refuse!(
                ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
                "there is no argument {index}: the kernel takes {}",
                self.count()
            );
        };
        require!(
            bytes == parameter.bytes || parameter.kind == ParameterKind::Local,
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "argument {index} takes {} bytes, not {bytes}",
            parameter.bytes
        );
        let (argument, word) = match (parameter.kind, value) {
            (ParameterKind::Value, Some(value)) => {
                self.block[parameter.offset..][..bytes].copy_from_slice(value);
                self.slots[index].1 = Argument::Value;
                return Ok(());
            }
            (ParameterKind::Pointer, value) => {
                let address = value
                    .and_then(<[u8]>::first_chunk)
                    .map_or(0, |bytes| usize::from_ne_bytes(*bytes));
                let argument = self.bind(module, address)?;
                let is_host = matches!(argument, Argument::Memory(memory)
                    if self.memories[memory as usize].allocation.kind == MemoryKind::Host);
                require!(
                    !is_host || !self.atomic.contains(&index),
                    ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                    "argument {index} is host memory, on which the device has no atomic operations"
                );
                (argument, address)
            }
            (ParameterKind::Local, None) => (self.local(module, bytes)?, bytes),
            (ParameterKind::Value, None) => refuse!(
                ZE_RESULT_ERROR_INVALID_NULL_POINTER,
                "argument {index} needs a value"
            ),
            (ParameterKind::Local, Some(_)) => {
                refuse!(
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "argument {index} is local memory, which takes a size and no value"
                )
            }
        };
        self.block[parameter.offset..][..8].copy_from_slice(&word.to_ne_bytes());
        self.slots[index].1 = argument;
        Ok(())
    }

    fn local(&mut self, module: &Module, bytes: usize) -> Result<Argument> {
        let limit = module.home.device.properties.local_memory;
        require!(
            (1..=limit as usize).contains(&bytes),
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "local memory takes from 1 to {limit} bytes, not {bytes}"
        );
        self.checked_for = Stamp::default();
        Ok(Argument::Local(bytes as u32))
    }

    fn bind(&mut self, module: &Module, address: usize) -> Result<Argument> {
        let index = match self
            .memories
            .iter()
            .position(|memory| memory.holds(address))
        {
            Some(index) => index,
            None if address == 0 => return Ok(Argument::Null),
            None => self.remember(look_up(module, address)?),
        };
        if self.memories[index].pinned_by != self.checked_for {
            self.checked_for = Stamp::default();
        }
        Ok(Argument::Memory(index as u32))
    }

    fn remember(&mut self, allocation: Arc<Allocation>) -> usize {
        let memory = Remembered {
            allocation,
            pinned_by: Stamp::default(),
        };
        if self.memories.len() < self.memories.capacity() {
            self.memories.push(memory);
            return self.memories.len() - 1;
        }
        loop {
            let index = self.oldest;
            self.oldest = (index + 1) % self.memories.len();
            if !bound(&self.slots).any(|bound| bound == index) {
                self.memories[index] = memory;
                return index;
            }
        }
    }

    /// Checks that a launch can capture them, and gives the bytes of local memory that they take.
    #[inline]
    pub fn check(&self) -> Result<u64> {
        let mut local = 0;
        for (index, &(_, argument)) in self.slots.iter().enumerate() {
            match argument {
                Argument::Unset => refuse!(
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "argument {index} was never set"
                ),
                Argument::Value | Argument::Null => {}
                Argument::Local(bytes) => local += u64::from(bytes),
                Argument::Memory(memory) => require!(
                    !self.memories[memory as usize].allocation.is_freed(),
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "the memory of argument {index} was freed after the argument was set"
                ),
            }
        }
        Ok(local)
    }

    /// Pins the memory that they point to.
    #[inline]
    pub fn pin(&self, track: &mut Track) {
        bound(&self.slots).for_each(|memory| track.pin(&self.memories[memory].allocation.usage));
    }

    /// Notes that a launch was checked and pinned for a recording.
    #[inline]
    pub fn stamp(&mut self, stamp: Stamp) {
        self.checked_for = stamp;
        if stamp != Stamp::default() {
            bound(&self.slots).for_each(|memory| self.memories[memory].pinned_by = stamp);
        }
    }
}

/// Which of the remembered allocations the pointers point into.
fn bound(slots: &[(Parameter, Argument)]) -> impl Iterator<Item = usize> {
    slots.iter().filter_map(|&(_, argument)| match argument {
        Argument::Memory(memory) => Some(memory as usize),
        _ => None,
    })
}

#[cold]
fn look_up(module: &Module, address: usize) -> Result<Arc<Allocation>> {
    let memory = module
        .home
        .context
        .find_or_end(address)
        .ok_or_else(|| unallocated(address))?;
    memory.make_resident(module.home.device)?;
    require!(
        memory.bytes as u64 <= SMALL_ALLOCATION || module.source.large_buffers,
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "the allocation has {} bytes, so the module must be built with {LARGE_BUFFERS}",
        memory.bytes
    );
    Ok(memory)
}
