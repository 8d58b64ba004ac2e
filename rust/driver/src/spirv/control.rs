//! Checks a function's control flow: each phi names its block's predecessors, and each value is
//! computed on every path to its uses.

use std::collections::{BTreeSet, HashMap};

use rspirv::dr::{Function, Instruction};
use rspirv::spirv::{Op, Word};

use super::ids::ids;

/// Requires that the ids have been checked.
pub fn check(function: &Function) -> Result<(), String> {
    let mut homes = HashMap::new();
    for (index, block) in function.blocks.iter().enumerate() {
        let definitions = block.label.iter().chain(&block.instructions);
        homes.extend(definitions.filter_map(|definition| Some((definition.result_id?, index))));
    }
    let blocks = Blocks::new(function, &homes);
    if blocks
        .predecessors
        .first()
        .is_some_and(|all| !all.is_empty())
    {
        return Err("a branch leads to a function's first block".into());
    }
    let dominators = Dominators::new(&blocks);
    for (index, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            let uses = match instruction.class.opcode {
                Op::Phi => incoming(instruction, &homes, &blocks.predecessors[index])?,
                _ => ids(instruction).map(|id| (id, index)).collect(),
            };
            for (id, place) in uses {
                let is_label = |&home: &usize| function.blocks[home].label_id() == Some(id);
                let home = homes.get(&id).filter(|home| !is_label(home));
                if home.is_some_and(|&home| !dominators.dominates(home, place)) {
                    return Err(format!("id {id} is not computed on every path to its use"));
                }
            }
        }
    }
    Ok(())
}

/// A phi's values, each with the block at whose end it is used.
fn incoming(
    phi: &Instruction,
    homes: &HashMap<Word, usize>,
    predecessors: &BTreeSet<usize>,
) -> Result<Vec<(Word, usize)>, String> {
    let sources = ids(phi).skip(1).step_by(2).map(|label| homes[&label]);
    let pairs: Vec<_> = ids(phi).step_by(2).zip(sources).collect();
    let named: BTreeSet<usize> = pairs.iter().map(|&(_, source)| source).collect();
    if named != *predecessors {
        let id = phi.result_id.unwrap_or_default();
        return Err(format!(
            "the OpPhi of id {id} does not name its block's predecessors"
        ));
    }
    Ok(pairs)
}

/// The edges between blocks, which are known by their places in the function.
struct Blocks {
    successors: Vec<Vec<usize>>,
    predecessors: Vec<BTreeSet<usize>>,
}

impl Blocks {
    fn new(function: &Function, homes: &HashMap<Word, usize>) -> Self {
        let block_of = |id| {
            let home = *homes.get(&id)?;
            (function.blocks[home].label_id() == Some(id)).then_some(home)
        };
        let exits = function
            .blocks
            .iter()
            .flat_map(|block| block.instructions.last());
        let successors: Vec<Vec<usize>> = exits
            .map(|exit| ids(exit).filter_map(block_of).collect())
            .collect();
        let mut predecessors = vec![BTreeSet::new(); successors.len()];
        for (source, targets) in successors.iter().enumerate() {
            targets
                .iter()
                .for_each(|&target| _ = predecessors[target].insert(source));
        }
        Self {
            successors,
            predecessors,
        }
    }

    /// The blocks that can be reached, each before its successors but for those that close a loop.
    fn reverse_postorder(&self) -> Vec<usize> {
        let mut unvisited: Vec<_> = self.successors.iter().map(|all| Some(all.iter())).collect();
        let mut enter = |block: usize| Some((block, unvisited.get_mut(block)?.take()?));
        let (mut path, mut order) = (Vec::from_iter(enter(0)), Vec::new());
        while let Some((block, targets)) = path.last_mut() {
            match targets.next() {
                Some(&target) => path.extend(enter(target)),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

/// For each block that can be reached, a range that holds the ranges of those that it dominates.
struct Dominators(Vec<Option<std::ops::Range<usize>>>);

impl Dominators {
    fn new(blocks: &Blocks) -> Self {
        let order = blocks.reverse_postorder();
        let parents = immediate_dominators(blocks, &order);
        let mut sizes = vec![1; order.len()];
        for rank in (1..order.len()).rev() {
            sizes[parents[rank]] += sizes[rank];
        }
        let mut ranges = vec![None; blocks.successors.len()];
        // Where the range of each block's next child starts.
        let mut free = vec![0; order.len()];
        for (rank, &block) in order.iter().enumerate() {
            let start = free[parents[rank]];
            free[parents[rank]] += sizes[rank];
            free[rank] = start + 1;
            ranges[block] = Some(start..start + sizes[rank]);
        }
        Self(ranges)
    }

    /// Anything dominates a block that cannot be reached.
    fn dominates(&self, earlier: usize, later: usize) -> bool {
        self.0[later].as_ref().is_none_or(|later| {
            self.0[earlier]
                .as_ref()
                .is_some_and(|range| range.contains(&later.start))
        })
    }
}

/// By Cooper, Harvey and Kennedy's iteration. Here blocks are known by their ranks in `order`.
fn immediate_dominators(blocks: &Blocks, order: &[usize]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let ranks: HashMap<usize, usize> = order.iter().copied().zip(0..).collect();
    let mut parents: Vec<usize> = (0..order.len())
        .map(|rank| if rank == 0 { 0 } else { UNKNOWN })
        .collect();
    loop {
        let mut changed = false;
        for (rank, &block) in order.iter().enumerate().skip(1) {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    (a, b) = (a.min(b), parents[a.max(b)]);
                }
                a
            };
            let sources = blocks.predecessors[block]
                .iter()
                .filter_map(|source| ranks.get(source));
            let known = sources
                .copied()
                .filter(|&source| parents[source] != UNKNOWN);
            let parent = known.reduce(meet).unwrap_or(UNKNOWN);
            changed |= std::mem::replace(&mut parents[rank], parent) != parent;
        }
        if !changed {
            return parents;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `target` can be reached from the first block without passing `barred`.
    fn reaches(blocks: &Blocks, target: usize, barred: Option<usize>) -> bool {
        let (mut seen, mut frontier) = (BTreeSet::new(), vec![0]);
        while let Some(block) = frontier.pop() {
            if Some(block) != barred && seen.insert(block) {
                frontier.extend(&blocks.successors[block]);
            }
        }
        seen.contains(&target)
    }

    #[test]
    fn a_block_dominates_those_that_cannot_be_reached_without_it() {
        // Every graph of four blocks in which no edge leads to the first.
        for edges in 0..1 << 12 {
            let has = |source: usize, target: usize| {
                target > 0 && edges >> (3 * source + target - 1) & 1 == 1
            };
            let blocks = Blocks {
                successors: (0..4)
                    .map(|source| (0..4).filter(|&target| has(source, target)).collect())
                    .collect(),
                predecessors: (0..4)
                    .map(|target| (0..4).filter(|&source| has(source, target)).collect())
                    .collect(),
            };
            let dominators = Dominators::new(&blocks);
            for (earlier, later) in (0..16).map(|pair| (pair / 4, pair % 4)) {
                let expected = !reaches(&blocks, later, Some(earlier));
                assert_eq!(dominators.dominates(earlier, later), expected, "{edges:#b}");
            }
        }
    }
}
