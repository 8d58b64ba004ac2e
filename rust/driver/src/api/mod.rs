//! The entry points, and the dispatch tables that hand them to the loader.
//!
//! An entry point only translates: handles to objects, C structures to values. The rules live with
//! the objects.

#![allow(non_snake_case, clippy::too_many_arguments)]

mod boundary;
mod device;
mod event;
mod library_calls;
mod list;
mod memory;
mod program;

use std::ffi::c_void;

use level_zero_sys::*;

use boundary::{Export, Name};

macro_rules! entry_points {
    ($($module:ident: $($function:ident)*;)*) => {
        Api {$($($function: {
            struct Function;
            impl Name for Function {
                const NAME: &str = stringify!($function);
            }
            $module::$function.export::<Function>().into()
        },)*)*}
    };
}

/// The driver's entry points, for a program that links it rather than loads it.
#[allow(
    clippy::useless_conversion,
    reason = "only the optional ones are converted"
)]
pub fn entry_points() -> Api {
    entry_points! {
        device: zeInit zeDriverGet zeDriverGetApiVersion zeDriverGetProperties
            zeDriverGetExtensionProperties zeDriverGetLastErrorDescription zeDeviceGet
            zeDeviceGetProperties zeDeviceGetComputeProperties zeDeviceGetModuleProperties
            zeDeviceGetCommandQueueGroupProperties zeDeviceGetMemoryProperties
            zeDeviceGetMemoryAccessProperties zeDeviceGetStatus;
        library_calls: zeDriverGetExtensionFunctionAddress;
        memory: zeContextCreate zeContextDestroy zeContextGetStatus zeContextMakeMemoryResident
            zeContextEvictMemory zeMemAllocShared zeMemAllocDevice zeMemAllocHost zeMemFree
            zeMemGetAllocProperties zeMemGetAddressRange;
        program: zeModuleCreate zeModuleDestroy zeModuleGetNativeBinary zeModuleGetKernelNames
            zeModuleBuildLogDestroy zeModuleBuildLogGetString zeKernelCreate zeKernelDestroy
            zeKernelSetGroupSize zeKernelSuggestGroupSize zeKernelSetArgumentValue
            zeKernelSetIndirectAccess zeKernelGetProperties;
        list: zeCommandQueueCreate zeCommandQueueDestroy zeCommandQueueExecuteCommandLists
            zeCommandQueueSynchronize zeCommandListCreate zeCommandListCreateImmediate
            zeCommandListDestroy zeCommandListClose zeCommandListReset zeCommandListHostSynchronize
            zeCommandListAppendWriteGlobalTimestamp zeCommandListAppendBarrier
            zeCommandListAppendMemoryCopy zeCommandListAppendMemoryFill
            zeCommandListAppendSignalEvent zeCommandListAppendWaitOnEvents
            zeCommandListAppendEventReset zeCommandListAppendLaunchKernel
            zeCommandListImmediateAppendCommandListsExp;
        event: zeEventPoolCreate zeEventPoolDestroy zeEventCreate zeEventDestroy zeEventHostSignal
            zeEventHostSynchronize zeEventQueryStatus zeEventHostReset zeEventQueryKernelTimestamp;
    }
}

/// # Safety
/// `slots` is null, or points to the whole of `table` as that version declares it.
unsafe fn fill(table: Table, version: ze_api_version_t, slots: *mut *const c_void) -> ze_result_t {
    if slots.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if ZE_MAJOR_VERSION(version) != 1 {
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    }
    // SAFETY: promised by the caller.
    unsafe { entry_points().fill(table, version, slots) };
    ZE_RESULT_SUCCESS
}

macro_rules! tables {
    ($($getter:ident: $table:ident,)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $getter(version: ze_api_version_t, slots: *mut *const c_void) -> ze_result_t {
            // SAFETY: the loader passes the table that goes with this function's name.
            unsafe { fill(Table::$table, version, slots) }
        }
    )*};
}

tables! {
    zeGetGlobalProcAddrTable: Global,
    zeGetDriverProcAddrTable: Driver,
    zeGetDeviceProcAddrTable: Device,
    zeGetContextProcAddrTable: Context,
    zeGetMemProcAddrTable: Mem,
    zeGetModuleProcAddrTable: Module,
    zeGetModuleBuildLogProcAddrTable: ModuleBuildLog,
    zeGetKernelProcAddrTable: Kernel,
    zeGetCommandQueueProcAddrTable: CommandQueue,
    zeGetCommandListProcAddrTable: CommandList,
    zeGetCommandListExpProcAddrTable: CommandListExp,
    zeGetEventPoolProcAddrTable: EventPool,
    zeGetEventProcAddrTable: Event,
}
