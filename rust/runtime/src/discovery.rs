//! Finding the devices, and keeping the reason for each one that was passed over.
//!
//! Intel's loader is asked first, for Intel GPUs. If it has none, the portable driver is opened
//! directly, so the default device needs no loader. Past this module nobody knows which answered.
//! Discrete GPUs come before integrated ones, whichever drivers they have.

use std::path::Path;

use level_zero_sys::{ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, ZE_RESULT_ERROR_UNINITIALIZED};
use oneapi_settings::{DeviceChoice, Settings};

use crate::error::{Error, Result};
use crate::native::{Context, Driver, DriverSource, Properties, containing_handlers};

const SYSTEM_LOADER: &str = "libze_loader.so.1";

/// The devices to use, and what to tell a user who expected others.
#[derive(Default)]
pub struct Found {
    pub contexts: Vec<&'static Context>,
    pub notes: Vec<String>,
}

pub fn discover(settings: &Settings, portable_driver: &Path) -> Result<Found> {
    let mut found = Found::default();
    if let Some(loader) = &settings.loader_library {
        found.search(DriverSource::Loader(loader));
    } else {
        if matches!(settings.device, DeviceChoice::Auto | DeviceChoice::Intel) {
            let installed = settings.installed("loader");
            let installed = installed.map(|prefix| prefix.join("lib").join(SYSTEM_LOADER));
            let installed = installed.filter(|path| path.exists());
            let loader = installed.as_deref().unwrap_or(SYSTEM_LOADER.as_ref());
            found.search(DriverSource::Loader(loader));
        }
        if found.contexts.is_empty() && settings.device != DeviceChoice::Intel {
            found.search(DriverSource::Driver(portable_driver));
        }
    }
    if found.contexts.is_empty() {
        let notes = found.notes.join("\n");
        return Err(Error::NoDevice(format!(
            "no device could be started.\n{notes}"
        )));
    }
    Ok(found)
}

impl Found {
    fn search(&mut self, source: DriverSource) {
        containing_handlers(|| match Driver::start(source) {
            Ok(drivers) if drivers.is_empty() => {
                self.notes.push(format!("{source:?} offers no driver."));
            }
            Ok(drivers) => self.open(drivers),
            Err(error) => self
                .notes
                .push(explain(source, &error, render_node_is_locked())),
        });
    }

    fn open(&mut self, drivers: Vec<Driver>) {
        let mut candidates = Vec::new();
        for driver in drivers {
            let devices = driver.devices().unwrap_or_else(|error| {
                self.notes
                    .push(format!("A driver gave no devices: {error}."));
                Vec::new()
            });
            self.notes.extend(driver.last_description());
            for device in devices {
                let properties = self.note_failure(Properties::query(&driver, device));
                candidates.extend(properties.map(|properties| (driver, device, properties)));
            }
        }
        candidates.sort_by_key(|(.., properties)| properties.is_integrated);
        for (driver, device, properties) in candidates {
            let index = self.contexts.len() as u32;
            let context = self.note_failure(Context::create(driver, device, properties, index));
            self.contexts.extend(context);
        }
    }

    fn note_failure<T>(&mut self, step: Result<T>) -> Option<T> {
        let note = |error| self.notes.push(format!("A device did not start: {error}."));
        step.map_err(note).ok()
    }
}

fn explain(source: DriverSource, error: &Error, locked_out: bool) -> String {
    let result = match error {
        Error::Driver { result, .. } => Some(*result),
        _ => None,
    };
    match (source, result) {
        (DriverSource::Driver(_), _) => format!("The portable driver did not start: {error}."),
        (_, None) => format!(
            "No Intel GPU, as there is no Level Zero loader ({error}). \
             To use one, install Intel's GPU driver and libze1."
        ),
        (_, Some(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)) => NO_PERMISSION.into(),
        // Intel's driver does not say when it was kept out; it just finds nothing.
        (_, Some(ZE_RESULT_ERROR_UNINITIALIZED)) if locked_out => NO_PERMISSION.into(),
        (_, Some(_)) => format!(
            "No Intel GPU, as the Level Zero loader found no working driver ({error}). \
             To use one, install libze-intel-gpu1."
        ),
    }
}

const NO_PERMISSION: &str = "No Intel GPU, as this user has no permission for the device. \
                             Join the group that owns /dev/dri/renderD*, usually `render`.";

fn render_node_is_locked() -> bool {
    let nodes = std::fs::read_dir("/dev/dri")
        .into_iter()
        .flatten()
        .flatten();
    nodes
        .filter(|node| node.file_name().as_encoded_bytes().starts_with(b"renderD"))
        .filter_map(|node| std::fs::File::open(node.path()).err())
        .any(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_loader_no_driver_and_no_permission_have_their_own_messages() {
        let loader = DriverSource::Loader(SYSTEM_LOADER.as_ref());
        let init = |result| Error::Driver {
            call: "zeInit",
            result,
            detail: String::new(),
        };
        for (error, locked_out, words) in [
            (
                Error::NoDevice("absent".into()),
                true,
                "there is no Level Zero loader",
            ),
            (
                init(ZE_RESULT_ERROR_UNINITIALIZED),
                false,
                "found no working driver",
            ),
            (init(ZE_RESULT_ERROR_UNINITIALIZED), true, "no permission"),
            (
                init(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS),
                false,
                "no permission",
            ),
        ] {
            let message = explain(loader, &error, locked_out);
            assert!(message.contains(words), "{message}");
        }
    }
}
