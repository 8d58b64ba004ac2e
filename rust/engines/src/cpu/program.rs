//! Loaded object files, and their kernels. A kernel keeps its code mapped.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oneapi_llvm::{Code, Llvm};
use spirv_llvm::cpu as translator;

use super::{MAX_ITEMS, scratch};
use crate::{Error, Kernel, KernelProperties, Launch, Parameter, ParameterKind, Program, Result};

pub struct CpuProgram {
    code: Arc<Code>,
    object: Vec<u8>,
}

impl CpuProgram {
    pub fn load(llvm: &'static Llvm, object: &[u8]) -> Result<Self> {
        Ok(Self {
            code: Arc::new(llvm.load(object).map_err(Error::build)?),
            object: object.into(),
        })
    }
}

impl Program for CpuProgram {
    fn binary(&self) -> Result<Vec<u8>> {
        Ok(self.object.clone())
    }

    fn kernel(&self, name: &str, parameters: &[Parameter]) -> Result<Box<dyn Kernel>> {
        let address = self.code.address(&translator::symbol(name));
        // SAFETY: the translator puts a `Kernel` at this symbol.
        let entry = unsafe { *(address.map_err(Error::build)? as *const translator::Kernel) };
        let spare = scratch::LIMIT.saturating_sub(entry.group_bytes);
        let max_items = (spare / entry.item_bytes.max(1)).min(MAX_ITEMS.into()) as u32;
        if max_items == 0 {
            return Err(Error::Build(format!(
                "one item of {name} needs {} bytes of private and local memory, and the limit is {}",
                entry.group_bytes.saturating_add(entry.item_bytes),
                scratch::LIMIT
            )));
        }
        let is_local = |parameter: &Parameter| parameter.kind == ParameterKind::Local;
        Ok(Box::new(CpuKernel {
            entry,
            max_items,
            local_parameters: parameters.iter().copied().filter(is_local).collect(),
            item_time: AtomicU32::new(f32::INFINITY.to_bits()),
            _code: self.code.clone(),
        }))
    }
}

pub struct CpuKernel {
    entry: translator::Kernel,
    max_items: u32,
    local_parameters: Box<[Parameter]>,
    /// The bits of [`Self::item_time`].
    item_time: AtomicU32,
    _code: Arc<Code>,
}

impl Kernel for CpuKernel {
    fn properties(&self) -> KernelProperties {
        let saturate = |bytes: u64| bytes.try_into().unwrap_or(u32::MAX);
        KernelProperties {
            max_items: self.max_items,
            sub_group_size: self.entry.sub_group_size,
            local_memory: saturate(self.entry.local_bytes),
            private_memory: saturate(self.entry.item_bytes),
        }
    }
}

impl CpuKernel {
    /// About how many instructions an item takes at most. With no bound, it is `u32::MAX`.
    pub fn item_cost(&self) -> u64 {
        self.entry.cost.max(1).into()
    }

    /// The nanoseconds that an item took in the last launch that was timed; at first, infinity.
    pub fn item_time(&self) -> f32 {
        f32::from_bits(self.item_time.load(Relaxed))
    }

    pub fn set_item_time(&self, nanoseconds: f32) {
        self.item_time.store(nanoseconds.to_bits(), Relaxed);
    }

    /// Runs some of a launch's groups, at least one, on this thread.
    ///
    /// # Safety
    /// The launch is a valid one of this kernel, `block` holds its arguments, and their memory is alive.
    #[inline]
    pub unsafe fn run(&self, launch: &Launch, block: &[u8], groups: Range<u64>) {
        let shape = translator::Shape {
            groups: launch.groups,
            items: launch.items,
        };
        let local_sizes = self.local_parameters.iter().map(|parameter| {
            let size = parameter.of(block).first_chunk();
            size.copied().map_or(0, u64::from_ne_bytes)
        });
        let bytes = self.entry.scratch_bytes(volume(launch.items), local_sizes);
        scratch::with(bytes as usize, |scratch| {
            // SAFETY: promised by the caller, and the scratch memory is as the kernel asked.
            unsafe {
                self.entry
                    .run(block.as_ptr(), &shape, groups.start, groups.end, scratch)
            }
        });
    }
}

/// How many groups or items a shape has. No launch of 2^64 groups could end, so it may saturate.
#[inline]
pub fn volume(shape: [u32; 3]) -> u64 {
    (u64::from(shape[0]) * u64::from(shape[1])).saturating_mul(shape[2].into())
}
