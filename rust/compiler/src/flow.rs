//! Orders and dominators of a control-flow graph, given as each block's successors.
//!
//! Nothing here recurses, so the size of a graph puts no load on the stack.

/// A directed graph as seen from one root. What the root cannot reach is left out.
#[derive(Debug)]
pub struct Flow {
    /// The reachable blocks in reverse post-order.
    pub order: Vec<usize>,
    /// Each block's reachable predecessors, once for each edge.
    pub predecessors: Vec<Vec<usize>>,
    rank: Vec<Option<usize>>,
}

impl Flow {
    pub fn new(successors: &[Vec<usize>], root: usize) -> Self {
        let mut seen = vec![false; successors.len()];
        let mut order = Vec::new();
        let mut stack = vec![(root, successors[root].iter().rev())];
        seen[root] = true;
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| !seen[next]) {
                seen[next] = true;
                stack.push((next, successors[next].iter().rev()));
            } else {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();

        let mut rank = vec![None; successors.len()];
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = Some(position);
            for &next in &successors[block] {
                predecessors[next].push(block);
            }
        }
        Self {
            order,
            predecessors,
            rank,
        }
    }

    /// The block's place in `order`, if it is reachable.
    pub fn rank(&self, block: usize) -> Option<usize> {
        self.rank[block]
    }

    /// Marks `seeds`, and what reaches them through blocks that `passable` accepts.
    pub fn reaching(
        &self,
        seeds: impl IntoIterator<Item = usize>,
        passable: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.rank.len()];
        let mut pending: Vec<usize> = seeds.into_iter().collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut marked[block], true) {
                pending.extend(self.predecessors[block].iter().filter(|&&b| passable(b)));
            }
        }
        marked
    }

    /// By the method of Cooper, Harvey and Kennedy.
    pub fn dominators(&self) -> Dominators {
        let mut parent: Vec<Option<usize>> = vec![None; self.rank.len()];
        let root = self.order[0];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known = self.predecessors[block].iter().copied();
                let known = known.filter(|&b| b == root || parent[b].is_some());
                let common = known.reduce(|a, b| self.common_ancestor(&parent, a, b));
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }
        Dominators::new(&self.order, parent)
    }

    fn common_ancestor(&self, parent: &[Option<usize>], mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.rank[a] > self.rank[b] {
                &mut a
            } else {
                &mut b
            };
            *later = parent[*later].unwrap_or(self.order[0]);
        }
        a
    }
}

/// The dominator tree of a [`Flow`].
#[derive(Debug)]
pub struct Dominators {
    /// Each block's immediate dominator. The root and unreachable blocks have none.
    pub parent: Vec<Option<usize>>,
    /// The pre-order numbers that each block's subtree takes.
    span: Vec<std::ops::Range<usize>>,
}

impl Dominators {
    fn new(order: &[usize], parent: Vec<Option<usize>>) -> Self {
        let mut size = vec![1; parent.len()];
        for &block in order.iter().rev() {
            if let Some(above) = parent[block] {
                size[above] += size[block];
            }
        }
        let mut span = vec![usize::MAX..usize::MAX; parent.len()];
        let mut next_free = vec![0; parent.len()];
        for &block in order {
            let start = parent[block].map_or(0, |above| {
                next_free[above] += size[block];
                next_free[above] - size[block]
            });
            span[block] = start..start + size[block];
            next_free[block] = start + 1;
        }
        Self { parent, span }
    }

    /// Whether both are reachable, and every path to `below` passes through `above`.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.span[above].contains(&self.span[below].start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Dominance by its definition: without `above`, `below` cannot be reached.
    fn cuts_off(successors: &[Vec<usize>], above: usize, below: usize) -> bool {
        let mut cut = successors.to_vec();
        cut[above].clear();
        above == below || Flow::new(&cut, 0).rank(below).is_none()
    }

    #[test]
    fn dominators_match_the_definition_on_every_graph_of_four_blocks() {
        for edges in 0..1u32 << 16 {
            let has_edge = |from: usize, to: usize| edges >> (4 * from + to) & 1 == 1;
            let successors: Vec<Vec<usize>> = (0..4)
                .map(|from| (0..4).filter(|&to| has_edge(from, to)).collect())
                .collect();
            if (0..4).any(|block| has_edge(block, block)) {
                continue;
            }
            let flow = Flow::new(&successors, 0);
            let dominators = flow.dominators();
            for &above in &flow.order {
                for &below in &flow.order {
                    let expected = cuts_off(&successors, above, below);
                    assert_eq!(dominators.dominates(above, below), expected, "{edges:x}");
                }
            }
        }
    }
}
