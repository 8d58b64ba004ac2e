//! Products and triangular solves, by cuBLAS.

use std::path::PathBuf;
use std::ptr::null_mut;

use oneapi_runtime::{Address, Result};

use super::{DIAGONAL, FILL, Handles, OPERATION, Pointer, SIDE, Status};
use super::{call, check, code, data_type, pointer, stream, typed_name};
use crate::library::{Library, functions};
use crate::{Element, PreparedCall, Problem, Routine};

/// `CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION`: partial sums of Float16s stay in Float32.
const FULL_PRECISION: i32 = 16;
const COMPUTE_32F: i32 = 68;
const COMPUTE_64F: i32 = 70;
const DEFAULT_ALGORITHM: i32 = -1;
/// NVIDIA advises this much for its newest cards.
const MOST_WORKSPACE: usize = 32 << 20;
const LEAST_WORKSPACE: usize = 1 << 20;

type Factor = *const crate::problem::Factor;

functions!(Functions -> Status {
    cublasCreate_v2(*mut Pointer);
    cublasSetMathMode(Pointer, i32);
    cublasSetStream_v2(Pointer, Pointer);
    cublasSetWorkspace_v2(Pointer, Pointer, usize);
    cublasGemmEx(
        Pointer, i32, i32, i32, i32, i32, Factor, Pointer, i32, i32, Pointer, i32, i32,
        Factor, Pointer, i32, i32, i32, i32,
    );
    cublasGemmStridedBatchedEx(
        Pointer, i32, i32, i32, i32, i32, Factor, Pointer, i32, i32, i64, Pointer, i32, i32, i64,
        Factor, Pointer, i32, i32, i64, i32, i32, i32,
    );
});

#[rustfmt::skip]
type Trsm = unsafe extern "C" fn(Pointer, i32, i32, i32, i32, i32, i32, Factor, Pointer, i32, Pointer, i32) -> Status;
#[rustfmt::skip]
type Trmm = unsafe extern "C" fn(Pointer, i32, i32, i32, i32, i32, i32, Factor, Pointer, i32, Pointer, i32, Pointer, i32) -> Status;

pub struct Blas {
    library: Library,
    functions: Functions,
    handles: Handles,
}

impl Blas {
    pub fn load(folders: &[PathBuf]) -> Result<Self, String> {
        let library = Library::find(folders, &["libcublas.so.13", "libcublas.so.12"])?;
        let (functions, handles) = (Functions::load(library)?, Handles::default());
        let blas = Self {
            library,
            functions,
            handles,
        };
        // The first handle starts the library, which fails if it is too new for the driver.
        blas.handles.with(|| blas.create(), |_| Ok(()))?;
        Ok(blas)
    }

    fn create(&self) -> Result<Pointer, String> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local, and the handle is then live.
        unsafe {
            call!(self.functions, cublasCreate_v2(&mut handle))?;
            call!(self.functions, cublasSetMathMode(handle, FULL_PRECISION))?;
        }
        Ok(handle)
    }

    pub fn prepare(&'static self, problem: Problem) -> PreparedCall {
        // A graph keeps the workspace of each of its calls, so small ones get little.
        let [m, n, k] = problem.sizes.map(|size| size as usize);
        let work = (m * n).saturating_mul(k.max(problem.order() as usize));
        let workspace = work.clamp(LEAST_WORKSPACE, MOST_WORKSPACE);
        PreparedCall::new(workspace, move |destination, at| {
            self.handles.with(
                || self.create(),
                |handle| {
                    let room = pointer(at[at.len() - 1]);
                    // SAFETY: the handle is ours for now, and the runtime has checked the operands.
                    unsafe {
                        call!(
                            self.functions,
                            cublasSetStream_v2(handle, stream(destination))
                        )?;
                        call!(
                            self.functions,
                            cublasSetWorkspace_v2(handle, room, workspace)
                        )?;
                        match problem.routine {
                            Routine::Gemm => self.product(handle, &problem, at),
                            _ => self.triangular(handle, &problem, at),
                        }
                    }
                },
            )
        })
    }

    /// # Safety
    /// The handle is this thread's, and the operands are as the problem says.
    #[rustfmt::skip]
    unsafe fn product(&self, handle: Pointer, problem: &Problem, at: &[Address]) -> Result<(), String> {
        let Problem { element, options, strides: [sa, sb, sc, ..], .. } = *problem;
        let ([m, n, k], [lda, ldb, ldc, ..]) = (problem.sizes.map(|it| it as i32), problem.leading.map(|it| it as i32));
        let ([ta, tb], [a, b, c]) = ([0, 1].map(|it| code(OPERATION, options[it])), [0, 1, 2].map(|it| pointer(at[it])));
        let (alpha, beta, kind) = (&element.factor(problem.alpha), &element.factor(problem.beta), data_type(element));
        let sums = if element.real() == Element::Double { COMPUTE_64F } else { COMPUTE_32F };
        // SAFETY: promised by the caller.
        unsafe {
            match problem.batch as i32 {
                1 => call!(self.functions, cublasGemmEx(
                    handle, ta, tb, m, n, k, alpha, a, kind, lda, b, kind, ldb,
                    beta, c, kind, ldc, sums, DEFAULT_ALGORITHM,
                )),
                batch => call!(self.functions, cublasGemmStridedBatchedEx(
                    handle, ta, tb, m, n, k, alpha, a, kind, lda, sa, b, kind, ldb, sb,
                    beta, c, kind, ldc, sc, batch, sums, DEFAULT_ALGORITHM,
                )),
            }
        }
    }

    /// # Safety
    /// As for [`Self::product`].
    #[rustfmt::skip]
    unsafe fn triangular(&self, handle: Pointer, problem: &Problem, at: &[Address]) -> Result<(), String> {
        let ([m, n, _], [lda, ldb, ..]) = (problem.sizes.map(|it| it as i32), problem.leading.map(|it| it as i32));
        let letters = [SIDE, FILL, OPERATION, DIAGONAL];
        let [side, fill, operation, diagonal] = [0, 1, 2, 3].map(|it| code(letters[it], problem.options[it]));
        let (a, b, one) = (pointer(at[0]), pointer(at[1]), &problem.element.factor([1.0, 0.0]));
        let name = &format!("cublas{}_v2", typed_name(problem));
        // SAFETY: promised by the caller. The four types of element share each declaration.
        check(name, unsafe {
            match problem.routine {
                Routine::Trsm => self.library.function::<Trsm>(name)?(handle, side, fill, operation, diagonal, m, n, one, a, lda, b, ldb),
                _ => self.library.function::<Trmm>(name)?(handle, side, fill, operation, diagonal, m, n, one, a, lda, b, ldb, b, ldb),
            }
        })
    }
}
