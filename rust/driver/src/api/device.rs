//! Entry points for the driver and its devices.
//!
//! The driver is always there, so that it can be asked why it has no device. The engine starts in
//! `zeDeviceGet`.

use std::ffi::{CStr, c_char};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use level_zero_sys::*;

use super::boundary::Out;
use crate::device::{self, Device, Discovery};
use crate::program::fingerprint;
use crate::refusal::{self, Result, require};
use crate::table::Kind;
use crate::{discrete, fault};

fn driver() -> ze_driver_handle_t {
    ze_driver_handle_t(Kind::Driver.handle(0))
}

pub fn check_driver(handle: ze_driver_handle_t) -> Result<()> {
    if handle == driver() {
        Ok(())
    } else {
        Err(Kind::Driver.unknown(handle.0))
    }
}

/// As much of `text` as fits before the closing zero.
fn c_array<const N: usize>(text: &[u8]) -> [c_char; N] {
    std::array::from_fn(|index| {
        text.get(index)
            .filter(|_| index + 1 < N)
            .map_or(0, |&byte| byte as c_char)
    })
}

fn uuid(high: u64, low: u64) -> [u8; 16] {
    (u128::from(high) << 64 | u128::from(low)).to_be_bytes()
}

pub fn zeInit(flags: ze_init_flags_t) -> Result<()> {
    require!(
        flags & !(ZE_INIT_FLAG_GPU_ONLY | ZE_INIT_FLAG_VPU_ONLY) == 0,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "{flags:#x} are not initialisation flags"
    );
    Ok(())
}

pub fn zeDriverGet(count: Out<u32>, drivers: Out<ze_driver_handle_t>) -> Result<()> {
    drivers.list(count, [driver()].into_iter())
}

pub fn zeDriverGetApiVersion(
    driver: ze_driver_handle_t,
    version: Out<ze_api_version_t>,
) -> Result<()> {
    check_driver(driver)?;
    version.set(if device::is_legacy() {
        ZE_API_VERSION_1_3
    } else {
        ZE_API_VERSION_1_9
    })
}

pub fn zeDriverGetProperties(
    driver: ze_driver_handle_t,
    out: Out<ze_driver_properties_t>,
) -> Result<()> {
    /// Intel's driver has another UUID in each process, so nothing may count on a lasting one.
    static INSTANCE: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
    check_driver(driver)?;
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|number| number.parse().unwrap_or(0_u32));
    out.fill(|_| ze_driver_properties_t {
        uuid: ze_driver_uuid_t {
            id: uuid(u64::from_be_bytes(*b"portable"), *INSTANCE),
        },
        driverVersion: match device::is_discrete() {
            true => discrete::driver_version(),
            false => major << 24 | minor << 16 | patch,
        },
        ..Default::default()
    })
}

pub fn zeDriverGetExtensionProperties(
    driver: ze_driver_handle_t,
    count: Out<u32>,
    out: Out<ze_driver_extension_properties_t>,
) -> Result<()> {
    check_driver(driver)?;
    let mut names: Vec<&CStr> = vec![ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME];
    names.extend((!device::is_legacy()).then_some(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME));
    names.extend(device::appends_lists().then_some(ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME));
    names.extend(super::library_calls::extension());
    let extension = |name: &CStr| ze_driver_extension_properties_t {
        name: c_array(name.to_bytes()),
        version: ZE_MAKE_VERSION(1, 0),
    };
    out.list(count, names.into_iter().map(extension))
}

/// Every profile has this, though API 1.3 does not: a refusal is of little use without it.
pub fn zeDriverGetLastErrorDescription(
    driver: ze_driver_handle_t,
    text: Out<*const c_char>,
) -> Result<()> {
    check_driver(driver)?;
    text.set(refusal::description_pointer())
}

/// Leaves, as the last description, why engines were passed over.
pub fn zeDeviceGet(
    driver: ze_driver_handle_t,
    count: Out<u32>,
    out: Out<ze_device_handle_t>,
) -> Result<()> {
    check_driver(driver)?;
    let discovery = Discovery::get();
    refusal::describe(&discovery.remarks);
    out.list(count, discovery.devices.iter().map(Device::handle))
}

pub fn zeDeviceGetProperties(
    device: ze_device_handle_t,
    out: Out<ze_device_properties_t>,
) -> Result<()> {
    let device = Device::get(device)?;
    let properties = &device.properties;
    out.fill(|stype| ze_device_properties_t {
        r#type: if properties.is_cpu {
            ZE_DEVICE_TYPE_CPU
        } else {
            ZE_DEVICE_TYPE_GPU
        },
        vendorId: properties.vendor,
        flags: if properties.is_cpu {
            ZE_DEVICE_PROPERTY_FLAG_INTEGRATED
        } else {
            0
        },
        coreClockRate: properties.clock_rate,
        maxMemAllocSize: device.max_allocation(),
        maxHardwareContexts: 1 << 16,
        numThreadsPerEU: properties.threads_per_unit,
        physicalEUSimdWidth: properties.simd_width,
        numEUsPerSubslice: 1,
        numSubslicesPerSlice: properties.compute_units,
        numSlices: 1,
        // Ticks a second since API 1.2, and nanoseconds a tick before.
        timerResolution: if stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 {
            1_000_000_000
        } else {
            1
        },
        timestampValidBits: 64,
        kernelTimestampValidBits: 64,
        uuid: ze_device_uuid_t {
            id: uuid(fingerprint(properties), device.index as u64),
        },
        name: c_array(properties.name.as_bytes()),
        ..Default::default()
    })
}

pub fn zeDeviceGetComputeProperties(
    device: ze_device_handle_t,
    out: Out<ze_device_compute_properties_t>,
) -> Result<()> {
    let properties = &Device::get(device)?.properties;
    let [maxGroupSizeX, maxGroupSizeY, maxGroupSizeZ] = properties.max_items_per_dim;
    let [maxGroupCountX, maxGroupCountY, maxGroupCountZ] = properties.max_groups;
    let sizes = &properties.sub_group_sizes;
    out.fill(|_| ze_device_compute_properties_t {
        maxTotalGroupSize: properties.max_items,
        maxGroupSizeX,
        maxGroupSizeY,
        maxGroupSizeZ,
        maxGroupCountX,
        maxGroupCountY,
        maxGroupCountZ,
        maxSharedLocalMemory: properties.local_memory,
        numSubGroupSizes: sizes.len().min(ZE_SUBGROUPSIZE_COUNT) as u32,
        subGroupSizes: std::array::from_fn(|index| sizes.get(index).copied().unwrap_or(0)),
        ..Default::default()
    })
}

pub fn zeDeviceGetModuleProperties(
    device: ze_device_handle_t,
    out: Out<ze_device_module_properties_t>,
) -> Result<()> {
    const IEEE: ze_device_fp_flags_t = ZE_DEVICE_FP_FLAG_DENORM
        | ZE_DEVICE_FP_FLAG_INF_NAN
        | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST
        | ZE_DEVICE_FP_FLAG_FMA;
    let properties = &Device::get(device)?.properties;
    let when = |present: bool, flags: u32| if present { flags } else { 0 };
    out.fill(|_| ze_device_module_properties_t {
        spirvVersionSupported: ZE_MAKE_VERSION(1, 4),
        flags: ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS
            | when(properties.float16, ZE_DEVICE_MODULE_FLAG_FP16)
            | when(properties.float64, ZE_DEVICE_MODULE_FLAG_FP64),
        fp16flags: when(properties.float16, IEEE),
        fp32flags: IEEE,
        fp64flags: when(properties.float64, IEEE),
        maxArgumentsSize: properties.max_argument_bytes,
        nativeKernelSupported: ze_native_kernel_uuid_t {
            id: uuid(0, fingerprint(properties)),
        },
        ..Default::default()
    })
}

pub fn zeDeviceGetCommandQueueGroupProperties(
    device: ze_device_handle_t,
    count: Out<u32>,
    out: Out<ze_command_queue_group_properties_t>,
) -> Result<()> {
    let group = ze_command_queue_group_properties_t {
        flags: ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
            | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
        maxMemoryFillPatternSize: Device::get(device)?.properties.max_fill_pattern,
        numQueues: 1,
        ..Default::default()
    };
    let copying = ze_command_queue_group_properties_t {
        flags: ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
        ..group
    };
    let groups = [group, copying].into_iter().take(device::queue_groups());
    out.list_with(count, groups, |out, group| out.fill(|_| group))
}

pub fn zeDeviceGetMemoryProperties(
    device: ze_device_handle_t,
    count: Out<u32>,
    out: Out<ze_device_memory_properties_t>,
) -> Result<()> {
    let memory = ze_device_memory_properties_t {
        totalSize: Device::get(device)?.properties.memory,
        name: c_array(b"global"),
        ..Default::default()
    };
    out.list_with(count, [memory].into_iter(), |out, memory| {
        out.fill(|_| memory)
    })
}

pub fn zeDeviceGetMemoryAccessProperties(
    device: ze_device_handle_t,
    out: Out<ze_device_memory_access_properties_t>,
) -> Result<()> {
    const ALL: u32 = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    Device::get(device)?;
    out.fill(|_| ze_device_memory_access_properties_t {
        hostAllocCapabilities: match device::is_discrete() {
            true => ZE_MEMORY_ACCESS_CAP_FLAG_RW,
            false => ALL,
        },
        deviceAllocCapabilities: ALL,
        sharedSingleDeviceAllocCapabilities: ALL,
        ..Default::default()
    })
}

pub fn zeDeviceGetStatus(device: ze_device_handle_t) -> Result<()> {
    Device::get(device)?;
    fault::look_for_hang()
}
