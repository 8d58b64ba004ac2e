//! Runs a translated kernel: the loop over groups, and the order of a group's regions.
//!
//! Each item has a *state*: the number of the region that it runs next. A group always runs the
//! lowest-numbered region that any item waits for, on all the items that do. The regions after
//! sub-group operations are numbered before those after barriers, so a barrier is passed only once
//! every item has reached one or has returned.

use std::slice;

use super::SCRATCH_ALIGNMENT;
use super::cut::Kind;
use super::scratch::{OFFERED, SEEN, STATES};
use crate::SUB_GROUP_SIZE;

const LANES: usize = SUB_GROUP_SIZE as usize;

/// The state of an item that has returned.
pub(super) const FINISHED: i16 = i16::MAX;

/// The size of a launch. No number in it is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Groups along each dimension.
    pub groups: [u32; 3],
    /// Items along each dimension of a group.
    pub items: [u32; 3],
}

/// What one call of a region runs. `region::Environment` reads it.
#[repr(C)]
struct GroupRange {
    shape: Shape,
    group: [u32; 3],
    /// How many groups, from `group` on along the first dimension.
    count: u32,
}

#[repr(C)]
struct RegionCode {
    run: unsafe extern "C" fn(arguments: *const u8, span: &GroupRange, scratch: *mut u8),
    kind: Kind,
}

/// A kernel in loaded code. It may be copied, and is valid for as long as that code is loaded.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Kernel {
    /// Bytes of local memory that it declares.
    pub local_bytes: u64,
    /// Bytes of scratch memory that it needs whatever the size of a group.
    pub group_bytes: u64,
    /// Bytes of scratch memory that it needs for each item of a group.
    pub item_bytes: u64,
    /// Items in a full sub-group.
    pub sub_group_size: u32,
    /// About how many instructions one item runs at most, or `u32::MAX` if no bound is known.
    pub cost: u32,
    /// Not zero if no item can tell which group it is in, so that neighbouring groups can run as one.
    merges_groups: u32,
    region_count: u32,
    regions: *const RegionCode,
}

// SAFETY: `regions` leads to constant data and to re-entrant code.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// The scratch memory for a group of `items`, given the sizes of the arguments in local memory.
    #[inline]
    pub fn scratch_bytes(&self, items: u64, local_arguments: impl Iterator<Item = u64>) -> u64 {
        let own = self.group_bytes + self.item_bytes * items.next_multiple_of(LANES as u64);
        let rounded = |bytes: u64| bytes.checked_next_multiple_of(SCRATCH_ALIGNMENT as u64);
        local_arguments.fold(own, |total, bytes| {
            total.saturating_add(rounded(bytes).unwrap_or(u64::MAX))
        })
    }

    /// Runs the groups `first..end` on this thread. They are numbered with the first dimension
    /// running fastest.
    ///
    /// # Safety
    /// The code must still be loaded, the groups must be among those of `shape`, and none may have
    /// more than [`crate::MAX_ITEMS`]. `arguments` must be the kernel's argument block, at any
    /// alignment, and the kernel must be safe to run with it. `scratch` must be
    /// [`Self::scratch_bytes`] of memory that nothing else uses meanwhile, aligned to
    /// [`SCRATCH_ALIGNMENT`].
    #[inline]
    pub unsafe fn run(
        &self,
        arguments: *const u8,
        shape: &Shape,
        first: u64,
        end: u64,
        scratch: *mut u8,
    ) {
        let [across, down, _] = shape.groups.map(u64::from);
        let group = match first {
            0 => [0; 3],
            _ => [first % across, first / across % down, first / across / down]
                .map(|index| index as u32),
        };
        let (mut span, mut left) = (
            GroupRange {
                shape: *shape,
                group,
                count: 1,
            },
            end - first,
        );
        // SAFETY: the loaded code lists this many regions.
        let regions = unsafe { slice::from_raw_parts(self.regions, self.region_count as usize) };
        while left > 0 {
            if self.merges_groups != 0 {
                span.count = left.min(across - u64::from(span.group[0])) as u32;
            }
            // SAFETY: the caller's promises.
            unsafe {
                match regions {
                    [only] => (only.run)(arguments, &span, scratch),
                    _ => self.run_group(regions, arguments, &span, scratch),
                }
            }
            left -= u64::from(span.count);
            span.advance();
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_group(
        &self,
        regions: &[RegionCode],
        arguments: *const u8,
        span: &GroupRange,
        scratch: *mut u8,
    ) {
        let items = span.shape.items.iter().product::<u32>() as usize;
        let padded = items.next_multiple_of(LANES);
        let array = |offset: u64| {
            scratch.wrapping_add(self.group_bytes as usize + offset as usize * padded)
        };
        let (states, offered, seen) = (
            array(STATES).cast::<i16>(),
            array(OFFERED).cast(),
            array(SEEN).cast(),
        );
        // SAFETY: the three arrays lie apart in the scratch memory, each with `padded` entries, and
        // no reference to one is held while a region runs. The first region sets every item's state.
        unsafe {
            slice::from_raw_parts_mut(states, padded)[items..].fill(FINISHED);
            let mut next = 0;
            while next != FINISHED {
                let region = &regions[next as usize];
                let (waiting, seen) = (
                    slice::from_raw_parts(states, padded),
                    slice::from_raw_parts_mut(seen, padded),
                );
                publish(
                    region.kind,
                    next,
                    waiting,
                    slice::from_raw_parts(offered, padded),
                    seen,
                );
                (region.run)(arguments, span, scratch);
                next = slice::from_raw_parts(states, padded)
                    .iter()
                    .fold(FINISHED, |least, &state| least.min(state));
            }
        }
    }
}

impl GroupRange {
    #[inline]
    fn advance(&mut self) {
        let ([x, y, z], [across, down, _]) = (self.group, self.shape.groups);
        self.group = match (x + self.count < across, y + 1 < down) {
            (true, _) => [x + self.count, y, z],
            (false, true) => [0, y + 1, z],
            (false, false) => [0, 0, z + 1],
        };
    }
}

/// Shows the items that are about to run `region` what their sub-groups have offered. They read a
/// copy, since one item may make its next offer before another has started.
fn publish(kind: Kind, region: i16, states: &[i16], offered: &[u32], seen: &mut [u32]) {
    match kind {
        Kind::Shuffle => seen.copy_from_slice(offered),
        Kind::Ballot => {
            for ((states, votes), seen) in states
                .chunks(LANES)
                .zip(offered.chunks(LANES))
                .zip(seen.chunks_mut(LANES))
            {
                let bit =
                    |lane: usize| u32::from(states[lane] == region && votes[lane] != 0) << lane;
                seen.fill((0..LANES).map(bit).sum());
            }
        }
        Kind::Start | Kind::SubGroupBarrier | Kind::Barrier => {}
    }
}
