//! How a launch's argument block becomes a kernel's arguments.
//!
//! The block is plain bytes in the caller's own layout. A kernel's parameters say what lies where
//! in it, so the caller packs nothing and the runtime finds the memory handles for itself.

#![forbid(unsafe_code)]

use std::ffi::CString;

use super::KernelInfo;
use crate::device::Device;
use crate::error::require;
use crate::native::KernelLimits;
use crate::{MemoryId, Result};

/// The most scratch memory that one group may need.
const MAX_GROUP_SPILL: u32 = 1 << 20;
/// Far more than any device takes as arguments.
const MAX_BLOCK: u64 = 1 << 20;

/// One step from the argument block to a kernel's arguments. Offsets are bytes into the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// Passes bytes of the block.
    Value {
        /// Where they start.
        offset: u32,
        /// How many there are.
        size: u32,
    },
    /// Passes the device address at this offset.
    Pointer(u32),
    /// Passes nothing, but takes ownership of the memory whose handle, or zero, is at this offset.
    Uses(u32),
    /// Takes ownership of the memory whose handle is at this offset, and passes its address.
    Memory(u32),
    /// Passes the address of the stream's fault word.
    Fault,
    /// Passes the address of the stream's print buffer.
    Output,
    /// Passes a 64-bit number that differs for each launch.
    Seed,
    /// Passes local memory, of as many bytes as the 64-bit number at this offset.
    Local(u32),
}

impl Parameter {
    /// How far into the block it reads.
    fn end(self) -> u64 {
        match self {
            Self::Value { offset, size } => u64::from(offset) + u64::from(size),
            Self::Pointer(at) | Self::Uses(at) | Self::Memory(at) | Self::Local(at) => {
                u64::from(at) + 8
            }
            Self::Fault | Self::Output | Self::Seed => 0,
        }
    }
}

/// The 64-bit word at an offset of a block that is known to be long enough.
#[inline]
pub fn word_at(block: &[u8], offset: u32) -> u64 {
    let bytes = block[offset as usize..].first_chunk();
    u64::from_ne_bytes(*bytes.expect("the block's length was checked"))
}

/// All that a launch needs to know of a kernel. It owns nothing of the driver.
pub struct Signature {
    pub device: &'static Device,
    pub name: CString,
    pub info: KernelInfo,
    /// One for each native argument, in order.
    pub arguments: Box<[Parameter]>,
    /// Where the block holds memory handles.
    handles: Box<[u32]>,
    /// Where it holds those whose address is an argument.
    bases: Box<[u32]>,
    pub block_size: usize,
}

impl Signature {
    pub fn new(
        device: &'static Device,
        name: CString,
        parameters: &[Parameter],
        limits: &KernelLimits,
    ) -> Result<Self> {
        let (mut arguments, mut handles, mut bases) = (Vec::new(), Vec::new(), Vec::new());
        for &parameter in parameters {
            require!(
                parameter.end() <= MAX_BLOCK
                    && !matches!(parameter, Parameter::Value { size: 0, .. }),
                "{parameter:?} of kernel {name:?} is empty, or lies beyond {MAX_BLOCK} bytes"
            );
            match parameter {
                Parameter::Uses(offset) => {
                    handles.push(offset);
                    continue;
                }
                Parameter::Memory(offset) => {
                    handles.push(offset);
                    bases.push(offset);
                }
                _ => {}
            }
            arguments.push(parameter);
        }
        require!(
            arguments.len() == limits.arguments as usize,
            "kernel {name:?} takes {} arguments, but its parameters give {}",
            limits.arguments,
            arguments.len()
        );
        let by_spill = MAX_GROUP_SPILL
            .checked_div(limits.spill)
            .unwrap_or(u32::MAX);
        Ok(Self {
            device,
            name,
            info: KernelInfo {
                max_items: limits.max_items.min(by_spill).max(1),
                local_memory: limits.local_memory,
                spill: limits.spill,
            },
            arguments: arguments.into(),
            handles: handles.into(),
            bases: bases.into(),
            block_size: parameters.iter().map(|p| p.end()).max().unwrap_or(0) as usize,
        })
    }

    /// The allocations that a launch with this block uses.
    #[inline]
    pub fn memory(&self, block: &[u8]) -> impl Iterator<Item = MemoryId> {
        let handles = self.handles.iter().map(|&offset| word_at(block, offset));
        handles.filter(|&bits| bits != 0).map(MemoryId::from)
    }

    /// Those whose addresses it passes, in order.
    #[inline]
    pub fn passed_memory(&self, block: &[u8]) -> impl Iterator<Item = MemoryId> {
        (self.bases.iter()).map(|&offset| word_at(block, offset).into())
    }
}
