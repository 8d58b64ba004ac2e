//! Thin owners of the driver's objects. All of this crate's `unsafe` is here.
//!
//! Each wrapper destroys its object when dropped and keeps alive what it was made from. `&mut`
//! stands for Level Zero's rule of one user at a time. What no wrapper can see is whether the
//! *device* has finished with an object: the timeline above sees to that.

mod context;
mod driver;
mod errata;
mod event;
mod fields;
mod imports;
mod library;
mod list;
mod memory;
mod module;
mod page_faults;
mod properties;
mod staging;

pub use context::Context;
pub use driver::{Driver, DriverSource};
pub use event::{Event, EventPool, Visibility};
pub use library::{Destination, LibraryCall, LibraryInterface, Platform, RoutineFn, fault_error};
pub use list::{Command, List, NativeHandles, Priority, Queue, QueueGroup};
pub use memory::{Address, Block, MemoryKind};
pub use module::{Format, Kernel, KernelLimits, Module};
pub use page_faults::containing_handlers;
pub use properties::Properties;

use crate::error::Result;

/// Calls a function of the driver, through a [`Context`] or a [`Driver`], and checks its result.
macro_rules! call {
    ($owner:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $owner.check(stringify!($function), ($owner.api().$function)($($argument),*))
    };
}
use call;

/// Runs Level Zero's two-call protocol for a list: first the count, of type `N`, then the items.
fn enumerate<N, T>(query: impl Fn(&mut N, *mut T) -> Result) -> Result<Vec<T>>
where
    N: Copy + Default + TryInto<usize>,
    T: Clone + Default,
{
    let (mut count, length) = (N::default(), |count: N| count.try_into().unwrap_or(0));
    query(&mut count, std::ptr::null_mut())?;
    let mut items = vec![T::default(); length(count)];
    if !items.is_empty() {
        query(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(length(count));
    Ok(items)
}

/// Reads a fixed-size, NUL-padded name.
fn text(name: &[std::ffi::c_char]) -> String {
    let bytes = name.iter().map(|&c| c as u8).take_while(|&c| c != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

/// Destroys an object from a `Drop`.
macro_rules! release {
    ($context:expr, $function:ident($($argument:expr),*)) => {
        $context.release(stringify!($function), |api| (api.$function)($($argument),*))
    };
}
use release;
