//! The engine for NVIDIA cards, on CUDA's driver API.
//!
//! libcuda and LLVM are loaded at run time. A queue is a stream, a marker is an event, and a run
//! of launches is one launch of a graph, because a graph's node costs a fraction of a launch.

mod builtin;
mod call;
mod clock;
mod compiler;
mod context;
mod copy;
mod disposal;
mod graph;
mod graph_cache;
mod inline;
mod marker;
mod memory;
mod program;
mod queue;
mod relay;

use std::ffi::CStr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute, CUresult};
use oneapi_settings::Settings;

use self::call::{check, cuda, cuda_value};
use self::clock::Clock;
use self::compiler::Compiler;
pub use self::compiler::Toolchain;
use self::context::Card;
use super::{Device, Error, Marker, Memory, MemoryKind, Pattern, Priority};
use super::{Program, Properties, Queue, Result};

/// CUDA 12.3, the first whose graphs have programmatic dependencies.
const OLDEST_DRIVER: i32 = 12_030;
const NVIDIA: u32 = 0x10de;

/// The usable NVIDIA cards. With no card or no libcuda there are none; an error says why the
/// cards that are there cannot be used.
pub fn devices(settings: &Settings) -> std::result::Result<Vec<Box<dyn Device>>, String> {
    let (version, count) = start().map_err(|error| error.text().to_owned())?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let (major, minor) = (version / 1000, version % 1000 / 10);
    if version < OLDEST_DRIVER {
        return Err(format!(
            "the NVIDIA driver offers CUDA {major}.{minor}; install one with 12.3 or later"
        ));
    }
    let toolchain = Toolchain::find(settings);
    let toolchain =
        Arc::new(toolchain.map_err(|error| format!("there is an NVIDIA card, but {error}"))?);
    let (mut devices, mut refusal) = (Vec::<Box<dyn Device>>::new(), None);
    for ordinal in 0..count {
        match CudaDevice::open(ordinal, version, &toolchain) {
            Ok(device) => devices.push(Box::new(device)),
            Err(error) => refusal = Some(error.text().to_owned()),
        }
    }
    refusal
        .filter(|_| devices.is_empty())
        .map_or(Ok(devices), Err)
}

/// The driver's version, and the number of cards.
fn start() -> Result<(i32, i32)> {
    // SAFETY: loading libcuda asks nothing of us, and `cuInit` follows only if it can be loaded.
    let started = unsafe { sys::is_culib_present().then(|| sys::cuInit(0)) };
    match started {
        None | Some(CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY) => {
            return Ok((0, 0));
        }
        Some(result) => check("cuInit", result)?,
    }
    // SAFETY: CUDA is initialised.
    unsafe {
        Ok((
            cuda_value!(cuDriverGetVersion())?,
            cuda_value!(cuDeviceGetCount())?,
        ))
    }
}

struct CudaDevice {
    properties: Properties,
    compiler: Compiler,
    card: &'static Card,
    clock: &'static Clock,
}

impl CudaDevice {
    fn open(ordinal: i32, version: i32, toolchain: &Arc<Toolchain>) -> Result<Self> {
        // SAFETY: a wrong ordinal is an error.
        let device = unsafe { cuda_value!(cuDeviceGet(ordinal)) }?;
        let major = attribute(
            device,
            Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        )?;
        let minor = attribute(
            device,
            Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        )?;
        let capability = 10 * major + minor;
        let Some(compiler) = Compiler::new(toolchain.clone(), capability) else {
            return Err(Error::Failed(format!(
                "the {} has compute capability {major}.{minor}, and 7.0 is needed",
                name(device)?
            )));
        };
        let properties = properties(device, compiler.identity(version))?;
        let resident_items = u64::from(properties.compute_units * properties.threads_per_unit) * 32;
        // Half of the card is left to other streams while a grid waits in its place.
        let early_items = if compiler.architecture.awaits_previous_grid() {
            resident_items / 2
        } else {
            0
        };
        let concurrent = attribute(
            device,
            Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
        )?;
        // A device lives as long as the process.
        let card = Box::leak(Box::new(Card::new(device, early_items, concurrent != 0)));
        Ok(Self {
            properties,
            compiler,
            card,
            clock: Box::leak(Box::new(Clock::new(card))),
        })
    }
}

impl Device for CudaDevice {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(
        &self,
        kind: MemoryKind,
        bytes: usize,
        alignment: usize,
    ) -> Result<Box<dyn Memory>> {
        Ok(Box::new(memory::Allocation::new(
            self.card, kind, bytes, alignment,
        )?))
    }

    fn build(&self, spirv: &[u32]) -> Result<Box<dyn Program>> {
        self.load(spirv, &self.compiler.compile(self.card, spirv)?)
    }

    fn load(&self, _spirv: &[u32], binary: &[u8]) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::CudaProgram::load(self.card, binary)?))
    }

    fn queue(&self, priority: Priority) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CudaQueue::new(self.card, priority)?))
    }

    fn marker(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(marker::CudaMarker::new(
            self.card, self.clock, timed,
        )?))
    }

    fn cuda_context(&self) -> Result<*mut std::ffi::c_void> {
        self.card.enter()?;
        // SAFETY: it takes only a place for its result.
        Ok(unsafe { cuda_value!(cuCtxGetCurrent()) }?.cast())
    }
}

fn attribute(device: CUdevice, attribute: Attribute) -> Result<u32> {
    // SAFETY: a wrong device is an error.
    unsafe { cuda_value!(cuDeviceGetAttribute(attribute, device)) }.map(i32::cast_unsigned)
}

fn name(device: CUdevice) -> Result<String> {
    let mut name = [0_u8; 256];
    // SAFETY: the buffer is longer than is said.
    unsafe { cuda!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device)) }?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    Ok(name.to_string_lossy().into_owned())
}

fn properties(device: CUdevice, identity: String) -> Result<Properties> {
    use Attribute::*;
    let get = |which| attribute(device, which);
    Ok(Properties {
        name: name(device)?,
        identity,
        vendor: NVIDIA,
        is_cpu: false,
        compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_unit: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)? / 32,
        simd_width: 32,
        clock_rate: get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000,
        // SAFETY: a wrong device is an error.
        memory: unsafe { cuda_value!(cuDeviceTotalMem_v2(device)) }? as u64,
        local_memory: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
        max_items: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_items_per_dim: [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_groups: [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        // CUDA's 4 KiB, less the parameter that the translator adds.
        max_argument_bytes: 4088,
        max_fill_pattern: Pattern::MAX,
        sub_group_sizes: vec![32],
        float16: true,
        float64: true,
    })
}
