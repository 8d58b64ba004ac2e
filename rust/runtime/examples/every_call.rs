//! Makes every kind of call that the runtime makes, and fails if the driver refuses one.
//!
//! `test/dry-gpu` runs this on Intel's driver without hardware. Nothing executes there, so no result
//! is looked at. The argument is `tests/runtime/kernels.spvasm`, assembled.

use std::time::Duration;

use oneapi_runtime::*;

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Shared, MemoryKind::Host];
const STREAMS: [(StreamKind, Priority); 3] = [
    (StreamKind::InOrder, Priority::Normal),
    (StreamKind::Unordered, Priority::High),
    (StreamKind::Queue, Priority::Low),
];

struct Program {
    runtime: &'static Runtime,
    step: KernelId,
    fail: KernelId,
}

impl Program {
    fn new(runtime: &'static Runtime, spirv: &[u8]) -> Result<Self> {
        let module = runtime.create_module(0, spirv)?;
        let word = |offset| Parameter::Value { offset, size: 8 };
        let step = [
            Parameter::Memory(0, Access::Update),
            Parameter::Memory(8, Access::Update),
            word(16),
            Parameter::Seed,
        ];
        Ok(Self {
            runtime,
            step: runtime.create_kernel(module, c"step", &step, true)?,
            fail: runtime.create_kernel(module, c"fail", &[Parameter::Fault, word(16)], false)?,
        })
    }

    fn allocate(&self, stream: StreamId, kind: MemoryKind, bytes: u64) -> Result<MemoryId> {
        let allocate = |progress: &mut _| self.runtime.allocate(stream, kind, bytes, 8, progress);
        Ok(self.runtime.block_on(allocate)?.0)
    }

    fn synchronize(&self, stream: StreamId) -> Result {
        (self.runtime).block_on(|progress| {
            self.runtime
                .synchronize(stream, Wait::AndLeftovers, stream, progress)
        })
    }

    fn work(&self, stream: StreamId, [a, b]: [MemoryId; 2]) -> Result {
        let runtime = self.runtime;
        let block = [a.into(), b.into(), 0].map(u64::to_ne_bytes);
        for kernel in [self.step, self.fail].repeat(50) {
            let shape = Shape::Covering([1000, 3, 1]);
            runtime.block_on(|_| runtime.launch(stream, kernel, shape, block.as_flattened()))?;
        }
        runtime.fill(stream, (a, 4), &[1, 2, 3, 4], 3)?;
        runtime.copy(stream, (b, 1), (a, 3), 9)?;
        runtime.timestamp(stream, (b, 8))?;
        runtime.block_on(|progress| runtime.upload(stream, (a, 0), &[7; 16], progress))
    }

    fn exercise(&self, stream: StreamId, other: StreamId, kind: MemoryKind) -> Result {
        let runtime = self.runtime;
        let memory = [
            self.allocate(stream, kind, 64)?,
            self.allocate(stream, kind, 3 << 20)?,
        ];
        self.work(stream, memory)?;
        self.work(other, memory)?;
        let event = runtime.record_event(other)?;
        runtime.wait_event(stream, event)?;
        runtime.block_on(|_| runtime.synchronize_event(event, None))?;

        runtime.begin_capture(stream)?;
        self.work(stream, memory)?;
        let graph = runtime.end_capture(stream)?;
        for _ in 0..2 {
            (0..2).try_for_each(|_| runtime.replay(stream, graph))?;
            self.synchronize(stream)?;
        }
        runtime.destroy_graph(graph)?;

        runtime.lend(stream)?;
        let address = runtime.device_pointer(stream, memory[1])?;
        runtime.take_back(stream)?;
        runtime.free(runtime.wrap(0, kind, address, 64)?)?;
        runtime
            .block_on(|progress| runtime.download(other, &mut [0; 64], (memory[0], 0), progress))?;
        memory
            .into_iter()
            .try_for_each(|memory| runtime.free(memory))?;
        runtime.block_on(|_| runtime.reclaim(0))
    }

    fn run(&self) -> Result {
        let runtime = self.runtime;
        let other = runtime.create_stream(0, StreamKind::InOrder, Priority::Normal)?;
        for (kind, priority) in STREAMS {
            let stream = runtime.create_stream(0, kind, priority)?;
            KINDS
                .into_iter()
                .try_for_each(|memory| self.exercise(stream, other, memory))?;
            runtime.leave(stream, u64::MAX)?;
            runtime.destroy_stream(stream)?;
        }
        self.synchronize(other)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let spirv = std::fs::read(
        std::env::args()
            .nth(1)
            .ok_or("usage: every_call KERNELS.spv")?,
    )?;
    let beside = std::env::current_exe()?.with_file_name("../libze_portable.so");
    let runtime = Runtime::start(Settings::from_env()?, &beside)?;
    for (switches, profiled) in [(true, false), (false, false), (true, true)] {
        runtime.set_batching(switches);
        runtime.set_pooling(switches);
        if profiled {
            runtime.begin_profile(0)?;
        }
        // From the second time on, the module comes from the disk cache.
        Program::new(runtime, &spirv)?.run()?;
    }
    runtime.block_on(|_| runtime.end_profile(0))?;
    println!("{:?}\n{:?}", runtime.properties(0)?, runtime.stats());
    match runtime.shutdown(Duration::from_secs(10)) {
        true => Ok(()),
        false => Err("the device did not finish".into()),
    }
}
