//! The way from a stream to its engine's queue.
//!
//! Steps go straight through, on the appending thread, until one waits for a signal that is not
//! issued. That step and all after it then lie in the backlog, and the thread that issues the
//! signal sends them on. So a gate holds one stream, blocks no thread, and needs none of its own.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use oneapi_engines::{self as engine, Batch, Command, Launch, Priority, Queue};
use parking_lot::Mutex;

use super::signal::Side;
use super::{Signal, reorder};
use crate::device::Device;
use crate::fault;
use crate::refusal::Result;

/// Commands with their arguments, kept for later.
#[derive(Default)]
pub struct SavedCommands {
    commands: Vec<Command>,
    arguments: Vec<u8>,
}

impl SavedCommands {
    fn of(batch: Batch) -> Self {
        let mut recording = Self::default();
        recording.extend(batch);
        recording
    }

    /// Copies a batch, and says where its commands now start and end.
    pub fn extend(&mut self, batch: Batch) -> (usize, usize) {
        let start = self.commands.len();
        for &command in batch.commands {
            match command {
                Command::Launch(launch) => self.push_launch(launch, launch.arguments(batch)),
                other => self.commands.push(other),
            }
        }
        (start, self.commands.len())
    }

    #[inline(always)]
    pub fn push_launch(&mut self, launch: Launch, block: &[u8]) {
        let block_start = self.arguments.len();
        self.arguments.extend_from_slice(block);
        self.commands.push(Command::Launch(Launch {
            block_start,
            ..launch
        }));
    }

    pub fn batch(&self) -> Batch<'_> {
        Batch {
            commands: &self.commands,
            arguments: &self.arguments,
        }
    }

    pub fn clear(&mut self) {
        self.commands.clear();
        self.arguments.clear();
    }
}

enum Step {
    Wait(Arc<Signal>),
    Run(SavedCommands),
    Issue(Arc<Signal>, Side),
}

pub struct Feed {
    /// A number that no other feed has had; never 0.
    pub(super) id: u64,
    pub(super) device: &'static Device,
    state: Mutex<State>,
}

struct State {
    queue: Box<dyn Queue>,
    /// Empty, or headed by a wait for a signal that holds this feed.
    backlog: VecDeque<Step>,
    /// Unordered commands that later ones may still overtake, oldest first.
    deferred: Vec<(SavedCommands, Option<Arc<Signal>>)>,
}

/// A locked feed, and the feeds that it has woken.
struct Sender<'a> {
    feed: &'a Arc<Feed>,
    state: &'a mut State,
    woken: &'a mut Vec<Arc<Feed>>,
}

impl Feed {
    pub fn new(device: &'static Device, priority: Priority) -> Result<Arc<Self>> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let queue = device.engine.queue(priority)?;
        let state = Mutex::new(State {
            queue,
            backlog: VecDeque::new(),
            deferred: Vec::new(),
        });
        Ok(Arc::new(Self {
            id: NEXT.fetch_add(1, Relaxed),
            device,
            state,
        }))
    }

    /// Other feeds are resumed only once this one is unlocked.
    #[inline]
    fn send(self: &Arc<Self>, steps: impl FnOnce(&mut Sender) -> engine::Result<()>) -> Result<()> {
        let mut woken = Vec::new();
        let result = steps(&mut Sender {
            feed: self,
            state: &mut self.state.lock(),
            woken: &mut woken,
        });
        if !woken.is_empty() {
            resume(woken);
        }
        Ok(result?)
    }

    /// Holds back all that follows until the signal is given.
    pub(super) fn wait(self: &Arc<Self>, signal: &Arc<Signal>) -> Result<()> {
        self.send(|sender| {
            // What came before must not be held, and may be what gives the signal.
            if !sender.state.deferred.is_empty() && !signal.is_issued() {
                sender.release()?;
            }
            let state = &mut *sender.state;
            if !state.backlog.is_empty() || !signal.pass(self, &mut *state.queue)? {
                state.backlog.push_back(Step::Wait(signal.clone()));
            }
            Ok(())
        })
    }

    /// Runs commands, which may be none, and then gives the signal.
    #[inline]
    pub(super) fn run(self: &Arc<Self>, batch: Batch, signal: Option<&Arc<Signal>>) -> Result<()> {
        self.send(|sender| sender.run(batch, signal))
    }

    /// Marks one side of commands that are sent separately.
    pub(super) fn issue(self: &Arc<Self>, signal: &Arc<Signal>, side: Side) -> Result<()> {
        self.send(|sender| sender.issue(signal, side))
    }

    /// As [`Self::run`], but lets later commands go first; see [`reorder`].
    pub(super) fn run_late(
        self: &Arc<Self>,
        batch: Batch,
        signal: Option<Arc<Signal>>,
    ) -> Result<()> {
        let mut state = self.state.lock();
        if state.deferred.is_empty() {
            reorder::watch(self)?;
        }
        state.deferred.push((SavedCommands::of(batch), signal));
        Ok(())
    }

    /// Sends the deferred commands on, so that what follows comes after them.
    pub(super) fn release(self: &Arc<Self>) -> Result<()> {
        self.send(|sender| sender.release())
    }

    /// The same, on nobody's call. A held feed keeps them until it is resumed.
    pub(super) fn release_unless_held(self: &Arc<Self>) {
        let _ = self.send(|sender| {
            sender.catch_up(Sender::release_unless_held);
            Ok(())
        });
    }
}

impl Sender<'_> {
    #[inline]
    fn run(&mut self, batch: Batch, signal: Option<&Arc<Signal>>) -> engine::Result<()> {
        if let Some(signal) = signal.filter(|signal| signal.timed) {
            self.issue(signal, Side::Start)?;
        }
        if !batch.commands.is_empty() {
            if self.state.backlog.is_empty() {
                self.state.queue.run(batch)?;
            } else {
                self.state
                    .backlog
                    .push_back(Step::Run(SavedCommands::of(batch)));
            }
        }
        signal.map_or(Ok(()), |signal| self.issue(signal, Side::End))
    }

    fn issue(&mut self, signal: &Arc<Signal>, side: Side) -> engine::Result<()> {
        if self.state.backlog.is_empty() {
            return signal.issue(side, self.feed, &mut *self.state.queue, self.woken);
        }
        self.state
            .backlog
            .push_back(Step::Issue(signal.clone(), side));
        Ok(())
    }

    /// Last first, so that every pair that may overtake does.
    fn release(&mut self) -> engine::Result<()> {
        while let Some((recording, signal)) = self.state.deferred.pop() {
            // Their appends have succeeded, so it is too late to fail them.
            self.run(recording.batch(), signal.as_ref())
                .map_err(too_late)?;
        }
        Ok(())
    }

    fn release_unless_held(&mut self) -> engine::Result<()> {
        if self.state.backlog.is_empty() {
            self.release()
        } else {
            Ok(())
        }
    }

    fn drain(&mut self) -> engine::Result<()> {
        let State { queue, backlog, .. } = &mut *self.state;
        while let Some(step) = backlog.front() {
            match step {
                Step::Wait(signal) if !signal.pass(self.feed, &mut **queue)? => break,
                Step::Wait(_) => {}
                Step::Run(recording) => queue.run(recording.batch())?,
                Step::Issue(signal, side) => {
                    signal.issue(*side, self.feed, &mut **queue, self.woken)?
                }
            }
            backlog.pop_front();
        }
        self.release_unless_held()
    }

    /// Does work for appends that have long returned. A failure has no caller to go to, so it
    /// loses the device; and after a loss nothing starts, as what it names may be gone.
    fn catch_up(&mut self, work: fn(&mut Self) -> engine::Result<()>) {
        if !fault::is_device_lost()
            && let Err(error) = work(self)
        {
            fault::lose_device(error.text());
        }
    }
}

fn too_late(error: engine::Error) -> engine::Error {
    engine::Error::Lost(error.text().into())
}

/// Sends on the backlogs of feeds whose signal was issued, and of those that they wake in turn.
pub fn resume(mut woken: Vec<Arc<Feed>>) {
    while let Some(feed) = woken.pop() {
        Sender {
            feed: &feed,
            state: &mut feed.state.lock(),
            woken: &mut woken,
        }
        .catch_up(Sender::drain);
    }
}
