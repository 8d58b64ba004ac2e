//! How a launch's argument block becomes a kernel's arguments.
//!
//! The block is plain bytes in the caller's own layout. A kernel's parameters say what lies where
//! in it, so the caller packs nothing and the runtime finds the memory handles for itself.

#![forbid(unsafe_code)]

use std::ffi::CString;

use crate::error::{Result, require};
use crate::handle::MemoryId;
use crate::native::{Context, KernelLimits};
use crate::operand::{Access, Operand};

/// Far more than any device takes as arguments.
const MAX_BLOCK: u64 = 1 << 20;

/// Set in a memory handle in an argument block, this promises that the launch writes every byte of
/// the allocation, unless it fails. It counts only for a parameter with [`Access::Write`].
pub const OVERWRITES: u64 = 1 << 63;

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
    /// Passes nothing, but uses the memory whose handle, or zero, is at this offset.
    Uses(u32, Access),
    /// Uses the memory whose handle is at this offset, and passes its address.
    Memory(u32, Access),
    /// Passes the address of the launch's fault word.
    Fault,
    /// Passes the address of the stream's print buffer.
    Output,
    /// Passes a 64-bit number that differs for each launch.
    Seed,
    /// Passes local memory, of as many bytes as the 64-bit number at this offset.
    Local(u32),
    /// Passes nothing, but says that the kernel uses atomic operations on the memory whose handle
    /// is at this offset. A launch is refused if the device has none for that kind of memory.
    Atomics(u32),
}

impl Parameter {
    /// How far into the block it reads.
    fn end(self) -> u64 {
        match self {
            Self::Value { offset, size } => u64::from(offset) + u64::from(size),
            Self::Pointer(at)
            | Self::Uses(at, _)
            | Self::Memory(at, _)
            | Self::Local(at)
            | Self::Atomics(at) => u64::from(at) + 8,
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

/// What a kernel needs of a launch.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelInfo {
    /// The most items in one of its groups.
    pub max_items: u32,
    /// Bytes of local memory that it declares.
    pub local_memory: u32,
    /// Bytes of scratch memory that each hardware thread needs.
    pub spill: u32,
}

/// All that a launch needs to know of a kernel. It owns nothing of the driver.
pub struct Signature {
    pub context: &'static Context,
    pub name: CString,
    pub info: KernelInfo,
    /// One for each native argument, in order.
    pub arguments: Box<[Parameter]>,
    /// Where the block holds memory handles, and what the kernel does with each.
    handles: Box<[(u32, Access)]>,
    /// Where it holds those whose address is an argument.
    bases: Box<[u32]>,
    /// Where it holds those that must not be host memory, as the device has no atomics there.
    atomics: Box<[u32]>,
    pub block_size: usize,
    pub can_fail: bool,
    pub prints: bool,
    /// It follows pointers that no handle vouches for.
    pub raw: bool,
}

impl Signature {
    pub fn new(
        context: &'static Context,
        name: CString,
        parameters: &[Parameter],
        indirect: bool,
        limits: &KernelLimits,
    ) -> Result<Self> {
        let (mut arguments, mut handles, mut bases) = (Vec::new(), Vec::new(), Vec::new());
        let mut atomics = Vec::new();
        for &parameter in parameters {
            require!(
                parameter.end() <= MAX_BLOCK
                    && !matches!(parameter, Parameter::Value { size: 0, .. }),
                "{parameter:?} of kernel {name:?} is empty, or lies beyond {MAX_BLOCK} bytes"
            );
            match parameter {
                Parameter::Uses(offset, access) => {
                    handles.push((offset, access));
                    continue;
                }
                Parameter::Memory(offset, access) => {
                    handles.push((offset, access));
                    bases.push(offset);
                }
                Parameter::Atomics(offset) => {
                    atomics.push(offset);
                    continue;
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
        require!(
            (atomics.iter()).all(|at| handles.iter().any(|handle| handle.0 == *at)),
            "kernel {name:?} is said to use atomic operations on memory that it does not use"
        );
        atomics.retain(|_| !context.properties.host_atomics);
        if limits.local_memory > context.properties.local_memory {
            return Err(
                context.lacks_local_memory(&format!("kernel {name:?}"), limits.local_memory)
            );
        }
        let pointers = arguments
            .iter()
            .filter(|it| matches!(it, Parameter::Pointer(_)));
        let raw = indirect || pointers.count() > handles.len() - bases.len();
        Ok(Self {
            context,
            name,
            info: KernelInfo {
                max_items: limits.max_items.max(1),
                local_memory: limits.local_memory,
                spill: limits.spill,
            },
            can_fail: arguments.contains(&Parameter::Fault),
            prints: arguments.contains(&Parameter::Output),
            raw,
            arguments: arguments.into(),
            handles: handles.into(),
            bases: bases.into(),
            atomics: atomics.into(),
            block_size: parameters.iter().map(|p| p.end()).max().unwrap_or(0) as usize,
        })
    }

    /// The allocations that a launch with this block uses.
    #[inline]
    pub fn operands(&self, block: &[u8]) -> impl Iterator<Item = Operand> {
        self.handles.iter().filter_map(|&(offset, access)| {
            let bits = word_at(block, offset);
            let is_whole = bits & OVERWRITES != 0 && access == Access::Write;
            let access = if is_whole { Access::Overwrite } else { access };
            (bits != 0).then(|| Operand::new((bits & !OVERWRITES).into(), access))
        })
    }

    /// Those that must not be host memory.
    #[inline]
    pub fn atomic_memory(&self, block: &[u8]) -> impl Iterator<Item = MemoryId> {
        let handles = (self.atomics.iter()).map(|&offset| word_at(block, offset) & !OVERWRITES);
        handles.filter(|&bits| bits != 0).map(MemoryId::from)
    }

    /// Those whose addresses it passes, in order.
    #[inline]
    pub fn passed_memory(&self, block: &[u8]) -> impl Iterator<Item = MemoryId> {
        (self.bases.iter()).map(|&offset| (word_at(block, offset) & !OVERWRITES).into())
    }
}
