//! What submits: a command queue, or the inside of an immediate list.
//!
//! All the lists of one call are checked before any is submitted.

use level_zero_sys::*;
use oneapi_engines::{Command, Priority};

use super::{LISTS, Regular, check_ordinal};
use crate::context::Home;
use crate::device;
use crate::discrete::{BLOCKING_COPY_BYTES, migration};
use crate::order::{Action, Events, Operation, Stream, Timeout, Track};
use crate::refusal::{Result, refuse, require};

pub struct Queue {
    pub stream: Stream,
    in_order: bool,
    synchronous: bool,
    /// It belongs to the group of queues that only copy.
    only_copies: bool,
    /// On a discrete card: a barrier with an event has come since the last small copy.
    has_dependencies: bool,
}

impl Queue {
    pub fn new(home: Home, desc: &ze_command_queue_desc_t) -> Result<Self> {
        check_ordinal(desc.ordinal)?;
        require!(
            desc.index == 0,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the group has no queue {}, only 0",
            desc.index
        );
        require!(
            desc.mode <= ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "{} is no queue mode",
            desc.mode
        );
        let priority = match desc.priority {
            ZE_COMMAND_QUEUE_PRIORITY_NORMAL => Priority::Normal,
            ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW => Priority::Low,
            ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH => Priority::High,
            other => refuse!(
                ZE_RESULT_ERROR_INVALID_ENUMERATION,
                "{other} is no queue priority"
            ),
        };
        Ok(Self {
            stream: Stream::new(home, desc.ordinal, priority)?,
            only_copies: desc.ordinal == 1,
            has_dependencies: false,
            in_order: desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0 && !device::is_legacy(),
            synchronous: desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
        })
    }

    #[inline]
    pub(super) fn append(
        &mut self,
        operation: Operation,
        spill: u32,
        hold: impl FnOnce(&mut Track),
    ) -> Result<()> {
        match operation.action {
            Action::Barrier | Action::Wait => self.has_dependencies |= !operation.events.is_empty(),
            Action::Run(batch) if self.only_copies => require!(
                !(batch.commands.iter())
                    .any(|command| matches!(command, Command::Launch(_) | Command::Call(_))),
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "a queue of this group only copies"
            ),
            _ => {}
        }
        self.stream.reserve_scratch(spill)?;
        self.stream.submit(operation, self.in_order, hold)?;
        self.finish()
    }

    /// Comes before a copy of so many bytes between host and device memory. A discrete card makes a
    /// small one on the calling thread, which first waits for all of an in-order list's work.
    pub fn prepare_to_copy(&mut self, bytes: usize) -> Result<()> {
        let is_small = device::is_discrete() && bytes <= BLOCKING_COPY_BYTES;
        if is_small && self.in_order && !std::mem::take(&mut self.has_dependencies) {
            self.stream.end()?.wait(Timeout::NEVER)?;
        }
        Ok(())
    }

    /// Submits closed lists, as a command queue does.
    pub fn execute(&mut self, lists: &[ze_command_list_handle_t]) -> Result<()> {
        self.admit(lists, |_| Ok(()))?;
        for list in lists {
            LISTS.claim(list.0)?.regular()?.submit(&mut self.stream)?;
            if self.in_order {
                self.stream.order_all()?;
            }
        }
        self.finish()
    }

    /// Submits closed lists between waits and a signal, as an immediate list does.
    pub fn append_lists(
        &mut self,
        lists: &[ze_command_list_handle_t],
        events: Events,
    ) -> Result<()> {
        self.stream.check(events)?;
        self.admit(lists, |list| {
            require!(
                list.in_order,
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "the regular list lacks the in-order flag"
            );
            Ok(())
        })?;
        require!(
            self.in_order,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the immediate list lacks the in-order flag"
        );
        require!(
            !device::is_old_discrete() || self.stream.is_drained(),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "in this release, the list would not wait for the work in flight before it"
        );
        self.stream.bracket(events, |stream| {
            lists
                .iter()
                .try_for_each(|list| LISTS.claim(list.0)?.regular()?.submit(stream))
        })?;
        self.finish()
    }

    fn admit(
        &mut self,
        lists: &[ze_command_list_handle_t],
        rule: impl Fn(&Regular) -> Result<()>,
    ) -> Result<()> {
        require!(
            !lists.is_empty(),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "there is no list to submit"
        );
        for (index, handle) in lists.iter().enumerate() {
            let mut list = LISTS.claim(handle.0)?;
            let list = list.regular()?;
            list.check_submission(&self.stream.home)?;
            require!(
                !lists[..index].contains(handle),
                ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
                "the list is given twice, so it would be in flight"
            );
            rule(list)?;
            self.stream.reserve_scratch(list.spill)?;
        }
        Ok(())
    }

    /// Ends every submission.
    #[inline]
    fn finish(&mut self) -> Result<()> {
        if device::is_old_discrete() {
            migration::install_again();
        }
        if self.synchronous {
            self.stream.end()?.wait(Timeout::NEVER)
        } else {
            Ok(())
        }
    }
}
