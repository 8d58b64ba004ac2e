//! Chooses the engine. Only one is started, and only as many are tried as it takes.

use oneapi_settings::{DeviceChoice, Settings};

use super::{Device, cpu, cuda, null};

/// Gives its devices, or says why those that the machine has cannot be used.
pub type Engine = fn(&Settings) -> Result<Vec<Box<dyn Device>>, String>;

const CUDA: (&str, Engine) = ("no NVIDIA device", cuda::devices);
const CPU: (&str, Engine) = ("no CPU device", cpu::devices);
const NULL: (&str, Engine) = ("no null device", null::devices);

/// The devices of the first engine that starts, and why those before it did not.
pub fn select(settings: &Settings) -> (Vec<Box<dyn Device>>, Vec<String>) {
    let engines: &[_] = match settings.device {
        DeviceChoice::Auto => &[CUDA, CPU],
        DeviceChoice::Cuda => &[CUDA],
        DeviceChoice::Cpu => &[CPU],
        DeviceChoice::Null => &[NULL],
        DeviceChoice::Intel => {
            return (
                Vec::new(),
                vec!["ONEAPI_DEVICE is intel, which the portable driver does not serve".into()],
            );
        }
    };
    let mut remarks = Vec::new();
    for (lack, start) in engines {
        match start(settings) {
            Ok(devices) if devices.is_empty() => remarks.push(format!("{lack} was found")),
            Ok(devices) => return (devices, remarks),
            Err(reason) => remarks.push(format!("{lack}: {reason}")),
        }
    }
    (Vec::new(), remarks)
}
