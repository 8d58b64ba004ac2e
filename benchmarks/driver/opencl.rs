//! The baseline on the CPU: the same launches, straight to Intel's OpenCL runtime.

use std::ptr::null;

use libloading::Library;
use oneapi_settings::Settings;

use crate::session::{Array, KERNELS};

/// Calls an OpenCL function, all of whose parameters are integers or pointers.
macro_rules! cl {
    ($library:expr, $name:ident($($argument:expr),*) -> $result:ty) => {{
        // SAFETY: each call below passes what `CL/cl.h` declares, widened to a register.
        unsafe {
            let function: unsafe extern "C" fn($(cl!(@word $argument)),*) -> $result = *$library.get(stringify!($name)).unwrap();
            function($($argument as usize),*)
        }
    }};
    (@word $argument:expr) => { usize };
}

type SetPointer = unsafe extern "C" fn(usize, u32, usize) -> i32;
type Enqueue = unsafe extern "C" fn(
    usize,
    usize,
    u32,
    *const usize,
    *const usize,
    *const usize,
    u32,
    usize,
    usize,
) -> i32;
type Finish = unsafe extern "C" fn(usize) -> i32;

/// A loop that adds 1 to each array in turn, `count` times in all, and then waits.
pub fn launches(settings: &Settings, arrays: [Array; 2], count: usize) -> Box<dyn Fn()> {
    const CPU: usize = 2;
    let installed = || oneapi_testkit::setup("cpu").join("lib/intel-ocl-cpu/libintelocl.so");
    // SAFETY: the driver has already loaded this library.
    let library =
        unsafe { Library::new(settings.opencl_library.clone().unwrap_or_else(installed)) }.unwrap();
    let (spirv, one) = (oneapi_testkit::assemble(KERNELS), 1_u64);
    let (mut platform, mut device) = (0_usize, 0_usize);
    assert_eq!(
        cl!(library, clGetPlatformIDs(1, &raw mut platform, 0) -> i32),
        0
    );
    assert_eq!(
        cl!(library, clGetDeviceIDs(platform, CPU, 1, &raw mut device, 0) -> i32),
        0
    );
    let context = cl!(library, clCreateContext(0, 1, &raw const device, 0, 0, 0) -> usize);
    let queue = cl!(library, clCreateCommandQueueWithProperties(context, device, 0, 0) -> usize);
    let program =
        cl!(library, clCreateProgramWithIL(context, spirv.as_ptr(), spirv.len(), 0) -> usize);
    assert_eq!(
        cl!(library, clBuildProgram(program, 1, &raw const device, 0, 0, 0) -> i32),
        0
    );
    let kernel = cl!(library, clCreateKernel(program, c"affine".as_ptr(), 0) -> usize);
    for index in [1, 2] {
        assert_eq!(
            cl!(library, clSetKernelArg(kernel, index, 8, &raw const one) -> i32),
            0
        );
    }
    // SAFETY: these are the functions' signatures, and the driver keeps the library loaded.
    let (set, enqueue, finish) = unsafe {
        (
            *library
                .get::<SetPointer>("clSetKernelArgSVMPointer")
                .unwrap(),
            *library.get::<Enqueue>("clEnqueueNDRangeKernel").unwrap(),
            *library.get::<Finish>("clFinish").unwrap(),
        )
    };
    // SAFETY: the arrays outlive the loop, which waits for its launches.
    Box::new(move || unsafe {
        for index in 0..count {
            assert_eq!(set(kernel, 0, arrays[index % 2].0), 0);
            assert_eq!(enqueue(queue, kernel, 1, null(), &1, &1, 0, 0, 0), 0);
        }
        assert_eq!(finish(queue), 0);
    })
}
