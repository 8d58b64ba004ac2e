//! The few things of its device that a lane needs.

use std::sync::atomic::AtomicBool;

use oneapi_settings::Settings;

use super::events::Events;
use super::timer::Timer;
use crate::failure::Spoilage;
use crate::native::Context;
use crate::output::Output;
use crate::profile::Profiler;

/// What a device's lanes share. Like them it lives for ever, so the hot path counts no references.
pub struct Services {
    pub context: &'static Context,
    pub settings: Settings,
    pub profiler: Profiler,
    pub output: Output,
    pub spoilage: Spoilage,
    /// A library has been given a lane's list. oneMKL's plans go on naming such a list, so from then on no
    /// lane is closed before the end.
    pub keeps_lists: AtomicBool,
    pub(super) events: Events,
    pub(super) timer: Timer,
}

impl Services {
    pub fn new(context: &'static Context, settings: &Settings) -> &'static Self {
        Box::leak(Box::new(Self {
            context,
            settings: settings.clone(),
            profiler: Profiler::new(context),
            output: Output::new(context),
            spoilage: Spoilage::new(),
            keeps_lists: AtomicBool::new(false),
            events: Events::new(context),
            timer: Timer::new(settings.batch_timeout),
        }))
    }

    /// Gives the driver's objects back, once every lane is closed.
    pub fn clear(&self) {
        self.profiler.clear();
        self.output.clear();
        self.events.clear();
    }
}
