//! One launch, as it is handed from a stream to a lane or a capture.

use super::{Grid, Signature};
use crate::handle::KernelId;
use crate::native::Address;
use crate::operand::{Footprint, Operand};

/// One launch of a kernel, already checked.
pub struct Launch<'a> {
    pub kernel: KernelId,
    pub signature: &'a Signature,
    pub grid: Grid,
    pub block: &'a [u8],
    /// The address for each [`Memory`](super::Parameter::Memory) parameter.
    pub bases: &'a [Address],
    pub operands: &'a [Operand],
    pub seed: u64,
}

impl<'a> Launch<'a> {
    #[inline]
    pub fn footprint(&self) -> Footprint<'a> {
        let (operands, raw) = (self.operands, self.signature.raw);
        Footprint { operands, raw }
    }
}
