//! Finds the parameters through which a kernel makes atomic operations.
//!
//! It follows pointers that are computed from pointers, within one function. Whatever goes through
//! memory, an integer or a call is missed, so a kernel is never accused falsely.

use std::collections::HashSet;

use rspirv::dr::Function;
use rspirv::spirv::{Op, Word};

use super::flow::{Edges, body, ids, reach};

/// The ids from which the address of some atomic operation in `function` is derived.
pub fn sources(function: &Function) -> HashSet<Word> {
    let (mut addresses, mut bases) = (Vec::new(), Edges::new());
    for instruction in body(function) {
        let first = ids(instruction).next();
        match (instruction.class.opcode, instruction.result_id) {
            (
                Op::Bitcast | Op::CopyObject | Op::PtrAccessChain | Op::InBoundsPtrAccessChain,
                Some(id),
            ) => {
                bases.entry(id).or_default().extend(first);
            }
            _ if instruction.class.opname.starts_with("Atomic") => addresses.extend(first),
            _ => {}
        }
    }
    reach(addresses, &bases)
}
