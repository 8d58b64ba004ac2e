//! The provider for an Intel GPU: oneMKL, whose interface is C++, through `onemkl/shim.cpp`.
//!
//! `deps/setup onemkl` builds the shim, and keeps a copy of its source beside it. That copy must be the
//! source that this crate was built with, since the two share structs.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::null_mut;

use oneapi_runtime::{Destination, Error, Result, Settings};

use crate::batches::FftBatches;
use crate::library::{Lazy, Library, functions};
use crate::{Element, PreparedCall, Problem, Provider, Routine, Transform};

const COMPONENT: &str = "onemkl";
const SOURCE: &str = include_str!("../onemkl/shim.cpp");

/// A stream's immediate list and its command queue, of which at most one is not null.
type ListOrQueue = [*mut c_void; 2];

// Each returns null, or a message that lasts until the thread's next call.
functions!(Functions -> *const c_char {
    onemkl_open(usize, usize, *mut usize);
    onemkl_workspace(usize, *const Problem, *mut usize);
    onemkl_solve(usize, *const ListOrQueue, *const Problem, *const u64, u64, usize);
    onemkl_plan(usize, *const Transform, usize, usize, *mut usize, *mut usize);
    onemkl_transform(usize, *const ListOrQueue, u64, u64, u64);
    onemkl_destroy(usize);
});

/// Whether the CPU device is to use the shim too, on SYCL's own CPU device. That is how `test/onemkl`
/// checks the shim's results with no Intel GPU.
pub fn is_under_test() -> bool {
    std::env::var_os("_ONEAPI_ONEMKL_ON_CPU").is_some()
}

pub struct OneMkl {
    /// Level Zero's driver, device and context, or zeros for SYCL's CPU device.
    handles: [usize; 3],
    prefix: Option<PathBuf>,
    shim: Lazy<Shim>,
}

struct Shim {
    functions: Functions,
    device: usize,
}

struct Plan {
    shim: &'static Shim,
    handle: usize,
}

impl OneMkl {
    pub fn new(handles: [usize; 3], settings: &Settings) -> Self {
        Self {
            handles,
            prefix: settings.installed(COMPONENT),
            shim: Lazy::default(),
        }
    }

    fn shim(&self) -> Result<&Shim> {
        self.shim.get("oneMKL", COMPONENT, || {
            let prefix = self.prefix.as_ref().ok_or("there is no cache folder")?;
            let source = std::fs::read_to_string(prefix.join("shim.cpp"));
            if source.map_err(|_| "it is not set up")? != SOURCE {
                return Err("it was set up by another version of oneAPIRs".into());
            }
            let functions =
                Functions::load(Library::open(&prefix.join("liboneapirs_onemkl.so"), 0)?)?;
            let ([_, device, context], mut opened) = (self.handles, 0);
            // SAFETY: the handles are live, and the pointer is to a local.
            unsafe { check((functions.onemkl_open)(device, context, &mut opened)) }?;
            Ok(Shim {
                functions,
                device: opened,
            })
        })
    }
}

impl Provider for OneMkl {
    fn prepare(&'static self, problem: &Problem) -> Result<PreparedCall> {
        let is_exact = |factor| factor == [0.0; 2] || factor == [1.0, 0.0];
        if problem.element == Element::Half && !(is_exact(problem.alpha) && is_exact(problem.beta))
        {
            return Err(Error::Unsupported(
                "oneMKL would round a product's factors to Float16".into(),
            ));
        }
        let (Shim { functions, device }, problem, mut bytes) = (self.shim()?, *problem, 0);
        // SAFETY: the device is live, and the pointers are to locals.
        unsafe { check((functions.onemkl_workspace)(*device, &problem, &mut bytes)) }
            .map_err(Error::Library)?;
        let prepared = PreparedCall::new(bytes, move |destination, at| {
            let (workspace, operands) = at.split_last().expect("there is a workspace");
            let operands: Vec<u64> = operands.iter().map(|address| address.0).collect();
            let stream = &stream(destination);
            // SAFETY: the stream is this call's for now, and the runtime has checked the operands.
            unsafe {
                check((functions.onemkl_solve)(
                    *device,
                    stream,
                    &problem,
                    operands.as_ptr(),
                    workspace.0,
                    bytes,
                ))
            }
        });
        // oneMKL's LAPACK does part of its work on the host, and throws what LAPACK would return.
        let waits = !matches!(
            problem.routine,
            Routine::Gemm | Routine::Trmm | Routine::Trsm
        );
        Ok(PreparedCall { waits, ..prepared })
    }

    fn plan(&'static self, transform: &Transform) -> Result<PreparedCall> {
        let (shim, batches, mut handle, mut bytes) =
            (self.shim()?, FftBatches::of(transform), 0, 0);
        let FftBatches { size, distance, .. } = batches;
        // SAFETY: the device is live, and the pointers are to locals.
        unsafe {
            check((shim.functions.onemkl_plan)(
                shim.device,
                transform,
                size,
                distance,
                &mut handle,
                &mut bytes,
            ))
        }
        .map_err(Error::Library)?;
        let plan = Plan { shim, handle };
        Ok(PreparedCall::new(bytes, move |destination, at| {
            batches.offsets().try_for_each(|offset| {
                // SAFETY: the stream is this call's for now, and the arrays have been checked.
                unsafe {
                    plan.run(
                        &stream(destination),
                        [at[0].0 + offset, at[1].0 + offset, at[2].0],
                    )
                }
            })
        }))
    }
}

impl Plan {
    /// # Safety
    /// Nobody else is using the stream, and the addresses suit the plan.
    unsafe fn run(
        &self,
        stream: &ListOrQueue,
        [from, to, workspace]: [u64; 3],
    ) -> Result<(), String> {
        // SAFETY: promised by the caller.
        unsafe {
            check((self.shim.functions.onemkl_transform)(
                self.handle,
                stream,
                from,
                to,
                workspace,
            ))
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: each call of the plan has kept it until that work had run.
        unsafe { (self.shim.functions.onemkl_destroy)(self.handle) };
    }
}

fn stream(destination: Destination) -> ListOrQueue {
    match destination {
        Destination::LevelZero(handles) => [handles.list, handles.queue],
        _ => [null_mut(); 2],
    }
}

/// # Safety
/// `message` is what one of the shim's functions has just returned.
unsafe fn check(message: *const c_char) -> Result<(), String> {
    match message.is_null() {
        true => Ok(()),
        // SAFETY: promised by the caller.
        false => Err(unsafe { CStr::from_ptr(message) }
            .to_string_lossy()
            .into_owned()),
    }
}
