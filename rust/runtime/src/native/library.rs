//! A call of another library, such as BLAS, as one command of a list.
//!
//! Intel's libraries append to the list themselves, so they are simply called at that point. The
//! portable driver has an extension instead, by which it calls the library back.
//!
//! Either way a call reports failure as a kernel does, by a *site* in its fault word. This module hands
//! out a site for each message, and turns it back into that message.

use std::ffi::{CStr, CString, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;
use parking_lot::Mutex;

use super::{Address, Context, Driver, NativeHandles, call};
use crate::error::{Error, Result};

/// Which libraries can work on a device's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Those that compute on the host.
    Host,
    /// NVIDIA's, in the `CUcontext` with this address.
    Cuda(usize),
    /// Intel's, with the Level Zero driver, device and context that have these addresses.
    LevelZero([usize; 3]),
}

/// Where a library's call must put its work.
#[derive(Clone, Copy, Debug)]
pub enum Destination {
    /// Nowhere: it computes on this thread, and has finished when it returns.
    Host,
    /// On this `CUstream`, whose context is current.
    Cuda(*mut c_void),
    /// On the list or queue among these handles.
    LevelZero(NativeHandles),
}

/// What a library's call does. An error is the message that the program will be thrown.
///
/// It may run on any thread, never on the null device, and once for each replay of a graph. The
/// runtime may be holding its locks meanwhile, so it must not call the runtime.
pub type RoutineFn = dyn Fn(Destination, &[Address]) -> Result<(), String> + Send + Sync;

/// How calls reach one device.
#[derive(Clone, Copy)]
pub struct LibraryInterface {
    pub platform: Platform,
    append: Option<zexCommandListAppendLibraryCall>,
}

impl LibraryInterface {
    pub fn query(context: &Context) -> Result<Self> {
        let (driver, device) = (&context.driver, context.device);
        let is_ours = |name: &String| name.as_bytes() == ZEX_LIBRARY_CALLS_NAME.to_bytes();
        if !driver.extensions()?.iter().any(is_ours) {
            let handles = [driver.handle.0, device.0, context.handle.0];
            let platform = Platform::LevelZero(handles.map(<*mut _>::expose_provenance));
            let append = None;
            return Ok(Self { platform, append });
        }
        let device = ze_device_handle_t(driver.own_handle(ZEL_HANDLE_DEVICE, device.0)?);
        let mut cuda = null_mut();
        // SAFETY: each function has the type of its name, and the device is live.
        let append = unsafe {
            let get: zexDeviceGetCudaContext = driver.function(c"zexDeviceGetCudaContext")?;
            context.check("zexDeviceGetCudaContext", get(device, &mut cuda))?;
            Some(driver.function(c"zexCommandListAppendLibraryCall")?)
        };
        let platform = match cuda.expose_provenance() {
            0 => Platform::Host,
            address => Platform::Cuda(address),
        };
        Ok(Self { platform, append })
    }
}

impl Driver {
    /// # Safety
    /// `F` is the type of the extension's function of that name.
    unsafe fn function<F>(&self, name: &CStr) -> Result<F> {
        let mut address = null_mut();
        // SAFETY: the handle is live, and the caller vouches for the type.
        unsafe {
            call!(
                self,
                zeDriverGetExtensionFunctionAddress(self.handle, name.as_ptr(), &mut address)
            )?;
            Ok(std::mem::transmute_copy(&address))
        }
    }

    /// The driver's own handle behind one that may be the loader's.
    fn own_handle(&self, kind: u32, handle: *mut c_void) -> Result<*mut c_void> {
        let mut own = handle;
        if let Some(translate) = self.translate_handle {
            // SAFETY: the handle is live, and of that kind.
            let result = unsafe { translate(kind, handle, &mut own) };
            self.check("zelLoaderTranslateHandle", result)?;
        }
        Ok(own)
    }
}

/// A routine with its arguments. The timeline keeps it until it has run.
pub struct LibraryCall {
    pub name: CString,
    pub interface: LibraryInterface,
    pub routine: Box<RoutineFn>,
    pub addresses: Vec<Address>,
}

impl LibraryCall {
    /// Whether it can go in a regular list. Otherwise it needs an immediate list or a queue.
    pub fn can_be_recorded(&self) -> bool {
        self.interface.append.is_some()
    }

    /// Puts the call on the list or queue among `handles`, which must suit it.
    pub(super) fn append(
        &self,
        context: &Context,
        handles: NativeHandles,
        fault: Address,
    ) -> Result {
        let Some(append) = self.interface.append else {
            self.run(Destination::LevelZero(handles), fault);
            return Ok(());
        };
        let list = (context.driver).own_handle(ZEL_HANDLE_COMMAND_LIST, handles.list)?;
        let (list, call) = (ze_command_list_handle_t(list), ptr::from_ref(self));
        // SAFETY: the caller is the list's one appender, and the timeline keeps the call and the word.
        let result = unsafe {
            append(
                list,
                Some(call_back),
                call.expose_provenance(),
                fault.0 as usize,
            )
        };
        context.check("zexCommandListAppendLibraryCall", result)
    }

    fn run(&self, destination: Destination, fault: Address) {
        let run = AssertUnwindSafe(|| (self.routine)(destination, &self.addresses));
        let outcome = catch_unwind(run).unwrap_or_else(|_| Err("a bug in oneAPIRs".into()));
        if let Err(problem) = outcome {
            let site = site_of(format!("{} failed: {problem}", self.name.to_string_lossy()));
            // SAFETY: a fault word is aligned, in host memory, and this call's until it has ended.
            unsafe { AtomicU64::from_ptr(fault.pointer().cast()) }.store(site, Relaxed);
        }
    }
}

/// # Safety
/// `call` is the address of a live [`LibraryCall`], and `fault` that of its fault word.
unsafe extern "C" fn call_back(call: usize, fault: usize, stream: *mut c_void) {
    // SAFETY: promised by the caller.
    let call = unsafe { &*ptr::with_exposed_provenance::<LibraryCall>(call) };
    let destination = match stream.is_null() {
        true => Destination::Host,
        false => Destination::Cuda(stream),
    };
    call.run(destination, Address(fault as u64));
}

/// Each message with which a call has failed, once. The site of the first is `FIRST_SITE`.
static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// An arbitrary number, which no kernel is likely to choose.
const FIRST_SITE: u64 = u64::from_be_bytes(*b"call\0\0\0\0");

fn site_of(message: String) -> u64 {
    let mut messages = MESSAGES.lock();
    let index = messages.iter().position(|known| *known == message);
    let index = index.unwrap_or_else(|| {
        messages.push(message);
        messages.len() - 1
    });
    FIRST_SITE + index as u64
}

/// The error that a site in a fault word stands for, be it a kernel's or a call's.
pub fn fault_error(site: u64) -> Error {
    let index = site.wrapping_sub(FIRST_SITE) as usize;
    let message = MESSAGES.lock().get(index).cloned();
    message.map_or(Error::KernelFault(site), Error::Library)
}
