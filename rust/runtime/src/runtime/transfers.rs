//! Copies, fills and time stamps, and moving data to and from the program's own memory.
//!
//! The device is never given pageable memory. Data passes through pinned chunks instead, whose
//! lifetime the timeline knows, so no failure or interruption can leave the device with a pointer
//! into memory that the program has freed.

use super::{Progress, Runtime};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::handle::{MemoryId, StreamId};
use crate::lane::Use;
use crate::memory::{Claim, Request};
use crate::native::MemoryKind;
use crate::operand::{Access, Operand};
use crate::profile::Reason;
use crate::stream::{Dispatch, Route, Transfer};

/// The most that one pinned chunk carries: enough to share among threads, and little enough that the
/// bus is soon busy with one chunk while the host copies another.
const STAGE: usize = 16 << 20;
/// A staged copy counts as one operation for each so many bytes, so the limit on a lane's backlog
/// also bounds the pinned memory behind it.
const BYTES_PER_OPERATION: u64 = 2 << 10;
/// In a download's progress, in place of a handle: it has waited for the owner once already.
const TRIED: u64 = 1;
/// The longest pattern that the runtime passes on.
const MAX_PATTERN: usize = 128;

/// A place in an allocation: its handle, and an offset in bytes.
pub type Location = (MemoryId, u64);

fn copy_between(claim: &Claim, to: Location, from: Location, bytes: u64) -> Result<Transfer> {
    use MemoryKind::{Device, Host};
    let (target, source) = (claim.get(to.0)?, claim.get(from.0)?);
    let (to, from) = (target.range(to.1, bytes)?, source.range(from.1, bytes)?);
    let crosses_bus = matches!((target.kind, source.kind), (Device, Host) | (Host, Device));
    require!(
        to.0.abs_diff(from.0) >= bytes,
        "a copy of {bytes} bytes overlaps its own source; copy through other memory"
    );
    Ok(Transfer::Copy {
        to,
        from,
        bytes,
        crosses_bus,
    })
}

fn read(memory: MemoryId) -> Operand {
    Operand::new(memory, Access::Read)
}

fn write(memory: MemoryId) -> Operand {
    Operand::new(memory, Access::Write)
}

/// The shortest pattern that repeats to give `pattern`, among the powers of two.
fn shortest_period(pattern: &[u8]) -> Option<&[u8]> {
    let lengths = (0..=MAX_PATTERN.ilog2()).map(|power| 1 << power);
    let mut starts = lengths.filter_map(|length| pattern.get(..length));
    starts.find(|start| pattern.chunks(start.len()).all(|part| part == *start))
}

impl Runtime {
    /// Locks `operands`, and runs or captures the transfer that `describe` makes of them.
    fn transfer(
        &self,
        route: &mut Route,
        operands: &mut [Operand],
        dispatch: Dispatch,
        describe: impl FnOnce(&Claim) -> Result<Transfer>,
    ) -> Result {
        let capture = route.capture()?;
        let mut claim = Claim::default();
        claim.lock(&self.memory, route.device.lanes, operands)?;
        let transfer = describe(&claim)?;
        for operand in operands.iter_mut().filter(|it| it.access().writes()) {
            if claim.get(operand.memory())?.bytes == transfer.bytes() {
                *operand = Operand::new(operand.memory(), Access::Overwrite);
            }
        }
        match capture {
            Some(_) if transfer.bytes() == 0 => Ok(()),
            Some(capture) => capture.add_transfer(&mut claim, transfer, operands),
            None => route.run(&mut claim, |state| {
                transfer.issue(state, operands, dispatch)
            }),
        }
    }

    /// A fill or a copy among launches goes as they do, or it would end their batch.
    fn with_launches(&self) -> Dispatch {
        match self.batching() {
            true => Dispatch::Batched,
            false => Dispatch::DIRECT,
        }
    }

    /// Copies between ranges that do not overlap.
    pub fn copy(&self, stream: StreamId, to: Location, from: Location, bytes: u64) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        self.transfer(
            route,
            &mut [write(to.0), read(from.0)],
            self.with_launches(),
            |claim| copy_between(claim, to, from, bytes),
        )
    }

    /// Writes `pattern` `count` times. A pattern that the device cannot fill with, by its length or
    /// its alignment, is [`Error::Unsupported`]: use a kernel for it.
    pub fn fill(&self, stream: StreamId, to: Location, pattern: &[u8], count: u64) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        let longest = route.device.context.properties.max_fill_pattern;
        self.transfer(route, &mut [write(to.0)], self.with_launches(), |claim| {
            require!(!pattern.is_empty(), "a fill needs a pattern of at least one byte");
            let bytes = count.saturating_mul(pattern.len() as u64);
            let to = claim.get(to.0)?.range(to.1, bytes)?;
            let fits = |period: &&[u8]| period.len() <= longest && to.0.is_multiple_of(period.len() as u64);
            let pattern = shortest_period(pattern).filter(fits).ok_or_else(|| {
                Error::Unsupported(format!(
                    "the device fills only with aligned patterns of a power of two up to {longest} bytes"
                ))
            })?;
            Ok(Transfer::Fill { to, pattern: pattern.into(), bytes })
        })
    }

    /// Stores the device's clock, in ticks, as 8 aligned bytes once earlier work is done.
    pub fn timestamp(&self, stream: StreamId, to: Location) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        self.transfer(route, &mut [write(to.0)], Dispatch::DIRECT, |claim| {
            let to = claim.get(to.0)?.range(to.1, 8)?;
            require!(
                to.0.is_multiple_of(8),
                "a time stamp must be aligned to 8 bytes"
            );
            Ok(Transfer::Timestamp(to))
        })
    }

    /// Copies from the program's memory, in stream order. `data` is free again on success.
    pub fn upload(
        &self,
        stream: StreamId,
        to: Location,
        data: &[u8],
        progress: &mut Progress,
    ) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        let running = route.capture()?.is_none();
        let is_whole = {
            let allocation = self.memory.lock(to.0)?;
            let address = allocation.range(to.1, data.len() as u64)?;
            let reachable = allocation.kind != MemoryKind::Device && !allocation.escaped;
            let is_whole = allocation.bytes == data.len() as u64;
            if running && reachable && allocation.uses.conflicts(Access::Write).count() == 0 {
                route.flush(Reason::Operation)?;
                address.write(data);
                if is_whole {
                    allocation.lanes.services.spoilage.clear(to.0);
                }
                return Ok(());
            }
            is_whole
        };
        for part in data
            .get(progress.step as usize..)
            .unwrap_or_default()
            .chunks(STAGE)
        {
            let bytes = part.len() as u64;
            let staging = self.allocate_staging(route.device, bytes)?;
            let (to, weight) = (
                (to.0, to.1 + progress.step),
                bytes.div_ceil(BYTES_PER_OPERATION),
            );
            let mut target = write(to.0);
            if is_whole && progress.step + bytes == data.len() as u64 {
                // With this last part, nothing of the old contents is left.
                target = Operand::new(to.0, Access::Overwrite);
            }
            let sent = self.transfer(
                route,
                &mut [target, read(staging)],
                Dispatch::Direct { weight },
                |claim| {
                    let pinned = claim.get(staging)?;
                    pinned.conclude(Access::Write)?;
                    pinned.address.stage(part);
                    copy_between(claim, to, (staging, 0), bytes)
                },
            );
            self.free(staging).and(sent)?;
            progress.step += bytes;
        }
        Ok(())
    }

    /// Copies to the program's memory. It blocks only on the memory's last writer, and on the copy
    /// itself. It throws each failure that has spoiled the memory, once for each `stream`.
    pub fn download(
        &self,
        stream: StreamId,
        data: &mut [u8],
        from: Location,
        progress: &mut Progress,
    ) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        route.ready_to_wait()?;
        if progress.held::<MemoryId>().is_none() {
            route.flush(Reason::Host)?;
            let allocation = self.memory.lock(from.0)?;
            let address = allocation.range(from.1, data.len() as u64)?;
            if data.is_empty() || (allocation.kind != MemoryKind::Device && !allocation.escaped) {
                allocation.conclude(Access::Read)?;
                self.check_sound(&allocation, from.0, Some(stream))?;
                address.read(data);
                return Ok(());
            }
        }
        let total = data.len() as u64;
        let fetch_from = |route: &mut Route, done: u64, retry: bool| {
            let bytes = (total - done).min(STAGE as u64);
            self.fetch(route, (from.0, from.1 + done), bytes, retry)
        };
        while progress.step < total {
            let rest = &mut data[progress.step as usize..];
            let bytes = rest.len().min(STAGE);
            let staging = match progress.held::<MemoryId>() {
                Some(staging) => staging,
                None => {
                    let retry = std::mem::replace(&mut progress.held, TRIED) == TRIED;
                    fetch_from(route, progress.step, retry)?
                }
            };
            progress.held = staging.into();
            self.check_arrived(staging, stream)?;
            // The next chunk crosses the bus while this one is copied out. If it cannot start yet,
            // the next round tries again.
            let done = progress.step + bytes as u64;
            let next = match (done < total).then(|| fetch_from(route, done, false)) {
                None | Some(Err(Error::WouldBlock(_))) => 0,
                Some(started) => started?.into(),
            };
            *progress = Progress::from([done, next]);
            let copied = self.memory.lock(staging).and_then(|pinned| {
                pinned.range(0, bytes as u64)?.unstage(bytes, rest);
                Ok(())
            });
            copied.and(self.free(staging))?;
        }
        Ok(())
    }

    /// Passes once the copy into `staging` is done, unless what it copied was spoiled.
    fn check_arrived(&self, staging: MemoryId, stream: StreamId) -> Result {
        let pinned = self.memory.lock(staging)?;
        pinned.conclude(Access::Read)?;
        self.check_sound(&pinned, staging, Some(stream))
    }

    /// Pinned memory for one transfer.
    fn allocate_staging(&self, device: &'static Device, bytes: u64) -> Result<MemoryId> {
        let request = Request::new(MemoryKind::Host, bytes, 1, true, &[]);
        Ok(self.memory.allocate(&device.staging, &request, None)?.0)
    }

    /// Starts a copy into new pinned memory.
    fn fetch(
        &self,
        route: &mut Route,
        from: Location,
        bytes: u64,
        retry: bool,
    ) -> Result<MemoryId> {
        let device = self.device(self.memory.lock(from.0)?.context().index)?;
        let (download_lane, staging) = (
            device.download_lane()?,
            self.allocate_staging(device, bytes)?,
        );
        let mut start = || {
            let mut claim = Claim::default();
            let mut operands = [read(from.0), write(staging)];
            claim.lock(&self.memory, device.lanes, &mut operands)?;
            let (copy, source) = (
                copy_between(&claim, (staging, 0), from, bytes)?,
                claim.get(from.0)?,
            );
            // The caller's stream serves if the wait for the writer would be a wait for that stream
            // anyway; if work with a raw pointer, which only that stream orders, may be under way; or
            // if the writers would never let the host in.
            let is_own = |writer: Use| route.has(writer.lane) && writer.is_signalled_last();
            let queue_up = (source.uses.conflicts(Access::Read)).any(|it| retry || is_own(it));
            if (queue_up || source.escaped) && route.device.context.is(device.context) {
                return route.run(&mut claim, |state| {
                    copy.issue(state, &operands, Dispatch::DIRECT)
                });
            }
            source.conclude(Access::Read)?;
            // Nobody synchronises this lane, so its failure goes to this caller alone.
            claim.run(download_lane, |state| {
                let issued = copy.issue(state, &operands, Dispatch::DIRECT);
                issued.inspect_err(|_| _ = state.settle().map(|refusal| refusal.note_thrown()))
            })
        };
        start()
            .map(|()| staging)
            .or_else(|error| self.free(staging).and(Err(error)))
    }
}

#[cfg(test)]
mod tests {
    use super::shortest_period;

    #[test]
    fn a_pattern_shrinks_to_its_shortest_period() {
        assert_eq!(shortest_period(&[0; 12]), Some(&[0][..]));
        assert_eq!(shortest_period(&[1, 2, 1, 2, 1, 2]), Some(&[1, 2][..]));
        assert_eq!(shortest_period(&[1, 2, 3, 4]), Some(&[1, 2, 3, 4][..]));
        assert_eq!(shortest_period(&[1, 2, 1]), None);
    }
}
