//! Why a call did not go through.

use level_zero_sys::{
    ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ze_result_t,
};

/// The result of any call of the runtime.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A place in a device's work, to wait for. It is plain data, and never goes stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    /// The device's index.
    pub device: u32,
    /// One of its in-order lanes.
    pub lane: u32,
    /// An operation of that lane.
    pub number: u64,
}

/// How hard to collect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// Young objects only.
    Quick,
    /// Everything.
    Full,
}

/// Why a call did not go through. The first two ask the caller to act and call again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The call needs the device to reach this point first.
    #[error("the call must wait for the device")]
    WouldBlock(Point),
    /// Memory is tight. A caller with a garbage collector runs it; any other just calls again.
    #[error("the call asks for a garbage collection")]
    Collect(Collection),
    /// An argument is out of range, or does not go with the others.
    #[error("{0}")]
    InvalidArgument(String),
    /// A handle is null, stale or of another kind.
    #[error("the {kind} handle {problem}")]
    InvalidHandle {
        /// What the handle should have named.
        kind: &'static str,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The call makes no sense in the state that the stream or the runtime is in.
    #[error("{0}")]
    InvalidState(&'static str),
    /// The device cannot do this.
    #[error("{0}")]
    Unsupported(String),
    /// No device could be started.
    #[error("{0}")]
    NoDevice(String),
    /// Nothing that could be freed made room.
    #[error("{0}")]
    OutOfMemory(String),
    /// The driver could not build a module.
    #[error("{0}")]
    Build(String),
    /// A call of the driver failed.
    #[error("{call} failed with {result}{detail}")]
    Driver {
        /// The Level Zero function.
        call: &'static str,
        /// What it answered.
        result: ze_result_t,
        /// The driver's own description, after a colon, if it has one.
        detail: String,
    },
    /// Work may or may not have reached the device. Its stream fails until it is synchronised.
    #[error(
        "work could not be submitted, and may not have run: {0}. \
         Its stream works again after it is synchronised"
    )]
    Submission(Box<Error>),
    /// A kernel stored this site in its launch's fault word.
    #[error("a kernel failed at site {0:#x}")]
    KernelFault(u64),
    /// A call of another library failed.
    #[error("{0}")]
    Library(String),
    /// The device is gone for the rest of the process.
    #[error("the device was lost, and its memory with it; restart the program to use it again")]
    DeviceLost,
}

impl Error {
    pub(crate) const SHUT_DOWN: Self = Self::InvalidState("the runtime has shut down");

    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(
            self,
            Self::Driver {
                result: ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY | ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                ..
            }
        )
    }
}

/// Fails with [`Error::InvalidArgument`] unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            std::hint::cold_path();
            return Err($crate::error::Error::InvalidArgument(format!($($message)+)));
        }
    };
}
pub(crate) use require;
