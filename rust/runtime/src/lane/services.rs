//! The few things of its device that a lane needs.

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
