//! The dense problems, and what each does with its operands.
//!
//! Everything that a library will touch follows from the table in [`Problem::shapes`], and the runtime
//! checks that against the allocations. So no problem, however wrong, reaches outside its operands.

#![forbid(unsafe_code)]

use std::ffi::CStr;

use oneapi_runtime::{Access, Argument, Error, Location, Result, require};

/// The most operands that a routine has.
pub const MOST_OPERANDS: usize = 5;

/// A routine of BLAS or LAPACK, under its name for real numbers. Each is listed with its option letters,
/// and then its operands.
///
/// Pivots are 64-bit integers that count from 1. A *status* is a 32-bit integer that is zero or LAPACK's
/// positive `info`.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// `transa transb`: A, B, and C of `m × n`, with `k` terms in each sum. Only this has a `batch`.
    Gemm,
    /// `side uplo trans diag`: A, and B of `m × n`, which is multiplied by A.
    Trmm,
    /// The same, with B divided by A.
    Trsm,
    /// A of `m × n`, pivots, status.
    Getrf,
    /// `trans`: A, pivots, and B of `m × n`.
    Getrs,
    /// `uplo`: A of `m × m`, status.
    Potrf,
    /// A of `m × n`, τ.
    Geqrf,
    /// A of `m × n`, and τ of `k` reflectors, where `m ≥ n ≥ k`.
    Orgqr,
    /// `side trans`: A and τ of `k` reflectors, and C of `m × n`.
    Ormqr,
    /// `job`: A of `m × n` where `m ≥ n`, which is destroyed, S, U, Vt, status.
    Gesvd,
    /// `job uplo`: A of `m × m`, which becomes the vectors or is destroyed, the values, status.
    Syevd,
}

const SIDE: &[u8] = b"LR";
const UPLO: &[u8] = b"UL";
const TRANS: &[u8] = b"NTC";

/// Each routine in order, with its name in a profile and the letters that each option takes.
const ROUTINES: [(Routine, &CStr, &[&[u8]]); 11] = [
    (Routine::Gemm, c"[gemm]", &[TRANS, TRANS]),
    (Routine::Trmm, c"[trmm]", &[SIDE, UPLO, TRANS, b"NU"]),
    (Routine::Trsm, c"[trsm]", &[SIDE, UPLO, TRANS, b"NU"]),
    (Routine::Getrf, c"[getrf]", &[]),
    (Routine::Getrs, c"[getrs]", &[TRANS]),
    (Routine::Potrf, c"[potrf]", &[UPLO]),
    (Routine::Geqrf, c"[geqrf]", &[]),
    (Routine::Orgqr, c"[orgqr]", &[]),
    (Routine::Ormqr, c"[ormqr]", &[SIDE, b"NC"]),
    (Routine::Gesvd, c"[gesvd]", &[b"NSA"]),
    (Routine::Syevd, c"[syevd]", &[b"NV", UPLO]),
];

impl Routine {
    /// The routine with a name such as `gemm`.
    pub fn named(name: &str) -> Option<Self> {
        (ROUTINES.iter().map(|entry| entry.0)).find(|routine| routine.name() == name)
    }

    pub(crate) fn label(self) -> &'static CStr {
        ROUTINES[self as usize].1
    }

    pub(crate) fn name(self) -> &'static str {
        let label = self.label().to_str().expect("it is ASCII");
        label.trim_matches(['[', ']'])
    }
}

/// A type of element, as the letter that BLAS puts before a routine's name.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// Float16, which only [`Routine::Gemm`] takes. Sums are kept in Float32.
    Half = b'h',
    /// Float32.
    Single = b's',
    /// Float64.
    Double = b'd',
    /// A pair of Float32s.
    ComplexSingle = b'c',
    /// A pair of Float64s.
    ComplexDouble = b'z',
}

impl Element {
    /// The element with that letter.
    pub fn named(letter: u8) -> Option<Self> {
        use Element::*;
        let all = [Half, Single, Double, ComplexSingle, ComplexDouble];
        all.into_iter().find(|&element| element as u8 == letter)
    }

    pub(crate) fn is_complex(self) -> bool {
        self != self.real()
    }

    pub(crate) fn real(self) -> Self {
        match self {
            Self::ComplexSingle => Self::Single,
            Self::ComplexDouble => Self::Double,
            real => real,
        }
    }

    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Half => 2,
            Self::Single => 4,
            Self::Double | Self::ComplexSingle => 8,
            Self::ComplexDouble => 16,
        }
    }

    /// A factor as the libraries read it for such elements: one or two floats, of at least 32 bits.
    pub(crate) fn factor(self, parts: [f64; 2]) -> Factor {
        let [real, imaginary] = parts.map(|part| u64::from((part as f32).to_bits()));
        Factor(match self.real() {
            Self::Double => parts.map(f64::to_bits),
            _ => [real | imaginary << 32, 0],
        })
    }
}

/// The bytes of a factor. cuBLAS loads a pair of Float64s with an instruction that needs this alignment.
#[repr(C, align(16))]
pub struct Factor([u64; 2]);

/// One call of a [`Routine`] on column-major matrices. `onemkl/shim.cpp` has the same struct.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    /// The routine.
    pub routine: Routine,
    /// The type of its matrices' elements.
    pub element: Element,
    /// Its option letters, and then zeros.
    pub options: [u8; 4],
    /// `m`, `n` and `k`. Each is positive, even if the routine has no use for it.
    pub sizes: [i64; 3],
    /// How many products there are.
    pub batch: i64,
    /// For each operand, the elements from one column to the next.
    pub leading: [i64; MOST_OPERANDS],
    /// For each operand, the elements from one matrix of the batch to the next. An input's may be zero.
    pub strides: [i64; MOST_OPERANDS],
    /// The real and imaginary parts of a product's factor.
    pub alpha: [f64; 2],
    /// Those of the old C's factor. If it is zero, C is not read.
    pub beta: [f64; 2],
}

/// An operand's rows, columns, bytes in an element, and what is done with it.
type OperandShape = (i64, i64, usize, Access);

impl Problem {
    /// The problem as providers get it, in which a real matrix is never conjugated.
    pub(crate) fn checked(mut self) -> Result<Self> {
        let (name, [m, n, k]) = (self.routine.name(), self.sizes);
        let letters = ROUTINES[self.routine as usize].2;
        for (place, option) in self.options.iter().enumerate() {
            let allowed = letters.get(place).copied().unwrap_or(&[0]);
            let options = self.options.escape_ascii();
            require!(
                allowed.contains(option),
                "{name} does not take the options \"{options}\""
            );
        }
        let fits = match self.routine {
            Routine::Orgqr => m >= n && n >= k,
            Routine::Ormqr => self.order() >= k,
            Routine::Gesvd => m >= n,
            _ => true,
        };
        require!(
            fits && m.min(n).min(k) > 0,
            "{name} does not take the sizes {m}, {n} and {k}"
        );
        require!(self.batch > 0, "a batch must not be empty");
        require!(
            self.routine == Routine::Gemm || self.batch == 1 && self.element != Element::Half,
            "{name} takes neither a batch nor Float16"
        );
        if !self.element.is_complex() {
            self.options = self.options.map(|it| if it == b'C' { b'T' } else { it });
        }
        Ok(self)
    }

    /// The order of a square matrix that stands on the side which the first option names.
    pub(crate) fn order(&self) -> i64 {
        self.sizes[usize::from(self.options[0] == b'R')]
    }

    /// The name that the libraries have for the routine, after the element's letter.
    pub(crate) fn library_name(&self) -> &'static str {
        match self.routine {
            Routine::Orgqr if self.element.is_complex() => "ungqr",
            Routine::Ormqr if self.element.is_complex() => "unmqr",
            Routine::Syevd if self.element.is_complex() => "heevd",
            routine => routine.name(),
        }
    }

    fn shapes(&self) -> Vec<OperandShape> {
        use Access::{Overwrite, Read, Update};
        let ([m, n, k], options, order) = (self.sizes, self.options, self.order());
        let matrix = |rows, columns, access| (rows, columns, self.element.bytes(), access);
        let factor = |trans, rows, columns| match trans {
            b'N' => matrix(rows, columns, Read),
            _ => matrix(columns, rows, Read),
        };
        let values = |count| (count, 1, self.element.real().bytes(), Overwrite);
        let (pivots, status) = (|count, access| (count, 1, 8, access), (1, 1, 4, Overwrite));
        match self.routine {
            Routine::Gemm => {
                let access = if self.beta == [0.0; 2] {
                    Overwrite
                } else {
                    Update
                };
                vec![
                    factor(options[0], m, k),
                    factor(options[1], k, n),
                    matrix(m, n, access),
                ]
            }
            Routine::Trmm | Routine::Trsm => vec![matrix(order, order, Read), matrix(m, n, Update)],
            Routine::Getrf => vec![matrix(m, n, Update), pivots(m.min(n), Overwrite), status],
            Routine::Getrs => vec![matrix(m, m, Read), pivots(m, Read), matrix(m, n, Update)],
            Routine::Potrf => vec![matrix(m, m, Update), status],
            Routine::Geqrf => vec![matrix(m, n, Update), matrix(m.min(n), 1, Overwrite)],
            Routine::Orgqr => vec![matrix(m, n, Update), matrix(k, 1, Read)],
            Routine::Ormqr => vec![
                matrix(order, k, Read),
                matrix(k, 1, Read),
                matrix(m, n, Update),
            ],
            Routine::Gesvd => {
                let (left, right) = match options[0] {
                    b'A' => (m, n),
                    b'S' => (n, n),
                    _ => (0, 0),
                };
                let (u, vt) = (matrix(m, left, Overwrite), matrix(n, right, Overwrite));
                vec![matrix(m, n, Update), values(n), u, vt, status]
            }
            Routine::Syevd => vec![matrix(m, m, Update), values(m), status],
        }
    }

    /// The stretches of memory that a checked problem uses, if its operands start at these places.
    pub(crate) fn arguments(&self, operands: &[Location]) -> Result<Vec<Argument>> {
        let shapes = self.shapes().into_iter().enumerate();
        shapes
            .map(|(index, shape)| self.argument(index, shape, operands[index]))
            .collect()
    }

    fn argument(
        &self,
        index: usize,
        shape: OperandShape,
        (memory, offset): Location,
    ) -> Result<Argument> {
        let (rows, columns, element, access) = shape;
        let (leading, stride, name) = (
            self.leading[index],
            self.strides[index],
            self.routine.name(),
        );
        let [rows, columns, leading, stride, batch] =
            [rows, columns, leading, stride, self.batch].map(i128::from);
        let is_shared = batch == 1 || stride == 0 && access == Access::Read;
        require!(
            leading >= rows && (is_shared || stride >= leading * columns),
            "the columns or matrices of operand {index} of {name} overlap"
        );
        require!(
            offset.is_multiple_of(element as u64),
            "operand {index} of {name} is not aligned to {element} bytes"
        );
        let span = match columns {
            0 => 0,
            _ => (batch - 1) * stride + (columns - 1) * leading + rows,
        };
        let bytes = u64::try_from(span.saturating_mul(element as i128)).map_err(|_| {
            Error::InvalidArgument(format!("operand {index} of {name} is too large"))
        })?;
        let has_gaps = span > rows.saturating_mul(columns).saturating_mul(batch);
        let access = match access {
            Access::Overwrite if has_gaps => Access::Write,
            access => access,
        };
        Ok(Argument {
            memory,
            offset,
            bytes,
            access,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two products of a transposed 4 × 2 matrix, which they share, and a 4 × 3 one.
    const PRODUCT: Problem = Problem {
        routine: Routine::Gemm,
        element: Element::Double,
        options: *b"CN\0\0",
        sizes: [2, 3, 4],
        batch: 2,
        leading: [5, 4, 2, 0, 0],
        strides: [0, 12, 6, 0, 0],
        alpha: [1.0, 0.0],
        beta: [0.0; 2],
    };

    fn uses(edit: impl FnOnce(&mut Problem)) -> Result<Vec<(u64, Access)>> {
        let mut problem = PRODUCT;
        edit(&mut problem);
        let arguments = problem
            .checked()?
            .arguments(&[(1.into(), 8); MOST_OPERANDS])?;
        Ok(arguments
            .iter()
            .map(|it| (it.bytes / 8, it.access))
            .collect())
    }

    #[test]
    fn the_table_of_routines_is_in_their_order() {
        for (index, (routine, ..)) in ROUTINES.into_iter().enumerate() {
            assert_eq!(
                (routine as usize, Routine::named(routine.name())),
                (index, Some(routine))
            );
        }
    }

    #[test]
    fn an_operand_reaches_to_its_last_element_and_is_replaced_only_if_it_has_no_gaps() {
        use Access::*;
        assert_eq!(
            uses(|_| ()).unwrap(),
            [(9, Read), (24, Read), (12, Overwrite)]
        );
        assert_eq!(uses(|it| it.strides[2] = 7).unwrap()[2], (13, Write));
        assert_eq!(uses(|it| it.beta[1] = 1.0).unwrap()[2], (12, Update));
    }

    #[test]
    fn a_problem_that_a_library_could_overrun_is_refused() {
        let edits: [fn(&mut Problem); 9] = [
            |it| it.options[1] = b'n',
            |it| it.options[2] = b'N',
            |it| it.sizes[2] = 0,
            |it| it.batch = -1,
            |it| it.leading[0] = 3,
            |it| it.strides[1] = -12,
            |it| it.strides[2] = 0,
            |it| it.leading[0] = i64::MAX,
            |it| it.element = Element::ComplexDouble,
        ];
        for edit in edits {
            assert!(matches!(uses(edit), Err(Error::InvalidArgument(_))));
        }
    }
}
