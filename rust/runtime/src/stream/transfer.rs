//! Copies, fills and time stamps, and moving data to and from the program's own memory.
//!
//! The device is never given pageable memory. Data passes through pinned chunks instead, whose
//! lifetime the timeline knows, so no failure or interruption can leave the device with a pointer
//! into memory that the program has freed.

use super::Route;
use crate::error::require;
use crate::lane::State;
use crate::memory::Claim;
use crate::native::Command;
use crate::profile::Reason;
use crate::{Address, Error, MemoryId, MemoryKind, Progress, Result, Runtime, StreamId};

/// The most that one pinned chunk carries.
const STAGE: usize = 4 << 20;
/// A staged copy counts as one operation for each so many bytes, so the limit on a lane's backlog
/// also bounds the pinned memory behind it.
const BYTES_PER_OPERATION: u64 = 2 << 10;
/// In a download's progress, in place of a handle: it has waited for the owner once already.
const TRIED: u64 = 1;
/// The longest pattern that the runtime passes on.
const MAX_PATTERN: usize = 128;

/// An operation on memory that is not a kernel.
#[derive(Clone)]
pub enum Transfer {
    Copy {
        to: Address,
        from: Address,
        bytes: u64,
    },
    Fill {
        to: Address,
        pattern: smallvec::SmallVec<[u8; 16]>,
        bytes: u64,
    },
    Timestamp(Address),
}

impl Transfer {
    pub fn command(&self) -> Command<'_> {
        match *self {
            Self::Copy { to, from, bytes } => Command::Copy { to, from, bytes },
            Self::Fill {
                to,
                ref pattern,
                bytes,
            } => Command::Fill { to, pattern, bytes },
            Self::Timestamp(to) => Command::Timestamp(to),
        }
    }

    fn issue(&self, state: &mut State, weight: u64) -> Result {
        state.admit()?;
        match self {
            Self::Copy { bytes: 0, .. } | Self::Fill { bytes: 0, .. } => Ok(()),
            Self::Copy { .. } => state.issue(c"[copy]", self.command(), weight),
            Self::Fill { .. } => state.issue(c"[fill]", self.command(), weight),
            Self::Timestamp(_) => state.issue(c"[time stamp]", self.command(), weight),
        }
    }
}

/// A place in an allocation.
type Place = (MemoryId, u64);

fn copy_between(claim: &Claim, to: Place, from: Place, bytes: u64) -> Result<Transfer> {
    let to = claim.get(to.0)?.range(to.1, bytes)?;
    let from = claim.get(from.0)?.range(from.1, bytes)?;
    require!(
        to.0.abs_diff(from.0) >= bytes,
        "a copy of {bytes} bytes overlaps its own source; copy through other memory"
    );
    Ok(Transfer::Copy { to, from, bytes })
}

/// The shortest pattern that repeats to give `pattern`, among the powers of two.
fn shortest_period(pattern: &[u8]) -> Option<&[u8]> {
    let lengths = (0..=MAX_PATTERN.ilog2()).map(|power| 1 << power);
    let mut starts = lengths.filter_map(|length| pattern.get(..length));
    starts.find(|start| pattern.chunks(start.len()).all(|part| part == *start))
}

impl Runtime {
    /// Locks `memory`, and runs or captures the transfer that `describe` makes of it.
    fn transfer(
        &self,
        route: &mut Route,
        memory: &mut [MemoryId],
        weight: u64,
        describe: impl FnOnce(&Claim) -> Result<Transfer>,
    ) -> Result {
        let capture = route.capture()?;
        let mut claim = Claim::default();
        claim.lock(self, route.device, memory)?;
        let transfer = describe(&claim)?;
        match (capture, &transfer) {
            (Some(_), Transfer::Copy { bytes: 0, .. } | Transfer::Fill { bytes: 0, .. }) => Ok(()),
            (Some(capture), _) => capture.add_transfer(&mut claim, transfer),
            (None, _) => route.run(&mut claim, |state| transfer.issue(state, weight)),
        }
    }

    /// Copies between ranges that do not overlap. Each place is an allocation and an offset.
    pub fn copy(&self, stream: StreamId, to: Place, from: Place, bytes: u64) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        self.transfer(route, &mut [to.0, from.0], 1, |claim| {
            copy_between(claim, to, from, bytes)
        })
    }

    /// Writes `pattern` `count` times. A pattern that the device cannot fill with, by its length or
    /// its alignment, is [`Error::Unsupported`]: use a kernel for it.
    pub fn fill(&self, stream: StreamId, to: Place, pattern: &[u8], count: u64) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        let longest = route.device.context.properties.max_fill_pattern;
        self.transfer(route, &mut [to.0], 1, |claim| {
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
    pub fn timestamp(&self, stream: StreamId, to: Place) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        self.transfer(route, &mut [to.0], 1, |claim| {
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
        to: Place,
        data: &[u8],
        progress: &mut Progress,
    ) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        let running = route.capture()?.is_none();
        {
            let allocation = self.allocation(to.0)?;
            let address = allocation.range(to.1, data.len() as u64)?;
            let reachable = allocation.kind != MemoryKind::Device && !allocation.escaped;
            if running && reachable && allocation.dirty().is_none() {
                route.flush(Reason::Operation)?;
                address.write(data);
                return Ok(());
            }
        }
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
            let sent = self.transfer(route, &mut [to.0, staging], weight, |claim| {
                let pinned = claim.get(staging)?;
                pinned.conclude()?;
                pinned.address.write(part);
                copy_between(claim, to, (staging, 0), bytes)
            });
            self.free(staging).and(sent)?;
            progress.step += bytes;
        }
        Ok(())
    }

    /// Copies to the program's memory. It blocks only on the memory's owner, and on the copy itself.
    pub fn download(
        &self,
        stream: StreamId,
        data: &mut [u8],
        from: Place,
        progress: &mut Progress,
    ) -> Result {
        let route = &mut self.streams.lock(stream)?.route;
        route.ready_to_wait()?;
        if progress.held::<MemoryId>().is_none() {
            route.flush(Reason::Host)?;
            let allocation = self.allocation(from.0)?;
            let address = allocation.range(from.1, data.len() as u64)?;
            if data.is_empty() || (allocation.kind != MemoryKind::Device && !allocation.escaped) {
                return allocation.conclude().map(|()| address.read(data));
            }
        }
        for part in data
            .get_mut(progress.step as usize..)
            .unwrap_or_default()
            .chunks_mut(STAGE)
        {
            let bytes = part.len() as u64;
            let staging = match progress.held::<MemoryId>() {
                Some(staging) => staging,
                None => {
                    let retry = std::mem::replace(&mut progress.held, TRIED) == TRIED;
                    self.fetch(route, (from.0, from.1 + progress.step), bytes, retry)?
                }
            };
            progress.held = staging.into();
            let pinned = self.allocation(staging)?;
            pinned.conclude()?;
            pinned.range(0, bytes)?.read(part);
            drop(pinned);
            self.abandon(progress);
            progress.step += bytes;
        }
        Ok(())
    }

    /// Starts a copy into new pinned memory.
    fn fetch(&self, route: &mut Route, from: Place, bytes: u64, retry: bool) -> Result<MemoryId> {
        let device = self.allocation(from.0)?.device;
        let (courier, staging) = (device.courier()?, self.allocate_staging(device, bytes)?);
        let mut start = || {
            let mut claim = Claim::default();
            claim.lock(self, device, &mut [from.0, staging])?;
            let (copy, source) = (
                copy_between(&claim, (staging, 0), from, bytes)?,
                claim.get(from.0)?,
            );
            // The caller's stream serves if it is the owner; if work with a raw pointer, which only
            // that stream orders, may be under way; or if the owner would never let the host in.
            let queue_up = source
                .dirty()
                .is_some_and(|last| retry || route.has(last.lane));
            if (queue_up || source.escaped) && route.device.is(device) {
                return route.run(&mut claim, |state| copy.issue(state, 1));
            }
            source.conclude()?;
            // Nobody synchronises the courier, so its failure goes to this caller alone.
            claim.run(courier, |state| {
                copy.issue(state, 1).or_else(|e| state.settle().and(Err(e)))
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
