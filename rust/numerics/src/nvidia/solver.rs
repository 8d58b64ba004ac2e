//! Factorisations, by cuSOLVER.
//!
//! Each routine has a companion, `_bufferSize`, that says how much workspace it needs, on the card and on the host. Every
//! routine also writes a status, so the card's workspace starts with room for one that nobody asked for.

use std::path::PathBuf;
use std::ptr::null_mut;

use oneapi_runtime::{Address, Result};
use parking_lot::Mutex;

use super::{FILL, Handles, OPERATION, Pointer, SIDE, Status, VECTORS};
use super::{call, check, code, data_type, pointer, stream, typed_name};
use crate::library::{Library, functions};
use crate::{PreparedCall, Problem, Routine};

/// It keeps the rest of the workspace aligned.
const STATUS_ROOM: usize = 256;

type Size = *mut usize;

functions!(Functions -> Status {
    cusolverDnCreate(*mut Pointer);
    cusolverDnCreateParams(*mut Pointer);
    cusolverDnSetStream(Pointer, Pointer);
    cusolverDnXgetrf_bufferSize(Pointer, Pointer, i64, i64, i32, Pointer, i64, i32, Size, Size);
    cusolverDnXgetrf(Pointer, Pointer, i64, i64, i32, Pointer, i64, Pointer, i32, Pointer, usize, Pointer, usize, Pointer);
    cusolverDnXgetrs(Pointer, Pointer, i32, i64, i64, i32, Pointer, i64, Pointer, i32, Pointer, i64, Pointer);
    cusolverDnXpotrf_bufferSize(Pointer, Pointer, i32, i64, i32, Pointer, i64, i32, Size, Size);
    cusolverDnXpotrf(Pointer, Pointer, i32, i64, i32, Pointer, i64, i32, Pointer, usize, Pointer, usize, Pointer);
    cusolverDnXgeqrf_bufferSize(Pointer, Pointer, i64, i64, i32, Pointer, i64, i32, Pointer, i32, Size, Size);
    cusolverDnXgeqrf(
        Pointer, Pointer, i64, i64, i32, Pointer, i64, i32, Pointer, i32, Pointer, usize, Pointer, usize, Pointer,
    );
    cusolverDnXgesvd_bufferSize(
        Pointer, Pointer, u8, u8, i64, i64, i32, Pointer, i64, i32, Pointer, i32, Pointer, i64, i32, Pointer, i64,
        i32, Size, Size,
    );
    cusolverDnXgesvd(
        Pointer, Pointer, u8, u8, i64, i64, i32, Pointer, i64, i32, Pointer, i32, Pointer, i64, i32, Pointer, i64,
        i32, Pointer, usize, Pointer, usize, Pointer,
    );
    cusolverDnXsyevd_bufferSize(Pointer, Pointer, i32, i32, i64, i32, Pointer, i64, i32, Pointer, i32, Size, Size);
    cusolverDnXsyevd(
        Pointer, Pointer, i32, i32, i64, i32, Pointer, i64, i32, Pointer, i32, Pointer, usize, Pointer, usize, Pointer,
    );
});

// These two routines have only a function for each type of element, and count their workspace in those.
#[rustfmt::skip]
type OrgqrSize = unsafe extern "C" fn(Pointer, i32, i32, i32, Pointer, i32, Pointer, *mut i32) -> Status;
#[rustfmt::skip]
type Orgqr = unsafe extern "C" fn(Pointer, i32, i32, i32, Pointer, i32, Pointer, Pointer, i32, Pointer) -> Status;
#[rustfmt::skip]
type OrmqrSize = unsafe extern "C" fn(Pointer, i32, i32, i32, i32, i32, Pointer, i32, Pointer, Pointer, i32, *mut i32) -> Status;
#[rustfmt::skip]
type Ormqr = unsafe extern "C" fn(Pointer, i32, i32, i32, i32, i32, Pointer, i32, Pointer, Pointer, i32, Pointer, i32, Pointer) -> Status;

pub struct Solver {
    library: Library,
    functions: Functions,
    handles: Handles,
    /// cuSOLVER's default options, which every call only reads.
    options: usize,
}

impl Solver {
    pub fn load(folders: &[PathBuf]) -> Result<Self, String> {
        let library = Library::find(folders, &["libcusolver.so.12", "libcusolver.so.11"])?;
        let (functions, handles, mut options) =
            (Functions::load(library)?, Handles::default(), null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { call!(functions, cusolverDnCreateParams(&mut options)) }?;
        let solver = Self {
            library,
            functions,
            handles,
            options: options as usize,
        };
        solver.with_handle(|_| Ok(()))?;
        Ok(solver)
    }

    fn with_handle<T>(
        &self,
        action: impl FnOnce(Pointer) -> Result<T, String>,
    ) -> Result<T, String> {
        let create = || {
            let mut handle = null_mut();
            // SAFETY: the pointer is to a local.
            unsafe { call!(self.functions, cusolverDnCreate(&mut handle)) }.map(|()| handle)
        };
        self.handles.with(create, action)
    }

    pub fn prepare(&'static self, problem: Problem) -> Result<PreparedCall, String> {
        let [on_card, on_host] = self.with_handle(|handle| self.workspace(handle, &problem))?;
        // The routine owns this, and so it lasts until the work has run.
        let host = Mutex::new(vec![0_u8; on_host]);
        let prepared = PreparedCall::new(STATUS_ROOM + on_card, move |destination, at| {
            // SAFETY: the handle is ours for now, and the runtime has checked the operands.
            self.with_handle(|handle| unsafe {
                call!(
                    self.functions,
                    cusolverDnSetStream(handle, stream(destination))
                )?;
                self.run(handle, &problem, at, on_card, &mut host.lock())
            })
        });
        // These two iterate, and look at the card's results on the way.
        let waits = matches!(problem.routine, Routine::Gesvd | Routine::Syevd);
        Ok(PreparedCall { waits, ..prepared })
    }

    /// The bytes of workspace on the card and on the host.
    #[rustfmt::skip]
    fn workspace(&self, handle: Pointer, problem: &Problem) -> Result<[usize; 2], String> {
        let Problem { options: [o1, o2, ..], sizes: [m, n, k], leading: [lda, _, ldc, ldd, _], element, .. } = *problem;
        let (kind, real, options, none) = (data_type(element), data_type(element.real()), self.options as Pointer, null_mut());
        let (mut card, mut host, mut elements) = (0, 0, 0);
        let (f, name) = (&self.functions, || format!("cusolverDn{}_bufferSize", typed_name(problem)));
        // SAFETY: the handle is this thread's, and these functions look at no operand.
        unsafe {
            match problem.routine {
                Routine::Getrf => call!(f, cusolverDnXgetrf_bufferSize(handle, options, m, n, kind, none, lda, kind, &mut card, &mut host)),
                Routine::Potrf => call!(f, cusolverDnXpotrf_bufferSize(
                    handle, options, code(FILL, o1), m, kind, none, lda, kind, &mut card, &mut host,
                )),
                Routine::Geqrf => call!(f, cusolverDnXgeqrf_bufferSize(
                    handle, options, m, n, kind, none, lda, kind, none, kind, &mut card, &mut host,
                )),
                Routine::Gesvd => call!(f, cusolverDnXgesvd_bufferSize(
                    handle, options, o1, o1, m, n, kind, none, lda, real, none, kind, none, ldc, kind, none, ldd,
                    kind, &mut card, &mut host,
                )),
                Routine::Syevd => call!(f, cusolverDnXsyevd_bufferSize(
                    handle, options, code(VECTORS, o1), code(FILL, o2), m, kind, none, lda, real, none, kind, &mut card, &mut host,
                )),
                Routine::Orgqr => check(&name(), self.library.function::<OrgqrSize>(&name())?(
                    handle, m as i32, n as i32, k as i32, none, lda as i32, none, &mut elements,
                )),
                Routine::Ormqr => check(&name(), self.library.function::<OrmqrSize>(&name())?(
                    handle, code(SIDE, o1), code(OPERATION, o2), m as i32, n as i32, k as i32, none, lda as i32, none,
                    none, ldc as i32, &mut elements,
                )),
                _ => Ok(()),
            }?;
        }
        Ok([card + elements as usize * element.bytes(), host])
    }

    /// # Safety
    /// The handle is this thread's, and the operands and workspaces are as the problem needs.
    #[rustfmt::skip]
    unsafe fn run(&self, handle: Pointer, problem: &Problem, at: &[Address], bytes: usize, host: &mut [u8]) -> Result<(), String> {
        let Problem { options: [o1, o2, ..], sizes: [m, n, k], leading: [lda, _, ldc, ldd, _], element, .. } = *problem;
        let (kind, real, options) = (data_type(element), data_type(element.real()), self.options as Pointer);
        let [a, b, c, d, e] = std::array::from_fn(|index| at.get(index).copied().map_or(null_mut(), pointer));
        let unread = pointer(at[at.len() - 1]);
        let (work, elements) = (unread.wrapping_byte_add(STATUS_ROOM), (bytes / element.bytes()) as i32);
        let (host_bytes, host) = (host.len(), host.as_mut_ptr().cast());
        let (f, name) = (&self.functions, || format!("cusolverDn{}", typed_name(problem)));
        // SAFETY: promised by the caller.
        unsafe {
            match problem.routine {
                Routine::Getrf => call!(f, cusolverDnXgetrf(handle, options, m, n, kind, a, lda, b, kind, work, bytes, host, host_bytes, c)),
                Routine::Getrs => call!(f, cusolverDnXgetrs(handle, options, code(OPERATION, o1), m, n, kind, a, lda, b, kind, c, ldc, unread)),
                Routine::Potrf => call!(f, cusolverDnXpotrf(
                    handle, options, code(FILL, o1), m, kind, a, lda, kind, work, bytes, host, host_bytes, b,
                )),
                Routine::Geqrf => call!(f, cusolverDnXgeqrf(
                    handle, options, m, n, kind, a, lda, kind, b, kind, work, bytes, host, host_bytes, unread,
                )),
                Routine::Gesvd => call!(f, cusolverDnXgesvd(
                    handle, options, o1, o1, m, n, kind, a, lda, real, b, kind, c, ldc, kind, d, ldd,
                    kind, work, bytes, host, host_bytes, e,
                )),
                Routine::Syevd => call!(f, cusolverDnXsyevd(
                    handle, options, code(VECTORS, o1), code(FILL, o2), m, kind, a, lda, real, b,
                    kind, work, bytes, host, host_bytes, c,
                )),
                Routine::Orgqr => check(&name(), self.library.function::<Orgqr>(&name())?(
                    handle, m as i32, n as i32, k as i32, a, lda as i32, b, work, elements, unread,
                )),
                Routine::Ormqr => check(&name(), self.library.function::<Ormqr>(&name())?(
                    handle, code(SIDE, o1), code(OPERATION, o2), m as i32, n as i32, k as i32, a, lda as i32, b,
                    c, ldc as i32, work, elements, unread,
                )),
                Routine::Gemm | Routine::Trmm | Routine::Trsm => unreachable!("those are cuBLAS's"),
            }
        }
    }
}
