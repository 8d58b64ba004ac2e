//! The locking, under shuttle: every mutex of this crate is a point where threads may be switched.
//!
//! Shuttle reports a deadlock, the ranks a lock out of order, and the strict driver any object that
//! is used by two threads at once, or let go too early.

use std::time::Duration;

use oneapi_testkit::{driver_path, isolated};
use shuttle::thread;

use crate::*;

const SCHEDULES: usize = 150;

struct World {
    runtime: &'static Runtime,
    streams: [StreamId; 2],
    cells: [MemoryId; 2],
    kernel: KernelId,
}

impl World {
    fn start(spirv: &[u8]) -> Self {
        let mut settings = Settings::from_env().unwrap();
        // The timer's thread is not shuttle's; `tick` stands in for it.
        settings.batch_timeout = None;
        let runtime = Runtime::start(settings, &driver_path()).unwrap();
        let stream = |()| {
            runtime
                .create_stream(0, StreamKind::InOrder, Priority::Normal)
                .unwrap()
        };
        let streams = [(); 2].map(stream);
        let cells = streams.map(|stream| {
            let allocate =
                |progress: &mut _| runtime.allocate(stream, MemoryKind::Device, 8, 8, progress);
            let (cell, _) = runtime.block_on(allocate).unwrap();
            runtime.fill(stream, (cell, 0), &[0], 8).unwrap();
            cell
        });
        let word = |offset| Parameter::Value { offset, size: 8 };
        let own = Parameter::Memory(0, Access::Update);
        let parameters = [
            own,
            own,
            word(16),
            word(16),
            Parameter::Uses(8, Access::Update),
        ];
        let module = runtime.create_module(0, spirv).unwrap();
        let kernel = runtime
            .create_kernel(module, c"step", &parameters, false)
            .unwrap();
        Self {
            runtime,
            streams,
            cells,
            kernel,
        }
    }

    /// Adds one to a cell, in a launch that uses the other cell too.
    fn add(&self, stream: usize, cell: usize) -> Result {
        let block = [self.cells[cell].into(), self.cells[1 - cell].into(), 1].map(u64::to_ne_bytes);
        let shape = Shape::Covering([1; 3]);
        (self.runtime).launch(
            self.streams[stream],
            self.kernel,
            shape,
            block.as_flattened(),
        )
    }

    fn read(&self, cell: usize) -> u64 {
        let (mut bytes, from) = ([0; 8], (self.cells[cell], 0));
        let download = |progress: &mut _| {
            self.runtime
                .download(self.streams[0], &mut bytes, from, progress)
        };
        self.runtime.block_on(download).unwrap();
        u64::from_ne_bytes(bytes)
    }

    fn tick(&self) {
        for lane in self.runtime.devices[0].lanes.iter() {
            let open = lane.open_batch.get();
            lane.visit(|state| state.submit_if_idle(open));
        }
    }
}

fn explore(scenario: fn(&World)) {
    isolated(&[], || {
        let spirv = oneapi_testkit::assemble(include_str!("../tests/runtime/kernels.spvasm"));
        let run = move || {
            let world = World::start(&spirv);
            scenario(&world);
            assert!(world.runtime.shutdown(Duration::from_secs(60)));
        };
        let mut config = shuttle::Config::new();
        // The driver's compiler runs on these stacks.
        config.stack_size = 8 << 20;
        let scheduler = shuttle::scheduler::RandomScheduler::new_from_seed(1, SCHEDULES);
        shuttle::Runner::new(scheduler, config).run(run);
    });
}

#[test]
fn opposite_orders_with_the_timer_and_a_reader() {
    explore(|world| {
        thread::scope(|scope| {
            for side in 0..2 {
                scope.spawn(move || (0..3).for_each(|_| world.add(side, side).unwrap()));
            }
            scope.spawn(|| (0..3).for_each(|_| world.tick()));
            assert!(world.read(1) <= 3);
        });
        assert_eq!([world.read(0), world.read(1)], [3, 3]);
    });
}

#[test]
fn freeing_and_trimming_under_launches() {
    explore(|world| {
        let runtime = world.runtime;
        let launched = thread::scope(|scope| {
            scope.spawn(|| {
                runtime.escape(world.cells[1]).unwrap();
                runtime.free(world.cells[1]).unwrap();
                runtime.trim(0).unwrap();
            });
            scope.spawn(|| runtime.destroy_kernel(world.kernel).unwrap());
            let outcomes = (0..4).map(|turn| world.add(turn % 2, 0));
            let accepted = |outcome: &Result| !matches!(outcome, Err(Error::InvalidHandle { .. }));
            outcomes.filter(accepted).map(Result::unwrap).count()
        });
        assert_eq!(world.read(0), launched as u64);
    });
}

#[test]
fn a_stream_that_ends_under_its_dependents_and_a_synchronisation() {
    explore(|world| {
        let (runtime, [own, ending]) = (world.runtime, world.streams);
        (0..2).for_each(|_| world.add(1, 0).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| {
                runtime.leave(ending, u64::MAX).unwrap();
                runtime.destroy_stream(ending).unwrap();
                runtime
                    .create_stream(0, StreamKind::Queue, Priority::Low)
                    .unwrap();
            });
            scope.spawn(|| world.add(0, 0).unwrap());
            let synchronize =
                |progress: &mut _| runtime.synchronize(own, Wait::AndLeftovers, own, progress);
            runtime.block_on(synchronize).unwrap();
        });
        assert_eq!(world.read(0), 3);
    });
}
