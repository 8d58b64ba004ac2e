//! OpenCL programs and kernels.
//!
//! An OpenCL kernel holds its arguments itself, so a launch sets them and runs under one lock.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use oneapi_engines::{
    Error, Kernel, KernelProperties, Launch, Parameter, ParameterKind, Program, Result,
};
use parking_lot::Mutex;

use crate::cl::{self, Owned, Raw};
use crate::{MAX_ITEMS, Runtime};

/// Julia's division and square root are correctly rounded.
const OPTIONS: &CStr = c"-cl-fp32-correctly-rounded-divide-sqrt";

pub struct PoclProgram {
    runtime: &'static Runtime,
    program: Owned,
}

impl PoclProgram {
    pub fn build(runtime: &'static Runtime, spirv: &[u32]) -> Result<Self> {
        let Runtime {
            cl,
            context,
            device,
            ..
        } = runtime;
        // SAFETY: the pointer and length are those of one slice.
        let program = unsafe {
            Owned::create("clCreateProgramWithIL", cl.clReleaseProgram, |status| {
                (cl.clCreateProgramWithIL)(
                    *context,
                    spirv.as_ptr().cast(),
                    size_of_val(spirv),
                    status,
                )
            })
        };
        let program = program.map_err(|error| Error::Build(error.text().into()))?;
        // SAFETY: one device and no callback, so the build has ended on return.
        let status = unsafe {
            (cl.clBuildProgram)(program.raw, 1, device, OPTIONS.as_ptr(), null(), null_mut())
        };
        if let Err(error) = cl::check("clBuildProgram", status) {
            // SAFETY: `text` passes a buffer of the size that it says.
            let log = cl::text(|size, value, length| unsafe {
                (cl.clGetProgramBuildInfo)(
                    program.raw,
                    *device,
                    cl::PROGRAM_BUILD_LOG,
                    size,
                    value,
                    length,
                )
            });
            return Err(Error::Build(format!(
                "{}\n{}",
                error.text(),
                log.unwrap_or_default()
            )));
        }
        Ok(Self { runtime, program })
    }
}

impl Program for PoclProgram {
    fn binary(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn kernel(&self, name: &str, parameters: &[Parameter]) -> Result<Box<dyn Kernel>> {
        let cl = &self.runtime.cl;
        let name = CString::new(name).map_err(|error| Error::Failed(error.to_string()))?;
        // SAFETY: the program is built, and the name is a C string.
        let kernel = unsafe {
            Owned::create("clCreateKernel", cl.clReleaseKernel, |status| {
                (cl.clCreateKernel)(self.program.raw, name.as_ptr(), status)
            })
        }?;
        Ok(Box::new(PoclKernel {
            runtime: self.runtime,
            properties: kernel_properties(self.runtime, kernel.raw)?,
            kernel,
            parameters: parameters.into(),
            launching: Mutex::default(),
        }))
    }
}

fn kernel_properties(runtime: &Runtime, kernel: Raw) -> Result<KernelProperties> {
    let Runtime { cl, device, .. } = runtime;
    let info = |name| {
        // SAFETY: `number` passes a buffer of the size that it says.
        let number = cl::number::<u64>(|size, value, length| unsafe {
            (cl.clGetKernelWorkGroupInfo)(kernel, *device, name, size, value, length)
        });
        number.map(|number| number.min(u32::MAX.into()) as u32)
    };
    let max_items = info(cl::KERNEL_WORK_GROUP_SIZE)?.min(MAX_ITEMS);
    let group = [max_items as usize, 1, 1];
    // SAFETY: as above, and the input is the group, with its size.
    let sub_group_size = cl::number::<usize>(|size, value, length| unsafe {
        let name = cl::KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE;
        (cl.clGetKernelSubGroupInfo)(
            kernel,
            *device,
            name,
            size_of_val(&group),
            group.as_ptr().cast(),
            size,
            value,
            length,
        )
    });
    Ok(KernelProperties {
        max_items,
        // A device with no sub-groups refuses the question.
        sub_group_size: sub_group_size.unwrap_or(1) as u32,
        local_memory: info(cl::KERNEL_LOCAL_MEM_SIZE)?,
        private_memory: info(cl::KERNEL_PRIVATE_MEM_SIZE)?,
    })
}

pub struct PoclKernel {
    runtime: &'static Runtime,
    kernel: Owned,
    parameters: Box<[Parameter]>,
    properties: KernelProperties,
    launching: Mutex<()>,
}

impl Kernel for PoclKernel {
    fn properties(&self) -> KernelProperties {
        self.properties
    }
}

impl PoclKernel {
    /// Runs a launch to its end.
    pub fn run(&self, launch: &Launch, block: &[u8]) -> Result<()> {
        let _alone = self.launching.lock();
        for (index, parameter) in self.parameters.iter().enumerate() {
            self.set(index as u32, parameter.kind, parameter.of(block))?;
        }
        let Runtime { cl, queue, .. } = self.runtime;
        let local = launch.items.map(|items| items as usize);
        let global: [usize; 3] =
            std::array::from_fn(|dim| local[dim] * launch.groups[dim] as usize);
        // SAFETY: both sizes have three dimensions, and the driver keeps the arguments' memory.
        let status = unsafe {
            (cl.clEnqueueNDRangeKernel)(
                *queue,
                self.kernel.raw,
                3,
                null(),
                global.as_ptr(),
                local.as_ptr(),
                0,
                null(),
                null_mut(),
            )
        };
        cl::check("clEnqueueNDRangeKernel", status)?;
        // SAFETY: the queue is never released.
        cl::check("clFinish", unsafe { (cl.clFinish)(*queue) })
    }

    fn set(&self, index: u32, kind: ParameterKind, bytes: &[u8]) -> Result<()> {
        let (cl, kernel) = (&self.runtime.cl, self.kernel.raw);
        let word = bytes
            .first_chunk()
            .map_or(0, |word| usize::from_ne_bytes(*word));
        // SAFETY: the caller holds the kernel's lock, and a value is copied before the call returns.
        let status = unsafe {
            match kind {
                ParameterKind::Value => {
                    (cl.clSetKernelArg)(kernel, index, bytes.len(), bytes.as_ptr().cast())
                }
                ParameterKind::Pointer => {
                    (cl.clSetKernelArgSVMPointer)(kernel, index, word as *const _)
                }
                ParameterKind::Local => (cl.clSetKernelArg)(kernel, index, word, null()),
            }
        };
        cl::check("clSetKernelArg", status)
    }
}
