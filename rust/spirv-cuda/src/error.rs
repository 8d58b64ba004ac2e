//! Why a module was refused.
//!
//! Code that looks at one instruction reports a [`Problem`]; the loop over the instructions turns
//! it into an [`Error`] that names the instruction.

use crate::binary::Id;

/// A module that cannot be translated. Its text is fit for a build log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    place: String,
    problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("{0} is not supported on NVIDIA devices")]
    Unsupported(String),
    #[error("malformed SPIR-V: {0}")]
    Malformed(&'static str),
    #[error("malformed SPIR-V: %{0} is not a known {1}")]
    Unknown(Id, &'static str),
    #[error("{0} exceeds the limit of {1}")]
    TooLarge(&'static str, u64),
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

impl Problem {
    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    pub(crate) fn unsupported_instruction() -> Self {
        Self::unsupported("this instruction")
    }

    pub(crate) fn at(self, place: impl std::fmt::Display) -> Error {
        Error {
            place: place.to_string(),
            problem: self,
        }
    }
}
