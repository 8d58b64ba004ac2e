//! A queue is a stream. Launches that follow each other go to it as one graph.

use super::builtin;
use super::context::{Card, Stream};
use super::copy::{Copier, End};
use super::graph::Graph;
use super::graph_cache::{Form, GraphCache};
use super::marker::CudaMarker;
use super::program::{Arguments, Work, launch};
use crate::engine::{Batch, Command, Marker, Priority, Queue, Result, downcast};

/// Longer runs of launches are cut up, which bounds the memory of the cached graphs.
const MOST_NODES: usize = 256;

pub(super) struct CudaQueue {
    stream: Stream,
    graphs: GraphCache<Graph>,
    arguments: Arguments,
    copier: Copier,
}

impl CudaQueue {
    pub fn new(card: &'static Card, priority: Priority) -> Result<Self> {
        card.enter()?;
        Ok(Self {
            stream: Stream::new(card, priority)?,
            graphs: GraphCache::new(),
            arguments: Arguments::default(),
            copier: Copier::default(),
        })
    }

    /// Runs some launches, or one other command.
    fn run_some(&mut self, commands: &[Command], batch: Batch) -> Result<()> {
        let stream = &self.stream;
        match commands[0] {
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
        }
    }

    fn run_chain(&mut self, launches: &[Command], batch: Batch) -> Result<()> {
        let works = || launches.iter().filter_map(|command| work(command, batch));
        let (card, nodes) = (self.stream.card, launches.len());
        let early = nodes > 1 && works().all(|work| total_items(work) <= card.early_items);
        let chain = || works().map(|work| Work { early, ..work });
        let form = Form { nodes, early };
        let instantiate = || Graph::new(card, chain(), &mut self.arguments);
        match self
            .graphs
            .choose(form, chain().fold(0, mix), instantiate)?
        {
            Some(graph) => graph.launch(&self.stream, chain(), &mut self.arguments),
            None => works().try_for_each(|work| {
                // SAFETY: the driver has checked the launch, whose arguments are described.
                unsafe { launch(&self.stream, &self.arguments.describe(work)) }
            }),
        }
    }
}

impl Queue for CudaQueue {
    fn run(&mut self, batch: Batch<'_>) -> Result<()> {
        self.stream.card.enter()?;
        let is_launch = |command: &Command| matches!(command, Command::Launch(_));
        let runs = batch.commands.chunk_by(|a, b| is_launch(a) && is_launch(b));
        runs.flat_map(|run| run.chunks(MOST_NODES))
            .try_for_each(|run| self.run_some(run, batch))
    }

    fn mark(&mut self, marker: &dyn Marker) -> Result<()> {
        self.stream.card.enter()?;
        self.stream.record(&downcast::<CudaMarker>(marker).event)
    }

    fn wait(&mut self, marker: &dyn Marker) -> Result<()> {
        self.stream.card.enter()?;
        self.stream.wait(&downcast::<CudaMarker>(marker).event)
    }
}

fn work<'a>(command: &'a Command, batch: Batch<'a>) -> Option<Work<'a>> {
    let Command::Launch(launch) = command else {
        return None;
    };
    Some(Work {
        kernel: downcast(launch.kernel.get()),
        groups: launch.groups,
        items: launch.items,
        block: launch.arguments(batch),
        early: false,
    })
}

fn total_items(work: Work) -> u64 {
    let extents = work.groups.into_iter().chain(work.items);
    extents.fold(1, |product, extent| product.saturating_mul(extent.into()))
}

/// Adds a launch's kernel to the hash of a sequence.
fn mix(hash: u64, work: Work) -> u64 {
    (hash.rotate_left(23) ^ work.kernel.function.id() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
