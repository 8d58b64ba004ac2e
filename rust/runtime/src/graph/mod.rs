//! Graphs: work that is recorded once and run many times.
//!
//! A graph is a list of steps, with the kernels and memory that they name. Capturing changes no
//! number and no last use; it only holds references. A replay takes ownership like one launch.

mod capture;
mod replay;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use capture::Capture;
pub use replay::SharedGraph;

use crate::kernel::{Grid, Kernel};
use crate::stream::Transfer;
use crate::timeline::Use;
use crate::{Address, KernelId, MemoryId, Runtime};

enum Step {
    Launch {
        id: KernelId,
        kernel: Arc<Kernel>,
        grid: Grid,
        block: Box<[u8]>,
        bases: Box<[Address]>,
    },
    Transfer(Transfer),
}

#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    /// In locking order. Each counts this graph among its holders.
    memory: BTreeSet<MemoryId>,
    /// Running work that the captured streams were told to come after.
    after: Vec<Use>,
}

impl Recording {
    fn release_memory(&mut self, runtime: &Runtime) {
        let memory = std::mem::take(&mut self.memory);
        memory.into_iter().for_each(|id| runtime.leave_graph(id));
    }
}
