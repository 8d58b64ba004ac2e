//! What comes after what, what is still in use, and what must be held back.
//!
//! Work is *in flight* until the host has **seen** it end: through an event or a synchronisation,
//! directly or by way of later work that is ordered after it. Whether the device happens to have
//! finished plays no part, so a program that wins a race by luck is refused every time.
//!
//! Locks are taken in this order: list or queue, the lists that it runs, kernel, event, feed,
//! signal. A timeline's edges and a usage's leases are leaves.

mod feed;
mod linger;
mod signal;
mod stream;
mod timeline;
mod usage;

pub use feed::{Recording, resume};
pub use signal::{Signal, Source, Timeout};
pub use stream::{Action, Events, Operation, Stream};
pub use timeline::{Point, Points};
pub use usage::{Ledger, Pinned, Track, Usage};
