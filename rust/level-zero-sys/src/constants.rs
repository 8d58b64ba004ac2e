//! Enumerations, flags and limits. An enumeration is a plain integer, as a driver may extend it.

use std::ffi::CStr;

macro_rules! constants {
    ($($kind:ident { $($name:ident = $value:expr,)* })*) => {
        $(pub type $kind = u32; $(pub const $name: $kind = $value;)*)*

        #[cfg(test)]
        pub(crate) const VALUES: &[(&str, u32)] = &[$($((stringify!($name), $name),)*)*];
    };
}

pub const fn ZE_MAKE_VERSION(major: u32, minor: u32) -> u32 {
    major << 16 | minor & 0xffff
}

pub const fn ZE_MAJOR_VERSION(version: u32) -> u32 {
    version >> 16
}

pub const fn ZE_MINOR_VERSION(version: u32) -> u32 {
    version & 0xffff
}

pub const ZE_MAX_DEVICE_NAME: usize = 256;
pub const ZE_MAX_EXTENSION_NAME: usize = 256;
pub const ZE_SUBGROUPSIZE_COUNT: usize = 8;

pub const ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME: &CStr =
    c"ZE_experimental_immediate_command_list_append";
pub const ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME: &CStr =
    c"ZE_extension_kernel_max_group_size_properties";
pub const ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME: &CStr =
    c"ZE_experimental_relaxed_allocation_limits";

constants! {
    ze_api_version_t {
        ZE_API_VERSION_1_0 = ZE_MAKE_VERSION(1, 0),
        ZE_API_VERSION_1_3 = ZE_MAKE_VERSION(1, 3),
        ZE_API_VERSION_1_6 = ZE_MAKE_VERSION(1, 6),
        ZE_API_VERSION_1_7 = ZE_MAKE_VERSION(1, 7),
        ZE_API_VERSION_1_9 = ZE_MAKE_VERSION(1, 9),
    }
    ze_structure_type_t {
        ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES = 0x1,
        ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES = 0x3,
        ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES = 0x4,
        ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES = 0x5,
        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES = 0x6,
        ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES = 0x7,
        ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES = 0x8,
        ZE_STRUCTURE_TYPE_CONTEXT_DESC = 0xd,
        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC = 0xe,
        ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC = 0xf,
        ZE_STRUCTURE_TYPE_EVENT_POOL_DESC = 0x10,
        ZE_STRUCTURE_TYPE_EVENT_DESC = 0x11,
        ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC = 0x15,
        ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC = 0x16,
        ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES = 0x17,
        ZE_STRUCTURE_TYPE_MODULE_DESC = 0x1b,
        ZE_STRUCTURE_TYPE_KERNEL_DESC = 0x1d,
        ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES = 0x1e,
        ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES = 0x10013,
        ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC = 0x20001,
        ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 = 0x20006,
    }
    ze_init_flags_t {
        ZE_INIT_FLAG_GPU_ONLY = 1 << 0,
        ZE_INIT_FLAG_VPU_ONLY = 1 << 1,
    }
    ze_device_type_t {
        ZE_DEVICE_TYPE_GPU = 1,
        ZE_DEVICE_TYPE_CPU = 2,
    }
    ze_device_property_flags_t {
        ZE_DEVICE_PROPERTY_FLAG_INTEGRATED = 1 << 0,
    }
    ze_device_module_flags_t {
        ZE_DEVICE_MODULE_FLAG_FP16 = 1 << 0,
        ZE_DEVICE_MODULE_FLAG_FP64 = 1 << 1,
        ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS = 1 << 2,
    }
    ze_device_fp_flags_t {
        ZE_DEVICE_FP_FLAG_DENORM = 1 << 0,
        ZE_DEVICE_FP_FLAG_INF_NAN = 1 << 1,
        ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST = 1 << 2,
        ZE_DEVICE_FP_FLAG_FMA = 1 << 5,
    }
    ze_memory_access_cap_flags_t {
        ZE_MEMORY_ACCESS_CAP_FLAG_RW = 1 << 0,
        ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC = 1 << 1,
    }
    ze_command_queue_group_property_flags_t {
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE = 1 << 0,
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY = 1 << 1,
    }
    ze_command_queue_flags_t {
        ZE_COMMAND_QUEUE_FLAG_IN_ORDER = 1 << 1,
    }
    ze_command_queue_mode_t {
        ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS = 1,
        ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS = 2,
    }
    ze_command_queue_priority_t {
        ZE_COMMAND_QUEUE_PRIORITY_NORMAL = 0,
        ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW = 1,
        ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH = 2,
    }
    ze_command_list_flags_t {
        ZE_COMMAND_LIST_FLAG_IN_ORDER = 1 << 3,
    }
    ze_event_pool_flags_t {
        ZE_EVENT_POOL_FLAG_HOST_VISIBLE = 1 << 0,
        ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP = 1 << 2,
    }
    ze_event_scope_flags_t {
        ZE_EVENT_SCOPE_FLAG_DEVICE = 1 << 1,
        ZE_EVENT_SCOPE_FLAG_HOST = 1 << 2,
    }
    ze_memory_type_t {
        ZE_MEMORY_TYPE_UNKNOWN = 0,
        ZE_MEMORY_TYPE_HOST = 1,
        ZE_MEMORY_TYPE_DEVICE = 2,
        ZE_MEMORY_TYPE_SHARED = 3,
    }
    ze_relaxed_allocation_limits_exp_flags_t {
        ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE = 1 << 0,
    }
    ze_module_format_t {
        ZE_MODULE_FORMAT_IL_SPIRV = 0,
        ZE_MODULE_FORMAT_NATIVE = 1,
    }
    ze_kernel_indirect_access_flags_t {
        ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST = 1 << 0,
        ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE = 1 << 1,
        ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED = 1 << 2,
    }
}
