//! Loading Level Zero, and the drivers behind it.

use std::ffi::CStr;
use std::path::Path;

use level_zero_sys::*;

use super::{call, enumerate, text};
use crate::error::{Error, Result};

/// The shared library that drivers come from.
#[derive(Clone, Copy, Debug)]
pub enum DriverSource<'a> {
    /// Intel's loader, which finds the drivers.
    Loader(&'a Path),
    /// One driver.
    Driver(&'a Path),
}

/// A started driver.
#[derive(Clone, Copy)]
pub struct Driver {
    api: Api,
    pub(super) handle: ze_driver_handle_t,
    pub(super) translate_handle: Option<zelLoaderTranslateHandle>,
}

impl Driver {
    /// Loads a library and starts its drivers. [`Error::NoDevice`] means that it did not load.
    pub fn start(source: DriverSource) -> Result<Vec<Self>> {
        // SAFETY: the path is the system's loader, our own driver, or the user's express choice.
        let api = unsafe {
            match source {
                DriverSource::Loader(path) => Api::from_loader(path),
                DriverSource::Driver(path) => Api::from_driver(path),
            }
        };
        let api = api.map_err(|error| Error::NoDevice(error.to_string()))?;
        let translate_handle = match source {
            // SAFETY: it has just been loaded.
            DriverSource::Loader(path) => unsafe { handle_translator(path) },
            DriverSource::Driver(_) => None,
        };
        let with = |handle| Self {
            api,
            handle,
            translate_handle,
        };
        let none = with(ze_driver_handle_t::NULL);
        // SAFETY: `zeInit` takes no pointer, and `enumerate` sizes the buffer.
        let handles = unsafe {
            call!(none, zeInit(0))?;
            enumerate(|count, items| call!(none, zeDriverGet(count, items)))?
        };
        Ok(handles.into_iter().map(with).collect())
    }

    pub(super) fn api(&self) -> &Api {
        &self.api
    }

    #[inline]
    pub(super) fn check(&self, call: &'static str, result: ze_result_t) -> Result {
        if result == ZE_RESULT_SUCCESS {
            Ok(())
        } else {
            Err(self.failure(call, result))
        }
    }

    #[cold]
    pub(super) fn failure(&self, call: &'static str, result: ze_result_t) -> Error {
        let detail = self
            .last_description()
            .map(|description| format!(": {description}"));
        Error::Driver {
            call,
            result,
            detail: detail.unwrap_or_default(),
        }
    }

    /// What the driver last had to say to this thread.
    pub fn last_description(&self) -> Option<String> {
        let describe = self.api.zeDriverGetLastErrorDescription?;
        let mut description = std::ptr::null();
        // SAFETY: the handle is checked, and the text is copied before this thread's next call.
        let description = unsafe {
            let given = !self.handle.is_null()
                && describe(self.handle, &mut description) == ZE_RESULT_SUCCESS
                && !description.is_null();
            given.then(|| CStr::from_ptr(description).to_string_lossy())?
        };
        (!description.is_empty()).then(|| description.trim().to_owned())
    }

    /// The driver's devices.
    pub fn devices(&self) -> Result<Vec<ze_device_handle_t>> {
        // SAFETY: the handle is live, and `enumerate` sizes the buffer.
        enumerate(|count, items| unsafe { call!(self, zeDeviceGet(self.handle, count, items)) })
    }

    pub(super) fn extensions(&self) -> Result<Vec<String>> {
        // SAFETY: the handle is live, and `enumerate` sizes the buffer.
        let extensions = enumerate(|count, items| unsafe {
            call!(
                self,
                zeDriverGetExtensionProperties(self.handle, count, items)
            )
        })?;
        Ok(extensions.iter().map(|e| text(&e.name)).collect())
    }
}
