//! Which graph runs a chain of launches. This is policy, and makes no call to CUDA.
//!
//! Changing a node's arguments costs an eighth of a direct launch, changing its kernel some two
//! thirds, and instantiating a graph as much as forty launches. So a sequence of kernels gets a
//! graph of its own only when it comes back; until then it rewrites the *spare* graph of its form.
//! A lone launch has no spare: its own graph is a little cheaper than launching it, another's dearer.
//! Changing a node's shape costs about as much as changing its kernel. So a sequence that comes back
//! in several shapes, as on the levels of a multigrid cycle, gets a graph for each.
//!
//! Instantiation is paid for from a *budget*, counted in launches, that each launch adds to. That
//! bounds its share of the time for any program, and when the budget is short and there is no spare,
//! launches go direct.

#![forbid(unsafe_code)]

/// The most graphs that a queue keeps.
const CAPACITY: usize = 64;
/// How many sequences are remembered, to notice one that comes back.
const SIGHTINGS: usize = 512;
/// The budget at first, and at most: enough for the phases of a short loop, with no delay.
const FULL_BUDGET: usize = 16 * price(32);

/// The launches that pay for one graph. By then it has cost a tenth of launching them directly.
const fn price(nodes: usize) -> usize {
    128 + 10 * nodes
}

/// What cannot be changed in a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Topology {
    pub nodes: usize,
    /// Whether a grid is set up before the one ahead of it has ended.
    pub early: bool,
    /// Whether the first node writes the others' arguments.
    pub relayed: bool,
}

/// Hashes of a chain. Any graph of the right form can run a chain, so a collision costs only time.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ChainHash {
    kernels: u64,
    /// Of the kernels and their shapes.
    shaped: u64,
}

impl ChainHash {
    /// The same with one more launch, given as numbers that stand for its kernel and its shape.
    pub fn then(self, kernel: u64, shape: u64) -> Self {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        Self {
            kernels: mix(self.kernels, kernel),
            shaped: mix(mix(self.shaped, kernel), shape),
        }
    }
}

struct Entry<G> {
    graph: G,
    form: Topology,
    /// What it last ran.
    sequence: ChainHash,
    spare: bool,
    last_use: u64,
}

pub(super) struct GraphCache<G> {
    entries: Vec<Entry<G>>,
    sightings: Vec<u64>,
    budget: usize,
    clock: u64,
}

impl<G> GraphCache<G> {
    pub fn new() -> Self {
        Self {
            entries: Vec::new(),
            sightings: Vec::new(),
            budget: FULL_BUDGET,
            clock: 0,
        }
    }

    /// The graph to update and launch, or none if the chain should be launched directly.
    pub fn choose<E>(
        &mut self,
        form: Topology,
        sequence: ChainHash,
        instantiate: impl FnOnce() -> Result<G, E>,
    ) -> Result<Option<&mut G>, E> {
        self.clock += 1;
        self.budget = (self.budget + form.nodes).min(FULL_BUDGET);
        let mut index = self.position(|entry| entry.form == form && entry.sequence == sequence);
        if index.is_none() {
            let reshaped = self
                .position(|entry| entry.form == form && entry.sequence.kernels == sequence.kernels);
            let recurs = match reshaped {
                None => self.sight(sequence.kernels),
                // Lone launches come in so many shapes that they would crowd out the chains.
                Some(_) => form.nodes > 1 && self.sight(sequence.shaped),
            };
            index = reshaped.or_else(|| self.position(|entry| entry.form == form && entry.spare));
            let needs_spare = index.is_none() && form.nodes > 1;
            if (recurs || needs_spare) && self.pay(form) {
                index = Some(self.insert(Entry {
                    graph: instantiate()?,
                    form,
                    sequence,
                    spare: needs_spare,
                    last_use: 0,
                }));
            }
        }
        Ok(index.map(|index| {
            let entry = &mut self.entries[index];
            (entry.sequence, entry.last_use) = (sequence, self.clock);
            &mut entry.graph
        }))
    }

    fn position(&self, wanted: impl Fn(&Entry<G>) -> bool) -> Option<usize> {
        self.entries.iter().position(wanted)
    }

    /// Notes a sequence's hash, and says whether it was seen lately.
    fn sight(&mut self, hash: u64) -> bool {
        if self.sightings.contains(&hash) {
            return true;
        }
        match self.sightings.len() {
            SIGHTINGS => self.sightings[self.clock as usize % SIGHTINGS] = hash,
            _ => self.sightings.push(hash),
        }
        false
    }

    fn pay(&mut self, form: Topology) -> bool {
        let left = self.budget.checked_sub(price(form.nodes));
        self.budget = left.unwrap_or(self.budget);
        left.is_some()
    }

    fn insert(&mut self, entry: Entry<G>) -> usize {
        if self.entries.len() == CAPACITY {
            let stalest = (0..CAPACITY).min_by_key(|&index| self.entries[index].last_use);
            self.entries.swap_remove(stalest.unwrap_or(0));
        }
        self.entries.push(entry);
        self.entries.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    use super::*;

    /// A model launch is a number: its kernel, plus this much for each step up in shape.
    const SHAPE: u64 = 1 << 32;

    /// What a program cost. A model graph is the list of its launches.
    #[derive(Debug, Default, PartialEq)]
    struct Bill {
        graphs: usize,
        nodes_instantiated: usize,
        kernels_changed: usize,
        shapes_changed: usize,
        direct: usize,
    }

    fn run(
        cache: &mut GraphCache<Vec<u64>>,
        kernels: &[u64],
        mut length: impl FnMut() -> usize,
    ) -> Bill {
        let (mut bill, mut rest) = (Bill::default(), kernels);
        while let Some(chain) = rest.split_off(..length()) {
            let nodes = chain.len();
            let form = Topology {
                nodes,
                early: true,
                relayed: false,
            };
            let sequence = chain.iter().fold(ChainHash::default(), |before, launch| {
                before.then(launch % SHAPE + 1, launch / SHAPE)
            });
            let Ok(graph) = cache.choose(form, sequence, || {
                bill.graphs += 1;
                bill.nodes_instantiated += nodes;
                Ok::<_, std::convert::Infallible>(chain.to_vec())
            });
            if let Some(graph) = graph {
                for (old, new) in graph.iter().zip(chain) {
                    bill.kernels_changed += usize::from(old % SHAPE != new % SHAPE);
                    bill.shapes_changed += usize::from(old / SHAPE != new / SHAPE);
                }
                graph.copy_from_slice(chain);
            } else {
                bill.direct += nodes;
            }
            assert!(cache.entries.len() <= CAPACITY);
        }
        bill
    }

    fn a_loop(period: u64, launches: u64) -> Vec<u64> {
        (0..launches).map(|i| i % period).collect()
    }

    fn random() -> impl FnMut() -> u64 {
        let (hasher, mut count) = (BuildHasherDefault::<DefaultHasher>::new(), 0_u64);
        move || {
            count += 1;
            hasher.hash_one(count)
        }
    }

    #[test]
    fn a_loop_that_divides_the_batch_needs_one_graph() {
        let bill = run(&mut GraphCache::new(), &a_loop(2, 32_000), || 32);
        assert_eq!((bill.graphs, bill.kernels_changed, bill.direct), (1, 0, 0));
    }

    #[test]
    fn a_loop_that_does_not_divide_the_batch_settles_on_a_graph_for_each_phase() {
        for period in [3, 7, 33, 61] {
            let (mut cache, program) = (GraphCache::new(), a_loop(period, 32 * period * 20));
            assert_eq!(run(&mut cache, &program, || 32).graphs, period as usize);
            assert_eq!(run(&mut cache, &program, || 32), Bill::default());
        }
    }

    #[test]
    fn a_sequence_that_never_repeats_rewrites_one_graph() {
        let mut random = random();
        let program: Vec<u64> = (0..64_000).map(|_| random() % 5).collect();
        let bill = run(&mut GraphCache::new(), &program, || 32);
        assert_eq!((bill.graphs, bill.direct), (1, 0));
    }

    #[test]
    fn a_sequence_that_comes_back_in_several_shapes_settles_on_a_graph_for_each() {
        let program: Vec<u64> = (0..32 * 60).map(|i| i % 4 + i / 32 % 3 * SHAPE).collect();
        let mut cache = GraphCache::new();
        assert_eq!(run(&mut cache, &program, || 32).graphs, 3);
        assert_eq!(run(&mut cache, &program, || 32), Bill::default());
    }

    #[test]
    fn sequences_whose_shapes_never_repeat_keep_a_graph_each() {
        let program: Vec<u64> = (0..32 * 60).map(|i| i % 3 + i * SHAPE).collect();
        let (mut cache, (start, rest)) = (GraphCache::new(), program.split_at(32 * 9));
        assert_eq!(run(&mut cache, start, || 32).graphs, 3);
        let bill = run(&mut cache, rest, || 32);
        assert_eq!((bill.graphs, bill.kernels_changed, bill.direct), (0, 0, 0));
    }

    #[test]
    fn a_lone_launch_goes_direct_until_its_kernel_comes_back() {
        let bill = run(&mut GraphCache::new(), &[1, 2, 3, 2, 2, 4], || 1);
        assert_eq!((bill.graphs, bill.kernels_changed, bill.direct), (1, 0, 4));
    }

    #[test]
    fn instantiation_stays_under_an_eighth_of_direct_launching_whatever_comes_back() {
        // As measured, in microseconds.
        let share = |bill: Bill| {
            (50 * bill.graphs + 4 * bill.nodes_instantiated) as f64 / (4.6 * 200_000.0)
        };
        let mut random = random();
        for period in [65, 101, 257, 1009] {
            let program = a_loop(period, 200_000);
            assert!(share(run(&mut GraphCache::new(), &program, || 32)) < 0.125);
            let ragged = || 2 + random() as usize % 31;
            assert!(share(run(&mut GraphCache::new(), &program, ragged)) < 0.125);
        }
    }

    #[test]
    fn a_new_loop_displaces_graphs_that_are_no_longer_used() {
        let mut cache = GraphCache::new();
        run(&mut cache, &a_loop(201, 200_000), || 32);
        let program = a_loop(7, 32 * 7 * 20);
        run(&mut cache, &program, || 32);
        assert_eq!(run(&mut cache, &program, || 32), Bill::default());
    }
}
