//! The pool joined to the driver: growing it, the ladder of steps when that fails, and giving back.

use std::sync::Arc;

use super::Allocation;
use super::pool::{self, Chunk, Class, LastUse, Pool};
use super::pressure::{Collection, Pressure};
use crate::gate::Gate;
use crate::lane::{Held, Roster, State};
use crate::lock::{Guard, Mutex, Rank};
use crate::native::{Block, Context};
use crate::timeline::{LaneId, Use};
use crate::{Error, Result};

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
    pub class: Class,
    pub bytes: u64,
    pub alignment: u64,
    /// The lanes whose dirty chunks will do.
    pub own: &'a [LaneId],
    pub roster: &'a Roster,
}

type Vacancy = crate::handle::Vacancy<Allocation>;

/// A chunk, and its last use if that may be unfinished.
pub type Grant = (Chunk, Option<Use>);

struct Books {
    pool: Pool<Block, Use>,
    pressure: Pressure,
    /// Slots that freed allocations left. They come and go with chunks, under the one lock.
    vacancies: Vec<Vacancy>,
    driver_allocations: u64,
}

pub struct Heap {
    context: &'static Context,
    gate: &'static Gate,
    limit: u64,
    books: Mutex<Books>,
}

/// How many collections an allocation has asked for, as kept in its progress.
mod asked {
    pub const NONE: u64 = 0;
    pub const QUICK: u64 = 1;
    pub const FULL: u64 = 2;
}

impl Heap {
    pub fn new(context: &'static Context, gate: &'static Gate, limit: u64) -> Self {
        let books = Books {
            pool: Pool::new(limit / 4),
            pressure: Pressure::new(limit),
            vacancies: Vec::new(),
            driver_allocations: 0,
        };
        Self {
            context,
            gate,
            limit,
            books: Mutex::new(Rank::Pool, books),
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
        let mut books = self.books.lock();
        let used = books.pool.used;
        if let Some(collection) = books.pressure.due(used)
            && *collections == asked::NONE
        {
            *collections = asked::QUICK;
            return Err(Error::Collect(collection));
        }
        if let Some(grant) = books.pool.take(request.class, request.own.iter().copied()) {
            return Ok((grant, books.vacancies.pop()));
        }
        drop(books);
        let grant = self.find_room(*request, collections)?;
        Ok((grant, self.books.lock().vacancies.pop()))
    }

    #[cold]
    fn find_room(&self, request: Request, collections: &mut u64) -> Result<Grant> {
        let _pass = self.gate.enter()?;
        let unfinished = self.books.lock().pool.unfinished_in(request.class);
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
        let (class, mut books) = (request.class, self.books.lock());
        if let Some(grant) = books.pool.take(class, request.own.iter().copied()) {
            return Ok(Some(grant));
        }
        if class.pooled && books.pool.is_over_budget(class) {
            // Blocks of sizes that the program has moved on from make way for this one.
            books.pool.trim();
        }
        if books.pool.reserved + class.slab_cost() > self.limit.next_multiple_of(pool::ALIGNMENT) {
            return Ok(None);
        }
        let alignment = request.alignment.max(pool::ALIGNMENT);
        let block = match Block::new(self.context, class.kind, class.slab_size(), alignment) {
            Err(error) if error.is_out_of_memory() => return Ok(None),
            block => block?,
        };
        books.driver_allocations += 1;
        let base = block.address();
        Ok(Some((books.pool.grow(class, block, base), None)))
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
        self.await_freed(request.roster)?;
        // The work may have ended since the first step.
        let grant = self.squeeze_in(request)?;
        grant.ok_or_else(|| self.exhausted(request.bytes))
    }

    /// The steps that cost the caller nothing: retire and trim; take a chunk that is dirty on
    /// another lane; ask the driver for the bare size, where a whole slab would not fit.
    fn squeeze_in(&self, request: &Request) -> Result<Option<Grant>> {
        self.trim(request.roster)?;
        let grant = self.take_or_grow(request)?;
        let grant = grant.or_else(|| self.books.lock().pool.inherit(request.class));
        if grant.is_some() || !request.class.pooled {
            return Ok(grant);
        }
        let class = Class::of(request.class.kind, request.bytes, request.alignment, false);
        self.take_or_grow(&Request { class, ..*request })
    }

    /// Passes once no freed memory is under unfinished work.
    pub fn await_freed(&self, roster: &Roster) -> Result {
        roster.retire()?;
        let pooled = self.books.lock().pool.any_unfinished();
        let held = || {
            roster
                .iter()
                .find_map(|lane| lane.visit(|s: &mut State| s.next_release())?)
        };
        pooled
            .or_else(held)
            .map_or(Ok(()), |last| Err(last.would_block()))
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
            [bytes, usage.used, usage.reserved, usage.limit].map(in_units);
        Error::OutOfMemory(format!(
            "out of memory on {}: cannot allocate {wanted}, with {used} in use and {reserved} \
             reserved of a limit of {limit}. Free some arrays, or raise ONEAPI_MEMORY_LIMIT if it \
             is set",
            self.context.properties.name,
        ))
    }

    /// The books, unless a shutdown has begun. That takes back every chunk by itself.
    #[inline(always)]
    fn open_books(&self) -> Option<Guard<'_, Books>> {
        Some(self.books.lock()).filter(|_| !self.gate.is_closed())
    }

    /// Takes back a chunk whose last use is known, with its allocation's slot. Never waits.
    #[inline(always)]
    pub fn free(&'static self, chunk: Chunk, last: Option<Use>, vacancy: Option<Vacancy>) {
        let Some(mut books) = self.open_books() else {
            return;
        };
        if let Some(vacancy) = vacancy {
            books.vacancies.push(vacancy);
        }
        books.pool.end_use(&chunk);
        let refused = books.pool.keep(chunk, last);
        drop(books);
        if let Err(block) = refused {
            self.lease(block, last);
        }
    }

    /// Takes back a chunk that several lanes may be using. Never waits.
    pub fn free_after(&'static self, chunk: Chunk, uses: impl Iterator<Item = Use>) {
        let Some(mut books) = self.open_books() else {
            return;
        };
        books.pool.end_use(&chunk);
        drop(books);
        self.lease(chunk, uses);
    }

    #[cold]
    fn lease(&'static self, chunk: Chunk, until: impl IntoIterator<Item = Use>) {
        let lease = Arc::new(Lease(self, Some(chunk)));
        for last in until.into_iter().filter(|last| !last.is_done()) {
            last.hold(Held::Memory(lease.clone()));
        }
    }

    /// Returns every slab that is empty and idle to the driver.
    pub fn trim(&self, roster: &Roster) -> Result {
        roster.retire()?;
        let emptied = self.books.lock().pool.trim();
        drop(emptied);
        Ok(())
    }

    /// Returns all memory of an idle device, in use or not.
    pub fn clear(&self) {
        self.books.lock().pool = Pool::new(0);
    }

    pub fn usage(&self) -> MemoryUsage {
        let books = self.books.lock();
        MemoryUsage {
            used: books.pool.used,
            reserved: books.pool.reserved,
            limit: self.limit,
            driver_allocations: books.driver_allocations,
            allocations: books.pool.taken.0,
            allocated: books.pool.taken.1,
        }
    }
}

/// Freed memory that lanes still hold. The last to let go gives it back, clean.
pub struct Lease(&'static Heap, Option<Chunk>);

impl Drop for Lease {
    fn drop(&mut self) {
        let chunk = self.1.take().expect("a lease ends once");
        let Ok(_pass) = self.0.gate.enter() else {
            return;
        };
        let mut books = self.0.books.lock();
        let refused = books.pool.keep(chunk, None).err();
        let block = refused.map(|block| books.pool.discard(block));
        drop(books);
        drop(block);
    }
}

fn in_units(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.max(1).ilog2() / 10;
    let (scaled, unit) = (
        bytes as f64 / (1u64 << (10 * power)) as f64,
        UNITS[power as usize],
    );
    let decimals = if power == 0 { 0 } else { 2 };
    format!("{scaled:.decimals$} {unit}")
}
