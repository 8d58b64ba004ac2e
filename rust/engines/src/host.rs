//! What engines take from the host: its clock, its memory, and its LLVM.

use std::alloc::{self, Layout};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use oneapi_llvm::Llvm;
use oneapi_settings::Settings;

use crate::{Command, Error, Marker, Memory, Pattern, Result};

/// The LLVM that builds kernels: the one that the settings name, else Julia's, the system's, or the
/// one that `deps/setup` installed. An error says what to do.
pub(crate) fn llvm(settings: &Settings) -> std::result::Result<&'static Llvm, String> {
    static LLVM: OnceLock<std::result::Result<&Llvm, String>> = OnceLock::new();
    let open = || {
        let installed = settings.installed("llvm");
        let installed = installed.map(|prefix| prefix.join("lib/libLLVM-18.so"));
        Llvm::open(settings.llvm_library.as_deref(), installed.as_slice()).map_err(|error| {
            format!("{error}; run `deps/setup llvm`, or set ONEAPI_LLVM_LIBRARY to a usable LLVM")
        })
    };
    LLVM.get_or_init(open).clone()
}

/// Nanoseconds on a clock that never goes back.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// The bytes of physical memory.
pub fn memory() -> u64 {
    // SAFETY: these only ask.
    let [pages, page] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    pages as u64 * page as u64
}

pub(crate) fn out_of_memory(bytes: usize) -> Error {
    Error::OutOfMemory(format!("the host cannot give {bytes} bytes"))
}

/// A block of the heap.
pub struct Block {
    address: usize,
    layout: Layout,
}

impl Block {
    /// A block as a device's memory.
    pub fn allocate(bytes: usize, alignment: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Self::new(bytes, alignment)?))
    }

    pub(crate) fn new(bytes: usize, alignment: usize) -> Result<Self> {
        let layout =
            Layout::from_size_align(bytes.max(1), alignment).map_err(|_| out_of_memory(bytes))?;
        // SAFETY: the layout is not empty.
        match unsafe { alloc::alloc(layout) }.expose_provenance() {
            0 => Err(out_of_memory(bytes)),
            address => {
                prefer_huge_pages(address, bytes);
                Ok(Self { address, layout })
            }
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.layout.size()
    }
}

/// Kernels stream through large blocks, and with small pages they wait on the page tables. This is
/// only advice, so a system that turns it down is no worse off.
fn prefer_huge_pages(address: usize, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = address.next_multiple_of(HUGE_PAGE);
    let end = (address + bytes) / HUGE_PAGE * HUGE_PAGE;
    if start < end {
        // SAFETY: the range lies in a block of ours, and the advice changes no contents.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
    }
}

impl Memory for Block {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and the driver has seen its last use end.
        unsafe { alloc::dealloc(self.address as *mut u8, self.layout) };
    }
}

/// Does a copy, a fill, a time stamp or a library's call on this thread.
///
/// # Safety
/// The command is valid, and its memory is alive and within the host's reach.
#[inline]
pub unsafe fn transfer(command: &Command) {
    // SAFETY: promised by the caller.
    unsafe {
        match *command {
            Command::Copy {
                destination,
                source,
                bytes,
                ..
            } => {
                std::ptr::copy_nonoverlapping(source as *const u8, destination as *mut u8, bytes);
            }
            Command::Fill {
                destination,
                bytes,
                pattern,
            } => fill(destination as *mut u8, bytes, pattern),
            Command::Timestamp { destination } => (destination as *mut u64).write(now()),
            Command::Call(call) => call.run(std::ptr::null_mut()),
            Command::Launch(_) => unreachable!("a launch is no transfer"),
        }
    }
}

/// # Safety
/// `destination` is good for writing `bytes`.
unsafe fn fill(destination: *mut u8, bytes: usize, pattern: Pattern) {
    const LINE: usize = 64;
    let pattern = pattern.bytes();
    let line: [u8; LINE] = std::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
    let whole = bytes / LINE;
    // SAFETY: the whole lines and the rest make up `bytes`.
    unsafe {
        (0..whole).for_each(|index| destination.cast::<[u8; LINE]>().add(index).write(line));
        (destination.add(whole * LINE)).copy_from_nonoverlapping(line.as_ptr(), bytes % LINE);
    }
}

/// A marker for a queue that never has work left, so that it is reached as soon as it is placed.
pub struct ReachedMarker {
    time: Option<AtomicU64>,
}

impl ReachedMarker {
    /// Only a `timed` one reads the clock.
    pub fn new(timed: bool) -> Self {
        let time = timed.then(AtomicU64::default);
        Self { time }
    }

    /// Places it, and so reaches it.
    pub fn place(&self) {
        if let Some(time) = &self.time {
            time.store(now(), Relaxed);
        }
    }
}

impl Marker for ReachedMarker {
    fn wait(&self, _: Duration) -> Result<bool> {
        Ok(true)
    }

    fn time(&self) -> Result<u64> {
        Ok(self.time.as_ref().map_or(0, |time| time.load(Relaxed)))
    }
}
