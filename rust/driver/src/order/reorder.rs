//! Makes unordered commands really overtake each other.
//!
//! A command of a list with no order is *deferred*: its feed keeps it back, and sends all that it
//! has kept to the engine last first. That happens when something waits for one of them, or else
//! after a moment, for which one thread is started when first needed. It sleeps while nothing is
//! deferred.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::feed::Feed;
use crate::refusal::{Result, refuse};

const MOMENT: Duration = Duration::from_millis(2);

struct Watched {
    feeds: Vec<Weak<Feed>>,
    started: bool,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched {
    feeds: Vec::new(),
    started: false,
});
static ON_WATCH: Condvar = Condvar::new();

/// Sees to it that the commands about to be deferred in a feed are released.
pub fn watch(feed: &Arc<Feed>) -> Result<()> {
    let mut watch = WATCHED.lock();
    if !watch.started {
        if let Err(error) = std::thread::Builder::new()
            .name("ze-reorder".into())
            .spawn(sweep)
        {
            refuse!(
                ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                "cannot start a thread: {error}"
            );
        }
        watch.started = true;
    }
    if watch
        .feeds
        .last()
        .is_none_or(|last| last.as_ptr() != Arc::as_ptr(feed))
    {
        watch.feeds.push(Arc::downgrade(feed));
    }
    ON_WATCH.notify_one();
    Ok(())
}

/// Releases whatever is deferred now. The caller holds no feed and no signal.
pub fn release_all() {
    let feeds = std::mem::take(&mut WATCHED.lock().feeds);
    feeds
        .iter()
        .filter_map(Weak::upgrade)
        .for_each(|feed| feed.release_unless_held());
}

fn sweep() {
    loop {
        ON_WATCH.wait_while(&mut WATCHED.lock(), |watch| watch.feeds.is_empty());
        std::thread::sleep(MOMENT);
        release_all();
    }
}
