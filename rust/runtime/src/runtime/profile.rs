//! Starting and ending a profile.

use super::Runtime;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::profile::Profile;

impl Runtime {
    /// Starts to profile a device's streams.
    pub fn begin_profile(&self, device: u32) -> Result {
        let device = self.device(device)?;
        let profiler = &device.services.profiler;
        if !profiler.is_on() {
            // The end of an earlier profile may have been given up.
            await_stamps(device)?;
            if profiler.start() {
                return Ok(());
            }
        }
        Err(Error::InvalidState("the device is already being profiled"))
    }

    /// Ends a device's profile, and gives it once the work that it timed is done.
    pub fn end_profile(&self, device: u32) -> Result<Profile> {
        let device = self.device(device)?;
        await_stamps(device)?;
        let profile = device.services.profiler.take();
        profile.ok_or(Error::InvalidState("the device is not being profiled"))
    }
}

/// Stops the profiler, and passes once the device has written all its time stamps.
fn await_stamps(device: &Device) -> Result {
    let last = device.services.profiler.stop().into_iter();
    for work in last.filter_map(|place| device.lanes.work_at(place)) {
        if !work.poll()? {
            return Err(work.would_block());
        }
    }
    Ok(())
}
