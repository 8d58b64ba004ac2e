//! Entry points of the driver's own extension, which puts a library's call in a list.

use std::ffi::{CStr, c_char, c_void};

use level_zero_sys::{self as ze, *};
use oneapi_engines::{Batch, Command, LibraryCall};

use super::boundary::{Export, In, Name, Out};
use super::device::check_driver;
use crate::device::{self, Device};
use crate::list::LISTS;
use crate::order::{Action, Events, Operation};
use crate::refusal::{Result, refuse};

/// The extension's name, unless the device imitates one of Intel's, whose driver lacks it.
pub fn extension() -> Option<&'static CStr> {
    (!device::is_discrete()).then_some(ZEX_LIBRARY_CALLS_NAME)
}

pub fn zeDriverGetExtensionFunctionAddress(
    driver: ze_driver_handle_t,
    name: In<c_char>,
    address: Out<*mut c_void>,
) -> Result<()> {
    check_driver(driver)?;
    let name = name.text()?.to_string_lossy();
    macro_rules! offer {
        ($function:ident) => {
            if name == stringify!($function) && extension().is_some() {
                struct Function;
                impl Name for Function {
                    const NAME: &str = stringify!($function);
                }
                let function: ze::$function = $function.export::<Function>();
                return address.set(function as *mut c_void);
            }
        };
    }
    offer!(zexCommandListAppendLibraryCall);
    offer!(zexDeviceGetCudaContext);
    refuse!(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "no extension has a function {name}"
    )
}

fn zexCommandListAppendLibraryCall(
    list: ze_command_list_handle_t,
    function: Option<zex_library_call_t>,
    first: usize,
    second: usize,
) -> Result<()> {
    let Some(function) = function else {
        refuse!(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the function is null");
    };
    let words = [first, second];
    let action = Action::Run(Batch {
        commands: &[Command::Call(LibraryCall { function, words })],
        arguments: &[],
    });
    let events = Events::default();
    (LISTS.claim(list.0)?).append(Operation { action, events }, 0, |_| ())
}

fn zexDeviceGetCudaContext(device: ze_device_handle_t, context: Out<*mut c_void>) -> Result<()> {
    context.set_with(|| Ok(Device::get(device)?.engine.cuda_context()?))
}
