//! Order on a driver that has no in-order lists: each command waits for the event of the one before.
//!
//! The events are reused before they complete, in two banks. When a bank is used up, a full barrier
//! goes in, and then the bank's resets, which take no wait list. That barrier puts the resets after
//! the bank's last waiter; the next one puts them before its next use. Until then such an event may
//! show an old signal, so it never reaches the host or another lane.

use std::sync::Arc;

use oneapi_settings::EventReuse;

use super::Services;
use crate::error::Result;
use crate::native::{Command, Event, List, Visibility};

/// Events in a bank, and so commands between barriers.
const BANK: usize = 8;

struct Link {
    event: Arc<Event>,
    /// Somebody outside the lane asked for it.
    pinned: bool,
}

pub struct Chain {
    services: &'static Services,
    /// What the next command must wait for: the last link, or a mark.
    previous: Option<Arc<Event>>,
    used: Vec<Link>,
    /// Events whose reset is appended, with no barrier after it yet.
    resetting: Vec<Arc<Event>>,
    ready: Vec<Arc<Event>>,
    /// Something was appended whose end no event reports.
    broken: bool,
}

type Hold<'a> = &'a mut dyn FnMut(Arc<Event>);

impl Chain {
    pub fn new(services: &'static Services) -> Self {
        Self {
            services,
            previous: None,
            used: Vec::new(),
            resetting: Vec::new(),
            ready: Vec::new(),
            broken: false,
        }
    }

    /// Appends a command that signals `mark`, or else the next link.
    pub fn append(
        &mut self,
        list: &mut List,
        command: Command,
        after: Option<&Event>,
        mark: Option<&Arc<Event>>,
        hold: Hold,
    ) -> Result {
        let turn = mark.is_none() && self.used.len() >= BANK;
        // A mark promises that the lane is idle, so no reset may still be under way behind it.
        let must_drain = mark.is_some() && !self.resetting.is_empty();
        // The chain counts as broken until the command is known to be in.
        if std::mem::replace(&mut self.broken, true) || turn || must_drain {
            self.fence(list, hold)?;
        }
        if turn {
            self.recycle_bank(list, hold)?;
        }
        let signal = mark.cloned().map_or_else(|| self.next_link(), Ok)?;
        let appended = list.append(command, Some(&signal), [self.previous.as_deref(), after]);
        self.release_previous(hold);
        appended?;
        self.previous = Some(signal);
        self.broken = false;
        Ok(())
    }

    fn fence(&mut self, list: &mut List, hold: Hold) -> Result {
        list.push(Command::Barrier)?;
        self.release_previous(hold);
        self.ready.append(&mut self.resetting);
        Ok(())
    }

    /// A link stays in its bank, but a mark must be kept for the command that waits for it.
    fn release_previous(&mut self, hold: Hold) {
        let previous = self.previous.take();
        previous
            .filter(|event| event.visibility() == Visibility::Host)
            .map(hold);
    }

    fn recycle_bank(&mut self, list: &mut List, hold: Hold) -> Result {
        while let Some(Link { event, pinned }) = self.used.pop() {
            let reusable = match self.services.settings.event_reuse {
                EventReuse::Never => false,
                EventReuse::Internal => !pinned,
                EventReuse::Unreferenced => Arc::strong_count(&event) == 1,
            };
            match reusable.then(|| list.push_reset(&event)) {
                Some(Ok(())) => self.resetting.push(event),
                outcome => {
                    hold(event);
                    outcome.transpose()?;
                }
            }
        }
        Ok(())
    }

    fn next_link(&mut self) -> Result<Arc<Event>> {
        let create = || self.services.events.create(Visibility::Device);
        let event = self.ready.pop().map_or_else(create, Ok)?;
        self.used.push(Link {
            event: event.clone(),
            pinned: false,
        });
        Ok(event)
    }

    /// The event of the latest command, which is not reused early while the settings protect it.
    pub fn pin(&mut self) -> Option<Arc<Event>> {
        let previous = self.previous.as_ref()?;
        if let Some(link) = self.used.last_mut() {
            link.pinned |= Arc::ptr_eq(&link.event, previous);
        }
        Some(previous.clone())
    }

    /// Makes the next command come after everything in the list.
    pub fn restart(&mut self) {
        self.broken = true;
    }
}
