//! As much of libcuda as it takes to open a card and allocate on it. The test builds this file.
//!
//! With `_CONCURRENT_MANAGED_ACCESS=0` the card is as under WSL 2, with some kernel always running:
//! the host faults when it touches managed memory.

#![allow(non_snake_case)]

use std::ffi::{c_char, c_int, c_void};

const CONCURRENT_MANAGED_ACCESS: c_int = 89;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const DEVICE_MAP: u32 = 2;
const INVALID_VALUE: c_int = 1;

unsafe extern "C" {
    fn mmap(_: usize, bytes: usize, access: c_int, flags: c_int, file: c_int, _: i64) -> usize;
}

fn is_concurrent() -> bool {
    std::env::var("_CONCURRENT_MANAGED_ACCESS").unwrap() == "1"
}

/// Pages whose first word says which call made them, if the host may touch them.
fn pages(bytes: usize, maker: Option<&[u8; 8]>) -> usize {
    const READ_WRITE: c_int = 3;
    const PRIVATE_ANONYMOUS: c_int = 0x22;
    let access = maker.map_or(0, |_| READ_WRITE);
    // SAFETY: the mapping is new, and is written only if it may be.
    unsafe {
        let address = mmap(0, bytes, access, PRIVATE_ANONYMOUS, -1, 0);
        maker.inspect(|&&name| (address as *mut [u8; 8]).write(name));
        address
    }
}

/// Defines functions that do as they say, and succeed.
macro_rules! succeeding {
    ($($name:ident($($parameters:tt)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameters)*) -> c_int {
            $body;
            0
        }
    )*};
}

succeeding! {
    cuInit() {}
    cuDriverGetVersion(version: &mut c_int) { *version = 12_060 }
    cuDeviceGetCount(count: &mut c_int) { *count = 1 }
    cuDeviceGet(device: &mut c_int) { *device = 0 }
    cuDeviceGetName(name: &mut c_char) { *name = 0 }
    cuDeviceTotalMem_v2(bytes: &mut usize) { *bytes = 1 << 30 }
    cuMemGetInfo_v2(free: &mut usize, total: &mut usize) { (*free, *total) = (1 << 30, 1 << 30) }
    cuDevicePrimaryCtxRetain(context: &mut usize) { *context = 8 }
    cuCtxSetCurrent() {}
    cuDeviceGetAttribute(value: &mut c_int, attribute: c_int) {
        *value = match attribute {
            CONCURRENT_MANAGED_ACCESS => is_concurrent().into(),
            COMPUTE_CAPABILITY_MAJOR => 8,
            COMPUTE_CAPABILITY_MINOR => 6,
            _ => 1024,
        }
    }
    cuMemAllocManaged(address: &mut usize, bytes: usize) {
        *address = pages(bytes, is_concurrent().then_some(b"managed "))
    }
    cuMemFree_v2(address: &[u8; 8]) { assert_eq!(address, b"managed ") }
    cuMemFreeHost(address: &[u8; 8]) { assert_eq!(address, b"pinned  ") }
}

/// Memory that kernels could not reach is refused.
#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: &mut *mut c_void, bytes: usize, flags: u32) -> c_int {
    if flags & DEVICE_MAP == 0 {
        return INVALID_VALUE;
    }
    *address = pages(bytes, Some(b"pinned  ")) as *mut c_void;
    0
}
