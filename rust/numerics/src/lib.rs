//! Products, factorisations and Fourier transforms, by each device's own libraries.
//!
//! The contract has two requests: a dense [`Problem`], named as in BLAS and LAPACK, and a [`Transform`].
//! This crate checks a request, has the device's *provider* prepare it, and puts the result on a stream
//! as a [`Call`]. The runtime does the rest: order, workspace, capture, profiling and failures.
//!
//! | device | provider | dense | Fourier |
//! |---|---|---|---|
//! | CPU | `host` | the BLAS and LAPACK that Julia has loaded | rustfft and realfft |
//! | NVIDIA | `nvidia` | cuBLAS and cuSOLVER | cuFFT |
//! | Intel GPU | `onemkl` | oneMKL, through `onemkl/shim.cpp` | likewise |
//!
//! Each library is loaded when it is first needed. If it is missing, or cannot do what is asked, the
//! answer is [`Error::Unsupported`] and nothing has been done.

mod batches;
mod host;
mod library;
mod nvidia;
mod onemkl;
mod plans;
mod problem;

use std::sync::{Arc, OnceLock};

use oneapi_runtime::{Access, Address, Argument, Call, Destination, Error, Location};
use oneapi_runtime::{PlanId, Platform, Progress, Result, RoutineFn, Runtime, StreamId};

pub use oneapi_fourier::{Kind, Transform};
pub use problem::{Element, MOST_OPERANDS, Problem, Routine};

use plans::{Plan, Plans};

/// What one device's libraries can do. It is asked only for what has been checked, and is not empty.
///
/// Whatever is slow, such as loading and planning, happens here, while the runtime holds no lock.
trait Provider: Send + Sync {
    /// The routine gets the address of each of the problem's operands, and then that of the workspace.
    fn prepare(&'static self, problem: &Problem) -> Result<PreparedCall>;

    /// The routine gets the addresses of the input, the output and the workspace. It may be run any
    /// number of times, and by several threads at once.
    fn plan(&'static self, transform: &Transform) -> Result<PreparedCall>;
}

/// Work that is ready for a stream. The fields are those of a [`Call`].
struct PreparedCall {
    workspace: u64,
    waits: bool,
    routine: Box<RoutineFn>,
}

impl PreparedCall {
    fn new(
        workspace: usize,
        routine: impl Fn(Destination, &[Address]) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            workspace: workspace as u64,
            waits: false,
            routine: Box::new(routine),
        }
    }
}

/// The libraries of a runtime's devices. Any thread may call it.
pub struct Numerics {
    runtime: &'static Runtime,
    providers: Vec<OnceLock<Box<dyn Provider>>>,
    plans: Plans,
}

impl Numerics {
    /// Loads nothing yet.
    pub fn new(runtime: &'static Runtime) -> Self {
        let providers = (0..runtime.device_count()).map(|_| OnceLock::new());
        Self {
            runtime,
            providers: providers.collect(),
            plans: Plans::default(),
        }
    }

    fn provider(&'static self, device: u32) -> Result<&'static dyn Provider> {
        let (platform, settings) = (self.runtime.platform(device)?, self.runtime.settings());
        let provider = self.providers[device as usize].get_or_init(|| match platform {
            Platform::Host if onemkl::is_under_test() => {
                Box::new(onemkl::OneMkl::new([0; 3], settings))
            }
            Platform::Host => Box::new(host::Host::default()),
            Platform::Cuda(context) => Box::new(nvidia::Nvidia::new(context, settings)),
            Platform::LevelZero(handles) => Box::new(onemkl::OneMkl::new(handles, settings)),
        });
        Ok(&**provider)
    }

    /// Puts a dense problem on a stream. `operands` are in the order that its [`Routine`] gives.
    pub fn solve(
        &'static self,
        stream: StreamId,
        problem: &Problem,
        operands: &[Location; MOST_OPERANDS],
        progress: &mut Progress,
    ) -> Result {
        let problem = problem.checked()?;
        let arguments = &problem.arguments(operands)?;
        let provider = self.provider(self.runtime.device_of(stream)?)?;
        let PreparedCall {
            workspace,
            waits,
            routine,
        } = provider.prepare(&problem)?;
        let name = problem.routine.label();
        let call = Call {
            name,
            arguments,
            workspace,
            waits,
            routine,
        };
        self.runtime.call(stream, call, progress)
    }

    /// Plans a transform on a device. Asking for a recent one again is cheap.
    pub fn create_plan(&'static self, device: u32, transform: Transform) -> Result<PlanId> {
        let bytes = transform.bytes().ok_or_else(|| {
            Error::InvalidArgument(format!(
                "{transform:?} is not a transform that can be planned"
            ))
        })?;
        self.plans.insert(device, transform, || {
            let prepared = self.provider(device)?.plan(&transform)?;
            Ok(Plan {
                device,
                transform,
                bytes: bytes.map(|it| it as u64),
                prepared,
            })
        })
    }

    /// Lets go of a plan. Unfinished work and graphs keep what they need.
    pub fn destroy_plan(&self, plan: PlanId) -> Result {
        self.plans.remove(plan)
    }

    /// Puts a planned transform on a stream.
    pub fn transform(
        &self,
        stream: StreamId,
        plan: PlanId,
        to: Location,
        from: Location,
        progress: &mut Progress,
    ) -> Result {
        let plan: Arc<Plan> = self.plans.get(plan)?;
        plan.check(self.runtime.device_of(stream)?, to, from)?;
        let argument = |(memory, offset), bytes, access| Argument {
            memory,
            offset,
            bytes,
            access,
        };
        let (name, input) = match plan.transform.kind {
            Kind::Forward => (c"[fft]", Access::Read),
            Kind::Backward => (c"[bfft]", Access::Read),
            Kind::FromReal => (c"[rfft]", Access::Read),
            Kind::ToReal => (c"[brfft]", Access::Update),
        };
        let call = Call {
            name,
            arguments: &[
                argument(from, plan.bytes[0], input),
                argument(to, plan.bytes[1], Access::Overwrite),
            ],
            workspace: plan.prepared.workspace,
            waits: plan.prepared.waits,
            routine: Box::new(move |destination, at| (plan.prepared.routine)(destination, at)),
        };
        self.runtime.call(stream, call, progress)
    }
}
