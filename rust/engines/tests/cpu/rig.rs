//! The CPU device with the test kernels built, and short ways to give it work.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use oneapi_engines::*;
use oneapi_settings::Settings;

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Rig {
    pub device: Box<dyn Device>,
    pub triple: Box<dyn Kernel>,
    pub meet: Box<dyn Kernel>,
}

/// Runs a test in a process of its own, so that the only threads there are its device's.
#[track_caller]
pub fn on_cpu(test: impl FnOnce(&Rig)) {
    let environment = [("ONEAPI_DEVICE", "cpu"), oneapi_testkit::WITHOUT_LOADER];
    oneapi_testkit::isolated(&environment, || test(&Rig::new()));
}

impl Rig {
    fn new() -> Self {
        let device = cpu::devices(&Settings::from_env().unwrap())
            .unwrap()
            .remove(0);
        let spirv = oneapi_testkit::assemble(include_str!("kernels.spvasm"));
        let words = spirv.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let program = device.build(&words.collect::<Vec<_>>()).unwrap();
        let parameters = [(ParameterKind::Pointer, 0), (ParameterKind::Value, 8)];
        let parameters = parameters.map(|(kind, offset)| Parameter {
            kind,
            offset,
            bytes: 8,
        });
        let [triple, meet] =
            ["triple", "meet"].map(|name| program.kernel(name, &parameters).unwrap());
        Self {
            device,
            triple,
            meet,
        }
    }

    pub fn queue(&self) -> Box<dyn Queue> {
        self.device.queue(Priority::Normal).unwrap()
    }

    pub fn mark(&self, queue: &mut dyn Queue) -> Box<dyn Marker> {
        let marker = self.device.marker(true).unwrap();
        queue.mark(&*marker).unwrap();
        marker
    }

    #[track_caller]
    pub fn finish(&self, queue: &mut dyn Queue) {
        assert!(self.mark(queue).wait(PATIENCE).unwrap());
    }

    /// Keeps a queue inside a kernel until the gate is opened.
    pub fn hold(&self, queue: &mut dyn Queue) -> Gate {
        let arrivals = zeros(1);
        launch(queue, &*self.meet, [1, 1], arrivals, 2);
        Gate(&arrivals[0])
    }
}

pub struct Gate(&'static AtomicU64);

impl Gate {
    pub fn open(self) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// Words that outlive whatever a failed test leaves running. The device reaches any of the host's.
pub fn zeros(count: usize) -> &'static [AtomicU64] {
    Vec::from_iter((0..count).map(|_| AtomicU64::new(0))).leak()
}

pub fn values(words: &[AtomicU64]) -> Vec<u64> {
    words.iter().map(|word| word.load(Relaxed)).collect()
}

pub fn address(words: &[AtomicU64]) -> usize {
    words.as_ptr().expose_provenance()
}

/// Launches `shape[0]` groups of `shape[1]` items.
pub fn launch(
    queue: &mut dyn Queue,
    kernel: &dyn Kernel,
    shape: [u32; 2],
    x: &[AtomicU64],
    k: u64,
) {
    let arguments = [address(x) as u64, k].map(u64::to_ne_bytes);
    let launch = Launch {
        // SAFETY: every test finishes its queues before its rig goes.
        kernel: unsafe { KernelRef::new(kernel) },
        groups: [shape[0], 1, 1],
        items: [shape[1], 1, 1],
        block_start: 0,
        block_bytes: size_of_val(&arguments),
    };
    let (commands, arguments) = (&[Command::Launch(launch)], arguments.as_flattened());
    queue
        .run(Batch {
            commands,
            arguments,
        })
        .unwrap();
}

pub fn run(queue: &mut dyn Queue, command: Command) {
    let commands = &[command];
    queue
        .run(Batch {
            commands,
            ..Batch::EMPTY
        })
        .unwrap();
}
