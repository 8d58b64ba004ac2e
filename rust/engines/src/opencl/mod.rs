//! The CPU engine: kernels run vectorised on all cores, through Intel's OpenCL runtime or PoCL.
//!
//! OpenCL supplies the compiler, the thread pool and the in-order queues. Memory is the host's own,
//! which both runtimes take as it is.

mod cl;
mod errata;
mod exit;
mod handlers;
mod marker;
mod program;
mod queue;
mod search;
mod validator;

use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use oneapi_settings::Settings;

use super::{
    Device, Error, Marker, Memory, MemoryKind, Pattern, Priority, Program, Properties, Queue,
    Result, host,
};
use cl::{Cl, Raw, Status};
use validator::Validator;

/// The runtimes allow more, but a program tuned for GPUs sizes its local arrays by this.
const MAX_ITEMS: u32 = 1024;

pub fn devices(settings: &Settings) -> std::result::Result<Vec<Box<dyn Device>>, String> {
    let mut reasons = Vec::new();
    for library in search::candidates(settings) {
        match handlers::preserving(|| open(&library, settings)) {
            Ok(device) => return Ok(vec![Box::new(device)]),
            Err(reason) => reasons.push(format!("cannot use {}: {reason}", library.display())),
        }
    }
    if reasons.is_empty() {
        reasons.push("neither Intel's OpenCL CPU runtime nor PoCL is installed".into());
    }
    reasons.push("run `deps/setup cpu`, or set ONEAPI_OPENCL_LIBRARY to a usable runtime".into());
    Err(reasons.join("; "))
}

fn open(library: &Path, settings: &Settings) -> std::result::Result<Cpu, String> {
    let mut reason = "it has no platform".to_string();
    for platform in search::platforms(library)? {
        match Cpu::new(platform, settings) {
            Ok(device) => return Ok(device),
            Err(error) => reason = error.text().into(),
        }
    }
    Err(reason)
}

/// An OpenCL device with its context. It is never released.
struct Runtime {
    cl: Cl,
    device: Raw,
    context: Raw,
    build_options: &'static CStr,
    /// The process that its threads run in.
    process: u32,
}

impl Runtime {
    fn new(platform: Raw, version: &str) -> Result<Self> {
        let lacks = |what: &str| Error::Failed(format!("its platform ({version}) lacks {what}"));
        if version < "OpenCL 2.1" {
            return Err(lacks("SPIR-V"));
        }
        // SAFETY: the version was just checked.
        let cl = unsafe { Cl::of(platform) }.map_err(lacks)?;
        let mut device = Raw::NULL;
        // SAFETY: there is room for one device.
        if unsafe { (cl.clGetDeviceIDs)(platform, cl::DEVICE_TYPE_CPU, 1, &mut device, null_mut()) }
            != 0
        {
            return Err(lacks("a CPU device"));
        }
        let mut runtime = Self {
            cl,
            device,
            context: Raw::NULL,
            build_options: c"",

            process: std::process::id(),
        };
        let has =
            |name, flag| cl::number::<u64>(runtime.info(name)).is_ok_and(|flags| flags & flag != 0);
        for (what, present) in [
            (
                "SPIR-V",
                cl::text(runtime.info(cl::DEVICE_IL_VERSION))
                    .is_ok_and(|versions| versions.contains("SPIR-V")),
            ),
            (
                "access to the host's memory",
                has(
                    cl::DEVICE_SVM_CAPABILITIES,
                    cl::DEVICE_SVM_FINE_GRAIN_SYSTEM,
                ),
            ),
            (
                "native kernels",
                has(cl::DEVICE_EXECUTION_CAPABILITIES, cl::EXEC_NATIVE_KERNEL),
            ),
        ] {
            present.then_some(()).ok_or_else(|| lacks(what))?;
        }
        if has(
            cl::DEVICE_SINGLE_FP_CONFIG,
            cl::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        ) {
            runtime.build_options = c"-cl-fp32-correctly-rounded-divide-sqrt";
        }

        let mut status = 0;
        // SAFETY: one device, and neither properties nor a callback.
        runtime.context = unsafe {
            (runtime.cl.clCreateContext)(null(), 1, &device, null(), null_mut(), &mut status)
        };
        cl::check("clCreateContext", status).map(|()| runtime)
    }

    fn info(&self, name: u32) -> impl Fn(usize, *mut c_void, *mut usize) -> Status {
        // SAFETY: the query functions of `cl` pass a buffer of the size that they say.
        move |size, value, length| unsafe {
            (self.cl.clGetDeviceInfo)(self.device, name, size, value, length)
        }
    }

    fn properties(&self, version: &str) -> Result<Properties> {
        let name = cl::text(self.info(cl::DEVICE_NAME))?;
        let driver = cl::text(self.info(cl::DRIVER_VERSION))?;
        let extensions = cl::text(self.info(cl::DEVICE_EXTENSIONS))?;
        let max_items = cl::number::<usize>(self.info(cl::DEVICE_MAX_WORK_GROUP_SIZE))?
            .min(MAX_ITEMS as usize) as u32;
        let sizes =
            cl::list::<usize>(self.info(cl::DEVICE_SUB_GROUP_SIZES_INTEL)).unwrap_or_default();
        let mut sub_group_sizes: Vec<u32> = sizes.into_iter().map(|size| size as u32).collect();
        sub_group_sizes.sort_unstable();
        if sub_group_sizes.is_empty() {
            sub_group_sizes.push(1);
        }
        Ok(Properties {
            identity: format!(
                "{version}, {driver}, {name}, {}, {:?}, {}",
                instruction_sets(),
                self.build_options,
                errata::REVISION
            ),
            name,
            vendor: cl::number(self.info(cl::DEVICE_VENDOR_ID))?,
            is_cpu: true,
            compute_units: cl::number(self.info(cl::DEVICE_MAX_COMPUTE_UNITS))?,
            threads_per_unit: 1,
            simd_width: cl::number(self.info(cl::DEVICE_NATIVE_VECTOR_WIDTH_FLOAT))?,
            clock_rate: cl::number(self.info(cl::DEVICE_MAX_CLOCK_FREQUENCY))?,
            memory: cl::number(self.info(cl::DEVICE_GLOBAL_MEM_SIZE))?,
            local_memory: cl::number::<u64>(self.info(cl::DEVICE_LOCAL_MEM_SIZE))?
                .min(u32::MAX.into()) as u32,
            max_items,
            max_items_per_dim: [max_items; 3],
            max_groups: [u32::MAX; 3],
            max_argument_bytes: cl::number::<usize>(self.info(cl::DEVICE_MAX_PARAMETER_SIZE))?
                .min(4096) as u32,
            max_fill_pattern: Pattern::MAX,
            sub_group_sizes,
            float16: extensions.contains("cl_khr_fp16"),
            float64: extensions.contains("cl_khr_fp64"),
        })
    }
}

/// What tells apart the processors of virtual machines, which often share one name.
fn instruction_sets() -> String {
    #[cfg(target_arch = "x86_64")]
    {
        let leaf = std::arch::x86_64::__cpuid_count(7, 0);
        format!("{:x} {:x} {:x}", leaf.ebx, leaf.ecx, leaf.edx)
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        // SAFETY: this only reads the process's auxiliary vector.
        format!("{:x}", unsafe { libc::getauxval(libc::AT_HWCAP) })
    }
}

struct Cpu {
    runtime: &'static Runtime,
    properties: Properties,
    validator: Validator,
    is_intels: bool,
}

impl Cpu {
    fn new(platform: Raw, settings: &Settings) -> Result<Self> {
        // SAFETY: the platform came from an ICD library.
        let version = unsafe { cl::version(platform) }?;
        let runtime = Runtime::new(platform, &version)?;
        let properties = runtime.properties(&version)?;
        let runtime = Box::leak(Box::new(runtime));
        exit::watch(runtime);
        Ok(Self {
            runtime,
            properties,
            validator: Validator::new(settings),
            is_intels: !version.contains("PoCL"),
        })
    }
}

impl Device for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, _: MemoryKind, bytes: usize, alignment: usize) -> Result<Box<dyn Memory>> {
        host::Block::allocate(bytes, alignment)
    }

    fn build(&self, spirv: &[u32]) -> Result<Box<dyn Program>> {
        self.validator.check(spirv)?;
        let steered = self.is_intels.then(|| errata::avoid(spirv)).transpose()?;
        let spirv = steered.as_deref().unwrap_or(spirv);
        Ok(Box::new(handlers::preserving(|| {
            program::CpuProgram::build(self.runtime, spirv)
        })?))
    }

    fn load(&self, _: &[u32], binary: &[u8]) -> Result<Box<dyn Program>> {
        Ok(Box::new(handlers::preserving(|| {
            program::CpuProgram::load(self.runtime, binary)
        })?))
    }

    fn queue(&self, _: Priority) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CpuQueue::new(self.runtime)?))
    }

    fn marker(&self, timed: bool) -> Result<Box<dyn Marker>> {
        Ok(Box::new(marker::CpuMarker::new(self.runtime, timed)))
    }
}
