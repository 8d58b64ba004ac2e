//! The order of a kernel's blocks, and the values that pass between them.

use super::{ENTRY, Edge, Exit, Kernel, Label, Value};
use crate::error::{Result, bound};
use crate::limits;

impl Kernel {
    /// The blocks that can run, in reverse postorder: each follows all those that lead to it, other
    /// than by the back edge of a loop.
    pub fn order(&self) -> Vec<Label> {
        self.order_from(ENTRY, Exit::edges)
    }

    /// Like [`Self::order`], from `start` and along the edges that `follow` picks.
    pub fn order_from(&self, start: Label, follow: impl Fn(&Exit) -> &[Edge]) -> Vec<Label> {
        let mut seen = vec![false; self.blocks.len()];
        let (mut order, mut path) = (Vec::new(), vec![start]);
        seen[start] = true;
        while let Some(&block) = path.last() {
            let mut targets = follow(&self.blocks[block].exit)
                .iter()
                .rev()
                .map(|edge| edge.target);
            match targets.find(|&target| !seen[target]) {
                Some(target) => {
                    seen[target] = true;
                    path.push(target);
                }
                None => order.extend(path.pop()),
            }
        }
        order.reverse();
        order
    }

    /// For each block, the source of each edge to it from one of `blocks`.
    pub fn predecessors(&self, blocks: &[Label]) -> Vec<Vec<Label>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for &block in blocks {
            for edge in self.blocks[block].exit.edges() {
                predecessors[edge.target].push(block);
            }
        }
        predecessors
    }
}

/// Which values are defined before a block and may be read in or after it. Floating values are left
/// out. A value that is live at the entry is one that some path reads without defining it.
pub struct Liveness {
    /// For each block, in ascending order.
    pub entering: Vec<Vec<Value>>,
}

impl Liveness {
    pub fn of(kernel: &Kernel) -> Result<Self> {
        let order = kernel.order();
        let predecessors = kernel.predecessors(&order);
        let mut homes = vec![None; kernel.nodes.len()];
        let mut uses = Vec::new();
        for &label in &order {
            let block = &kernel.blocks[label];
            block
                .parameters
                .iter()
                .chain(&block.body)
                .for_each(|value| homes[value.0] = Some(label));
            let is_foreign =
                |&value: &Value| homes[value.0] != Some(label) && !kernel[value].operation.floats();
            uses.extend(
                kernel
                    .uses(label)
                    .filter(is_foreign)
                    .map(|value| (value, label)),
            );
        }
        uses.sort_unstable();

        // A value is live along every path that leads back from a use to its definition.
        let mut entering = vec![Vec::new(); kernel.blocks.len()];
        let (mut pending, mut total) = (Vec::new(), 0);
        for (value, user) in uses {
            pending.push(user);
            while let Some(block) = pending.pop() {
                if homes[value.0] != Some(block) && entering[block].last() != Some(&value) {
                    entering[block].push(value);
                    pending.extend(&predecessors[block]);
                    total += 1;
                }
            }
            bound(total, limits::LIVE_VALUES, "live values")?;
        }
        Ok(Self { entering })
    }
}
