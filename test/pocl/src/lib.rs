//! The portable driver with PoCL as its engine, as a library of its own for Intel's loader.
//!
//! Our compiler and our translator could agree on a wrong reading of SPIR-V. PoCL reads it with
//! Khronos's translator, so a test that passes here shows that the module means what we think.
//!
//! The engine is as plain as can be. A command has ended when the call that brought it returns, so
//! a test that holds a kernel until the host acts cannot run on it.

mod cl;
mod handlers;
mod program;

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use oneapi_engines::host::{self, ReachedMarker};
use oneapi_engines::{
    Batch, Command, Device, Error, Marker, Memory, MemoryKind, Pattern, Priority, Program,
    Properties, Queue, Result, downcast,
};
use oneapi_settings::Settings;

use cl::{Cl, Raw, Status};
use program::{PoclKernel, PoclProgram};

const MAX_ITEMS: u32 = 1024;

/// The dynamic linker calls this as it loads the library, before any entry point.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        ze_portable::substitute_engine(devices);
    }
    on_load
};

fn devices(settings: &Settings) -> std::result::Result<Vec<Box<dyn Device>>, String> {
    let prefix = settings.installed("pocl").unwrap_or_default();
    let open = || {
        let runtime = Runtime::open(cl::platform(&prefix.join("lib/libpocl.so.2"))?)?;
        Ok(Pocl {
            properties: runtime.properties()?,
            runtime: Box::leak(Box::new(runtime)),
        })
    };
    match handlers::preserving(open) as Result<_> {
        Ok(device) => Ok(vec![Box::new(device)]),
        Err(error) => Err(format!("{}; run `deps/setup pocl`", error.text())),
    }
}

/// PoCL's CPU device, with a context and a queue. It is never released.
struct Runtime {
    cl: Cl,
    device: Raw,
    context: Raw,
    queue: Raw,
}

impl Runtime {
    fn open(platform: Raw) -> Result<Self> {
        // SAFETY: the pinned PoCL is an ICD platform of OpenCL 3.0.
        let cl = unsafe { Cl::of(platform) };
        let cl = cl.map_err(|function| Error::Failed(format!("PoCL lacks {function}")))?;
        let (mut device, mut status) = (Raw::NULL, 0);
        // SAFETY: there is room for one device. Neither call after it has properties or a callback.
        unsafe {
            let found =
                (cl.clGetDeviceIDs)(platform, cl::DEVICE_TYPE_CPU, 1, &mut device, null_mut());
            cl::check("clGetDeviceIDs", found)?;
            let context = (cl.clCreateContext)(null(), 1, &device, null(), null_mut(), &mut status);
            cl::check("clCreateContext", status)?;
            let queue =
                (cl.clCreateCommandQueueWithProperties)(context, device, null(), &mut status);
            cl::check("clCreateCommandQueueWithProperties", status)?;
            Ok(Self {
                cl,
                device,
                context,
                queue,
            })
        }
    }

    fn info(&self, name: u32) -> impl Fn(usize, *mut c_void, *mut usize) -> Status {
        // SAFETY: the query functions of `cl` pass a buffer of the size that they say.
        move |size, value, length| unsafe {
            (self.cl.clGetDeviceInfo)(self.device, name, size, value, length)
        }
    }

    fn properties(&self) -> Result<Properties> {
        let extensions = cl::text(self.info(cl::DEVICE_EXTENSIONS))?;
        let local_memory: u64 = cl::number(self.info(cl::DEVICE_LOCAL_MEM_SIZE))?;
        Ok(Properties {
            name: format!("PoCL on {}", cl::text(self.info(cl::DEVICE_NAME))?),
            identity: "PoCL".into(),
            vendor: 0,
            is_cpu: true,
            compute_units: cl::number(self.info(cl::DEVICE_MAX_COMPUTE_UNITS))?,
            threads_per_unit: 1,
            simd_width: cl::number(self.info(cl::DEVICE_NATIVE_VECTOR_WIDTH_FLOAT))?,
            clock_rate: 0,
            memory: host::memory(),
            local_memory: local_memory.try_into().unwrap_or(u32::MAX),
            max_items: MAX_ITEMS,
            max_items_per_dim: [MAX_ITEMS; 3],
            max_groups: [u32::MAX; 3],
            max_argument_bytes: cl::number::<usize>(self.info(cl::DEVICE_MAX_PARAMETER_SIZE))?
                as u32,
            max_fill_pattern: Pattern::MAX,
            sub_group_sizes: vec![1],
            float16: extensions.contains("cl_khr_fp16"),
            float64: extensions.contains("cl_khr_fp64"),
        })
    }
}

struct Pocl {
    runtime: &'static Runtime,
    properties: Properties,
}

impl Device for Pocl {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, _: MemoryKind, bytes: usize, alignment: usize) -> Result<Box<dyn Memory>> {
        host::Block::allocate(bytes, alignment)
    }

    fn build(&self, spirv: &[u32]) -> Result<Box<dyn Program>> {
        let program = handlers::preserving(|| PoclProgram::build(self.runtime, spirv))?;
        Ok(Box::new(program))
    }

    /// PoCL keeps a cache of its own.
    fn load(&self, spirv: &[u32], _: &[u8]) -> Result<Box<dyn Program>> {
        self.build(spirv)
    }

    fn queue(&self, _: Priority) -> Result<Box<dyn Queue>> {
        Ok(Box::new(SynchronousQueue))
    }

    fn marker(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(ReachedMarker::new(timed)))
    }
}

struct SynchronousQueue;

impl Queue for SynchronousQueue {
    fn run(&mut self, batch: Batch<'_>) -> Result<()> {
        for command in batch.commands {
            match command {
                Command::Launch(launch) => downcast::<PoclKernel>(launch.kernel.get())
                    .run(launch, launch.arguments(batch))?,
                // SAFETY: the driver gives only valid commands.
                _ => unsafe { host::transfer(command) },
            }
        }
        Ok(())
    }

    fn mark(&mut self, marker: &dyn Marker) -> Result<()> {
        downcast::<ReachedMarker>(marker).place();
        Ok(())
    }

    fn wait(&mut self, _: &dyn Marker) -> Result<()> {
        Ok(())
    }
}
