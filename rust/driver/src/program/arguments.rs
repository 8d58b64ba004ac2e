//! The arguments that a kernel's next launch will capture.
//!
//! A pointer is tied to its allocation when it is set. The last few allocations are remembered, so
//! a kernel that alternates between arrays neither searches the context nor counts references.

#![forbid(unsafe_code)]

use std::sync::Arc;

use super::{LARGE_BUFFERS, Module};
use crate::device::SMALL_ALLOCATION;
use crate::engine::{Parameter, ParameterKind};
use crate::memory::Allocation;
use crate::order::Track;
use crate::refusal::{Result, refuse, require};
use crate::spirv::EntryPoint;

/// How many allocations are remembered beyond one for each pointer.
const SPARE_MEMORIES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Unset,
    /// A value, or a null pointer.
    Plain,
    /// So many bytes of local memory.
    Local(u32),
    /// A pointer into this one of the remembered allocations.
    Memory(u32),
}

pub struct Arguments {
    slots: Box<[(Parameter, Binding)]>,
    block: Box<[u8]>,
    memories: Vec<Arc<Allocation>>,
    /// The one to forget next, unless it is bound.
    oldest: usize,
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
                .map(|&parameter| (parameter, Binding::Unset))
                .collect(),
            block: vec![0; entry.block_bytes()].into(),
            memories: Vec::with_capacity(pointers.count() + SPARE_MEMORIES),
            oldest: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn block(&self) -> &[u8] {
        &self.block
    }

    /// Sets an argument. A value has `bytes` bytes; with none, `bytes` may be a size.
    #[inline]
    pub fn set(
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
        let (binding, word) = match (parameter.kind, value) {
            (ParameterKind::Value, Some(value)) => {
                self.block[parameter.offset..][..bytes].copy_from_slice(value);
                self.slots[index].1 = Binding::Plain;
                return Ok(());
            }
            (ParameterKind::Pointer, value) => {
                let address = value
                    .and_then(<[u8]>::first_chunk)
                    .map_or(0, |bytes| usize::from_ne_bytes(*bytes));
                (self.bind(module, address)?, address)
            }
            (ParameterKind::Local, None) => (Self::local(module, bytes)?, bytes),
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
        self.slots[index].1 = binding;
        Ok(())
    }

    fn local(module: &Module, bytes: usize) -> Result<Binding> {
        let limit = module.home.device.properties.local_memory;
        require!(
            (1..=limit as usize).contains(&bytes),
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
            "local memory takes from 1 to {limit} bytes, not {bytes}"
        );
        Ok(Binding::Local(bytes as u32))
    }

    #[inline]
    fn bind(&mut self, module: &Module, address: usize) -> Result<Binding> {
        match self
            .memories
            .iter()
            .position(|memory| memory.contains(address) && !memory.is_freed())
        {
            Some(index) => Ok(Binding::Memory(index as u32)),
            None if address == 0 => Ok(Binding::Plain),
            None => Ok(Binding::Memory(
                self.remember(look_up(module, address)?) as u32
            )),
        }
    }

    fn remember(&mut self, memory: Arc<Allocation>) -> usize {
        if self.memories.len() < self.memories.capacity() {
            self.memories.push(memory);
            return self.memories.len() - 1;
        }
        loop {
            let index = self.oldest;
            self.oldest = (index + 1) % self.memories.len();
            if self
                .slots
                .iter()
                .all(|&(_, binding)| binding != Binding::Memory(index as u32))
            {
                self.memories[index] = memory;
                return index;
            }
        }
    }

    /// Checks that a launch can capture them, and gives the bytes of local memory that they take.
    #[inline]
    pub fn check(&self) -> Result<u64> {
        let mut local = 0;
        for (index, &(_, binding)) in self.slots.iter().enumerate() {
            match binding {
                Binding::Unset => refuse!(
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "argument {index} was never set"
                ),
                Binding::Plain => {}
                Binding::Local(bytes) => local += u64::from(bytes),
                Binding::Memory(memory) => require!(
                    !self.memories[memory as usize].is_freed(),
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "the memory of argument {index} was freed after the argument was set"
                ),
            }
        }
        Ok(local)
    }

    /// Leases the memory that they point to.
    #[inline]
    pub fn lease(&self, track: &mut Track) {
        // Pooled arrays mostly share one allocation.
        let mut last = None;
        for &(_, binding) in &self.slots {
            if let Binding::Memory(memory) = binding
                && last.replace(memory) != Some(memory)
            {
                track.lease(&self.memories[memory as usize].usage);
            }
        }
    }
}

#[cold]
fn look_up(module: &Module, address: usize) -> Result<Arc<Allocation>> {
    let Some(memory) = module.home.context.find_or_end(address) else {
        refuse!(
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "{address:#x} is not allocated in this context, or was freed"
        );
    };
    memory.check_reach(module.home.device)?;
    require!(
        memory.bytes as u64 <= SMALL_ALLOCATION || module.source.large_buffers,
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "the allocation has {} bytes, so the module must be built with {LARGE_BUFFERS}",
        memory.bytes
    );
    Ok(memory)
}
