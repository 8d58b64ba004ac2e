//! The provider for an NVIDIA card: cuBLAS, cuSOLVER and cuFFT, each loaded when it is first needed.
//!
//! They work in whichever CUDA context is current. Preparing makes that the card's, and the driver has
//! done so when it runs a routine.

mod blas;
mod fft;
mod solver;

use std::ffi::c_void;
use std::path::PathBuf;

use oneapi_runtime::{Address, Destination, Error, Result, Settings};
use parking_lot::Mutex;

use crate::library::{Lazy, Library, functions};
use crate::{Element, PreparedCall, Problem, Provider, Routine, Transform};

const COMPONENT: &str = "nvidia-libraries";

/// An address or a handle, as an argument.
type Pointer = *mut c_void;
/// What every function returns. Zero is success.
type Status = i32;

functions!(Driver -> Status {
    cuCtxSetCurrent(usize);
});

pub struct Nvidia {
    context: usize,
    folders: Vec<PathBuf>,
    driver: Lazy<Driver>,
    blas: Lazy<blas::Blas>,
    solver: Lazy<solver::Solver>,
    fft: Lazy<fft::Fft>,
}

impl Nvidia {
    pub fn new(context: usize, settings: &Settings) -> Self {
        Self {
            context,
            folders: (settings.cuda_prefixes(COMPONENT))
                .flat_map(|prefix| ["lib64", "lib"].map(|it| prefix.join(it)))
                .collect(),
            driver: Lazy::default(),
            blas: Lazy::default(),
            solver: Lazy::default(),
            fft: Lazy::default(),
        }
    }

    /// Makes the card's context this thread's.
    fn enter(&self) -> Result {
        let load = || Driver::load(Library::loaded("libcuda.so.1")?);
        let driver = self.driver.get("NVIDIA's driver", COMPONENT, load)?;
        // SAFETY: the context lives as long as the process.
        check("cuCtxSetCurrent", unsafe {
            (driver.cuCtxSetCurrent)(self.context)
        })
        .map_err(Error::Library)
    }
}

impl Provider for Nvidia {
    fn prepare(&'static self, problem: &Problem) -> Result<PreparedCall> {
        // Much of both libraries counts in 32 bits.
        let mut counts = problem
            .sizes
            .iter()
            .chain(&problem.leading)
            .chain([&problem.batch]);
        if counts.any(|&count| i32::try_from(count).is_err()) {
            return Err(Error::Unsupported(
                "NVIDIA's libraries take no dimension of 2^31 or more".into(),
            ));
        }
        self.enter()?;
        if matches!(
            problem.routine,
            Routine::Gemm | Routine::Trmm | Routine::Trsm
        ) {
            let blas = self
                .blas
                .get("cuBLAS", COMPONENT, || blas::Blas::load(&self.folders))?;
            Ok(blas.prepare(*problem))
        } else {
            let solver = self.solver.get("cuSOLVER", COMPONENT, || {
                solver::Solver::load(&self.folders)
            })?;
            solver.prepare(*problem).map_err(Error::Library)
        }
    }

    fn plan(&'static self, transform: &Transform) -> Result<PreparedCall> {
        self.enter()?;
        let fft = self
            .fft
            .get("cuFFT", COMPONENT, || fft::Fft::load(&self.folders))?;
        fft.plan(self, *transform).map_err(Error::Library)
    }
}

fn check(function: &str, status: Status) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(format!("{function} gave status {status}")),
    }
}

/// Calls one of a table's functions, and checks its status. It needs an `unsafe` block around it.
macro_rules! call {
    ($table:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::nvidia::check(stringify!($function), ($table.$function)($($argument),*))
    };
}
use call;

/// A library's handles that no thread is using. A handle serves one thread at a time but any stream, so
/// there are only as many as there have been calls at once.
#[derive(Default)]
struct Handles(Mutex<Vec<usize>>);

impl Handles {
    fn with<T>(
        &self,
        create: impl FnOnce() -> Result<Pointer, String>,
        action: impl FnOnce(Pointer) -> Result<T, String>,
    ) -> Result<T, String> {
        let spare = self.0.lock().pop();
        let handle = spare.map_or_else(create, |handle| Ok(handle as Pointer))?;
        let result = action(handle);
        self.0.lock().push(handle as usize);
        result
    }
}

fn stream(destination: Destination) -> Pointer {
    match destination {
        Destination::Cuda(stream) => stream,
        _ => unreachable!("a card's calls get a CUDA stream"),
    }
}

fn pointer(address: Address) -> Pointer {
    address.0 as Pointer
}

/// The `cudaDataType` of an element.
fn data_type(element: Element) -> i32 {
    match element {
        Element::Single => 0,
        Element::Double => 1,
        Element::Half => 2,
        Element::ComplexSingle => 4,
        Element::ComplexDouble => 5,
    }
}

/// The letters of each option, in the order of the enumeration that stands for it.
const SIDE: &str = "LR";
const FILL: &str = "LU";
const OPERATION: &str = "NTC";
const DIAGONAL: &str = "NU";
const VECTORS: &str = "NV";

fn code(letters: &str, option: u8) -> i32 {
    letters
        .find(char::from(option))
        .expect("the options were checked") as i32
}

/// A routine's name with its element's letter, as in `Strsm`.
fn typed_name(problem: &Problem) -> String {
    let letter = char::from(problem.element as u8).to_ascii_uppercase();
    format!("{letter}{}", problem.library_name())
}
