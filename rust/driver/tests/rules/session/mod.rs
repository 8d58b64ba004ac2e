//! A thin, safe way for a test to speak Level Zero.
//!
//! What makes an object must succeed, and the object is destroyed at the end if the test has not
//! done so. Everything else gives its result, for the test to judge.

mod commands;

use std::ffi::{CStr, CString, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

pub use level_zero_sys::*;
use oneapi_testkit::{assemble, driver_path};

pub type List = ze_command_list_handle_t;
pub type Event = ze_event_handle_t;
pub type Kernel = ze_kernel_handle_t;
pub type Module = ze_module_handle_t;

pub const NO_EVENT: Event = Event::NULL;
pub const FOR_EVER: u64 = u64::MAX;
pub const KERNELS: &str = include_str!("kernels.spvasm");

/// Calls an entry point.
macro_rules! ze {
    ($session:expr, $function:ident $(.$unwrap:ident())? ($($argument:expr),* $(,)?)) => {{
        let function = $session.api.$function $(.$unwrap())?;
        // SAFETY: the tests pass pointers that are null or good, and the driver checks the rest.
        #[allow(unused_unsafe)]
        unsafe { function($($argument),*) }
    }};
}
pub(crate) use ze;

/// The address of some `u64`s.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Array(pub usize);

impl Array {
    pub fn at(self, byte: usize) -> *mut c_void {
        (self.0 + byte) as *mut c_void
    }

    pub fn read<const N: usize>(self) -> [u64; N] {
        // SAFETY: the tests read only shared memory that they allocated.
        unsafe { self.at(0).cast::<[u64; N]>().read_volatile() }
    }
}

type Undo = Box<dyn Fn(&Session) -> ze_result_t + Send>;

pub struct Session {
    pub api: Api,
    pub driver: ze_driver_handle_t,
    pub device: ze_device_handle_t,
    pub context: ze_context_handle_t,
    undo: Mutex<Vec<Undo>>,
}

impl Session {
    /// The driver, through the loader if the environment names one; no device or context yet.
    pub fn of_driver() -> Self {
        // SAFETY: both libraries are Level Zero's.
        let api = unsafe {
            match std::env::var_os("ONEAPI_LOADER_LIBRARY").filter(|path| !path.is_empty()) {
                Some(loader) => Api::from_loader(&PathBuf::from(loader)),
                None => Api::from_driver(&driver_path()),
            }
        };
        Self::of_api(api.unwrap())
    }

    pub fn of_api(api: Api) -> Self {
        let (driver, device, context) = Default::default();
        let mut z = Self {
            api,
            driver,
            device,
            context,
            undo: Mutex::default(),
        };
        assert_eq!(ze!(z, zeInit(0)), ZE_RESULT_SUCCESS);
        assert_eq!(
            ze!(z, zeDriverGet(&mut 1, &mut z.driver)),
            ZE_RESULT_SUCCESS
        );
        z
    }

    pub fn new() -> Self {
        Self::of_driver().opened()
    }

    /// Takes the first device, and makes a context.
    pub fn opened(mut self) -> Self {
        let mut device = ze_device_handle_t::NULL;
        self.ok(ze!(self, zeDeviceGet(self.driver, &mut 1, &mut device)));
        assert!(!device.is_null(), "{}", self.description());
        self.device = device;
        self.context = self.make(
            |out| ze!(self, zeContextCreate(self.driver, &Default::default(), out)),
            |z, context| ze!(z, zeContextDestroy(context)),
        );
        self
    }

    pub fn description(&self) -> String {
        let mut text = null();
        assert_eq!(
            ze!(
                self,
                zeDriverGetLastErrorDescription.unwrap()(self.driver, &mut text)
            ),
            ZE_RESULT_SUCCESS
        );
        // SAFETY: the driver gave a C string.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }

    #[track_caller]
    pub fn ok(&self, result: ze_result_t) {
        assert_eq!(result, ZE_RESULT_SUCCESS, "{}", self.description());
    }

    /// Checks a refusal's result, by its short name, and a part of its description.
    #[track_caller]
    pub fn refused(&self, result: ze_result_t, name: &str, words: &str) {
        let description = self.description();
        assert_eq!(Some(result), ze_result_t::from_name(name), "{description}");
        assert!(
            description.contains(words),
            "{description:?} lacks {words:?}"
        );
    }

    #[track_caller]
    pub fn make<T: Copy + Default + Send + 'static>(
        &self,
        create: impl FnOnce(&mut T) -> ze_result_t,
        destroy: fn(&Self, T) -> ze_result_t,
    ) -> T {
        let mut made = T::default();
        self.ok(create(&mut made));
        self.undo
            .lock()
            .unwrap()
            .push(Box::new(move |z| destroy(z, made)));
        made
    }

    #[track_caller]
    pub fn allocate(&self, allocate: impl FnOnce(*mut *mut c_void) -> ze_result_t) -> Array {
        Array(self.make(
            |out: &mut usize| allocate(std::ptr::from_mut(out).cast()),
            |z, address| z.free(Array(address)),
        ))
    }

    /// Shared memory that holds `values`.
    pub fn array(&self, values: &[u64]) -> Array {
        let (device, host, bytes) = (Default::default(), Default::default(), size_of_val(values));
        let array = self.allocate(|out| {
            ze!(
                self,
                zeMemAllocShared(self.context, &device, &host, bytes, 0, self.device, out)
            )
        });
        // SAFETY: it was just allocated with this size.
        unsafe {
            array
                .at(0)
                .cast::<u64>()
                .copy_from(values.as_ptr(), values.len())
        };
        array
    }

    pub fn device_memory(&self, bytes: usize) -> Array {
        self.allocate(|out| {
            ze!(
                self,
                zeMemAllocDevice(
                    self.context,
                    &Default::default(),
                    bytes,
                    0,
                    self.device,
                    out
                )
            )
        })
    }

    pub fn free(&self, array: Array) -> ze_result_t {
        ze!(self, zeMemFree(self.context, array.at(0)))
    }

    pub fn immediate_with(&self, desc: ze_command_queue_desc_t) -> List {
        self.make(
            |out| {
                ze!(
                    self,
                    zeCommandListCreateImmediate(self.context, self.device, &desc, out)
                )
            },
            Self::destroy_list,
        )
    }

    /// An in-order immediate list.
    pub fn immediate(&self) -> List {
        self.immediate_with(ze_command_queue_desc_t {
            flags: ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
            ..Default::default()
        })
    }

    pub fn regular_with(&self, flags: ze_command_list_flags_t) -> List {
        let desc = ze_command_list_desc_t {
            flags,
            ..Default::default()
        };
        self.make(
            |out| {
                ze!(
                    self,
                    zeCommandListCreate(self.context, self.device, &desc, out)
                )
            },
            Self::destroy_list,
        )
    }

    /// An in-order regular list.
    pub fn regular(&self) -> List {
        self.regular_with(ZE_COMMAND_LIST_FLAG_IN_ORDER)
    }

    pub fn destroy_list(&self, list: List) -> ze_result_t {
        ze!(self, zeCommandListDestroy(list))
    }

    pub fn queue(&self) -> ze_command_queue_handle_t {
        self.make(
            |out| {
                ze!(
                    self,
                    zeCommandQueueCreate(self.context, self.device, &Default::default(), out)
                )
            },
            |z, queue| ze!(z, zeCommandQueueDestroy(queue)),
        )
    }

    pub fn pool(&self, flags: ze_event_pool_flags_t, count: u32) -> ze_event_pool_handle_t {
        let desc = ze_event_pool_desc_t {
            flags,
            count,
            ..Default::default()
        };
        self.make(
            |out| ze!(self, zeEventPoolCreate(self.context, &desc, 0, null(), out)),
            |z, pool| ze!(z, zeEventPoolDestroy(pool)),
        )
    }

    pub fn event_in(&self, pool: ze_event_pool_handle_t, index: u32) -> Event {
        let desc = ze_event_desc_t {
            index,
            ..Default::default()
        };
        self.make(
            |out| ze!(self, zeEventCreate(pool, &desc, out)),
            |z, event| ze!(z, zeEventDestroy(event)),
        )
    }

    /// Host-visible events.
    pub fn events<const N: usize>(&self) -> [Event; N] {
        let pool = self.pool(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, N as u32);
        std::array::from_fn(|index| self.event_in(pool, index as u32))
    }

    pub fn try_module(
        &self,
        format: ze_module_format_t,
        bytes: &[u8],
        flags: &CStr,
    ) -> Result<Module, ze_result_t> {
        let (inputSize, pInputModule, pBuildFlags) = (bytes.len(), bytes.as_ptr(), flags.as_ptr());
        let desc = ze_module_desc_t {
            format,
            inputSize,
            pInputModule,
            pBuildFlags,
            ..Default::default()
        };
        let mut module = Module::NULL;
        match ze!(
            self,
            zeModuleCreate(self.context, self.device, &desc, &mut module, null_mut())
        ) {
            ZE_RESULT_SUCCESS => {
                self.undo
                    .lock()
                    .unwrap()
                    .push(Box::new(move |z| ze!(z, zeModuleDestroy(module))));
                Ok(module)
            }
            failure => Err(failure),
        }
    }

    pub fn module(&self) -> Module {
        let module = self.try_module(ZE_MODULE_FORMAT_IL_SPIRV, &assemble(KERNELS), c"");
        module.unwrap_or_else(|result| panic!("{result}: {}", self.description()))
    }

    pub fn native_binary(&self, module: Module) -> Vec<u8> {
        let mut length = 0;
        self.ok(ze!(
            self,
            zeModuleGetNativeBinary(module, &mut length, null_mut())
        ));
        let mut binary = vec![0; length];
        self.ok(ze!(
            self,
            zeModuleGetNativeBinary(module, &mut length, binary.as_mut_ptr())
        ));
        binary
    }

    pub fn max_items(&self, kernel: Kernel) -> u32 {
        let mut largest = ze_kernel_max_group_size_properties_ext_t::default();
        let mut properties = ze_kernel_properties_t {
            pNext: (&raw mut largest).cast(),
            ..Default::default()
        };
        self.ok(ze!(self, zeKernelGetProperties(kernel, &mut properties)));
        assert_eq!(
            largest.maxGroupSize,
            properties.maxSubgroupSize * properties.maxNumSubgroups
        );
        largest.maxGroupSize
    }

    pub fn kernel_of(&self, module: Module, name: &str) -> Kernel {
        let name = CString::new(name).unwrap();
        let desc = ze_kernel_desc_t {
            pKernelName: name.as_ptr(),
            ..Default::default()
        };
        self.make(
            |out| ze!(self, zeKernelCreate(module, &desc, out)),
            |z, kernel| ze!(z, zeKernelDestroy(kernel)),
        )
    }

    pub fn kernel(&self, name: &str) -> Kernel {
        self.kernel_of(self.module(), name)
    }
}

impl Drop for Session {
    /// Objects hold each other in any order, so this goes round until nothing more can go. What is
    /// left over, the leak checker reports.
    fn drop(&mut self) {
        let mut left = std::mem::take(self.undo.get_mut().unwrap());
        left.reverse();
        loop {
            let before = left.len();
            left.retain(|undo| undo(self) == ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
            if left.len() == before {
                break;
            }
        }
        assert!(
            left.is_empty() || std::thread::panicking(),
            "{}",
            self.description()
        );
    }
}
