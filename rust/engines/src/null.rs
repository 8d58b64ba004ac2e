//! An engine that runs nothing, so that what is measured on it is the software above.
//!
//! Every marker is reached as soon as it is placed. Its device memory is address space with no
//! access, so a host that touches it faults, as it would with a discrete GPU. It has two devices,
//! so that what passes between devices can be tested on any machine.

use oneapi_settings::Settings;

use super::*;

const MAX_ITEMS: u32 = 1024;
const SUB_GROUP_SIZE: u32 = 32;

pub fn devices(_: &Settings) -> std::result::Result<Vec<Box<dyn Device>>, String> {
    let properties = Properties {
        name: "Null device".into(),
        identity: "null".into(),
        vendor: 0,
        is_cpu: false,
        compute_units: 16,
        threads_per_unit: 8,
        simd_width: 8,
        clock_rate: 1000,
        memory: 16 << 30,
        local_memory: 64 << 10,
        max_items: MAX_ITEMS,
        max_items_per_dim: [MAX_ITEMS; 3],
        max_groups: [u32::MAX; 3],
        max_argument_bytes: 2048,
        max_fill_pattern: Pattern::MAX,
        sub_group_sizes: vec![SUB_GROUP_SIZE],
        float16: true,
        float64: true,
    };
    Ok(vec![
        Box::new(NullDevice(properties.clone())),
        Box::new(NullDevice(properties)),
    ])
}

struct NullDevice(Properties);

/// A program, kernel or queue.
struct Nothing;

impl Device for NullDevice {
    fn properties(&self) -> &Properties {
        &self.0
    }

    fn allocate(
        &self,
        kind: MemoryKind,
        bytes: usize,
        alignment: usize,
    ) -> Result<Box<dyn Memory>> {
        match kind {
            MemoryKind::Device => Ok(Box::new(Reservation::new(bytes, alignment)?)),
            MemoryKind::Shared | MemoryKind::Host => host::Block::allocate(bytes, alignment),
        }
    }

    /// Translating needs no LLVM, and refuses what the other engines would.
    fn build(&self, spirv: &[u32]) -> Result<Box<dyn Program>> {
        let target = spirv_llvm::cpu::Host::new("", Vec::new());
        spirv_llvm::cpu::translate(spirv, &target).map_err(Error::build)?;
        Ok(Box::new(Nothing))
    }

    fn load(&self, _: &[u32], _: &[u8]) -> Result<Box<dyn Program>> {
        Ok(Box::new(Nothing))
    }

    fn queue(&self, _: Priority) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Nothing))
    }

    fn marker(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(host::ReachedMarker::new(timed)))
    }
}

impl Program for Nothing {
    fn binary(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn kernel(&self, _: &str, _: &[Parameter]) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(Nothing))
    }
}

impl Kernel for Nothing {
    fn properties(&self) -> KernelProperties {
        KernelProperties {
            max_items: MAX_ITEMS,
            sub_group_size: SUB_GROUP_SIZE,
            local_memory: 0,
            private_memory: 0,
        }
    }
}

impl Queue for Nothing {
    fn run(&mut self, _: Batch<'_>) -> Result<()> {
        Ok(())
    }

    fn mark(&mut self, marker: &dyn Marker) -> Result<()> {
        downcast::<host::ReachedMarker>(marker).place();
        Ok(())
    }

    fn wait(&mut self, _: &dyn Marker) -> Result<()> {
        Ok(())
    }
}

/// Address space that cannot be read or written.
struct Reservation {
    start: usize,
    length: usize,
    alignment: usize,
}

impl Reservation {
    fn new(bytes: usize, alignment: usize) -> Result<Self> {
        let length = bytes.saturating_add(alignment);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, at an address of the system's choosing, disturbs nothing.
        match unsafe { libc::mmap(std::ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0) } {
            libc::MAP_FAILED => Err(host::out_of_memory(bytes)),
            start => Ok(Self {
                start: start.expose_provenance(),
                length,
                alignment,
            }),
        }
    }
}

impl Memory for Reservation {
    fn address(&self) -> usize {
        self.start.next_multiple_of(self.alignment)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        unsafe { libc::munmap(self.start as *mut _, self.length) };
    }
}
