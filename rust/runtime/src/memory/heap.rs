//! The pool joined to the driver: growing it, the ladder of steps when that fails, and giving back.
//!
//! The driver is never called under the pool's lock. Its allocating and freeing may wait for the whole
//! device, and a finalizer that waited as long for the lock would hold up the caller's collector.

use std::sync::Arc;

use super::Allocation;
use super::pool::{self, Chunk, Class, LastUse, Pool};
use super::pressure::Pressure;
use crate::calls::ActiveCalls;
use crate::error::{Collection, Error, Result};
use crate::lane::{Held, LaneSet, State, Use};
use crate::lock::{Guard, Mutex, Rank, back_off};
use crate::native::{Block, Context, MemoryKind};
use crate::timeline::LaneId;

impl LastUse for Use {
    fn lane(self) -> LaneId {
        self.lane.id
    }

    fn is_done(self) -> bool {
        Use::is_done(self)
    }
}

/// How a device's memory stands, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUsage {
    /// What live allocations occupy.
    pub used: u64,
    /// What the runtime holds of the driver.
    pub reserved: u64,
    /// The most that it will hold.
    pub limit: u64,
    /// How often it has asked the driver for more.
    pub driver_allocations: u64,
    /// How many allocations it has ever served.
    pub allocations: u64,
    /// What those have added up to.
    pub allocated: u64,
}

/// What to allocate, and for whom.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(super) class: Class,
    pub(super) bytes: u64,
    alignment: u64,
    own: &'a [LaneId],
}

impl<'a> Request<'a> {
    /// A freed chunk will do even while it is in use, if that is on one of the `own` lanes.
    #[inline]
    pub fn new(
        kind: MemoryKind,
        bytes: u64,
        alignment: u64,
        pooled: bool,
        own: &'a [LaneId],
    ) -> Self {
        Self {
            class: Class::of(kind, bytes, alignment, pooled),
            bytes,
            alignment,
            own,
        }
    }
}

type Vacancy = crate::handle::Vacancy<Allocation>;

/// A chunk, and its last use if that may be unfinished.
pub type Grant = (Chunk, Option<Use>);

/// What the heap's lock protects.
struct Inner {
    pool: Pool<Block, Use>,
    pressure: Pressure,
    /// Slots that freed allocations left. They come and go with chunks, under the one lock.
    vacancies: Vec<Vacancy>,
    driver_allocations: u64,
    /// Bytes that threads are asking the driver for at this moment. They count against the limit.
    ordered: u64,
    /// How many freed chunks lanes are still holding.
    deferred: u64,
}

pub struct Heap {
    pub(super) lanes: &'static LaneSet,
    context: &'static Context,
    calls: &'static ActiveCalls,
    limit: u64,
    inner: Mutex<Inner>,
}

/// How many collections an allocation has asked for, as kept in its progress.
mod asked {
    pub const NONE: u64 = 0;
    pub const QUICK: u64 = 1;
    pub const FULL: u64 = 2;
}

impl Heap {
    pub fn new(lanes: &'static LaneSet, calls: &'static ActiveCalls, limit: u64) -> Self {
        let inner = Inner {
            pool: Pool::new(limit / 4),
            pressure: Pressure::new(limit),
            vacancies: Vec::new(),
            driver_allocations: 0,
            ordered: 0,
            deferred: 0,
        };
        Self {
            lanes,
            context: lanes.services.context,
            calls,
            limit,
            inner: Mutex::new(Rank::Pool, inner),
        }
    }

    /// Finds a chunk, and a slot for its allocation if one was left here. `collections` is zero at
    /// first, and is kept across the retries of one call; memory that no collector owns passes none.
    #[inline(always)]
    pub fn allocate(
        &self,
        request: &Request,
        collections: Option<&mut u64>,
    ) -> Result<(Grant, Option<Vacancy>)> {
        let mut never = asked::FULL;
        let collections = collections.unwrap_or(&mut never);
        let mut inner = self.inner.lock();
        let used = inner.pool.used;
        if let Some(collection) = inner.pressure.due(used)
            && *collections == asked::NONE
        {
            *collections = asked::QUICK;
            return Err(Error::Collect(collection));
        }
        if let Some(grant) = inner.pool.take(request.class, request.own.iter().copied()) {
            return Ok((grant, inner.vacancies.pop()));
        }
        drop(inner);
        let grant = self.find_room(*request, collections)?;
        Ok((grant, self.inner.lock().vacancies.pop()))
    }

    #[cold]
    fn find_room(&self, request: Request, collections: &mut u64) -> Result<Grant> {
        let _guard = self.calls.enter()?;
        let unfinished = self.inner.lock().pool.unfinished_in(request.class);
        for last in unfinished {
            last.poll()?;
        }
        match self.take_or_grow(&request)? {
            Some(grant) => Ok(grant),
            None => self.climb(&request, collections),
        }
    }

    /// `None` if the limit or the driver leaves no room.
    fn take_or_grow(&self, request: &Request) -> Result<Option<Grant>> {
        let (class, mut inner) = (request.class, self.inner.lock());
        if let Some(grant) = inner.pool.take(class, request.own.iter().copied()) {
            return Ok(Some(grant));
        }
        // Blocks of sizes that the program has moved on from make way for this one.
        let outdated =
            (class.pooled && inner.pool.is_over_budget(class)).then(|| inner.pool.trim());
        let wanted = inner.pool.reserved + inner.ordered + class.slab_cost();
        let fits = wanted <= self.limit.next_multiple_of(pool::ALIGNMENT);
        inner.ordered += if fits { class.slab_cost() } else { 0 };
        drop(inner);
        drop(outdated);
        if !fits {
            return Ok(None);
        }

        let alignment = request.alignment.max(pool::ALIGNMENT);
        let block = Block::new(self.context, class.kind, class.slab_size(), alignment);
        let mut inner = self.inner.lock();
        inner.ordered -= class.slab_cost();
        let block = match block {
            Err(error) if error.is_out_of_memory() => return Ok(None),
            block => block?,
        };
        inner.driver_allocations += 1;
        let base = block.address();
        Ok(Some((inner.pool.grow(class, block, base), None)))
    }

    /// The ladder. Every retry starts again at the bottom, where it finds what the last step freed.
    fn climb(&self, request: &Request, collections: &mut u64) -> Result<Grant> {
        if let Some(grant) = self.squeeze_in(request)? {
            return Ok(grant);
        }
        if *collections < asked::FULL {
            *collections += 1;
            let quick = *collections == asked::QUICK;
            return Err(Error::Collect(if quick {
                Collection::Quick
            } else {
                Collection::Full
            }));
        }
        self.await_freed()?;
        // The work may have ended since the first step.
        let grant = self.squeeze_in(request)?;
        grant.ok_or_else(|| self.exhausted(request.bytes))
    }

    /// The steps that cost the caller nothing: retire and trim; take a chunk that is dirty on
    /// another lane; ask the driver for the bare size, where a whole slab would not fit.
    fn squeeze_in(&self, request: &Request) -> Result<Option<Grant>> {
        self.trim()?;
        let grant = self.take_or_grow(request)?;
        let grant = grant.or_else(|| self.inner.lock().pool.inherit(request.class));
        if grant.is_some() || !request.class.pooled {
            return Ok(grant);
        }
        let class = Class::of(request.class.kind, request.bytes, request.alignment, false);
        self.take_or_grow(&Request { class, ..*request })
    }

    /// Passes once no freed memory is under unfinished work.
    pub fn await_freed(&self) -> Result {
        self.lanes.retire()?;
        // Another thread may be in the midst of growing the pool, or of passing a chunk between a lane
        // and the pool. What comes of that must be seen before anybody concludes that there is no room.
        back_off(|| {
            let mut inner = self.inner.lock();
            let pooled = inner.pool.any_unfinished();
            let is_settled = inner.ordered == 0 && inner.deferred == 0 || self.calls.is_closed();
            drop(inner);
            let held = || {
                (self.lanes.iter()).find_map(|lane| lane.visit(|s: &mut State| s.next_release())?)
            };
            match pooled.or_else(held) {
                Some(last) => Some(Err(last.would_block())),
                None => is_settled.then_some(Ok(())),
            }
        })
    }

    /// Fails at once for a size that no step of the ladder could make room for.
    #[inline]
    pub fn admit(&self, bytes: u64) -> Result {
        if bytes > self.limit {
            return Err(self.exhausted(bytes));
        }
        Ok(())
    }

    #[cold]
    fn exhausted(&self, bytes: u64) -> Error {
        let usage = self.usage();
        let [wanted, used, reserved, limit] =
            [bytes, usage.used, usage.reserved, usage.limit].map(format_bytes);
        Error::OutOfMemory(format!(
            "out of memory on {}: cannot allocate {wanted}, with {used} in use and {reserved} \
             reserved of a limit of {limit}. Free some arrays, or raise ONEAPI_MEMORY_LIMIT if it \
             is set",
            self.context.properties.name,
        ))
    }

    /// Gives nothing once a shutdown has begun, since that takes back every chunk by itself.
    #[inline(always)]
    fn lock_unless_closed(&self) -> Option<Guard<'_, Inner>> {
        Some(self.inner.lock()).filter(|_| !self.calls.is_closed())
    }

    /// Takes back a chunk whose last use is known, with its allocation's slot. Never waits.
    #[inline(always)]
    pub fn free(&'static self, chunk: Chunk, last: Option<Use>, vacancy: Option<Vacancy>) {
        let Some(mut inner) = self.lock_unless_closed() else {
            return;
        };
        if let Some(vacancy) = vacancy {
            inner.vacancies.push(vacancy);
        }
        inner.pool.end_use(&chunk);
        let refused = inner.pool.keep(chunk, last);
        drop(inner);
        if let Err(block) = refused {
            self.defer(block, last);
        }
    }

    /// Takes back a chunk that several lanes may be using. Never waits.
    pub fn free_after(&'static self, chunk: Chunk, uses: impl Iterator<Item = Use>) {
        let Some(mut inner) = self.lock_unless_closed() else {
            return;
        };
        inner.pool.end_use(&chunk);
        drop(inner);
        self.defer(chunk, uses);
    }

    #[cold]
    fn defer(&'static self, chunk: Chunk, until: impl IntoIterator<Item = Use>) {
        self.inner.lock().deferred += 1;
        let deferred = Arc::new(DeferredFree(self, Some(chunk)));
        for last in until.into_iter().filter(|last| !last.is_done()) {
            last.hold(Held::Memory(deferred.clone()));
        }
    }

    /// Returns every slab that is empty and idle to the driver.
    pub fn trim(&self) -> Result {
        self.lanes.retire()?;
        let emptied = self.inner.lock().pool.trim();
        drop(emptied);
        Ok(())
    }

    /// Returns all memory of an idle device, in use or not.
    pub fn clear(&self) {
        let pool = std::mem::replace(&mut self.inner.lock().pool, Pool::new(0));
        drop(pool);
    }

    pub fn usage(&self) -> MemoryUsage {
        let inner = self.inner.lock();
        MemoryUsage {
            used: inner.pool.used,
            reserved: inner.pool.reserved,
            limit: self.limit,
            driver_allocations: inner.driver_allocations,
            allocations: inner.pool.taken.0,
            allocated: inner.pool.taken.1,
        }
    }
}

/// Freed memory that lanes still hold. The last to let go gives it back, clean.
struct DeferredFree(&'static Heap, Option<Chunk>);

impl Drop for DeferredFree {
    fn drop(&mut self) {
        let chunk = self.1.take().expect("it is dropped once");
        let Ok(_guard) = self.0.calls.enter() else {
            return;
        };
        let mut inner = self.0.inner.lock();
        inner.deferred -= 1;
        let refused = inner.pool.keep(chunk, None).err();
        let block = refused.map(|block| inner.pool.discard(block));
        drop(inner);
        drop(block);
    }
}

fn format_bytes(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.max(1).ilog2() / 10;
    let (scaled, unit) = (
        bytes as f64 / (1u64 << (10 * power)) as f64,
        UNITS[power as usize],
    );
    let decimals = if power == 0 { 0 } else { 2 };
    format!("{scaled:.decimals$} {unit}")
}
