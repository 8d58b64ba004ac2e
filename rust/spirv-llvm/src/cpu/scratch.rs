//! The layout of the scratch memory, which holds all that a group needs beyond registers. Nothing
//! large is on the stack.
//!
//! | part | holds |
//! |---|---|
//! | `group_bytes` | local variables; with no cuts, also the private variables of one vector's items |
//! | `item_bytes` for each item | with cuts, the *item arrays* |
//! | the rest | the arguments that are in local memory |
//!
//! An item array has an entry for each item of the group, whose size is rounded up to whole
//! sub-groups. The array with *offset* `n` starts `n` bytes for each such item into the second part.

use std::collections::HashMap;

use super::SCRATCH_ALIGNMENT;
use crate::error::{Result, bound};
use crate::ir::{Kernel, Operation, Space, Value, Variable};

/// The offset of the words that items offer to their sub-groups.
pub const OFFERED: u64 = 0;
/// The offset of the words that they get back.
pub const SEEN: u64 = 4;
/// The offset of their states, which are 16-bit integers.
pub const STATES: u64 = 8;
const RESERVED: u64 = 12;

/// An offset that is a multiple of this gives an array that is as aligned as the scratch memory.
const OFFSET_UNIT: u64 = SCRATCH_ALIGNMENT as u64 / crate::SUB_GROUP_SIZE as u64;

#[derive(Clone, Copy)]
pub enum Placement {
    /// One copy for the group, this many bytes in.
    Group(u64),
    /// A copy for each lane, from this many bytes in.
    Lanes(u64),
    /// The item array with this offset.
    Items(u64),
}

#[derive(Default)]
pub struct Layout {
    pub local_bytes: u64,
    pub group_bytes: u64,
    pub item_bytes: u64,
    pub variables: HashMap<usize, Placement>,
    /// The offset of the item array for each value that crosses a cut.
    pub values: HashMap<Value, u64>,
}

/// The distance between two items' copies of a private variable.
pub fn stride(variable: Variable) -> u64 {
    variable.bytes.next_multiple_of(variable.alignment)
}

/// The variables that the kernel still names.
pub fn variables(kernel: &Kernel) -> Vec<(usize, Variable)> {
    let variable = |value| match kernel[value].operation {
        Operation::Variable(index) => Some((index, kernel.variables[index])),
        _ => None,
    };
    kernel
        .floating(&kernel.order())
        .into_iter()
        .filter_map(variable)
        .collect()
}

impl Layout {
    /// `crossing` is `None` if the kernel has no cuts.
    pub fn new(kernel: &Kernel, crossing: Option<Vec<Value>>, lanes: u32) -> Result<Self> {
        let mut layout = Self {
            item_bytes: if crossing.is_some() { RESERVED } else { 0 },
            ..Self::default()
        };
        for (index, variable) in variables(kernel) {
            bound(
                variable.alignment,
                SCRATCH_ALIGNMENT as u64,
                "bytes in a variable's alignment",
            )?;
            let place = if variable.space == Space::Local {
                layout.local_bytes += variable.bytes;
                Placement::Group(reserve(
                    &mut layout.group_bytes,
                    variable.bytes,
                    variable.alignment,
                ))
            } else if crossing.is_some() {
                Placement::Items(reserve(
                    &mut layout.item_bytes,
                    stride(variable),
                    OFFSET_UNIT,
                ))
            } else {
                let bytes = stride(variable) * u64::from(lanes);
                Placement::Lanes(reserve(&mut layout.group_bytes, bytes, variable.alignment))
            };
            layout.variables.insert(index, place);
        }
        for value in crossing.into_iter().flatten() {
            layout.values.insert(
                value,
                reserve(&mut layout.item_bytes, kernel[value].scalar.bytes(), 1),
            );
        }
        layout.group_bytes = layout
            .group_bytes
            .next_multiple_of(SCRATCH_ALIGNMENT as u64);
        layout.item_bytes = layout.item_bytes.next_multiple_of(OFFSET_UNIT);
        Ok(layout)
    }
}

/// Takes `bytes` from the `end` of an area, and says where they start.
fn reserve(end: &mut u64, bytes: u64, alignment: u64) -> u64 {
    let start = end.next_multiple_of(alignment);
    *end = start + bytes;
    start
}
