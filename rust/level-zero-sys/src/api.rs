//! The entry points, and the dispatch tables through which a driver hands them out.
//!
//! One list names each function's table and slot. It serves both sides: a program reads the tables
//! of a driver, and a driver fills those of the loader. A library, once loaded, is never unloaded,
//! so an [`Api`] stays good for the life of the process.

use std::error::Error;
use std::ffi::{c_char, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::{constants::*, handles::*, result::*, structures::*};

/// A library could not serve as Level Zero.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("cannot load {path}: {reason}")]
    Open { path: PathBuf, reason: String },
    #[error("{path} lacks {function}, so it is not a usable Level Zero library")]
    Missing {
        path: PathBuf,
        function: &'static str,
    },
}

/// Where a function lies in the dispatch tables, and the version that put it there.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) table: Table,
    pub(crate) slot: usize,
    since: ze_api_version_t,
}

macro_rules! api {
    (
        $($table:ident { $([$slot:literal] $name:ident($($argument:ty),*);)* })*
        ---
        $($new_table:ident[$new_slot:literal] since $since:ident $new:ident($($new_argument:ty),*);)*
    ) => {
        /// The entry points. Those newer than API 1.3 are optional, and behind the loader even one
        /// that is present may answer that the driver does not support it.
        #[derive(Clone, Copy, Debug)]
        pub struct Api {
            $($(pub $name: unsafe extern "C" fn($($argument),*) -> ze_result_t,)*)*
            $(pub $new: Option<unsafe extern "C" fn($($new_argument),*) -> ze_result_t>,)*
        }

        /// A dispatch table, which a driver fills in its `zeGet<Table>ProcAddrTable`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Table { $($table,)* }

        impl Table {
            fn getter(self) -> &'static str {
                match self { $(Self::$table => concat!("zeGet", stringify!($table), "ProcAddrTable"),)* }
            }
        }

        #[allow(non_upper_case_globals)]
        mod entries {
            use super::*;
            $($(pub const $name: Entry = Entry {
                name: stringify!($name), table: Table::$table, slot: $slot, since: ZE_API_VERSION_1_0,
            };)*)*
            $(pub const $new: Entry = Entry {
                name: stringify!($new), table: Table::$new_table, slot: $new_slot, since: $since,
            };)*
        }

        #[cfg(test)]
        pub(crate) const ENTRIES: &[Entry] = &[$($(entries::$name,)*)* $(entries::$new,)*];

        impl Api {
            /// The name of every function.
            pub const FUNCTIONS: &[&str] = &[$($(stringify!($name),)*)* $(stringify!($new),)*];

            /// Fails with the name of a required function for which `find` gives nothing.
            #[allow(clippy::missing_transmute_annotations)]
            unsafe fn collect(find: impl Fn(Entry) -> Slot) -> Result<Self, &'static str> {
                use std::mem::transmute;
                // SAFETY: the caller finds each function by its name or slot, which fix its type.
                Ok(unsafe {
                    Self {
                        $($($name: transmute(find(entries::$name).ok_or(stringify!($name))?),)*)*
                        $($new: transmute(find(entries::$new)),)*
                    }
                })
            }

            fn addresses(&self) -> impl Iterator<Item = (Entry, *const c_void)> {
                [
                    $($((entries::$name, self.$name as _),)*)*
                    $((entries::$new, self.$new.map_or(std::ptr::null(), |function| function as _)),)*
                ]
                .into_iter()
            }
        }
    };
}

/// A function of any signature, or none.
type Slot = Option<unsafe extern "C" fn()>;

type Driver = ze_driver_handle_t;
type Device = ze_device_handle_t;
type Context = ze_context_handle_t;
type Queue = ze_command_queue_handle_t;
type List = ze_command_list_handle_t;
type Pool = ze_event_pool_handle_t;
type Event = ze_event_handle_t;
type Module = ze_module_handle_t;
type Log = ze_module_build_log_handle_t;
type Kernel = ze_kernel_handle_t;

api! {
    Global {
        [0] zeInit(ze_init_flags_t);
    }
    Driver {
        [0] zeDriverGet(*mut u32, *mut Driver);
        [1] zeDriverGetApiVersion(Driver, *mut ze_api_version_t);
        [2] zeDriverGetProperties(Driver, *mut ze_driver_properties_t);
        [4] zeDriverGetExtensionProperties(Driver, *mut u32, *mut ze_driver_extension_properties_t);
        [5] zeDriverGetExtensionFunctionAddress(Driver, *const c_char, *mut *mut c_void);
    }
    Device {
        [0] zeDeviceGet(Driver, *mut u32, *mut Device);
        [2] zeDeviceGetProperties(Device, *mut ze_device_properties_t);
        [3] zeDeviceGetComputeProperties(Device, *mut ze_device_compute_properties_t);
        [4] zeDeviceGetModuleProperties(Device, *mut ze_device_module_properties_t);
        [5] zeDeviceGetCommandQueueGroupProperties(Device, *mut u32, *mut ze_command_queue_group_properties_t);
        [6] zeDeviceGetMemoryProperties(Device, *mut u32, *mut ze_device_memory_properties_t);
        [7] zeDeviceGetMemoryAccessProperties(Device, *mut ze_device_memory_access_properties_t);
        [13] zeDeviceGetStatus(Device);
    }
    Context {
        [0] zeContextCreate(Driver, *const ze_context_desc_t, *mut Context);
        [1] zeContextDestroy(Context);
        [2] zeContextGetStatus(Context);
        [4] zeContextMakeMemoryResident(Context, Device, *mut c_void, usize);
        [5] zeContextEvictMemory(Context, Device, *mut c_void, usize);
    }
    Mem {
        [0] zeMemAllocShared(Context, *const ze_device_mem_alloc_desc_t, *const ze_host_mem_alloc_desc_t, usize, usize, Device, *mut *mut c_void);
        [1] zeMemAllocDevice(Context, *const ze_device_mem_alloc_desc_t, usize, usize, Device, *mut *mut c_void);
        [2] zeMemAllocHost(Context, *const ze_host_mem_alloc_desc_t, usize, usize, *mut *mut c_void);
        [3] zeMemFree(Context, *mut c_void);
        [4] zeMemGetAllocProperties(Context, *const c_void, *mut ze_memory_allocation_properties_t, *mut Device);
        [5] zeMemGetAddressRange(Context, *const c_void, *mut *mut c_void, *mut usize);
    }
    Module {
        [0] zeModuleCreate(Context, Device, *const ze_module_desc_t, *mut Module, *mut Log);
        [1] zeModuleDestroy(Module);
        [3] zeModuleGetNativeBinary(Module, *mut usize, *mut u8);
        [5] zeModuleGetKernelNames(Module, *mut u32, *mut *const c_char);
    }
    ModuleBuildLog {
        [0] zeModuleBuildLogDestroy(Log);
        [1] zeModuleBuildLogGetString(Log, *mut usize, *mut c_char);
    }
    Kernel {
        [0] zeKernelCreate(Module, *const ze_kernel_desc_t, *mut Kernel);
        [1] zeKernelDestroy(Kernel);
        [3] zeKernelSetGroupSize(Kernel, u32, u32, u32);
        [4] zeKernelSuggestGroupSize(Kernel, u32, u32, u32, *mut u32, *mut u32, *mut u32);
        [6] zeKernelSetArgumentValue(Kernel, u32, usize, *const c_void);
        [7] zeKernelSetIndirectAccess(Kernel, ze_kernel_indirect_access_flags_t);
        [10] zeKernelGetProperties(Kernel, *mut ze_kernel_properties_t);
    }
    CommandQueue {
        [0] zeCommandQueueCreate(Context, Device, *const ze_command_queue_desc_t, *mut Queue);
        [1] zeCommandQueueDestroy(Queue);
        [2] zeCommandQueueExecuteCommandLists(Queue, u32, *const List, ze_fence_handle_t);
        [3] zeCommandQueueSynchronize(Queue, u64);
    }
    CommandList {
        [0] zeCommandListCreate(Context, Device, *const ze_command_list_desc_t, *mut List);
        [1] zeCommandListCreateImmediate(Context, Device, *const ze_command_queue_desc_t, *mut List);
        [2] zeCommandListDestroy(List);
        [3] zeCommandListClose(List);
        [4] zeCommandListReset(List);
        [5] zeCommandListAppendWriteGlobalTimestamp(List, *mut u64, Event, u32, *const Event);
        [6] zeCommandListAppendBarrier(List, Event, u32, *const Event);
        [8] zeCommandListAppendMemoryCopy(List, *mut c_void, *const c_void, usize, Event, u32, *const Event);
        [9] zeCommandListAppendMemoryFill(List, *mut c_void, *const c_void, usize, usize, Event, u32, *const Event);
        [18] zeCommandListAppendSignalEvent(List, Event);
        [19] zeCommandListAppendWaitOnEvents(List, u32, *const Event);
        [20] zeCommandListAppendEventReset(List, Event);
        [22] zeCommandListAppendLaunchKernel(List, Kernel, *const ze_group_count_t, Event, u32, *const Event);
    }
    CommandListExp {}
    EventPool {
        [0] zeEventPoolCreate(Context, *const ze_event_pool_desc_t, u32, *const Device, *mut Pool);
        [1] zeEventPoolDestroy(Pool);
    }
    Event {
        [0] zeEventCreate(Pool, *const ze_event_desc_t, *mut Event);
        [1] zeEventDestroy(Event);
        [2] zeEventHostSignal(Event);
        [3] zeEventHostSynchronize(Event, u64);
        [4] zeEventQueryStatus(Event);
        [5] zeEventHostReset(Event);
        [6] zeEventQueryKernelTimestamp(Event, *mut ze_kernel_timestamp_result_t);
    }
    ---
    Driver[6] since ZE_API_VERSION_1_6 zeDriverGetLastErrorDescription(Driver, *mut *const c_char);
    CommandList[28] since ZE_API_VERSION_1_6 zeCommandListHostSynchronize(List, u64);
    CommandListExp[1] since ZE_API_VERSION_1_9 zeCommandListImmediateAppendCommandListsExp(List, u32, *const List, Event, u32, *const Event);
}

impl Api {
    /// Takes the functions that Intel's loader exports. A bare file name is searched for.
    ///
    /// # Safety
    /// Loading runs the library's code, and its `ze` functions must be Level Zero's.
    pub unsafe fn from_loader(path: &Path) -> Result<Self, LoadError> {
        // SAFETY: the caller vouches for the library, which is never unloaded.
        unsafe { Self::load(path, |library, entry| Some(*library.get(entry.name).ok()?)) }
    }

    /// Takes the functions from a driver's dispatch tables, with no loader in between.
    ///
    /// # Safety
    /// As for [`Self::from_loader`].
    pub unsafe fn from_driver(path: &Path) -> Result<Self, LoadError> {
        type Getter = unsafe extern "C" fn(ze_api_version_t, *mut Slot) -> ze_result_t;
        let find = |library: &Library, entry: Entry| {
            // Far longer than any table, even from a driver that ignores the version asked for.
            let mut table = [None; 512];
            // SAFETY: every table getter has this signature, and writes only its table.
            let result = unsafe {
                library.get::<Getter>(entry.table.getter()).ok()?(
                    ZE_API_VERSION_1_9,
                    table.as_mut_ptr(),
                )
            };
            table[entry.slot].filter(|_| result == ZE_RESULT_SUCCESS)
        };
        // SAFETY: the caller vouches for the library.
        unsafe { Self::load(path, find) }
    }

    unsafe fn load(path: &Path, find: impl Fn(&Library, Entry) -> Slot) -> Result<Self, LoadError> {
        // SAFETY: the caller vouches for the library.
        let library = unsafe { Library::new(path) }.map_err(|error| LoadError::Open {
            path: path.into(),
            reason: error.source().unwrap_or(&error).to_string(),
        })?;
        let library = std::mem::ManuallyDrop::new(library);
        // SAFETY: `find` goes by name or by slot.
        unsafe { Self::collect(|entry| find(&library, entry)) }.map_err(|function| {
            LoadError::Missing {
                path: path.into(),
                function,
            }
        })
    }

    /// A driver's side: writes these functions to their slots, as far as `version` has them.
    ///
    /// # Safety
    /// `slots` points to the whole of `table`, as `ze_ddi.h` of that version declares it.
    pub unsafe fn fill(&self, table: Table, version: ze_api_version_t, slots: *mut *const c_void) {
        for (entry, address) in self.addresses() {
            if entry.table == table && entry.since <= version {
                // SAFETY: the table has had this slot since `entry.since`.
                unsafe { slots.add(entry.slot).write(address) };
            }
        }
    }
}
