//! OpenCL programs and kernels.
//!
//! An OpenCL kernel holds its arguments itself, so a launch sets them and enqueues under one lock.
//! It sets only those that changed.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use parking_lot::Mutex;

use super::cl::{self, Owned, Raw};
use super::{MAX_ITEMS, Runtime, handlers};
use crate::{Error, Kernel, KernelProperties, Launch, Parameter, ParameterKind, Program, Result};

pub struct CpuProgram {
    runtime: &'static Runtime,
    program: Owned,
}

impl CpuProgram {
    pub fn build(runtime: &'static Runtime, spirv: &[u32]) -> Result<Self> {
        let Runtime { cl, context, .. } = runtime;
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
        Self::compile(runtime, program)
    }

    pub fn load(runtime: &'static Runtime, binary: &[u8]) -> Result<Self> {
        let Runtime {
            cl,
            context,
            device,
            ..
        } = runtime;
        // SAFETY: one device, with the pointer and length of one slice.
        let program = unsafe {
            Owned::create("clCreateProgramWithBinary", cl.clReleaseProgram, |status| {
                (cl.clCreateProgramWithBinary)(
                    *context,
                    1,
                    device,
                    &binary.len(),
                    &binary.as_ptr(),
                    null_mut(),
                    status,
                )
            })
        };
        Self::compile(runtime, program)
    }

    fn compile(runtime: &'static Runtime, program: Result<Owned>) -> Result<Self> {
        let Runtime {
            cl,
            device,
            build_options,
            ..
        } = runtime;
        let program = program.map_err(|error| Error::Build(error.text().into()))?;
        // SAFETY: one device and no callback, so the build has ended on return.
        let status = unsafe {
            (cl.clBuildProgram)(
                program.raw,
                1,
                device,
                build_options.as_ptr(),
                null(),
                null_mut(),
            )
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

impl Program for CpuProgram {
    fn binary(&self) -> Result<Vec<u8>> {
        let info = self.runtime.cl.clGetProgramInfo;
        // PoCL compiles when it is asked for the binary.
        handlers::preserving(|| {
            // SAFETY: `number` passes a buffer of the size that it says.
            let bytes = cl::number(|size, value, length| unsafe {
                info(
                    self.program.raw,
                    cl::PROGRAM_BINARY_SIZES,
                    size,
                    value,
                    length,
                )
            })?;
            let mut binary = vec![0_u8; bytes];
            let mut buffers = [binary.as_mut_ptr()];
            // SAFETY: there is one device, and its buffer has the size that was just reported.
            let status = unsafe {
                info(
                    self.program.raw,
                    cl::PROGRAM_BINARIES,
                    size_of_val(&buffers),
                    buffers.as_mut_ptr().cast(),
                    null_mut(),
                )
            };
            cl::check("clGetProgramInfo", status).map(|()| binary)
        })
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
        Ok(Box::new(CpuKernel {
            runtime: self.runtime,
            properties: kernel_properties(self.runtime, kernel.raw)?,
            kernel,
            parameters: parameters.into(),
            last_block: Mutex::default(),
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

pub struct CpuKernel {
    runtime: &'static Runtime,
    kernel: Owned,
    parameters: Box<[Parameter]>,
    properties: KernelProperties,
    /// The arguments that the OpenCL kernel holds, or nothing if they are not known.
    last_block: Mutex<Vec<u8>>,
}

impl Kernel for CpuKernel {
    fn properties(&self) -> KernelProperties {
        self.properties
    }
}

impl CpuKernel {
    pub fn enqueue(&self, queue: Raw, launch: &Launch, block: &[u8]) -> Result<()> {
        let mut last = self.last_block.lock();
        if *last != block {
            let changed = |(_, parameter): &(usize, &Parameter)| {
                last.is_empty() || parameter.of(&last) != parameter.of(block)
            };
            let mut changed = self.parameters.iter().enumerate().filter(changed);
            let result = changed.try_for_each(|(index, parameter)| {
                self.set(index as u32, parameter.kind, parameter.of(block))
            });
            last.clear();
            result?;
            last.extend_from_slice(block);
        }
        let local = launch.items.map(|items| items as usize);
        let global: [usize; 3] =
            std::array::from_fn(|dim| local[dim] * launch.groups[dim] as usize);
        // SAFETY: both sizes have three dimensions, and the driver keeps the arguments' memory.
        let status = unsafe {
            (self.runtime.cl.clEnqueueNDRangeKernel)(
                queue,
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
        cl::check("clEnqueueNDRangeKernel", status)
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
