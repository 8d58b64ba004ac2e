//! Descriptors and properties. `Default` zeroes one and sets its `stype`.

use std::ffi::{c_char, c_void};

use crate::constants::*;

/// A structure that starts like [`ze_base_desc_t`].
///
/// # Safety
/// It does, and `STYPE` marks this type and no other.
pub unsafe trait Structure {
    const STYPE: ze_structure_type_t;

    fn stype(&self) -> ze_structure_type_t;
}

macro_rules! structures {
    ($($name:ident $(($stype:ident, $next:ty))? { $($field:ident: $kind:ty,)* })*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Debug)]
            pub struct $name {
                $(pub stype: ze_structure_type_t, pub pNext: $next,)?
                $(pub $field: $kind,)*
            }

            $(
                // SAFETY: the two fields come first, just above.
                unsafe impl Structure for $name {
                    const STYPE: ze_structure_type_t = $stype;

                    fn stype(&self) -> ze_structure_type_t {
                        self.stype
                    }
                }
            )?

            impl Default for $name {
                #[allow(clippy::needless_update)]
                fn default() -> Self {
                    // SAFETY: every field is made of integers and raw pointers.
                    Self { $(stype: $stype,)? ..unsafe { std::mem::zeroed() } }
                }
            }
        )*

        /// Each structure's size, and each of its fields' offset and size.
        #[cfg(test)]
        pub(crate) const LAYOUTS: &[(&str, usize, &[(&str, usize, usize)])] = &[$((
            stringify!($name),
            size_of::<$name>(),
            &[$((stringify!($field), std::mem::offset_of!($name, $field), size_of::<$kind>())),*],
        )),*];
    };
}

/// The `pNext` of a descriptor.
type In = *const c_void;
/// The `pNext` of properties, which the driver fills.
type Out = *mut c_void;

structures! {
    ze_base_desc_t {
        stype: ze_structure_type_t,
        pNext: In,
    }
    ze_driver_uuid_t {
        id: [u8; 16],
    }
    ze_driver_properties_t(ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, Out) {
        uuid: ze_driver_uuid_t,
        driverVersion: u32,
    }
    ze_driver_extension_properties_t {
        name: [c_char; ZE_MAX_EXTENSION_NAME],
        version: u32,
    }
    ze_device_uuid_t {
        id: [u8; 16],
    }
    ze_device_properties_t(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, Out) {
        r#type: ze_device_type_t,
        vendorId: u32,
        deviceId: u32,
        flags: ze_device_property_flags_t,
        subdeviceId: u32,
        coreClockRate: u32,
        maxMemAllocSize: u64,
        maxHardwareContexts: u32,
        maxCommandQueuePriority: u32,
        numThreadsPerEU: u32,
        physicalEUSimdWidth: u32,
        numEUsPerSubslice: u32,
        numSubslicesPerSlice: u32,
        numSlices: u32,
        timerResolution: u64,
        timestampValidBits: u32,
        kernelTimestampValidBits: u32,
        uuid: ze_device_uuid_t,
        name: [c_char; ZE_MAX_DEVICE_NAME],
    }
    ze_device_compute_properties_t(ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES, Out) {
        maxTotalGroupSize: u32,
        maxGroupSizeX: u32,
        maxGroupSizeY: u32,
        maxGroupSizeZ: u32,
        maxGroupCountX: u32,
        maxGroupCountY: u32,
        maxGroupCountZ: u32,
        maxSharedLocalMemory: u32,
        numSubGroupSizes: u32,
        subGroupSizes: [u32; ZE_SUBGROUPSIZE_COUNT],
    }
    ze_native_kernel_uuid_t {
        id: [u8; 16],
    }
    ze_device_module_properties_t(ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, Out) {
        spirvVersionSupported: u32,
        flags: ze_device_module_flags_t,
        fp16flags: ze_device_fp_flags_t,
        fp32flags: ze_device_fp_flags_t,
        fp64flags: ze_device_fp_flags_t,
        maxArgumentsSize: u32,
        printfBufferSize: u32,
        nativeKernelSupported: ze_native_kernel_uuid_t,
    }
    ze_command_queue_group_properties_t(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, Out) {
        flags: ze_command_queue_group_property_flags_t,
        maxMemoryFillPatternSize: usize,
        numQueues: u32,
    }
    ze_device_memory_properties_t(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, Out) {
        flags: u32,
        maxClockRate: u32,
        maxBusWidth: u32,
        totalSize: u64,
        name: [c_char; ZE_MAX_DEVICE_NAME],
    }
    ze_device_memory_access_properties_t(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES, Out) {
        hostAllocCapabilities: ze_memory_access_cap_flags_t,
        deviceAllocCapabilities: ze_memory_access_cap_flags_t,
        sharedSingleDeviceAllocCapabilities: ze_memory_access_cap_flags_t,
        sharedCrossDeviceAllocCapabilities: ze_memory_access_cap_flags_t,
        sharedSystemAllocCapabilities: ze_memory_access_cap_flags_t,
    }
    ze_context_desc_t(ZE_STRUCTURE_TYPE_CONTEXT_DESC, In) {
        flags: u32,
    }
    ze_command_queue_desc_t(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, In) {
        ordinal: u32,
        index: u32,
        flags: ze_command_queue_flags_t,
        mode: ze_command_queue_mode_t,
        priority: ze_command_queue_priority_t,
    }
    ze_command_list_desc_t(ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, In) {
        commandQueueGroupOrdinal: u32,
        flags: ze_command_list_flags_t,
    }
    ze_event_pool_desc_t(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, In) {
        flags: ze_event_pool_flags_t,
        count: u32,
    }
    ze_event_desc_t(ZE_STRUCTURE_TYPE_EVENT_DESC, In) {
        index: u32,
        signal: ze_event_scope_flags_t,
        wait: ze_event_scope_flags_t,
    }
    ze_kernel_timestamp_data_t {
        kernelStart: u64,
        kernelEnd: u64,
    }
    ze_kernel_timestamp_result_t {
        global: ze_kernel_timestamp_data_t,
        context: ze_kernel_timestamp_data_t,
    }
    ze_device_mem_alloc_desc_t(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, In) {
        flags: u32,
        ordinal: u32,
    }
    ze_host_mem_alloc_desc_t(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, In) {
        flags: u32,
    }
    ze_relaxed_allocation_limits_exp_desc_t(ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, In) {
        flags: ze_relaxed_allocation_limits_exp_flags_t,
    }
    ze_memory_allocation_properties_t(ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, Out) {
        r#type: ze_memory_type_t,
        id: u64,
        pageSize: u64,
    }
    ze_module_constants_t {
        numConstants: u32,
        pConstantIds: *const u32,
        pConstantValues: *const *const c_void,
    }
    ze_module_desc_t(ZE_STRUCTURE_TYPE_MODULE_DESC, In) {
        format: ze_module_format_t,
        inputSize: usize,
        pInputModule: *const u8,
        pBuildFlags: *const c_char,
        pConstants: *const ze_module_constants_t,
    }
    ze_kernel_desc_t(ZE_STRUCTURE_TYPE_KERNEL_DESC, In) {
        flags: u32,
        pKernelName: *const c_char,
    }
    ze_kernel_uuid_t {
        kid: [u8; 16],
        mid: [u8; 16],
    }
    ze_kernel_properties_t(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, Out) {
        numKernelArgs: u32,
        requiredGroupSizeX: u32,
        requiredGroupSizeY: u32,
        requiredGroupSizeZ: u32,
        requiredNumSubGroups: u32,
        requiredSubgroupSize: u32,
        maxSubgroupSize: u32,
        maxNumSubgroups: u32,
        localMemSize: u32,
        privateMemSize: u32,
        spillMemSize: u32,
        uuid: ze_kernel_uuid_t,
    }
    ze_kernel_max_group_size_properties_ext_t(ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES, Out) {
        maxGroupSize: u32,
    }
    ze_group_count_t {
        groupCountX: u32,
        groupCountY: u32,
        groupCountZ: u32,
    }
}
