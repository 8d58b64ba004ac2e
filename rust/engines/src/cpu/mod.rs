//! The engine for the host's own cores: kernels are built by LLVM, and run as plain functions.
//!
//! Where a command runs depends on its size, because handing work to another thread costs more than
//! a small launch does:
//!
//! | the command | runs |
//! |---|---|
//! | surely ends within microseconds, and its queue is idle | at once, on the thread that submits it |
//! | is expected to be short, or is one group | on its queue's runner, straight after the one before |
//! | is longer | in pieces, on the runner and on every other core |
//!
//! A kernel whose loops the translator cannot bound may never end, so it never runs on a thread of
//! the program. That is why any wait can time out.

mod execute;
mod marker;
mod processor;
mod program;
mod queue;
mod scratch;
mod threads;

use oneapi_llvm::{Llvm, Machine};
use oneapi_settings::Settings;
use spirv_llvm::cpu as translator;

use self::processor::Processor;
use self::program::CpuProgram;
use self::threads::Threads;
use crate::{
    Device, Error, Marker, Memory, MemoryKind, Pattern, Priority, Program, Properties, Queue,
    Result, host,
};

/// A CPU could take any group, but programs that are tuned for GPUs size their local arrays by this.
const MAX_ITEMS: u32 = 1024;
const LOCAL_MEMORY: u32 = 256 << 10;
const MAX_ARGUMENT_BYTES: u32 = 4096;

/// The one CPU device, or why there is no LLVM to build its kernels with.
pub fn devices(settings: &Settings) -> std::result::Result<Vec<Box<dyn Device>>, String> {
    let llvm = host::llvm(settings)?;
    let (machine, processor) = (llvm.host(), Processor::read());
    let target = translator::Host::new(&machine.features, oneapi_llvm::vector_maths());
    let threads = Threads::start(processor.cores)
        .map_err(|error| format!("cannot start a thread for kernels: {error}"))?;
    let properties = Properties {
        name: processor.name.unwrap_or_else(|| machine.cpu.clone()),
        identity: format!(
            "LLVM {:?}, {machine:?}, {target:?}, translator {}",
            llvm.version(),
            spirv_llvm::REVISION
        ),
        vendor: processor.vendor,
        is_cpu: true,
        compute_units: processor.cores as u32,
        threads_per_unit: 1,
        simd_width: target.simd_width(),
        clock_rate: processor.clock_rate,
        memory: host::memory(),
        local_memory: LOCAL_MEMORY,
        max_items: MAX_ITEMS,
        max_items_per_dim: [MAX_ITEMS; 3],
        max_groups: [u32::MAX; 3],
        max_argument_bytes: MAX_ARGUMENT_BYTES,
        max_fill_pattern: Pattern::MAX,
        sub_group_sizes: vec![translator::SUB_GROUP_SIZE],
        float16: true,
        float64: true,
    };
    Ok(vec![Box::new(Cpu {
        properties,
        llvm,
        machine,
        target,
        threads,
    })])
}

struct Cpu {
    properties: Properties,
    llvm: &'static Llvm,
    machine: Machine,
    target: translator::Host,
    threads: &'static Threads,
}

impl Device for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, _: MemoryKind, bytes: usize, alignment: usize) -> Result<Box<dyn Memory>> {
        host::Block::allocate(bytes, alignment)
    }

    fn build(&self, spirv: &[u32]) -> Result<Box<dyn Program>> {
        let source = translator::translate(spirv, &self.target).map_err(Error::build)?;
        let object = self.llvm.compile(&source.ir, &source.passes, &self.machine);
        self.load(spirv, &object.map_err(Error::build)?)
    }

    fn load(&self, _: &[u32], object: &[u8]) -> Result<Box<dyn Program>> {
        Ok(Box::new(CpuProgram::load(self.llvm, object)?))
    }

    fn queue(&self, _: Priority) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CpuQueue::new(self.threads)))
    }

    fn marker(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(marker::CpuMarker::new(timed)))
    }
}
