//! Putting a library's call on a lane.

use std::sync::Arc;

use super::{Effect, Held, State};
use crate::error::Result;
use crate::native::{Address, Command, LibraryCall};
use crate::operand::{Footprint, Operand};

impl State {
    /// The fault word for this lane's next operation.
    pub fn fault_word(&mut self) -> Result<Address> {
        self.journal.words.peek(self.lane.services.context)
    }

    /// Submits a call, behind the open batch.
    ///
    /// One that `waits` for its stream would do so with our locks held, and where the program can
    /// neither yield nor be interrupted. So it is let in only when the lane has no work left.
    pub fn call(&mut self, call: Arc<LibraryCall>, operands: &[Operand], waits: bool) -> Result {
        self.admit()?;
        if waits {
            self.reach(self.timeline.recorded())?;
        }
        let word = self.fault_word()?;
        let effect = Effect {
            footprint: Footprint {
                operands,
                raw: false,
            },
            fault: Some(word),
        };
        let issued = self.issue(&call.name, Command::Call(&call, word), 1, [effect]);
        self.timeline
            .hold(self.timeline.recorded(), Held::Call(call));
        issued
    }
}
