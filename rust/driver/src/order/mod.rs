//! What comes after what, what is still in use, and what must be held back.
//!
//! Work is *in flight* until the host has **seen** it end: through an event or a synchronisation,
//! directly or by way of later work that is ordered after it. Whether the device happens to have
//! finished plays no part, so a program that wins a race by luck is refused every time.
//!
//! | module | says |
//! |---|---|
//! | `sequence` | which steps come after which, and which of them the host has seen end |
//! | `usage` | which objects those steps still name |
//! | `stream` | which steps an appended operation makes |
//! | `signal` | what an event stands for between two resets |
//! | `feed`, `reorder` | when commands reach the engine |
//!
//! Locks are taken in this order: list or queue, the lists that it runs, kernel, event, feed,
//! signal. A sequence's edges and a usage's pins are leaves.

mod feed;
mod reorder;
mod sequence;
mod signal;
mod stream;
mod usage;

pub use feed::{Feed, SavedCommands, resume};
pub use sequence::{StepEnd, StepEnds};
pub use signal::{Signal, Source, Timeout};
pub use stream::{Action, Events, Operation, Stream};
pub use usage::{ListStatus, Pinned, Track, Usage};
