//! A card with the test kernels built, and short ways to give it work.

use std::time::Duration;

use oneapi_engines::*;
use oneapi_settings::Settings;

pub struct Rig {
    pub device: Box<dyn Device>,
    pub triple: Box<dyn Kernel>,
    pub scramble: Box<dyn Kernel>,
    pub mirror: Box<dyn Kernel>,
    hold: Box<dyn Kernel>,
    pub program: Box<dyn Program>,
}

/// One launch: a kernel, its groups of 32 items, and its arguments.
pub type Step<'a> = (&'a dyn Kernel, u32, Vec<u64>);

pub fn words(text: &str) -> Vec<u32> {
    let bytes = oneapi_testkit::assemble(text);
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

pub fn kernel(program: &dyn Program, name: &str, kinds: &[ParameterKind]) -> Box<dyn Kernel> {
    let parameter = |(index, &kind)| Parameter {
        kind,
        offset: 8 * index,
        bytes: 8,
    };
    let parameters: Vec<_> = kinds.iter().enumerate().map(parameter).collect();
    program.kernel(name, &parameters).unwrap()
}

pub const KERNELS: &str = include_str!("kernels.spvasm");
pub const STEP: [ParameterKind; 2] = [ParameterKind::Pointer, ParameterKind::Value];

impl Rig {
    pub fn new() -> Self {
        let devices = cuda::devices(&Settings::from_env().unwrap()).unwrap();
        let device = devices.into_iter().next().expect("an NVIDIA card");
        let program = device.build(&words(KERNELS)).unwrap();
        let [triple, scramble, mirror, hold] =
            ["triple", "scramble", "mirror", "hold"].map(|name| kernel(&*program, name, &STEP));
        Self {
            device,
            triple,
            scramble,
            mirror,
            hold,
            program,
        }
    }

    pub fn queue(&self) -> Box<dyn Queue> {
        self.device.queue(Priority::Normal).unwrap()
    }

    /// So many zeroed `u64`s.
    pub fn zeros(&self, kind: MemoryKind, count: usize) -> Box<dyn Memory> {
        let (memory, mut queue) = (
            self.device.allocate(kind, 8 * count, 64).unwrap(),
            self.queue(),
        );
        run(&mut *queue, fill(memory.address(), 8 * count, &[0]));
        self.finish(&mut *queue);
        memory
    }

    pub fn mark(&self, queue: &mut dyn Queue) -> Box<dyn Marker> {
        let marker = self.device.marker(true).unwrap();
        queue.mark(&*marker).unwrap();
        marker
    }

    pub fn finish(&self, queue: &mut dyn Queue) {
        assert!(self.mark(queue).wait(Duration::from_secs(60)).unwrap());
    }

    pub fn read(&self, queue: &mut dyn Queue, address: usize, count: usize) -> Vec<u64> {
        let mut values = vec![0; count];
        run(queue, download(&mut values, address));
        self.finish(queue);
        values
    }

    /// Keeps the queue busy in a kernel until the gate is opened, or for some seconds at most.
    pub fn hold(&self, queue: &mut dyn Queue) -> Gate {
        let flag = self.zeros(MemoryKind::Host, 1);
        launch(
            queue,
            &[(&*self.hold, 1, vec![flag.address() as u64, 10_000_000])],
        )
        .unwrap();
        Gate {
            passed: self.mark(queue),
            flag,
        }
    }
}

pub struct Gate {
    flag: Box<dyn Memory>,
    passed: Box<dyn Marker>,
}

impl Gate {
    /// Opens the gate, which must have held until now.
    #[track_caller]
    pub fn open(self) {
        assert!(
            !self.passed.wait(Duration::ZERO).unwrap(),
            "the host waited for the held kernel"
        );
        // SAFETY: it is host memory of ours.
        unsafe { (self.flag.address() as *mut u64).write_volatile(1) };
        assert!(self.passed.wait(Duration::from_secs(60)).unwrap());
    }
}

pub fn launch(queue: &mut dyn Queue, steps: &[Step]) -> Result<()> {
    let mut arguments = Vec::new();
    let commands: Vec<_> = steps
        .iter()
        .map(|(kernel, groups, values)| {
            let block_start = arguments.len();
            arguments.extend(values.iter().flat_map(|value| value.to_ne_bytes()));
            Command::Launch(Launch {
                // SAFETY: the step borrows the kernel for the whole call.
                kernel: unsafe { KernelRef::new(*kernel) },
                groups: [*groups, 1, 1],
                items: [32, 1, 1],
                block_start,
                block_bytes: 8 * values.len(),
            })
        })
        .collect();
    queue.run(Batch {
        commands: &commands,
        arguments: &arguments,
    })
}

pub fn run(queue: &mut dyn Queue, command: Command) {
    queue
        .run(Batch {
            commands: &[command],
            arguments: &[],
        })
        .unwrap();
}

pub fn fill(destination: usize, bytes: usize, pattern: &[u8]) -> Command {
    Command::Fill {
        destination,
        bytes,
        pattern: Pattern::new(pattern).unwrap(),
    }
}

pub fn copy(destination: (usize, bool), source: (usize, bool), bytes: usize) -> Command {
    let ((destination, pageable_destination), (source, pageable_source)) = (destination, source);
    Command::Copy {
        destination,
        source,
        bytes,
        pageable_destination,
        pageable_source,
    }
}

pub fn download(values: &mut [u64], address: usize) -> Command {
    copy(
        (values.as_mut_ptr() as usize, true),
        (address, false),
        size_of_val(values),
    )
}
