//! Where a lane's commands go, and what keeps them in order there.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Services;
use super::batch::BATCH_SIZE;
use super::chain::Chain;
use crate::error::Result;
use crate::native::{Command, Context, Event, List, NativeHandles, Priority, Queue, QueueGroup};
use crate::timeline::Seq;

/// What a lane is made of. Only a lane of the same kind can stand in for another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneKind {
    pub group: QueueGroup,
    pub priority: Priority,
    /// A command queue rather than an immediate list.
    pub queue: bool,
}

pub enum Sink {
    /// An immediate list that the driver keeps in order.
    InOrder(List),
    /// An immediate list that events keep in order.
    Chained(List, Chain),
    /// A queue, which takes each command in a list of its own, behind a barrier.
    Queued(QueueFeed),
}

impl Sink {
    pub fn new(services: &'static Services, kind: LaneKind) -> Result<Self> {
        let context = services.context;
        if kind.queue {
            return QueueFeed::new(context, kind.priority).map(Self::Queued);
        }
        let list = List::immediate(context, kind.group, kind.priority)?;
        Ok(if context.properties.in_order {
            Self::InOrder(list)
        } else {
            Self::Chained(list, Chain::new(services))
        })
    }

    /// Submits operation `seq`. `hold` keeps an event until that operation has completed.
    #[inline]
    pub fn send(
        &mut self,
        seq: Seq,
        command: Command,
        after: Option<&Event>,
        mark: Option<&Arc<Event>>,
        hold: &mut dyn FnMut(Arc<Event>),
    ) -> Result {
        let signal = mark.map(Arc::as_ref);
        match self {
            Self::InOrder(list) => list.append(command, signal, [after, None]),
            Self::Chained(list, chain) => chain.append(list, command, after, mark, hold),
            Self::Queued(feed) => feed.send(seq, command, after, signal),
        }
    }

    /// How many direct operations go between marks.
    #[inline]
    pub fn mark_spacing(&self, backlog: u64) -> u64 {
        match self {
            // A chain exists to get by on few events, so its marks thin out as work piles up.
            Self::Chained(..) => BATCH_SIZE.max(backlog / 4),
            _ => BATCH_SIZE,
        }
    }

    pub fn retire(&mut self, completed: Seq) {
        if let Self::Queued(feed) = self {
            feed.retire(completed);
        }
    }

    pub fn chain(&mut self) -> Option<&mut Chain> {
        match self {
            Self::Chained(_, chain) => Some(chain),
            _ => None,
        }
    }

    /// Orders later commands behind whatever somebody else has appended.
    pub fn resume(&mut self) {
        if let Some(chain) = self.chain() {
            chain.restart();
        }
    }

    pub fn handles(&self) -> NativeHandles {
        match self {
            Self::InOrder(list) | Self::Chained(list, _) => list.handles(),
            Self::Queued(feed) => feed.queue.handles(),
        }
    }
}

/// A queue and the lists that feed it.
pub struct QueueFeed {
    context: &'static Context,
    executing: VecDeque<(Seq, List)>,
    spare: Vec<List>,
    queue: Queue,
}

impl QueueFeed {
    const SPARE_LISTS: usize = 2 * BATCH_SIZE as usize;

    fn new(context: &'static Context, priority: Priority) -> Result<Self> {
        Ok(Self {
            context,
            executing: VecDeque::new(),
            spare: Vec::new(),
            queue: Queue::new(context, priority)?,
        })
    }

    fn send(
        &mut self,
        seq: Seq,
        command: Command,
        after: Option<&Event>,
        signal: Option<&Event>,
    ) -> Result {
        if let Command::Call(call, fault) = command
            && !call.can_be_recorded()
        {
            self.send(seq, Command::Barrier, after, None)?;
            self.queue.call(call, fault)?;
            return self.send(seq, Command::Barrier, None, signal);
        }
        let mut list = (self.spare.pop()).map_or_else(|| List::regular(self.context), Ok)?;
        list.push(Command::Barrier)?;
        list.append(command, signal, [after, None])?;
        list.close()?;
        let executed = self.queue.execute(&list);
        self.executing.push_back((seq, list));
        executed
    }

    fn retire(&mut self, completed: Seq) {
        while let Some((_, mut list)) = self.executing.pop_front_if(|sent| sent.0 <= completed) {
            if self.spare.len() < Self::SPARE_LISTS && list.reset().is_ok() {
                self.spare.push(list);
            }
        }
    }
}
