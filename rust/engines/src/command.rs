//! The commands that a queue runs: plain data, with every argument captured.
//!
//! A launch's arguments lie in one buffer beside the commands, so that recording a launch copies a
//! few bytes and allocates nothing.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;

use super::Kernel;

/// Commands to run in order.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The commands.
    pub commands: &'a [Command],
    /// The argument blocks of the launches among them; see [`Launch::arguments`].
    pub arguments: &'a [u8],
}

impl Batch<'_> {
    /// No commands.
    pub const EMPTY: Self = Self {
        commands: &[],
        arguments: &[],
    };
}

/// One thing for a device to do.
#[derive(Clone, Copy)]
pub enum Command {
    /// Runs a kernel.
    Launch(Launch),
    /// Copies memory.
    Copy {
        /// The first address written.
        destination: usize,
        /// The first address read.
        source: usize,
        /// How many bytes.
        bytes: usize,
        /// Whether the destination is ordinary host memory, which no engine allocated.
        pageable_destination: bool,
        /// The same for the source. Earlier commands may still be writing it.
        pageable_source: bool,
    },
    /// Repeats a pattern over memory that the engine allocated.
    Fill {
        /// The first address written: a multiple of the pattern's length.
        destination: usize,
        /// How many bytes: a multiple of the pattern's length.
        bytes: usize,
        /// What to repeat.
        pattern: Pattern,
    },
    /// Writes the device's time, as a `u64` of nanoseconds.
    Timestamp {
        /// An aligned address in memory that the engine allocated.
        destination: usize,
    },
    /// Has another library do some work.
    Call(LibraryCall),
}

/// A function through which another library puts its work in a queue.
#[derive(Clone, Copy)]
pub struct LibraryCall {
    /// It takes the two words and then a stream.
    pub function: unsafe extern "C" fn(usize, usize, *mut c_void),
    /// They mean nothing to the engine.
    pub words: [usize; 2],
}

impl LibraryCall {
    /// Makes the call. With a null `stream` it does its work before it returns, and otherwise it puts
    /// that work on the stream.
    ///
    /// # Safety
    /// The command is valid. `stream` is null, or the `CUstream` of a queue whose context is current.
    pub unsafe fn run(&self, stream: *mut c_void) {
        // SAFETY: promised by the caller.
        unsafe { (self.function)(self.words[0], self.words[1], stream) }
    }
}

impl Command {
    /// The copy or fill of only these of its bytes, which begin and end at whole patterns.
    pub(crate) fn part(mut self, range: Range<usize>) -> Self {
        if let Self::Copy { source, .. } = &mut self {
            *source += range.start;
        }
        if let Self::Copy {
            destination, bytes, ..
        }
        | Self::Fill {
            destination, bytes, ..
        } = &mut self
        {
            *destination += range.start;
            *bytes = range.len();
        }
        self
    }
}

/// One run of a kernel.
#[derive(Clone, Copy)]
pub struct Launch {
    /// The kernel.
    pub kernel: KernelRef,
    /// Groups along each dimension; none is zero.
    pub groups: [u32; 3],
    /// Items along each dimension of a group; none is zero.
    pub items: [u32; 3],
    /// Where its argument block starts in [`Batch::arguments`].
    pub block_start: usize,
    /// The length of that block.
    pub block_bytes: usize,
}

impl Launch {
    /// This launch's argument block, laid out as the kernel's [`Parameter`]s say. It need not be
    /// aligned. Its padding is zero, so equal arguments give equal blocks.
    pub fn arguments<'a>(&self, batch: Batch<'a>) -> &'a [u8] {
        &batch.arguments[self.block_start..][..self.block_bytes]
    }
}

/// A kernel that a command names. It counts no reference: the driver refuses to destroy a kernel
/// that a recorded or running command names.
#[derive(Clone, Copy)]
pub struct KernelRef(NonNull<dyn Kernel>);

// SAFETY: it stands for a `&dyn Kernel`, and a kernel is `Sync`.
unsafe impl Send for KernelRef {}
// SAFETY: as above.
unsafe impl Sync for KernelRef {}

impl KernelRef {
    /// # Safety
    /// The kernel must outlive every call of [`Self::get`], and the references that it gave.
    pub unsafe fn new(kernel: &dyn Kernel) -> Self {
        Self(NonNull::from(kernel))
    }

    /// The kernel. An engine must not use this, nor the `KernelRef`, once the command has ended.
    pub fn get(&self) -> &dyn Kernel {
        // SAFETY: promised to `new`.
        unsafe { self.0.as_ref() }
    }
}

/// One parameter of a kernel, and its place in an argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// What its bytes mean.
    pub kind: ParameterKind,
    /// Where they start: the first multiple of 8 after the parameter before.
    pub offset: usize,
    /// How many there are.
    pub bytes: usize,
}

impl Parameter {
    /// This parameter's bytes in an argument block.
    pub fn of<'a>(&self, block: &'a [u8]) -> &'a [u8] {
        &block[self.offset..][..self.bytes]
    }
}

/// What a parameter's bytes mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// The value itself, also where SPIR-V passes it through a `ByVal` pointer.
    Value,
    /// A 64-bit address in global memory, or null.
    Pointer,
    /// A `u64`: how many bytes of local memory the pointer parameter gets.
    Local,
}

/// The bytes that a fill repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    bytes: [u8; Self::MAX],
    length: u8,
}

impl Pattern {
    /// The longest pattern.
    pub const MAX: usize = 16;

    /// Takes a pattern whose length is a power of two, up to [`Self::MAX`].
    pub fn new(pattern: &[u8]) -> Option<Self> {
        let mut bytes = [0; Self::MAX];
        bytes.get_mut(..pattern.len())?.copy_from_slice(pattern);
        let length = pattern.len() as u8;
        length.is_power_of_two().then_some(Self { bytes, length })
    }

    /// The pattern.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}
