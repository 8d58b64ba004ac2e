//! Why a module is refused. A [`Problem`] becomes an [`Error`] once it is known where it lies.

use rspirv::dr::Instruction;
use rspirv::spirv::Word;

/// A module that is damaged, or that asks for something unsupported. The text names the instruction.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    place: String,
    problem: Problem,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("the SPIR-V is damaged: {0}")]
    Damaged(String),
    #[error("the limit of {0} {1} is passed")]
    Limit(u64, &'static str),
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    pub fn damaged(how: impl Into<String>) -> Self {
        Self::Damaged(how.into())
    }

    pub fn unknown(id: Word, kind: &str) -> Self {
        Self::Damaged(format!("%{id} is no {kind} that is defined here"))
    }

    pub fn mismatch() -> Self {
        Self::damaged("the types of its operands and result do not fit")
    }

    pub fn at(self, instruction: &Instruction) -> Error {
        let name = instruction.class.opname;
        self.within(match instruction.result_id {
            Some(id) => format!("%{id} = Op{name}"),
            None => format!("Op{name}"),
        })
    }

    pub fn within(self, place: impl Into<String>) -> Error {
        Error {
            place: place.into(),
            problem: self,
        }
    }
}

/// Fails unless the types in an instruction fit.
pub(crate) fn fits(condition: bool) -> Result<()> {
    condition.then_some(()).ok_or_else(Problem::mismatch)
}

/// Fails if `count` of `what` is more than `limit`.
pub(crate) fn bound(count: u64, limit: u64, what: &'static str) -> Result<()> {
    (count <= limit)
        .then_some(())
        .ok_or(Problem::Limit(limit, what))
}
