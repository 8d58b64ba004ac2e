//! A device with its own context, and whether it still works.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use level_zero_sys::*;

use super::{Block, Driver, MemoryKind, Properties, call, page_faults, release};
use crate::error::{Error, Result};

/// How often a host that is kept waiting asks whether the device still works.
pub(super) const STATUS_PERIOD: Duration = Duration::from_millis(200);

/// A device with its own context. Everything else is made from one, which therefore lives for ever.
pub struct Context {
    pub(super) driver: Driver,
    pub(super) device: ze_device_handle_t,
    pub(super) handle: ze_context_handle_t,
    /// The device's number, from 0.
    pub index: u32,
    pub properties: Properties,
    /// Why the device can no longer be used.
    ended: OnceLock<Error>,
    /// How many blocks were freed. While this stands still, an address names one allocation.
    pub(super) frees: AtomicU64,
    pub(super) events: AtomicU64,
    created: Instant,
    /// In which [`STATUS_PERIOD`] since then the device's status was last asked for.
    status_asked: AtomicU64,
}

impl Context {
    pub fn create(
        driver: Driver,
        device: ze_device_handle_t,
        properties: Properties,
        index: u32,
    ) -> Result<&'static Self> {
        let (description, mut handle) = Default::default();
        // SAFETY: the driver is live, and the pointers are to locals.
        unsafe {
            call!(
                driver,
                zeContextCreate(driver.handle, &description, &mut handle)
            )
        }?;
        let context: &Self = Box::leak(Box::new(Self {
            driver,
            device,
            handle,
            index,
            properties,
            ended: OnceLock::new(),
            frees: AtomicU64::new(0),
            events: AtomicU64::new(0),
            created: Instant::now(),
            status_asked: AtomicU64::new(0),
        }));
        (context.settle_page_faults()).inspect_err(|_| context.destroy())?;
        Ok(context)
    }

    /// Has the driver install its handler now, while the program expects it and
    /// `containing_handlers` is watching, and never again.
    fn settle_page_faults(&'static self) -> Result {
        let errata = self.properties.errata;
        if errata.handles_page_faults {
            // It does so at the first shared allocation.
            Block::new(self, MemoryKind::Shared, 1, 1)?;
        }
        if errata.reinstalls_handler && !page_faults::prevent_reinstalling() {
            return Err(Error::NoDevice(format!(
                "the driver of {} would break this program's handler of page faults; install \
                 release 25.05 or later",
                self.properties.name
            )));
        }
        Ok(())
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    pub(super) fn api(&self) -> &Api {
        self.driver.api()
    }

    #[inline]
    pub(super) fn check(&self, call: &'static str, result: ze_result_t) -> Result {
        match result {
            ZE_RESULT_SUCCESS => Ok(()),
            ZE_RESULT_ERROR_DEVICE_LOST => {
                let _ = self.ended.set(Error::DeviceLost);
                Err(Error::DeviceLost)
            }
            _ => Err(self.driver.failure(call, result)),
        }
    }

    /// Fails once the device is lost or the runtime has shut down.
    #[inline]
    pub fn usable(&self) -> Result {
        self.ended.get().map_or(Ok(()), |end| Err(end.clone()))
    }

    /// For a host that has found work unfinished: fails if it will never finish.
    ///
    /// After a reset of the GPU, Intel's driver goes on answering that events are not ready. It
    /// looks for a hang only within one long wait, and ours are short. Asking costs a system call
    /// for each engine, so it is done once in a period.
    pub fn check_status(&self) -> Result {
        let period = (self.created.elapsed().as_millis() / STATUS_PERIOD.as_millis()) as u64;
        let is_due = self.status_asked.load(Relaxed) < period
            && self.status_asked.fetch_max(period, Relaxed) < period;
        if is_due {
            // SAFETY: a device's handle lives as long as the process.
            // A loss is remembered, and any other failure only means that the driver cannot tell.
            let _ = unsafe { call!(self, zeDeviceGetStatus(self.device)) };
        }
        match self.is_lost() {
            true => Err(Error::DeviceLost),
            false => Ok(()),
        }
    }

    pub fn is_lost(&self) -> bool {
        self.ended.get() == Some(&Error::DeviceLost)
    }

    /// Refuses all further work.
    pub fn end(&self) {
        let _ = self.ended.set(Error::SHUT_DOWN);
    }

    /// Changes whenever memory goes back to the driver.
    pub fn memory_epoch(&self) -> u64 {
        self.frees.load(Relaxed)
    }

    pub fn live_events(&self) -> u64 {
        self.events.load(Relaxed)
    }

    /// Destroys the context, after everything that was made from it.
    pub fn destroy(&self) {
        self.end();
        // SAFETY: the handle is live, and `end` keeps later calls away from it.
        unsafe { release!(self, zeContextDestroy(self.handle)) }
    }

    /// Destroys an object for a `Drop`, which has nobody to tell of a failure.
    ///
    /// # Safety
    /// `destroy` must be safe to call, and to call again if it fails.
    pub(super) unsafe fn release(&self, call: &'static str, destroy: impl Fn(&Api) -> ze_result_t) {
        // A passing failure, such as a lack of host memory, need not leak the object.
        let destroyed = (self.check(call, destroy(self.api())))
            .or_else(|_| self.check(call, destroy(self.api())));
        debug_assert!(
            destroyed.is_ok() || self.usable().is_err() || std::thread::panicking(),
            "{destroyed:?}"
        );
    }
}
