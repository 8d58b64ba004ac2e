//! Products, factorisations and Fourier transforms, by the device's own libraries.
//!
//! Each is an operation of a stream, as `oneapi_stream_call` makes one. Where the library is missing or
//! lacks the routine, the answer is `ONEAPI_UNSUPPORTED`.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use oneapi_numerics::{Element, Kind, Numerics, Problem, Routine, Transform};
use oneapi_runtime::Runtime;

use crate::arguments::{choice, invalid, required, text};
use crate::error::{Error, guard};
use crate::memory::oneapi_memory_t;
use crate::process::runtime;
use crate::stream::oneapi_stream_t;
use crate::wait::{oneapi_progress_t, resume};

/// Names the plan of a Fourier transform.
pub type oneapi_plan_t = u64;

/// A complex transform with a negative exponent. No transform is normalised.
pub const ONEAPI_FOURIER_FORWARD: u32 = 0;
/// A complex transform with a positive exponent.
pub const ONEAPI_FOURIER_BACKWARD: u32 = 1;
/// From real numbers to the first `length / 2 + 1` frequencies of the first transformed dimension.
pub const ONEAPI_FOURIER_FROM_REAL: u32 = 2;
/// The reverse of that. It may destroy its input.
pub const ONEAPI_FOURIER_TO_REAL: u32 = 3;

/// A column-major matrix, or a batch of them. A vector is one column.
#[repr(C)]
pub struct oneapi_matrix_t {
    /// The allocation.
    pub memory: oneapi_memory_t,
    /// Where the matrix starts in it, in bytes.
    pub offset: u64,
    /// The elements from one column to the next.
    pub leading: i64,
    /// The elements from one matrix to the next, or 0 for an input that the whole batch shares.
    pub stride: i64,
}

/// The arguments of a routine of BLAS or LAPACK. docs/c-abi.md lists those of each routine.
#[repr(C)]
pub struct oneapi_dense_t {
    /// `m`, `n` and `k`. Each is positive, even if the routine has no use for it.
    pub sizes: [i64; 3],
    /// How many products there are, or 1.
    pub batch: i64,
    /// The real and imaginary parts of a product's factor.
    pub alpha: [f64; 2],
    /// Those of the old result's factor.
    pub beta: [f64; 2],
    /// The routine's operands. Any further ones are ignored.
    pub operands: [oneapi_matrix_t; 5],
    /// The routine's option letters, and then zeros.
    pub options: [u8; 4],
    /// `s`, `d`, `c` or `z` as in BLAS, or `h` for a product of Float16s.
    pub element: u8,
}

/// A Fourier transform of a column-major array whose dimensions are `inner`, `lengths` and `outer`.
#[repr(C)]
pub struct oneapi_transform_t {
    /// The transformed dimensions, each at least 2, and then zeros. They are those of the real side.
    pub lengths: [u64; 3],
    /// How many arrays are interleaved. It is 1 unless the transform is complex and has one dimension.
    pub inner: u64,
    /// How many arrays follow one another.
    pub outer: u64,
    /// An `ONEAPI_FOURIER_` code.
    pub kind: u32,
    /// Whether the numbers have 64 bits, rather than 32.
    pub is_double: bool,
    /// Whether the output will be the input, which only a complex transform allows.
    pub in_place: bool,
}

fn numerics(runtime: &'static Runtime) -> &'static Numerics {
    static NUMERICS: OnceLock<Numerics> = OnceLock::new();
    NUMERICS.get_or_init(|| Numerics::new(runtime))
}

/// Puts a routine such as `gemm` on a stream. May ask for a collection, or answer that it would block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_dense_solve(
    stream: oneapi_stream_t,
    routine: *const c_char,
    problem: Option<&oneapi_dense_t>,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        // SAFETY: the caller's string ends in a NUL.
        let name = unsafe { text(routine, "routine") }?.to_string_lossy();
        let given = required(problem, "problem")?;
        let operands = given.operands.each_ref();
        let problem = Problem {
            routine: Routine::named(&name)
                .ok_or_else(|| invalid(format!("there is no routine {name:?}")))?,
            element: Element::named(given.element)
                .ok_or_else(|| invalid("the element must be h, s, d, c or z"))?,
            options: given.options,
            sizes: given.sizes,
            batch: given.batch,
            leading: operands.map(|it| it.leading),
            strides: operands.map(|it| it.stride),
            alpha: given.alpha,
            beta: given.beta,
        };
        let (runtime, places) = (runtime()?, operands.map(|it| (it.memory.into(), it.offset)));
        resume(*runtime, progress, |_, progress| {
            numerics(*runtime).solve(stream.into(), &problem, &places, progress)
        })
    })
}

/// Plans a Fourier transform on a device. Asking for a recent one again is cheap.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_plan_create(
    device: u32,
    transform: Option<&oneapi_transform_t>,
    plan: Option<&mut MaybeUninit<oneapi_plan_t>>,
) -> *mut Error {
    guard(|| {
        let (given, plan) = (required(transform, "transform")?, required(plan, "plan")?);
        let kinds = [Kind::Forward, Kind::Backward, Kind::FromReal, Kind::ToReal];
        let transform = Transform {
            kind: choice(given.kind, &kinds, "kind of transform")?,
            double: given.is_double,
            in_place: given.in_place,
            lengths: given.lengths.map(|length| length as usize),
            inner: given.inner as usize,
            outer: given.outer as usize,
        };
        plan.write(numerics(*runtime()?).create_plan(device, transform)?.into());
        Ok(())
    })
}

/// Puts a planned transform on a stream. Both offsets are multiples of a complex number's size. May ask
/// for a collection, or answer that it would block.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_plan_execute(
    stream: oneapi_stream_t,
    plan: oneapi_plan_t,
    to: oneapi_memory_t,
    to_offset: u64,
    from: oneapi_memory_t,
    from_offset: u64,
    progress: Option<&mut oneapi_progress_t>,
) -> *mut Error {
    guard(|| {
        let (runtime, to, from) = (
            runtime()?,
            (to.into(), to_offset),
            (from.into(), from_offset),
        );
        resume(*runtime, progress, |_, progress| {
            numerics(*runtime).transform(stream.into(), plan.into(), to, from, progress)
        })
    })
}

/// Lets go of a plan. Unfinished work and graphs keep what they need.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_plan_destroy(plan: oneapi_plan_t) -> *mut Error {
    guard(|| Ok(numerics(*runtime()?).destroy_plan(plan.into())?))
}
