//! Devices, which are numbered from 0, and their pools.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use crate::arguments::{give_away, invalid, required, text, write_sized};
use crate::error::{Error, guard};
use crate::process::{runtime, runtime_without_guard};

/// What a device is and can do.
#[repr(C)]
pub struct oneapi_device_info_t {
    /// Its name, ending in a NUL.
    pub name: [c_char; 256],
    /// Bytes of device memory.
    pub memory: u64,
    /// Nanoseconds in one tick of a time stamp.
    pub tick_ns: u64,
    /// How many low bits of a time stamp count.
    pub timestamp_bits: u32,
    /// The PCI vendor.
    pub vendor: u32,
    /// The driver's Level Zero version, as major and minor.
    pub api_version: [u32; 2],
    /// The driver's own version.
    pub driver_version: u32,
    /// The most items in a group.
    pub max_items: u32,
    /// The most items along each dimension of a group.
    pub max_items_per_dim: [u32; 3],
    /// The most groups along each dimension of a launch.
    pub max_groups: [u32; 3],
    /// Bytes of local memory for a group.
    pub local_memory: u32,
    /// How many groups can run side by side, at least.
    pub compute_units: u32,
    /// The widest sub-group.
    pub sub_group_size: u32,
    /// Whether it is a CPU.
    pub is_cpu: bool,
    /// Whether kernels may use 16-bit floats.
    pub float16: bool,
    /// Whether kernels may use 64-bit floats.
    pub float64: bool,
    /// Whether its driver can batch launches.
    pub batching: bool,
    /// How many 32-bit floats one instruction works on.
    pub simd_width: u32,
}

/// How a device's memory stands, in bytes.
#[repr(C)]
pub struct oneapi_memory_usage_t {
    /// What live allocations occupy.
    pub used: u64,
    /// What the runtime holds of the driver.
    pub reserved: u64,
    /// The most that it will hold.
    pub limit: u64,
}

/// How many devices there are. With none, the error says why.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_device_count(count: Option<&mut MaybeUninit<u32>>) -> *mut Error {
    guard(|| {
        required(count, "count")?.write(runtime()?.device_count());
        Ok(())
    })
}

/// What a device is and can do. `size` is `sizeof *info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_device_info(
    device: u32,
    info: *mut oneapi_device_info_t,
    size: usize,
) -> *mut Error {
    guard(|| {
        let about = runtime()?.properties(device)?;
        let mut name = [0; 256];
        for (to, byte) in name[..255].iter_mut().zip(about.name.bytes()) {
            *to = byte as c_char;
        }
        let value = oneapi_device_info_t {
            name,
            memory: about.memory,
            tick_ns: about.tick_ns,
            timestamp_bits: about.timestamp_bits,
            vendor: about.vendor,
            api_version: about.api_version,
            driver_version: about.driver_version,
            max_items: about.max_items,
            max_items_per_dim: about.max_items_per_dim,
            max_groups: about.max_groups,
            local_memory: about.local_memory,
            compute_units: about.compute_units,
            sub_group_size: about.sub_group_size,
            is_cpu: about.is_cpu,
            float16: about.float16,
            float64: about.float64,
            batching: about.batching,
            simd_width: about.simd_width,
        };
        // SAFETY: the crate's contract.
        unsafe { write_sized(value, info, size) }
    })
}

/// The numbers in a field of Level Zero's properties of a device. `name` is `driver.`, `device.`,
/// `compute.`, `module.` or `memory.`, and then the field's name. An array has a number for each
/// element, and a `memory.` field one for each memory. `values` lives as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_device_field(
    device: u32,
    name: *const c_char,
    values: Option<&mut MaybeUninit<*const u64>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *mut Error {
    guard(|| {
        let (values, count) = (required(values, "values")?, required(count, "count")?);
        // SAFETY: the crate's contract.
        let name = unsafe { text(name, "name") }?.to_string_lossy();
        let field = runtime()?.properties(device)?.fields.get(&*name);
        let field = field.ok_or_else(|| invalid(format!("a device has no field {name:?}")))?;
        values.write(field.as_ptr());
        count.write(field.len());
        Ok(())
    })
}

/// How a device's memory stands. `size` is `sizeof *usage`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_device_memory_usage(
    device: u32,
    usage: *mut oneapi_memory_usage_t,
    size: usize,
) -> *mut Error {
    guard(|| {
        let now = runtime()?.memory_usage(device)?;
        let value = oneapi_memory_usage_t {
            used: now.used,
            reserved: now.reserved,
            limit: now.limit,
        };
        // SAFETY: the crate's contract.
        unsafe { write_sized(value, usage, size) }
    })
}

/// Returns every slab that is empty and idle to the driver.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_device_trim(device: u32) -> *mut Error {
    guard(|| Ok(runtime()?.trim(device)?))
}

/// Trims once no freed memory is under unfinished work. May answer that it would block.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_device_reclaim(device: u32) -> *mut Error {
    guard(|| Ok(runtime()?.reclaim(device)?))
}

/// Takes the oldest print buffer that a wait has collected from a device's kernels. `records` is
/// null if there is none, and is otherwise the caller's to `free`.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_device_take_output(
    device: u32,
    records: Option<&mut MaybeUninit<*mut c_void>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> *mut Error {
    guard(|| {
        let records = required(records, "records")?.write(std::ptr::null_mut());
        let size = required(size, "size")?.write(0);
        if let Some(output) = runtime_without_guard()?.take_output(device)? {
            *records = give_away(&output);
            *size = output.len();
        }
        Ok(())
    })
}
