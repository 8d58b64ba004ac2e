//! Graphs: work that is recorded once and run many times.
//!
//! A graph is a list of steps, with the kernels and memory that they name. Capturing changes no
//! number and no last use; it only holds references. A replay is ordered like one launch.

mod capture;
mod replay;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use capture::Capture;
pub use replay::SharedGraph;

use crate::kernel::{Grid, Kernel, Signature};
use crate::operand::{Access, Footprint, Operand};
use crate::stream::Transfer;
use crate::timeline::Use;
use crate::{Address, KernelId, MemoryId, Runtime};

struct Step {
    work: Work,
    operands: Box<[Operand]>,
}

enum Work {
    Launch {
        id: KernelId,
        kernel: Arc<Kernel>,
        grid: Grid,
        block: Box<[u8]>,
        bases: Box<[Address]>,
    },
    Transfer(Transfer),
}

impl Step {
    fn signature(&self) -> Option<&Signature> {
        match &self.work {
            Work::Launch { kernel, .. } => Some(&kernel.signature),
            Work::Transfer(_) => None,
        }
    }

    fn footprint(&self) -> Footprint<'_> {
        Footprint {
            operands: &self.operands,
            raw: self.signature().is_some_and(|signature| signature.raw),
        }
    }
}

#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    /// In locking order, each with an access that writes if any step's does. Each counts this graph
    /// among its holders.
    memory: BTreeMap<MemoryId, Access>,
    /// Running work that the captured streams were told to come after.
    after: Vec<Use>,
}

impl Recording {
    fn release_memory(&mut self, runtime: &Runtime) {
        let memory = std::mem::take(&mut self.memory);
        memory.into_keys().for_each(|id| runtime.leave_graph(id));
    }
}
