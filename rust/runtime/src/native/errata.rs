//! Where Intel's driver does what Level Zero does not lead one to expect. No query reveals these,
//! so they are told from the kind of device and the driver's build number. docs/intel.md has the
//! sources.

use level_zero_sys::*;

const INTEL: u32 = 0x8086;
/// Intel's driver reports this plus its build number, the third part of a release such as
/// 25.13.33276.
const FIRST_VERSION: u32 = 0x0103_0000;
const RELEASE_25_05: u32 = 32_567;
const RELEASE_25_13: u32 = 33_276;

/// What the runtime must work around on one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Errata {
    /// The driver moves shared memory to the host from a handler of SIGSEGV.
    pub handles_page_faults: bool,
    /// It installs that handler again whenever a submission moves shared memory to the device.
    pub reinstalls_handler: bool,
    /// A list that is appended to an immediate one does not wait for the work before it.
    pub batches_overtake: bool,
    /// Up to this many bytes, the driver copies between host and device memory on the calling
    /// thread, after waiting without limit for all earlier work. It does not after a barrier with a
    /// signal.
    pub blocking_copy_bytes: u64,
}

impl Errata {
    pub fn of(device: &ze_device_properties_t, driver_version: u32) -> Self {
        let is_intel_gpu = device.vendorId == INTEL && device.r#type == ZE_DEVICE_TYPE_GPU;
        let is_discrete = is_intel_gpu && device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0;
        let build = driver_version.saturating_sub(FIRST_VERSION);
        Self {
            handles_page_faults: is_discrete,
            reinstalls_handler: is_discrete && build < RELEASE_25_05,
            batches_overtake: is_intel_gpu && build < RELEASE_25_13,
            blocking_copy_bytes: if is_discrete { 64 << 10 } else { 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_overtake_on_intels_gpus_before_release_25_13() {
        let overtakes = |vendor, r#type, build: u32| {
            let device = ze_device_properties_t {
                vendorId: vendor,
                r#type,
                ..Default::default()
            };
            Errata::of(&device, 0x0103_0000 + build).batches_overtake
        };
        assert!(overtakes(0x8086, ZE_DEVICE_TYPE_GPU, 32_961));
        assert!(!overtakes(0x8086, ZE_DEVICE_TYPE_GPU, 33_276));
        assert!(!overtakes(0x8086, ZE_DEVICE_TYPE_CPU, 0));
        assert!(!overtakes(0x10de, ZE_DEVICE_TYPE_GPU, 0));
    }
}
