//! The engine's threads, which are those of one rayon pool.
//!
//! A *runner* takes a queue that is ready, and runs its commands in order. There are several, so
//! that queues overlap. A *helper* is an ordinary rayon worker, which takes pieces of the large
//! commands that runners split up; there is one for each core but the runner's own.
//!
//! Runners are jobs that never return, because giving rayon a job from outside allocates, and a
//! runner must stay awake for a moment to catch the next launch of a loop. Threads are started when
//! they are first needed, and all of them sleep while there is no work.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rayon_core::{ThreadBuilder, ThreadPoolBuilder};

use super::processor::{current_core, reset_float_mode};
use super::queue::Stream;

/// So many queues can be inside long kernels, and others still advance, however few the cores.
const FEWEST_RUNNERS: usize = 8;
/// How long a thread looks for what it awaits before it sleeps: about what being woken costs.
const SPIN: Duration = Duration::from_micros(50);
const STACK: usize = 8 << 20;

pub struct Threads {
    cores: usize,
    runners: usize,
    /// How many queues are ready or being run.
    demand: AtomicUsize,
    /// Whether [`Schedule::ready`] holds any, for runners to look at without the lock.
    has_ready: AtomicBool,
    schedule: Mutex<Schedule>,
    on_demand: Condvar,
    helpers_started: Once,
    host_core: LastCore,
    runner_core: LastCore,
}

struct Schedule {
    ready: VecDeque<Arc<Stream>>,
    /// How many runners are awake: at least the demand, for as long as there are more to wake.
    awake: usize,
    unstarted_runners: Vec<ThreadBuilder>,
    unstarted_helpers: Vec<ThreadBuilder>,
}

impl Threads {
    /// Starts the first runner. The others are a matter of speed, so they may fail to start later.
    pub fn start(cores: usize) -> io::Result<&'static Self> {
        let (runners, mut unstarted) = (cores.max(FEWEST_RUNNERS), Vec::new());
        let pool = ThreadPoolBuilder::new()
            .num_threads(runners + cores - 1)
            .spawn_handler(|thread| {
                unstarted.push(thread);
                Ok(())
            })
            .build();
        let pool = Box::leak(Box::new(pool.map_err(io::Error::other)?));
        let unstarted_helpers = unstarted.split_off(runners);
        let first = unstarted.pop().expect("there are runners");
        let threads: &Self = Box::leak(Box::new(Self {
            cores,
            runners,
            demand: AtomicUsize::new(0),
            has_ready: AtomicBool::new(false),
            schedule: Mutex::new(Schedule {
                ready: VecDeque::with_capacity(runners),
                awake: 1,
                unstarted_runners: unstarted,
                unstarted_helpers,
            }),
            on_demand: Condvar::new(),
            helpers_started: Once::new(),
            host_core: LastCore::default(),
            runner_core: LastCore::default(),
        }));
        // A broadcast job cannot be stolen, so no runner ever starts inside another's command.
        pool.spawn_broadcast(move |thread| {
            if thread.index() < runners {
                threads.serve();
            }
        });
        spawn("ze-cpu-runner", first).map(|()| threads)
    }

    pub fn cores(&self) -> usize {
        self.cores
    }

    pub fn start_helpers(&self) {
        self.helpers_started.call_once(|| {
            let helpers = std::mem::take(&mut self.schedule.lock().unstarted_helpers);
            for helper in helpers {
                let _ = spawn("ze-cpu-helper", helper);
            }
        });
    }

    /// As [`Self::submit`], from a thread of the program.
    pub fn submit_from_host(&self, stream: Arc<Stream>) {
        self.host_core.note();
        self.submit(stream);
    }

    /// Has a runner take turns with a stream, until the stream calls [`Self::withdraw`].
    pub fn submit(&self, stream: Arc<Stream>) {
        let mut schedule = self.schedule.lock();
        schedule.ready.push_back(stream);
        self.has_ready.store(true, Relaxed);
        if self.demand.fetch_add(1, Relaxed) >= schedule.awake {
            let start = |runner| spawn("ze-cpu-runner", runner).is_ok();
            if self.on_demand.notify_one() || schedule.unstarted_runners.pop().is_some_and(start) {
                schedule.awake += 1;
            }
        }
    }

    /// Says that a stream's turn is its last, until it is submitted again.
    pub fn withdraw(&self) {
        self.demand.fetch_sub(1, Relaxed);
    }

    /// Whether a runner makes `arrived` true within a moment, and within `timeout`.
    pub fn spin_for_runner(&self, timeout: Duration, arrived: impl Fn() -> bool) -> bool {
        self.runner_core.spin(timeout.min(SPIN), arrived)
    }

    /// A runner's life.
    fn serve(&self) -> ! {
        loop {
            let stream = self.next();
            self.runner_core.note();
            while stream.take_turn() {
                // With more streams than runners, they go round.
                if self.demand.load(Relaxed) > self.runners {
                    self.withdraw();
                    self.submit(stream);
                    break;
                }
            }
        }
    }

    fn next(&self) -> Arc<Stream> {
        loop {
            self.host_core.spin(SPIN, || self.has_ready.load(Relaxed));
            let mut schedule = self.schedule.lock();
            if let Some(stream) = schedule.ready.pop_front() {
                self.has_ready.store(!schedule.ready.is_empty(), Relaxed);
                return stream;
            }
            // Whoever wakes it counts it again. This condition variable never wakes by itself.
            schedule.awake -= 1;
            self.on_demand.wait(&mut schedule);
        }
    }
}

/// The core on which one side, the host or the runners, last ran.
#[derive(Default)]
struct LastCore(AtomicI32);

impl LastCore {
    fn note(&self) {
        // A store would take the cache line from the other side even if it changed nothing.
        let core = current_core();
        if self.0.load(Relaxed) != core {
            self.0.store(core, Relaxed);
        }
    }

    /// Whether that side makes `arrived` true within `time`. On a busy machine the two sides may
    /// share a core, and then looking would only keep the other from running.
    fn spin(&self, time: Duration, arrived: impl Fn() -> bool) -> bool {
        let (start, core) = (Instant::now(), current_core());
        while !arrived() {
            if self.0.load(Relaxed) == core || start.elapsed() >= time {
                return false;
            }
            std::hint::spin_loop();
        }
        true
    }
}

fn spawn(name: &str, thread: ThreadBuilder) -> io::Result<()> {
    let builder = std::thread::Builder::new().name(name.into());
    let started = builder.stack_size(STACK).spawn(|| {
        reset_float_mode();
        thread.run();
    });
    started.map(drop)
}
