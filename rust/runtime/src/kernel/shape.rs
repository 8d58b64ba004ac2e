//! The shape of a launch: checking one that the caller chose, or choosing one that covers a range.

#![forbid(unsafe_code)]

use crate::error::{Error, Result};
use crate::native::Properties;

/// Items in a chosen group. A GPU wants enough to hide latency and few enough to fill every unit.
const GPU_GROUP: u32 = 256;
/// A CPU runs a group as one vectorised loop, so each should be worth handing to a core.
const CPU_GROUP: u32 = 4096;
/// A row that is at least this long is never split further to save idle items.
const SHORTEST_ROW: u64 = 32;

/// How many items a launch has, in three dimensions. A zero anywhere runs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Exactly these groups.
    Exact {
        /// The number of groups.
        groups: [u64; 3],
        /// The items in each.
        items: [u64; 3],
    },
    /// At least these items, in groups that suit the device. The kernel must ignore the surplus.
    Covering([u64; 3]),
}

/// A shape that the device takes, or all zeros for an empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    pub groups: [u32; 3],
    pub items: [u32; 3],
}

impl Grid {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.groups[0] == 0
    }
}

impl Shape {
    /// The grid for a kernel whose groups have at most `max_items`.
    #[inline(always)]
    pub(crate) fn resolve(self, device: &Properties, max_items: u32) -> Result<Grid> {
        let (groups, items) = match self {
            Self::Exact { groups, items } => (groups, items),
            Self::Covering(extent) => {
                let preferred = if device.is_cpu { CPU_GROUP } else { GPU_GROUP };
                cover(extent, preferred.min(max_items), device.max_items_per_dim)
            }
        };
        let total = items[0].saturating_mul(items[1]).saturating_mul(items[2]);
        if total == 0 || groups.contains(&0) {
            return Ok(Grid::default());
        }
        let within =
            |sizes: [u64; 3], limits: [u32; 3]| (0..3).all(|d| sizes[d] <= limits[d].into());
        if total > max_items.into() || !within(items, device.max_items_per_dim) {
            return Err(too_large(items, max_items, device));
        }
        if !within(groups, device.max_groups) {
            return Err(too_many(groups, device));
        }
        Ok(Grid {
            groups: groups.map(|n| n as u32),
            items: items.map(|n| n as u32),
        })
    }
}

#[cold]
fn too_large(items: [u64; 3], max_items: u32, device: &Properties) -> Error {
    Error::InvalidArgument(format!(
        "a group of {items:?} items is too large: this kernel takes at most {max_items} in all, \
         and the device at most {:?} along each dimension",
        device.max_items_per_dim
    ))
}

#[cold]
fn too_many(groups: [u64; 3], device: &Properties) -> Error {
    let limits = device.max_groups;
    Error::InvalidArgument(format!(
        "{groups:?} groups are too many: the device takes at most {limits:?}"
    ))
}

/// Groups and items that cover `extent`. Sides are powers of two, so nothing here divides.
#[inline]
fn cover(extent: [u64; 3], budget: u32, limits: [u32; 3]) -> ([u64; 3], [u64; 3]) {
    let (mut groups, mut items, mut spare_bits) = ([1; 3], [1; 3], budget.ilog2());
    for dim in 0..3 {
        let length = extent[dim];
        if length <= 1 {
            groups[dim] = length;
            continue;
        }
        let whole = (length - 1).ilog2() + 1;
        let mut bits = whole.min(spare_bits).min(limits[dim].max(1).ilog2());
        let surplus = |bits: u32| length.wrapping_neg() & ((1 << bits) - 1);
        let shortest = if dim == 0 { SHORTEST_ROW } else { 1 };
        while 1 << bits > shortest && surplus(bits) > length / 8 {
            bits -= 1;
        }
        (groups[dim], items[dim]) = (((length - 1) >> bits) + 1, 1 << bits);
        spare_bits -= bits;
    }
    (groups, items)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LIMITS: [u32; 3] = [1024, 1024, 64];

    #[test]
    fn a_short_row_is_filled_up_along_the_next_dimension() {
        assert_eq!(cover([16, 1024, 1], 256, LIMITS), ([1, 64, 1], [16, 16, 1]));
    }

    #[test]
    fn a_row_just_past_a_power_of_two_is_not_doubled() {
        assert_eq!(cover([258, 1, 1], 1024, LIMITS), ([9, 1, 1], [32, 1, 1]));
    }

    proptest! {
        #[test]
        fn chosen_groups_cover_the_extent_with_none_to_spare(
            extent in prop::array::uniform3(0..5000u64),
            budget in 1..5000u32,
        ) {
            let (groups, items) = cover(extent, budget, LIMITS);
            prop_assert!(items.iter().product::<u64>() <= budget.into());
            for dim in 0..3 {
                prop_assert!(items[dim] <= LIMITS[dim].into());
                prop_assert_eq!(groups[dim], extent[dim].div_ceil(items[dim]));
            }
        }
    }
}
