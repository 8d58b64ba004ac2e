//! What a device is and can do, asked once.

use std::ffi::CStr;

use level_zero_sys::*;

use super::errata::Errata;
use super::fields::{Fields, fields};
use super::{Driver, call, enumerate, text};
use crate::error::{Error, Result};

/// What a device is and can do.
#[derive(Clone, Debug)]
pub struct Properties {
    /// The device's name.
    pub name: String,
    /// The PCI vendor.
    pub vendor: u32,
    /// Whether it is a CPU, whose kernels want few barriers and long groups.
    pub is_cpu: bool,
    /// Whether it shares the host's memory, rather than having its own.
    pub is_integrated: bool,
    /// Whether kernels may use atomic operations on host memory.
    pub host_atomics: bool,
    /// Whether kernels may use 16-bit floats.
    pub float16: bool,
    /// Whether kernels may use 64-bit floats.
    pub float64: bool,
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
    /// How many 32-bit floats one instruction works on.
    pub simd_width: u32,
    /// Bytes of device memory.
    pub memory: u64,
    /// Nanoseconds in one tick of a time stamp.
    pub tick_ns: u64,
    /// How many low bits of a time stamp count.
    pub timestamp_bits: u32,
    /// The driver's Level Zero version, as major and minor.
    pub api_version: [u32; 2],
    /// The driver's own version.
    pub driver_version: u32,
    /// Whether a regular list can be appended to an immediate one.
    pub batching: bool,
    /// Whether lists can be made to run in order.
    pub in_order: bool,
    /// The same and more, as Level Zero names it.
    pub fields: Fields,
    /// Tells apart any two devices or drivers that would build a module differently.
    pub(crate) build_identity: String,
    pub(crate) max_allocation: u64,
    pub(crate) max_fill_pattern: usize,
    pub(crate) compute_ordinal: u32,
    /// The group of queues that only copy, or else the one that computes.
    pub(crate) copy_ordinal: u32,
    pub(crate) kernel_group_limits: bool,
    pub(crate) errata: Errata,
}

impl Properties {
    pub(crate) fn query(driver: &Driver, device: ze_device_handle_t) -> Result<Self> {
        let mut api = 0;
        let mut about = ze_driver_properties_t::default();
        let mut core = ze_device_properties_t::default();
        let mut compute = ze_device_compute_properties_t::default();
        let mut module = ze_device_module_properties_t::default();
        let mut access = ze_device_memory_access_properties_t::default();
        // SAFETY: the handles are live, and each result has its own structure or sized buffer.
        let (memories, groups) = unsafe {
            call!(driver, zeDriverGetApiVersion(driver.handle, &mut api))?;
            call!(driver, zeDriverGetProperties(driver.handle, &mut about))?;
            call!(driver, zeDeviceGetProperties(device, &mut core))?;
            call!(driver, zeDeviceGetComputeProperties(device, &mut compute))?;
            call!(driver, zeDeviceGetModuleProperties(device, &mut module))?;
            call!(
                driver,
                zeDeviceGetMemoryAccessProperties(device, &mut access)
            )?;
            (
                enumerate(|n, items| call!(driver, zeDeviceGetMemoryProperties(device, n, items)))?,
                enumerate(|n, items| {
                    call!(
                        driver,
                        zeDeviceGetCommandQueueGroupProperties(device, n, items)
                    )
                })?,
            )
        };
        let name = text(&core.name).trim().to_owned();
        // The loader also finds neural processors, which take no SPIR-V.
        let general = matches!(core.r#type, ZE_DEVICE_TYPE_GPU | ZE_DEVICE_TYPE_CPU);
        let ordinal = groups
            .iter()
            .position(|group| group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0)
            .filter(|_| general)
            .ok_or_else(|| Error::NoDevice(format!("{name} cannot run kernels")))?;
        let only_copies = |group: &ze_command_queue_group_properties_t| {
            group.flags == ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY && group.numQueues > 0
        };
        let errata = Errata::of(&core, about.driverVersion);
        let extensions = driver.extensions()?;
        let has = |name: &CStr| extensions.iter().any(|e| e.as_bytes() == name.to_bytes());
        let appends_lists = has(ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME)
            && (driver.api().zeCommandListImmediateAppendCommandListsExp).is_some();
        Ok(Self {
            // Not the driver's UUID, which Intel's driver makes from the clock.
            build_identity: format!(
                "{name} {:x}:{:x} {} {:x?} {}",
                core.vendorId,
                core.deviceId,
                about.driverVersion,
                module.nativeKernelSupported.id,
                module.flags,
            ),
            name,
            vendor: core.vendorId,
            is_cpu: core.r#type == ZE_DEVICE_TYPE_CPU,
            is_integrated: core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0,
            host_atomics: access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC != 0,
            float16: module.flags & ZE_DEVICE_MODULE_FLAG_FP16 != 0,
            float64: module.flags & ZE_DEVICE_MODULE_FLAG_FP64 != 0,
            max_items: compute.maxTotalGroupSize,
            max_items_per_dim: [
                compute.maxGroupSizeX,
                compute.maxGroupSizeY,
                compute.maxGroupSizeZ,
            ],
            max_groups: [
                compute.maxGroupCountX,
                compute.maxGroupCountY,
                compute.maxGroupCountZ,
            ],
            local_memory: compute.maxSharedLocalMemory,
            compute_units: (core.numSlices * core.numSubslicesPerSlice).max(1),
            simd_width: core.physicalEUSimdWidth.max(1),
            sub_group_size: compute.subGroupSizes.into_iter().fold(1, u32::max),
            memory: memories.iter().map(|memory| memory.totalSize).sum(),
            tick_ns: core.timerResolution,
            timestamp_bits: core.timestampValidBits,
            api_version: [ZE_MAJOR_VERSION(api), ZE_MINOR_VERSION(api)],
            driver_version: about.driverVersion,
            batching: appends_lists && !errata.batches_overtake,
            // Older drivers accept the in-order flag and ignore it, so no trial can tell.
            in_order: appends_lists || api >= ZE_API_VERSION_1_7,
            fields: fields(&about, &core, &compute, &module, &memories),
            max_allocation: core.maxMemAllocSize,
            max_fill_pattern: groups[ordinal].maxMemoryFillPatternSize,
            compute_ordinal: ordinal as u32,
            copy_ordinal: groups.iter().position(only_copies).unwrap_or(ordinal) as u32,
            errata,
            kernel_group_limits: has(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME),
        })
    }
}
