//! A case's file: TOML, with the large data in the folder `blobs` beside it.
//!
//! Argument blocks are kept as they were recorded, so they hold the addresses and memory handles of
//! that run. Each buffer says which of those were its own.

#![forbid(unsafe_code)]

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Result;

/// Launches, and what they did on the device where they were recorded.
#[derive(Debug, Deserialize)]
pub struct Case {
    /// What its kernels ran with.
    pub sub_group_size: u32,
    /// Whether a kernel threw.
    pub throws: bool,
    /// The records that the kernels printed.
    #[serde(with = "hex")]
    pub printed: Vec<u8>,
    /// What the launches run.
    pub kernels: Vec<Kernel>,
    /// The launches, in order.
    pub launches: Vec<Launch>,
    /// The memory that they name; no two buffers overlap.
    pub buffers: Vec<Buffer>,
    #[serde(skip)]
    blobs: PathBuf,
}

/// An entry point, as the Julia compiler made it.
#[derive(Debug, Deserialize)]
pub struct Kernel {
    /// Its name.
    pub entry: String,
    /// The blob of its module.
    pub spirv: String,
    /// The kind, offset and size of each parameter, as the C ABI takes them.
    pub parameters: Vec<[u32; 3]>,
}

/// One launch.
#[derive(Clone, Debug, Deserialize)]
pub struct Launch {
    /// An index into the case's kernels.
    pub kernel: usize,
    /// Its work-items.
    pub shape: Shape,
    /// Its argument block.
    #[serde(with = "hex")]
    pub block: Vec<u8>,
}

/// How many work-items a launch has.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Exactly these.
    Groups {
        /// Groups along each dimension.
        groups: [u64; 3],
        /// Items along each dimension of a group.
        items: [u64; 3],
    },
    /// At least so many, in groups of the runtime's choice.
    Extent([u64; 3]),
}

/// A stretch of memory.
#[derive(Debug, Deserialize)]
pub struct Buffer {
    /// Where it lay.
    pub address: u64,
    /// Its length.
    pub bytes: usize,
    /// The handles of the allocations that lay there.
    pub handles: Vec<i64>,
    /// The arrays that lay there.
    pub arrays: Vec<Array>,
    /// The blob of what it held at first. A case that is only timed has none.
    pub before: Option<String>,
    /// The blob of what it held in the end.
    pub after: Option<String>,
}

/// Where a buffer holds floats.
#[derive(Debug, Deserialize)]
pub struct Array {
    /// The offset of the first element.
    pub start: usize,
    /// The length of all the elements.
    pub bytes: usize,
    /// The length of one.
    pub stride: usize,
    /// The offset and size of each float in an element.
    pub floats: Vec<[usize; 2]>,
    /// For each complex number in an element, whose parts are among the floats too: its offset, the
    /// size of a part, and the error allowed, in units of the last place of the larger part.
    pub complexes: Vec<[usize; 3]>,
}

impl Case {
    /// Reads a case, but not its blobs.
    pub fn read(path: &Path) -> Result<Self> {
        let text =
            fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let case: Self = toml::from_str(&text)?;
        if case
            .launches
            .iter()
            .any(|launch| launch.kernel >= case.kernels.len())
        {
            return Err("a launch names a kernel that the case does not have".into());
        }
        let blobs = path.with_file_name("blobs");
        Ok(Self { blobs, ..case })
    }

    /// Reads a blob.
    pub fn blob(&self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.blobs.join(name)).map_err(|error| format!("blob {name}: {error}"))?)
    }
}
