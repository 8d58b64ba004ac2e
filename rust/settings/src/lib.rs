//! The environment variables that the Rust libraries take.
//!
//! The runtime and the portable driver are separate libraries, and both read through this crate,
//! so they agree on every spelling. An empty variable is unset. A value that cannot be read is an
//! error that names the variable and what it takes; it never falls back to the default.

#![forbid(unsafe_code)]

mod value;

use std::path::PathBuf;
use std::time::Duration;

pub use value::MemoryLimit;
use value::{Value, one_of, unquote};

/// A variable holds something that it does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable} is set to {value:?}, but it takes {takes}")]
pub struct Error {
    variable: &'static str,
    value: String,
    takes: &'static str,
}

/// Which kind of device to run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// An Intel GPU, else an NVIDIA GPU, else the CPU.
    Auto,
    /// An Intel GPU, through Intel's driver.
    Intel,
    /// An NVIDIA GPU, through the portable driver.
    Cuda,
    /// The CPU, through the portable driver.
    Cpu,
    /// A device that runs nothing, for measuring the cost of the software.
    Null,
}

impl Value for DeviceChoice {
    const TAKES: &'static str = "auto, intel, cuda, cpu or null";

    fn parse(text: &str) -> Option<Self> {
        let words = [
            ("auto", Self::Auto),
            ("intel", Self::Intel),
            ("cuda", Self::Cuda),
            ("cpu", Self::Cpu),
            ("null", Self::Null),
        ];
        one_of(text, &words)
    }
}

/// Which events a stream may reuse before they complete, on a driver without in-order lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventReuse {
    /// None.
    Never,
    /// Those that nobody asked for.
    Internal,
    /// Also recorded ones whose last outside reference is gone.
    Unreferenced,
}

impl Value for EventReuse {
    const TAKES: &'static str = "0, 1 or 2";

    fn parse(text: &str) -> Option<Self> {
        let words = [
            ("0", Self::Never),
            ("1", Self::Internal),
            ("2", Self::Unreferenced),
        ];
        one_of(text, &words)
    }
}

/// A lesser device that the portable driver imitates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortableProfile {
    /// No Float64, and at most 512 items in a group.
    IrisXe,
    /// No extension for appending a list to an immediate list.
    NoBatching,
    /// API 1.3: no in-order lists, list synchronisation or list appending.
    Legacy,
    /// Scratch memory, as on an Intel GPU: a kernel named `spills_4096` spills that many bytes.
    Spilling,
    /// A discrete Intel GPU, with all that its driver does and Level Zero does not lead one to
    /// expect.
    Discrete,
    /// The same under release 24.52 of that driver, which has two more such flaws.
    OldDiscrete,
}

impl Value for PortableProfile {
    const TAKES: &'static str =
        "iris-xe, no-batching, legacy, spilling, discrete or discrete-24.52";

    fn parse(text: &str) -> Option<Self> {
        let words = [
            ("iris-xe", Self::IrisXe),
            ("no-batching", Self::NoBatching),
            ("legacy", Self::Legacy),
            ("spilling", Self::Spilling),
            ("discrete", Self::Discrete),
            ("discrete-24.52", Self::OldDiscrete),
        ];
        one_of(text, &words)
    }
}

/// One call that the portable driver fails on purpose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InjectedFault {
    /// The Level Zero function, such as `zeMemAllocDevice`.
    pub function: String,
    /// Which of its calls fails, counting from 1.
    pub call: u64,
    /// The result that it gives, as the user spelled it; the driver knows the names.
    pub result: String,
}

impl Value for InjectedFault {
    const TAKES: &'static str =
        "FUNCTION:N:RESULT with N from 1, such as zeMemAllocDevice:3:OUT_OF_DEVICE_MEMORY";

    fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split(':').map(str::trim).collect();
        let &[function, call, result] = &parts[..] else {
            return None;
        };
        let call = call.parse().ok()?;
        (call > 0 && !function.is_empty() && !result.is_empty()).then(|| Self {
            function: function.into(),
            call,
            result: result.into(),
        })
    }
}

/// Every setting, with defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// `ONEAPI_DEVICE`.
    pub device: DeviceChoice,
    /// `ONEAPI_COMMAND_BATCHING`: whether launches start out batched.
    pub batching: bool,
    /// `ONEAPI_MEMORY_POOL`: whether allocations start out pooled.
    pub pool: bool,
    /// `ONEAPI_BATCH_TIMEOUT_US`: how long a recorded launch may lie unsubmitted, if not for ever.
    pub batch_timeout: Option<Duration>,
    /// `ONEAPI_EVENT_REUSE`.
    pub event_reuse: EventReuse,
    /// `ONEAPI_MEMORY_LIMIT`: the most memory to reserve on each device.
    pub memory_limit: Option<MemoryLimit>,
    /// `ONEAPI_SYNC_EACH_SUBMISSION`: whether to wait for each operation.
    pub sync_each_submission: bool,
    /// `ONEAPI_SCRATCH_HEDGE`: whether to drain a stream before its scratch memory grows.
    pub scratch_hedge: bool,
    /// `ONEAPI_CACHE_DIR`, else `oneAPIRs` in the user's cache folder, if there is one.
    pub cache_dir: Option<PathBuf>,
    /// `ONEAPI_PORTABLE_PROFILE`.
    pub profile: Option<PortableProfile>,
    /// `ONEAPI_PORTABLE_FAULT`.
    pub fault: Option<InjectedFault>,
    /// `ONEAPI_LLVM_LIBRARY`: the LLVM that builds kernels, in place of a search.
    pub llvm_library: Option<PathBuf>,
    /// `ONEAPI_LIBDEVICE`: NVIDIA's library of maths, `libdevice.10.bc`, in place of a search.
    pub libdevice: Option<PathBuf>,
    /// `ONEAPI_LOADER_LIBRARY`: Intel's loader. When set, it alone supplies the drivers.
    pub loader_library: Option<PathBuf>,
    /// `CUDA_HOME`: a toolkit of NVIDIA's.
    pub cuda_home: Option<PathBuf>,
}

impl Settings {
    /// Reads the process's environment.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_lookup(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// Reads variables through `lookup`.
    pub fn from_lookup(lookup: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let env = Variables(&lookup);
        let timeout = env.get("ONEAPI_BATCH_TIMEOUT_US")?;
        let timeout = timeout.unwrap_or(Duration::from_millis(1));
        Ok(Self {
            device: env.get("ONEAPI_DEVICE")?.unwrap_or(DeviceChoice::Auto),
            batching: env.get("ONEAPI_COMMAND_BATCHING")?.unwrap_or(true),
            pool: env.get("ONEAPI_MEMORY_POOL")?.unwrap_or(true),
            batch_timeout: (!timeout.is_zero()).then_some(timeout),
            event_reuse: env
                .get("ONEAPI_EVENT_REUSE")?
                .unwrap_or(EventReuse::Unreferenced),
            memory_limit: env.get("ONEAPI_MEMORY_LIMIT")?,
            sync_each_submission: env.get("ONEAPI_SYNC_EACH_SUBMISSION")?.unwrap_or(false),
            scratch_hedge: env.get("ONEAPI_SCRATCH_HEDGE")?.unwrap_or(true),
            cache_dir: env.cache_dir()?,
            profile: env.get("ONEAPI_PORTABLE_PROFILE")?,
            fault: env.get("ONEAPI_PORTABLE_FAULT")?,
            llvm_library: env.get("ONEAPI_LLVM_LIBRARY")?,
            libdevice: env.get("ONEAPI_LIBDEVICE")?,
            loader_library: env.get("ONEAPI_LOADER_LIBRARY")?,
            cuda_home: env.get("CUDA_HOME")?,
        })
    }

    /// Where `deps/setup` links the conda prefix of a component, such as `llvm` or `loader`.
    pub fn installed(&self, component: &str) -> Option<PathBuf> {
        Some(self.cache_dir.as_ref()?.join("env").join(component))
    }

    /// Where to look for a component that NVIDIA's toolkits have too, in order.
    pub fn cuda_prefixes(&self, component: &str) -> impl Iterator<Item = PathBuf> {
        let chosen = self.installed(component).into_iter();
        (chosen.chain(self.cuda_home.clone())).chain(["/usr/local/cuda".into()])
    }
}

struct Variables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    fn get<T: Value>(&self, variable: &'static str) -> Result<Option<T>, Error> {
        let value = self.0(variable).unwrap_or_default();
        match unquote(&value) {
            "" => Ok(None),
            text => T::parse(text).map(Some).ok_or(Error {
                variable,
                value,
                takes: T::TAKES,
            }),
        }
    }

    fn cache_dir(&self) -> Result<Option<PathBuf>, Error> {
        let home = self.get::<PathBuf>("HOME")?.map(|home| home.join(".cache"));
        let shared = self.get::<PathBuf>("XDG_CACHE_HOME")?.or(home);
        let own = self.get("ONEAPI_CACHE_DIR")?;
        Ok(own.or(shared.map(|cache| cache.join("oneAPIRs"))))
    }
}
