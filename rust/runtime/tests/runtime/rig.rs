//! A runtime with a few kernels on one-word cells, and gates that hold its streams.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use level_zero_sys::*;
use oneapi_runtime::*;
use oneapi_testkit::{Environment, assemble, driver_path, isolated};

pub const NULL_DEVICE: (&str, &str) = ("ONEAPI_DEVICE", "null");
pub const LEGACY: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "legacy");
pub const ONE_ITEM: Shape = Shape::Covering([1; 3]);
pub const STEP: [Parameter; 4] = [
    Parameter::Memory(0, Access::Write),
    Parameter::Memory(8, Access::Read),
    word(16),
    word(24),
];

pub const RISK: [Parameter; 6] = [
    STEP[0],
    STEP[1],
    STEP[2],
    STEP[3],
    Parameter::Fault,
    word(32),
];

pub static SPIRV: LazyLock<Vec<u8>> = LazyLock::new(|| assemble(include_str!("kernels.spvasm")));

pub const fn word(offset: u32) -> Parameter {
    Parameter::Value { offset, size: 8 }
}

/// Runs `test` in a child process, with a new runtime for each setting of the two switches.
pub fn in_all_settings(environment: Environment, test: impl Fn(&Rig)) {
    isolated(environment, || {
        for (batching, pool) in [(true, true), (true, false), (false, true), (false, false)] {
            println!("batching: {batching}, pool: {pool}");
            test(&Rig::with(|settings| {
                (settings.batching, settings.pool) = (batching, pool);
            }));
        }
    });
}

/// Runs `test` in a process of its own for each of these settings of batching and the pool, unless
/// the environment overrides them.
fn with_switches(switches: &[(&str, &str)], environment: Environment, test: impl Fn(&Rig)) {
    for &(batching, pool) in switches {
        let switches = [
            ("ONEAPI_COMMAND_BATCHING", batching),
            ("ONEAPI_MEMORY_POOL", pool),
        ];
        isolated(&[&switches, environment].concat(), || {
            test(&Rig::with(|_| {}))
        });
    }
}

/// For a test of batching itself: with the pool on and off.
pub fn with_batching(environment: Environment, test: impl Fn(&Rig)) {
    with_switches(&[("1", "1"), ("1", "0")], environment, test);
}

/// For a test of the pool itself: with batching on and off.
pub fn with_pool(environment: Environment, test: impl Fn(&Rig)) {
    with_switches(&[("1", "1"), ("0", "1")], environment, test);
}

/// For a test that neither switch bears on, or that sets them itself.
pub fn with_defaults(environment: Environment, test: impl Fn(&Rig)) {
    with_switches(&[("1", "1")], environment, test);
}

/// The environment's settings, with the timer off unless the environment sets it.
pub fn settings() -> Settings {
    let mut settings = Settings::from_env().unwrap();
    if std::env::var_os("ONEAPI_BATCH_TIMEOUT_US").is_none() {
        settings.batch_timeout = None;
    }
    settings
}

pub struct Rig {
    pub runtime: &'static Runtime,
    pub module: ModuleId,
    pub step: KernelId,
    pub risk: KernelId,
    gates: Mutex<Vec<Gate>>,
}

impl Deref for Rig {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        self.runtime
    }
}

impl Rig {
    pub fn with(configure: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = settings();
        configure(&mut settings);
        Self::on(Runtime::start(settings, &driver_path()).unwrap()).unwrap()
    }

    pub fn on(runtime: &'static Runtime) -> Result<Self> {
        let module = runtime.create_module(0, &SPIRV)?;
        Ok(Self {
            runtime,
            module,
            step: runtime.create_kernel(module, c"step", &STEP, false)?,
            risk: runtime.create_kernel(module, c"risk", &RISK, false)?,
            gates: Mutex::default(),
        })
    }

    pub fn kernel(&self, name: &CStr, parameters: &[Parameter]) -> KernelId {
        self.create_kernel(self.module, name, parameters, false)
            .unwrap()
    }

    pub fn stream(&self) -> StreamId {
        self.stream_of(StreamKind::InOrder)
    }

    pub fn stream_of(&self, kind: StreamKind) -> StreamId {
        self.block_on(|_| self.create_stream(0, kind, Priority::Normal))
            .unwrap()
    }

    pub fn try_memory(
        &self,
        stream: StreamId,
        kind: MemoryKind,
        bytes: u64,
    ) -> Result<(MemoryId, Address)> {
        self.block_on(|progress| self.allocate(stream, kind, bytes, 8, progress))
    }

    pub fn memory(&self, stream: StreamId, bytes: u64) -> (MemoryId, Address) {
        self.try_memory(stream, MemoryKind::Device, bytes).unwrap()
    }

    /// One clean word of device memory.
    pub fn cell(&self, value: u64) -> MemoryId {
        self.cell_of(MemoryKind::Device, value)
    }

    pub fn cell_of(&self, kind: MemoryKind, value: u64) -> MemoryId {
        let stream = self.stream();
        let (cell, _) = self.try_memory(stream, kind, 8).unwrap();
        self.write(stream, cell, value).unwrap();
        self.sync(stream).unwrap();
        self.destroy_stream(stream).unwrap();
        cell
    }

    pub fn write(&self, stream: StreamId, cell: MemoryId, value: u64) -> Result {
        self.block_on(|progress| self.upload(stream, (cell, 0), &value.to_ne_bytes(), progress))
    }

    pub fn try_read(&self, stream: StreamId, cell: MemoryId) -> Result<u64> {
        let mut bytes = [0; 8];
        self.block_on(|progress| self.download(stream, &mut bytes, (cell, 0), progress))?;
        Ok(u64::from_ne_bytes(bytes))
    }

    #[track_caller]
    pub fn read(&self, stream: StreamId, cell: MemoryId) -> u64 {
        self.try_read(stream, cell).unwrap()
    }

    /// One try at a launch of one item, with a block of words.
    pub fn call<const N: usize>(
        &self,
        stream: StreamId,
        kernel: KernelId,
        words: [u64; N],
    ) -> Result {
        self.launch(
            stream,
            kernel,
            ONE_ITEM,
            words.map(u64::to_ne_bytes).as_flattened(),
        )
    }

    /// One try at `to = from * times + plus`.
    pub fn try_step(
        &self,
        stream: StreamId,
        to: MemoryId,
        from: MemoryId,
        times: u64,
        plus: u64,
    ) -> Result {
        self.call(stream, self.step, [to.into(), from.into(), times, plus])
    }

    #[track_caller]
    pub fn step(&self, stream: StreamId, to: MemoryId, from: MemoryId, times: u64, plus: u64) {
        self.block_on(|_| self.try_step(stream, to, from, times, plus))
            .unwrap();
    }

    /// `to = from + 1`, in a launch that fails at `site` unless that is zero.
    #[track_caller]
    pub fn risk(&self, stream: StreamId, to: MemoryId, from: MemoryId, site: u64) {
        let words = [to.into(), from.into(), 1, 1, site];
        self.block_on(|_| self.call(stream, self.risk, words))
            .unwrap();
    }

    /// Adds one so many times, and fails if any launch would block.
    #[track_caller]
    pub fn add(&self, stream: StreamId, cell: MemoryId, launches: u64) {
        for _ in 0..launches {
            self.try_step(stream, cell, cell, 1, 1).unwrap();
        }
    }

    pub fn sync(&self, stream: StreamId) -> Result {
        self.block_on(|progress| self.synchronize(stream, Wait::Stream, stream, progress))
    }

    pub fn sync_all(&self, stream: StreamId) -> Result {
        self.block_on(|progress| self.synchronize(stream, Wait::AndLeftovers, stream, progress))
    }

    /// Ends a stream as its task would.
    pub fn finish(&self, stream: StreamId) {
        self.leave(stream, u64::MAX).unwrap();
        self.destroy_stream(stream).unwrap();
    }

    pub fn submissions_of(&self, action: impl FnOnce()) -> u64 {
        let before = self.stats().submissions;
        action();
        self.stats().submissions - before
    }

    /// Whether a call asks to wait for something that a closed gate keeps from happening.
    pub fn is_held<T>(&self, mut call: impl FnMut(&mut Progress) -> Result<T>) -> bool {
        let mut progress = Progress::default();
        let held = loop {
            match call(&mut progress) {
                Err(Error::Collect(_)) => {}
                Err(Error::WouldBlock(point))
                    if self.wait(point, Duration::from_millis(5)).unwrap() => {}
                outcome => break matches!(outcome, Err(Error::WouldBlock(_))),
            }
        };
        self.abandon(&mut progress);
        held
    }

    pub fn is_stream_held(&self, stream: StreamId) -> bool {
        self.is_held(|progress| self.synchronize(stream, Wait::Stream, stream, progress))
    }

    /// Holds the stream's later work until the gate is opened. On an unordered stream it holds the
    /// first lane.
    pub fn gate(&self, stream: StreamId) -> Gate {
        let api = self.api();
        let native = self.block_on(|_| self.lend(stream)).unwrap();
        let (context, device) = (
            ze_context_handle_t(native.context),
            ze_device_handle_t(native.device),
        );
        let (mut pool, mut event, mut list) = Default::default();
        let pool_description = ze_event_pool_desc_t {
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            count: 1,
            ..Default::default()
        };
        // SAFETY: the handles are lent to us, and the pointers are to locals.
        unsafe {
            succeeds((api.zeEventPoolCreate)(
                context,
                &pool_description,
                1,
                &device,
                &mut pool,
            ));
            succeeds((api.zeEventCreate)(pool, &Default::default(), &mut event));
            if native.queue.is_null() {
                succeeds((api.zeCommandListAppendWaitOnEvents)(
                    ze_command_list_handle_t(native.list),
                    1,
                    &event,
                ));
            } else {
                succeeds((api.zeCommandListCreate)(
                    context,
                    device,
                    &Default::default(),
                    &mut list,
                ));
                succeeds((api.zeCommandListAppendWaitOnEvents)(list, 1, &event));
                succeeds((api.zeCommandListClose)(list));
                let queue = ze_command_queue_handle_t(native.queue);
                succeeds((api.zeCommandQueueExecuteCommandLists)(
                    queue,
                    1,
                    &list,
                    Default::default(),
                ));
            }
        }
        self.take_back(stream).unwrap();
        let passed = self.record_event(stream).unwrap();
        let gate = Gate {
            api,
            pool,
            event,
            list,
            passed,
        };
        self.gates.lock().unwrap().push(gate);
        gate
    }

    /// Opens every gate, and destroys it once the device has passed.
    pub fn remove_gates(&self) {
        let gates = std::mem::take(&mut *self.gates.lock().unwrap());
        gates.iter().for_each(Gate::open);
        for gate in gates {
            // A failure that the test left on the stream does not keep the work from ending.
            let _ = self.block_on(|_| self.synchronize_event(gate.passed, None));
            self.destroy_event(gate.passed).unwrap();
            // SAFETY: the gate's own objects, which the device has passed.
            unsafe {
                if !gate.list.is_null() {
                    succeeds((gate.api.zeCommandListDestroy)(gate.list));
                }
                succeeds((gate.api.zeEventDestroy)(gate.event));
                succeeds((gate.api.zeEventPoolDestroy)(gate.pool));
            }
        }
    }

    pub fn api(&self) -> Api {
        // SAFETY: the runtime has loaded the same library.
        let api = unsafe {
            match &self.settings().loader_library {
                Some(loader) => Api::from_loader(loader),
                None => Api::from_driver(&driver_path()),
            }
        };
        api.unwrap()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        self.remove_gates();
        assert!(self.shutdown(Duration::from_secs(60)));
    }
}

#[derive(Clone, Copy)]
pub struct Gate {
    api: Api,
    pool: ze_event_pool_handle_t,
    event: ze_event_handle_t,
    list: ze_command_list_handle_t,
    passed: EventId,
}

impl Gate {
    pub fn open(&self) {
        // SAFETY: the event lives until the rig removes its gates.
        unsafe {
            if (self.api.zeEventQueryStatus)(self.event) == ZE_RESULT_NOT_READY {
                succeeds((self.api.zeEventHostSignal)(self.event));
            }
        }
    }
}

#[track_caller]
pub fn succeeds(result: ze_result_t) {
    assert_eq!(result, ZE_RESULT_SUCCESS);
}

#[track_caller]
pub fn fails_with<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// How often the thread of that name has gone to sleep.
pub fn sleeps_of(name: &str) -> u64 {
    let threads = std::fs::read_dir("/proc/self/task").unwrap();
    let statuses = threads.flat_map(|t| std::fs::read_to_string(t.unwrap().path().join("status")));
    let count = |status: String| {
        let (_, rest) = status.split_once("\nvoluntary_ctxt_switches:")?;
        rest.split_whitespace().next()?.parse::<u64>().ok()
    };
    statuses
        .filter(|status| status.contains(name))
        .filter_map(count)
        .sum()
}
