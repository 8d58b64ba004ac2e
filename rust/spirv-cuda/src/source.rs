//! The text being written, which never grows far past [`limits::SOURCE_BYTES`].

use crate::error::{Problem, Result};
use crate::limits;

const PRELUDE: &str = concat!(
    include_str!("prelude/types.cuh"),
    include_str!("prelude/memory.cuh"),
    include_str!("prelude/maths.cuh"),
    include_str!("prelude/group.cuh"),
);

#[derive(Default)]
pub(crate) struct Source(String);

impl Source {
    pub fn with_prelude() -> Self {
        Self(PRELUDE.into())
    }

    pub fn line(&mut self, line: impl AsRef<str>) -> Result<()> {
        self.0.push_str(line.as_ref());
        self.0.push('\n');
        within_limit(self.0.len())
    }

    pub fn into_text(self) -> String {
        self.0
    }
}

/// Joins `items` with commas.
pub(crate) fn list(items: impl IntoIterator<Item = Result<String>>) -> Result<String> {
    let mut text = String::new();
    for item in items {
        if !text.is_empty() {
            text.push_str(", ");
        }
        text.push_str(&item?);
        within_limit(text.len())?;
    }
    Ok(text)
}

fn within_limit(bytes: usize) -> Result<()> {
    if bytes > limits::SOURCE_BYTES {
        let limit = limits::SOURCE_BYTES as u64;
        return Err(Problem::TooLarge("the size of the CUDA source", limit));
    }
    Ok(())
}
