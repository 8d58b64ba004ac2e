//! The CPU's provider: the BLAS and LAPACK that Julia has loaded, and our own crate around rustfft.
//!
//! Julia's libblastrampoline forwards to OpenBLAS, or to whichever library the program has chosen. Its
//! routines are Fortran's, with 64-bit integers: every argument is an address, and the length of each
//! option letter follows at the end.

use std::sync::OnceLock;

use oneapi_runtime::{Address, Error, Result};

use crate::library::Library;
use crate::{Element, MOST_OPERANDS, PreparedCall, Problem, Provider, Routine, Transform};

#[derive(Default)]
pub struct Host(OnceLock<Result<Library, String>>);

impl Provider for Host {
    fn prepare(&'static self, problem: &Problem) -> Result<PreparedCall> {
        let unsupported = |problem: &str| Error::Unsupported(problem.into());
        if problem.element == Element::Half {
            return Err(unsupported("BLAS has no product of Float16 matrices"));
        }
        let library = self
            .0
            .get_or_init(|| Library::loaded("libblastrampoline.so.5"));
        let library = (library.as_ref()).map_err(|_| {
            unsupported("dense linear algebra on the CPU needs the BLAS that Julia loads")
        })?;
        let name = match problem.routine {
            Routine::Gemm if is_matrix_by_vector(problem) => "gemv",
            // Divide and conquer is several times quicker, and is Julia's choice too.
            Routine::Gesvd => "gesdd",
            _ => problem.library_name(),
        };
        let symbol = format!("{}{name}_64_", problem.element as u8 as char);
        // SAFETY: it is taken as a plain address.
        let function = unsafe { library.function(&symbol) }.map_err(Error::Unsupported)?;
        let solver = Solver {
            problem: *problem,
            function,
        };
        let lengths = solver.workspace_lengths();
        let offsets = solver.workspace_offsets(lengths);
        Ok(PreparedCall::new(offsets[3], move |_, addresses| {
            let (workspace, operands) = addresses.split_last().expect("there is a workspace");
            let starts = [0, 1, 2].map(|part| workspace.offset(offsets[part] as u64));
            // SAFETY: the runtime has checked the operands, which on the CPU the host can reach.
            unsafe { solver.run(operands, Workspaces { starts, lengths }) }
        }))
    }

    fn plan(&'static self, transform: &Transform) -> Result<PreparedCall> {
        let plan = oneapi_fourier::Plan::new(transform);
        Ok(PreparedCall::new(plan.workspace(), move |_, at| {
            // SAFETY: the arrays have been checked against the plan, and are this call's for now.
            unsafe { plan.run(at[0].0 as usize, at[1].0 as usize, at[2].0 as usize) };
            Ok(())
        }))
    }
}

/// OpenBLAS's `gemm` would first copy the whole matrix, for one use of each element.
fn is_matrix_by_vector(problem: &Problem) -> bool {
    problem.sizes[1] == 1 && problem.options[1] == b'N'
}

/// An argument of a Fortran routine.
trait Word {
    fn word(self) -> usize;
}

impl<T> Word for &T {
    fn word(self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }
}

impl Word for Address {
    fn word(self) -> usize {
        self.0 as usize
    }
}

impl Word for usize {
    fn word(self) -> usize {
        self
    }
}

fn address_of<T>(value: &mut T) -> Address {
    Address(std::ptr::from_mut(value).expose_provenance() as u64)
}

/// LAPACK's three workspaces: of elements, of real numbers and of integers.
struct Workspaces {
    starts: [Address; 3],
    lengths: [i64; 3],
}

struct Solver {
    problem: Problem,
    function: usize,
}

impl Solver {
    fn workspace_lengths(&self) -> [i64; 3] {
        let Problem {
            routine,
            sizes: [m, n, k],
            element,
            ..
        } = self.problem;
        if !matches!(
            routine,
            Routine::Geqrf | Routine::Orgqr | Routine::Ormqr | Routine::Gesvd | Routine::Syevd
        ) {
            return [0; 3];
        }
        let mut answers = [[0_u64; 2]; 3];
        let query = Workspaces {
            starts: answers.each_mut().map(address_of),
            lengths: [-1; 3],
        };
        // SAFETY: asked for the lengths, a routine touches only the first element of each workspace.
        unsafe { self.call(&[Address::default(); MOST_OPERANDS], &query) };
        let number = |[bits, _]: [u64; 2]| match element.real() {
            // The length may have been rounded down to a Float32.
            Element::Single => f32::from_bits(bits as u32).next_up() as i64,
            _ => f64::from_bits(bits) as i64,
        };
        let work = number(answers[0]);
        match routine {
            Routine::Ormqr => [
                work,
                self.problem.order() * k * (1 + i64::from(element.is_complex())),
                0,
            ],
            Routine::Gesvd if element.is_complex() && self.problem.options[0] == b'N' => {
                [work, 7 * n, 8 * n]
            }
            Routine::Gesvd if element.is_complex() => {
                [work, n * (5 * n + 7).max(2 * (m + n) + 1), 8 * n]
            }
            Routine::Gesvd => [work, 0, 8 * n],
            _ => [work, number(answers[1]), answers[2][0] as i64],
        }
    }

    /// Where each workspace starts, and where the last one ends.
    fn workspace_offsets(&self, lengths: [i64; 3]) -> [usize; 4] {
        let (element, mut offsets) = (self.problem.element, [0_usize; 4]);
        for (part, bytes) in [element.bytes(), element.real().bytes(), 8]
            .into_iter()
            .enumerate()
        {
            offsets[part + 1] =
                (offsets[part] + lengths[part] as usize * bytes).next_multiple_of(64);
        }
        offsets
    }

    /// # Safety
    /// The operands and workspaces are as the problem says, and in the host's reach.
    unsafe fn run(&self, operands: &[Address], work: Workspaces) -> Result<(), String> {
        let Problem {
            routine,
            sizes: [m, _, k],
            strides,
            ..
        } = self.problem;
        let (bytes, mut at) = (
            self.problem.element.bytes(),
            [Address::default(); MOST_OPERANDS],
        );
        at[..operands.len()].copy_from_slice(operands);
        // SAFETY: promised by the caller, and everything that is touched here lies in an operand.
        unsafe {
            let info = match routine {
                Routine::Gemm => {
                    for member in 0..self.problem.batch {
                        let step = |index: usize| (member * strides[index]) as u64 * bytes as u64;
                        self.call(
                            &std::array::from_fn(|index| at[index].offset(step(index))),
                            &work,
                        );
                    }
                    0
                }
                Routine::Getrs => {
                    let pivots = std::slice::from_raw_parts(at[1].0 as *const i64, m as usize);
                    if !pivots.iter().all(|pivot| (1..=m).contains(pivot)) {
                        return Err("a pivot is not a row of the matrix".into());
                    }
                    self.call(&at, &work)
                }
                // LAPACK changes the reflectors while it applies them, and other streams may be reading
                // those. So it gets a copy, in the workspace of real numbers.
                Routine::Ormqr => {
                    let (mut problem, order) = (self.problem, self.problem.order() as usize);
                    let leading = std::mem::replace(&mut problem.leading[0], order as i64) as usize;
                    let (from, to) = (at[0].0 as *const u8, work.starts[1].0 as *mut u8);
                    for column in 0..k as usize {
                        (to.add(column * order * bytes))
                            .copy_from(from.add(column * leading * bytes), order * bytes);
                    }
                    at[0] = work.starts[1];
                    Self { problem, ..*self }.call(&at, &work)
                }
                _ => self.call(&at, &work),
            };
            if info < 0 {
                return Err(format!("LAPACK refused its argument {}", -info));
            }
            if matches!(
                routine,
                Routine::Getrf | Routine::Potrf | Routine::Gesvd | Routine::Syevd
            ) {
                (operands[operands.len() - 1].0 as *mut i32)
                    .write(info.try_into().unwrap_or(i32::MAX));
            }
        }
        Ok(())
    }

    /// Makes one call of the routine, and gives its `info`.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[rustfmt::skip]
    unsafe fn call(&self, &[a, b, c, d, _]: &[Address; MOST_OPERANDS], work: &Workspaces) -> i64 {
        macro_rules! fortran {
            (@type $argument:expr) => { usize };
            ($($argument:expr),*) => {{
                type Function = unsafe extern "C" fn($(fortran!(@type $argument)),*);
                // SAFETY: promised by the caller, and each list below is the routine's own.
                unsafe { std::mem::transmute::<usize, Function>(self.function)($(Word::word($argument)),*) }
            }};
        }
        /// The length of an option letter.
        const L: usize = 1;

        let Problem { routine, element, options, sizes, leading, .. } = &self.problem;
        let ([m, n, k], [lda, ldb, ldc, ldd, _], [o1, o2, o3, o4]) = (sizes, leading, options);
        let (alpha, beta) = (&element.factor(self.problem.alpha), &element.factor(self.problem.beta));
        let (&Workspaces { starts: [w, rw, iw], .. }, [lw, lrw, liw]) = (work, &work.lengths);
        let (one, step, mut result) = (&element.factor([1.0, 0.0]), &1_i64, 0_i64);
        let (info, complex) = (address_of(&mut result), element.is_complex());
        match routine {
            Routine::Gemm if is_matrix_by_vector(&self.problem) => {
                let (rows, columns) = if *o1 == b'N' { (m, k) } else { (k, m) };
                fortran!(o1, rows, columns, alpha, a, lda, b, step, beta, c, step, L);
            }
            Routine::Gemm => fortran!(o1, o2, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, L, L),
            Routine::Trmm | Routine::Trsm => fortran!(o1, o2, o3, o4, m, n, one, a, lda, b, ldb, L, L, L, L),
            Routine::Getrf => fortran!(m, n, a, lda, b, info),
            Routine::Getrs => fortran!(o1, m, n, a, lda, b, c, ldc, info, L),
            Routine::Potrf => fortran!(o1, m, a, lda, info, L),
            Routine::Geqrf => fortran!(m, n, a, lda, b, w, lw, info),
            Routine::Orgqr => fortran!(m, n, k, a, lda, b, w, lw, info),
            Routine::Ormqr => fortran!(o1, o2, m, n, k, a, lda, b, c, ldc, w, lw, info, L, L),
            Routine::Gesvd if complex => fortran!(o1, m, n, a, lda, b, c, ldc, d, ldd, w, lw, rw, iw, info, L),
            Routine::Gesvd => fortran!(o1, m, n, a, lda, b, c, ldc, d, ldd, w, lw, iw, info, L),
            Routine::Syevd if complex => fortran!(o1, o2, m, a, lda, b, w, lw, rw, lrw, iw, liw, info, L, L),
            Routine::Syevd => fortran!(o1, o2, m, a, lda, b, w, lw, iw, liw, info, L, L),
        }
        result
    }
}
