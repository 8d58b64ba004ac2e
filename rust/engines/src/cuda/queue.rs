//! A queue is a stream. Launches that follow each other go to it as one graph.

use std::mem::take;

use super::builtin;
use super::context::{Card, Stream};
use super::copy::{Copier, End};
use super::graph::Graph;
use super::graph_cache::{ChainHash, GraphCache, Topology};
use super::inline::{self, Inlined};
use super::marker::CudaMarker;
use super::program::{Arguments, BoundLaunch, launch};
use super::relay::{Churn, Relay};
use crate::{Batch, Command, Marker, Priority, Queue, Result, downcast};

/// Longer runs of launches are cut up, which bounds the memory of the cached graphs.
const MOST_NODES: usize = 256;
/// Lone launches just after a chain this long come from a host that is ahead and has run out of
/// lists. Graphs of one node would keep the card behind, so this many are launched to overlap.
const LONG_CHAIN: usize = 32;
const DIRECT_AFTER_CHAIN: usize = 64;

pub(super) struct CudaQueue {
    stream: Stream,
    graphs: Graphs,
    churn: Churn,
    relay: Relay,
    copier: Copier,
    inlined: Inlined,
    /// How many more lone launches are launched directly.
    direct_left: usize,
    /// The last thing on the stream is a kernel that lets the next one start early.
    may_overlap: bool,
}

impl CudaQueue {
    pub fn new(card: &'static Card, priority: Priority) -> Result<Self> {
        card.enter()?;
        Ok(Self {
            stream: Stream::new(card, priority)?,
            graphs: Graphs {
                cache: GraphCache::new(),
                arguments: Arguments::default(),
            },
            churn: Churn::default(),
            relay: Relay::default(),
            copier: Copier::default(),
            inlined: Inlined::default(),
            direct_left: 0,
            may_overlap: false,
        })
    }

    fn run_all(&mut self, batch: Batch) -> Result<()> {
        let is_launch = |command: &Command| matches!(command, Command::Launch(_));
        let runs = batch.commands.chunk_by(|a, b| is_launch(a) && is_launch(b));
        runs.flat_map(|run| run.chunks(MOST_NODES))
            .try_for_each(|run| self.run_some(run, batch))
    }

    /// Runs some launches, or one other command.
    fn run_some(&mut self, commands: &[Command], batch: Batch) -> Result<()> {
        let (direct_left, overlaps) = (take(&mut self.direct_left), take(&mut self.may_overlap));
        let stream = &self.stream;
        match commands[0] {
            Command::Launch(_) if commands.len() == 1 && direct_left > 0 => {
                self.direct_left = direct_left - 1;
                self.run_directly(works(commands, batch), overlaps)
            }
            Command::Launch(_) => self.run_chain(commands, batch),
            Command::Copy {
                destination,
                source,
                bytes,
                pageable_destination,
                pageable_source,
            } => {
                let end = |address, pageable| End { address, pageable };
                let to = end(destination, pageable_destination);
                self.copier
                    .copy(stream, to, end(source, pageable_source), bytes)
            }
            Command::Fill {
                destination,
                bytes,
                pattern,
            } => builtin::fill(stream, destination, bytes, pattern),
            Command::Timestamp { destination } => {
                stream.card.builtins()?.timestamp(stream, destination)
            }
            Command::Call(call) => {
                // SAFETY: the driver gives only valid commands, and the card has been entered.
                unsafe { call.run(stream.raw().cast()) };
                // The library may have made another context current.
                stream.card.enter()
            }
        }
    }

    fn run_chain(&mut self, launches: &[Command], batch: Batch) -> Result<()> {
        let works = works(launches, batch);
        let (card, nodes) = (self.stream.card, launches.len());
        let early = nodes > 1 && (works.clone()).all(|work| total_items(work) <= card.early_items);
        let chain = works.clone().map(|work| BoundLaunch { early, ..work });
        let form = |relayed| Topology {
            nodes: nodes + usize::from(relayed),
            early,
            relayed,
        };
        let (relayed, launched) = match (early && self.churn.is_worth_relaying(nodes))
            .then(|| self.relay.prepare(card, chain.clone()))
            .flatten()
        {
            Some(readers) => (true, self.graphs.launch(&self.stream, form(true), readers)),
            None => (false, self.graphs.launch(&self.stream, form(false), chain)),
        };
        let Some(changed) = launched? else {
            return self.run_directly(works, false);
        };
        self.churn.note(nodes, relayed, changed);
        if early && nodes >= LONG_CHAIN {
            self.direct_left = DIRECT_AFTER_CHAIN;
        }
        Ok(())
    }

    fn run_directly<'a>(
        &mut self,
        works: impl Iterator<Item = BoundLaunch<'a>>,
        mut overlaps: bool,
    ) -> Result<()> {
        for work in works {
            let early = total_items(work) <= self.stream.card.early_items;
            let call = self
                .graphs
                .arguments
                .describe(BoundLaunch { early, ..work });
            // SAFETY: the driver has checked the launch, whose kernel is a translated one.
            unsafe { launch(&self.stream, &call, overlaps && early) }?;
            overlaps = early;
        }
        self.may_overlap = overlaps;
        Ok(())
    }
}

struct Graphs {
    cache: GraphCache<Graph>,
    arguments: Arguments,
}

impl Graphs {
    /// Runs a chain as a graph, if it should be one, and says what [`Graph::launch`] does.
    fn launch<'a>(
        &mut self,
        stream: &Stream,
        form: Topology,
        chain: impl Iterator<Item = BoundLaunch<'a>> + Clone,
    ) -> Result<Option<usize>> {
        let instantiate = || Graph::new(stream.card, chain.clone(), &mut self.arguments);
        let sequence = chain.clone().fold(ChainHash::default(), extend);
        let graph = self.cache.choose(form, sequence, instantiate)?;
        let launch = |graph: &mut Graph| graph.launch(stream, chain, &mut self.arguments);
        graph.map(launch).transpose()
    }
}

impl Queue for CudaQueue {
    fn run(&mut self, batch: Batch<'_>) -> Result<()> {
        self.stream.card.enter()?;
        if !inline::is_worthwhile(batch) {
            return self.run_all(batch);
        }
        let (kernel, mut inlined) = (self.stream.card.transfer_kernel()?, take(&mut self.inlined));
        let ran = self.run_all(inlined.rewrite(batch, kernel));
        self.inlined = inlined;
        ran
    }

    fn mark(&mut self, marker: &dyn Marker) -> Result<()> {
        self.stream.card.enter()?;
        self.may_overlap = false;
        self.stream.record(&downcast::<CudaMarker>(marker).event)
    }

    fn wait(&mut self, marker: &dyn Marker) -> Result<()> {
        self.stream.card.enter()?;
        self.may_overlap = false;
        self.stream.wait(&downcast::<CudaMarker>(marker).event)
    }
}

fn works<'a>(
    launches: &'a [Command],
    batch: Batch<'a>,
) -> impl Iterator<Item = BoundLaunch<'a>> + Clone {
    launches.iter().filter_map(move |command| {
        let Command::Launch(launch) = command else {
            return None;
        };
        Some(BoundLaunch {
            kernel: downcast(launch.kernel.get()),
            groups: launch.groups,
            items: launch.items,
            block: launch.arguments(batch),
            early: false,
        })
    })
}

fn total_items(work: BoundLaunch) -> u64 {
    let extents = work.groups.into_iter().chain(work.items);
    extents.fold(1, |product, extent| product.saturating_mul(extent.into()))
}

fn extend(sequence: ChainHash, work: BoundLaunch) -> ChainHash {
    let extents = work.groups.into_iter().chain(work.items);
    let shape = extents.fold(0, |hash: u64, extent| {
        hash.rotate_left(11) ^ u64::from(extent)
    });
    sequence.then(work.kernel.function.id() as u64, shape)
}
