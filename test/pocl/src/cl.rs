//! The OpenCL calls that the engine makes.
//!
//! They are taken from a platform's own dispatch table, at the slots of `CL/cl_icd.h`. So no ICD
//! loader need be installed.

#![allow(non_snake_case)]

use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use oneapi_engines::{Error, Result};

/// Any OpenCL object.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Raw(pub *mut c_void);

// SAFETY: OpenCL is thread-safe, but for a kernel's arguments, which we lock.
unsafe impl Send for Raw {}
// SAFETY: as above.
unsafe impl Sync for Raw {}

impl Raw {
    pub const NULL: Self = Self(null_mut());
}

pub type Status = i32;

macro_rules! functions {
    ($([$slot:literal] $name:ident($($argument:ty),*) -> $result:ty;)*) => {
        pub struct Cl {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Cl {
            /// Fails with the name of a function that is missing.
            ///
            /// # Safety
            /// `platform` is an ICD platform of OpenCL 2.1 or later.
            pub unsafe fn of(platform: Raw) -> std::result::Result<Self, &'static str> {
                // SAFETY: such a platform starts with a pointer to a table that has these slots.
                unsafe { Ok(Self { $($name: slot::<Option<_>>(platform, $slot).ok_or(stringify!($name))?,)* }) }
            }
        }
    };
}

functions! {
    [2] clGetDeviceIDs(Raw, u64, u32, *mut Raw, *mut u32) -> Status;
    [3] clGetDeviceInfo(Raw, u32, usize, *mut c_void, *mut usize) -> Status;
    [4] clCreateContext(*const isize, u32, *const Raw, *const c_void, *mut c_void, *mut Status) -> Raw;
    [29] clReleaseProgram(Raw) -> Status;
    [30] clBuildProgram(Raw, u32, *const Raw, *const c_char, *const c_void, *mut c_void) -> Status;
    [33] clGetProgramBuildInfo(Raw, Raw, u32, usize, *mut c_void, *mut usize) -> Status;
    [34] clCreateKernel(Raw, *const c_char, *mut Status) -> Raw;
    [37] clReleaseKernel(Raw) -> Status;
    [38] clSetKernelArg(Raw, u32, usize, *const c_void) -> Status;
    [40] clGetKernelWorkGroupInfo(Raw, Raw, u32, usize, *mut c_void, *mut usize) -> Status;
    [47] clFinish(Raw) -> Status;
    [59] clEnqueueNDRangeKernel(Raw, Raw, u32, *const usize, *const usize, *const usize, u32, *const Raw, *mut Raw) -> Status;
    [123] clCreateCommandQueueWithProperties(Raw, Raw, *const u64, *mut Status) -> Raw;
    [134] clSetKernelArgSVMPointer(Raw, u32, *const c_void) -> Status;
    [138] clCreateProgramWithIL(Raw, *const c_void, usize, *mut Status) -> Raw;
    [142] clGetKernelSubGroupInfo(Raw, Raw, u32, usize, *const c_void, usize, *mut c_void, *mut usize) -> Status;
}

/// # Safety
/// `platform` is an ICD platform whose table has a `T` at `index`.
unsafe fn slot<T: Copy>(platform: Raw, index: usize) -> T {
    // SAFETY: promised by the caller.
    unsafe { *(*platform.0.cast::<*const T>()).add(index) }
}

/// Loads a vendor's library for good, and gives its first platform.
pub fn platform(path: &Path) -> Result<Raw> {
    type GetAddress = unsafe extern "C" fn(*const c_char) -> Option<GetPlatforms>;
    type GetPlatforms = unsafe extern "C" fn(u32, *mut Raw, *mut u32) -> Status;
    let failed = |error| Error::Failed(format!("cannot use {}: {error}", path.display()));
    let mut platform = Raw::NULL;
    // SAFETY: the library is PoCL, these are the signatures in `cl_khr_icd`, and there is room for
    // one platform.
    let status = unsafe {
        let library = ManuallyDrop::new(Library::new(path).map_err(failed)?);
        let address = library.get::<GetAddress>("clGetExtensionFunctionAddress");
        let get = address.map_err(failed)?(c"clIcdGetPlatformIDsKHR".as_ptr());
        get.map_or(-1, |get| get(1, &mut platform, null_mut()))
    };
    check("clIcdGetPlatformIDsKHR", status).map(|()| platform)
}

pub const DEVICE_TYPE_CPU: u64 = 1 << 1;
pub const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
pub const DEVICE_MAX_PARAMETER_SIZE: u32 = 0x1017;
pub const DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
pub const DEVICE_NAME: u32 = 0x102b;
pub const DEVICE_EXTENSIONS: u32 = 0x1030;
pub const DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: u32 = 0x103a;
pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const KERNEL_WORK_GROUP_SIZE: u32 = 0x11b0;
pub const KERNEL_LOCAL_MEM_SIZE: u32 = 0x11b2;
pub const KERNEL_PRIVATE_MEM_SIZE: u32 = 0x11b4;
pub const KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: u32 = 0x2033;

/// Turns the status of a call into a result.
#[inline]
pub fn check(call: &str, status: Status) -> Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(failure(call, status))
    }
}

#[cold]
fn failure(call: &str, status: Status) -> Error {
    let text = format!("OpenCL's {call} failed with error {status}");
    match status {
        -6..=-4 => Error::OutOfMemory(text),
        _ => Error::Failed(text),
    }
}

/// Runs an info query, which takes a buffer's size, the buffer, and a place for the size needed.
pub fn list<T: Copy + Default>(
    query: impl Fn(usize, *mut c_void, *mut usize) -> Status,
) -> Result<Vec<T>> {
    let mut bytes = 0;
    check("info query", query(0, null_mut(), &mut bytes))?;
    let mut values = vec![T::default(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        check(
            "info query",
            query(bytes, values.as_mut_ptr().cast(), null_mut()),
        )?;
    }
    Ok(values)
}

/// An info query for one integer.
pub fn number<T: Copy + Default>(
    query: impl Fn(usize, *mut c_void, *mut usize) -> Status,
) -> Result<T> {
    let mut value = T::default();
    check(
        "info query",
        query(size_of::<T>(), (&raw mut value).cast(), null_mut()),
    )?;
    Ok(value)
}

/// An info query for a string.
pub fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> Status) -> Result<String> {
    let bytes = list::<u8>(query)?;
    Ok(String::from_utf8_lossy(&bytes)
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into())
}

/// One reference to an OpenCL object.
pub struct Owned {
    pub raw: Raw,
    release: unsafe extern "C" fn(Raw) -> Status,
}

impl Owned {
    /// Runs a call that makes an object and reports through a status.
    ///
    /// # Safety
    /// `release` releases what `create` makes.
    pub unsafe fn create(
        call: &str,
        release: unsafe extern "C" fn(Raw) -> Status,
        create: impl FnOnce(*mut Status) -> Raw,
    ) -> Result<Self> {
        let mut status = 0;
        let raw = create(&mut status);
        check(call, status).map(|()| Self { raw, release })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { (self.release)(self.raw) };
    }
}
