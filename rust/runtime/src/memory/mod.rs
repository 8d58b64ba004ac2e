//! Managed allocations.
//!
//! An allocation holds its [`Uses`]: its last writer, and the readers since. They alone say who must
//! wait for whom, and when freed memory may be used again. Nobody stores or clears a flag.

mod claim;
mod heap;
mod pool;
mod pressure;
mod table;
mod uses;

pub use claim::Claim;
pub use heap::{Heap, MemoryUsage, Request};
pub use table::Allocations;

use crate::error::{Result, require};
use crate::handle::MemoryId;
use crate::lane::LaneSet;
use crate::native::{Address, Context, MemoryKind};
use crate::operand::Access;
use pool::Chunk;
use uses::Uses;

/// A range of memory that the runtime orders the uses of.
pub struct Allocation {
    /// The lanes of its device.
    pub lanes: &'static LaneSet,
    pub kind: MemoryKind,
    pub address: Address,
    pub bytes: u64,
    pub uses: Uses,
    /// Its address was handed out, so work may use it without saying so.
    pub escaped: bool,
    /// Where it came from. None if it is empty, or somebody else's.
    source: Option<(&'static Heap, Chunk)>,
    /// Graphs that name it. They keep it alive after the program has freed it.
    graphs: u32,
    /// How often the program has said that its data now lies differently in it.
    pub rearrangements: u32,
    freed: bool,
}

impl Allocation {
    pub fn new(lanes: &'static LaneSet, kind: MemoryKind, address: Address, bytes: u64) -> Self {
        Self {
            lanes,
            kind,
            address,
            bytes,
            uses: Uses::default(),
            escaped: false,
            source: None,
            graphs: 0,
            rearrangements: 0,
            freed: false,
        }
    }

    #[inline]
    pub fn context(&self) -> &'static Context {
        self.lanes.services.context
    }

    /// Passes once the host may do that to the contents.
    #[inline]
    pub fn conclude(&self, access: Access) -> Result {
        self.context().usable()?;
        self.uses.conclude(access)
    }

    /// The address of a range, which must lie inside.
    pub fn range(&self, offset: u64, bytes: u64) -> Result<Address> {
        let size = self.bytes;
        require!(
            offset.checked_add(bytes).is_some_and(|end| end <= size),
            "{bytes} bytes at offset {offset} do not fit in an allocation of {size} bytes"
        );
        Ok(self.address.offset(offset))
    }

    /// Notes that the address of this allocation, whose handle is `memory`, was handed out.
    pub fn escape(&mut self, memory: MemoryId) {
        if !std::mem::replace(&mut self.escaped, true) {
            self.lanes.services.spoilage.note_escape(memory);
        }
    }

    pub fn join_graph(&mut self) {
        self.graphs += 1;
    }
}
