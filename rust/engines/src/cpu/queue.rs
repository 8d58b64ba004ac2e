//! An in-order queue: steps that the host appends, and that one runner at a time works through.
//!
//! A queue is *busy* from when it is given a step until it has none left, and only then has it a
//! runner. One that must wait for another queue gives its runner up, and the other submits it again.
//! So no runner ever blocks, and an idle queue costs only its memory.
//!
//! A queue numbers its marks from 1, and publishes the last that it has reached.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::execute::{are_brief, execute};
use super::marker::CpuMarker;
use super::processor::has_default_float_mode;
use super::threads::Threads;
use crate::{Batch, Command, Launch, Marker, Queue, Result, downcast, host};

/// The host's end of a queue.
pub struct CpuQueue {
    stream: Arc<Stream>,
    marks: u64,
}

/// What the host, the runners and the markers share of a queue.
pub struct Stream {
    threads: &'static Threads,
    /// Changed only under the lock of `inbox`.
    busy: AtomicBool,
    /// Likewise.
    reached: AtomicU64,
    inbox: Mutex<Inbox>,
    on_reach: Condvar,
    /// The steps of the current turn. The runner takes them all at once, so that it seldom meets
    /// the host at a lock.
    turn: Mutex<Steps>,
}

#[derive(Default)]
struct Inbox {
    steps: Steps,
    /// The first mark that a sleeping host thread waits for.
    awaited: Option<u64>,
    /// Streams that wait for a mark of this one.
    followers: Vec<(u64, Arc<Stream>)>,
}

/// Aligned so that the host's and the runner's share no cache line.
#[derive(Default)]
#[repr(align(64))]
struct Steps {
    list: VecDeque<Step>,
    /// The argument blocks of the launches among them.
    arguments: Vec<u8>,
}

enum Step {
    Run(Command),
    /// A mark's number, and where to note the time, if anywhere.
    Mark(u64, Option<Arc<AtomicU64>>),
    Wait(QueueMark),
}

/// One mark of one queue.
#[derive(Clone)]
pub struct QueueMark {
    stream: Arc<Stream>,
    mark: u64,
}

impl CpuQueue {
    pub fn new(threads: &'static Threads) -> Self {
        let stream = Arc::new(Stream {
            threads,
            busy: AtomicBool::new(false),
            reached: AtomicU64::new(0),
            inbox: Mutex::default(),
            on_reach: Condvar::new(),
            turn: Mutex::default(),
        });
        Self { stream, marks: 0 }
    }

    /// Whether all that it was given has ended. Only its owner can change that.
    fn is_idle(&self) -> bool {
        !self.stream.busy.load(Acquire)
    }

    fn append(&mut self, append: impl FnOnce(&mut Steps)) {
        let mut inbox = self.stream.inbox.lock();
        append(&mut inbox.steps);
        if self.is_idle() {
            self.stream.busy.store(true, Relaxed);
            drop(inbox);
            self.stream.threads.submit_from_host(self.stream.clone());
        }
    }
}

impl Queue for CpuQueue {
    fn run(&mut self, batch: Batch<'_>) -> Result<()> {
        if self.is_idle() && are_brief(batch.commands) && has_default_float_mode() {
            for command in batch.commands {
                // SAFETY: the driver gives only valid commands, and this one is brief.
                unsafe { execute(self.stream.threads, command, batch) };
            }
        } else {
            self.append(|steps| steps.extend(batch));
        }
        Ok(())
    }

    fn mark(&mut self, marker: &dyn Marker) -> Result<()> {
        let marker = downcast::<CpuMarker>(marker);
        if self.is_idle() {
            marker.reach_now();
        } else {
            self.marks += 1;
            let (stream, mark) = (self.stream.clone(), self.marks);
            let time = marker.move_to(QueueMark { stream, mark });
            self.append(|steps| steps.list.push_back(Step::Mark(mark, time)));
        }
        Ok(())
    }

    fn wait(&mut self, marker: &dyn Marker) -> Result<()> {
        if let Some(place) = downcast::<CpuMarker>(marker).unreached_place() {
            self.append(|steps| steps.list.push_back(Step::Wait(place)));
        }
        Ok(())
    }
}

impl Steps {
    fn extend(&mut self, batch: Batch) {
        let steps = batch.commands.iter().map(|command| match command {
            Command::Launch(launch) => {
                let block_start = self.arguments.len();
                self.arguments.extend_from_slice(launch.arguments(batch));
                Step::Run(Command::Launch(Launch {
                    block_start,
                    ..*launch
                }))
            }
            other => Step::Run(*other),
        });
        self.list.extend(steps);
    }
}

impl Stream {
    /// Runs the steps that have arrived, on a runner, and says whether there are more to run now.
    pub fn take_turn(self: &Arc<Self>) -> bool {
        let turn = &mut *self.turn.lock();
        if turn.list.is_empty() {
            turn.arguments.clear();
            std::mem::swap(turn, &mut self.inbox.lock().steps);
        }
        let batch = Batch {
            commands: &[],
            arguments: &turn.arguments,
        };
        while let Some(step) = turn.list.pop_front() {
            match step {
                // SAFETY: the driver gives only valid commands, and keeps what they name until it
                // has seen a later mark reached.
                Step::Run(command) => unsafe { execute(self.threads, &command, batch) },
                Step::Mark(mark, time) => self.reach(mark, time),
                Step::Wait(place) if place.hold(self) => return false,
                Step::Wait(_) => {}
            }
        }
        let inbox = self.inbox.lock();
        let has_more = !inbox.steps.list.is_empty();
        if !has_more {
            self.threads.withdraw();
            self.busy.store(false, Release);
        }
        has_more
    }

    fn reach(&self, mark: u64, time: Option<Arc<AtomicU64>>) {
        if let Some(time) = time {
            time.store(host::now(), Relaxed);
        }
        let mut inbox = self.inbox.lock();
        self.reached.store(mark, Release);
        if inbox.awaited.take_if(|awaited| *awaited <= mark).is_some() {
            self.on_reach.notify_all();
        }
        let released = (inbox.followers).extract_if(.., |(awaited, _)| *awaited <= mark);
        released.for_each(|(_, follower)| self.threads.submit(follower));
    }
}

impl QueueMark {
    pub fn is_reached(&self) -> bool {
        self.stream.reached.load(Acquire) >= self.mark
    }

    /// Takes a stream from its runner until this place is reached, unless it has been.
    fn hold(&self, follower: &Arc<Stream>) -> bool {
        let mut inbox = self.stream.inbox.lock();
        let holds = !self.is_reached();
        if holds {
            follower.threads.withdraw();
            inbox.followers.push((self.mark, follower.clone()));
        }
        holds
    }

    /// Whether it is reached within `timeout`.
    pub fn wait(&self, timeout: Duration) -> bool {
        let (stream, deadline) = (&self.stream, Instant::now() + timeout);
        if stream
            .threads
            .spin_for_runner(timeout, || self.is_reached())
        {
            return true;
        }
        let mut inbox = stream.inbox.lock();
        while !self.is_reached() {
            inbox.awaited = Some(inbox.awaited.map_or(self.mark, |mark| mark.min(self.mark)));
            if stream.on_reach.wait_until(&mut inbox, deadline).timed_out() {
                break;
            }
        }
        self.is_reached()
    }
}
