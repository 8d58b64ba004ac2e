//! Rids a graph of Float64, for a device without it. Such a value may still be moved, as the integer
//! with its bits, since a range of Float32 holds two. Computing with one is refused.

use rspirv::spirv::Op;

use crate::graph::{Graph, Node, Operation, Scalar};
use crate::{Cause, Error};

pub fn remove(graph: &mut Graph) -> Result<(), Error> {
    for node in graph.placed() {
        let is_float64 = |&value: &Node| graph[value].scalar == Scalar::F64;
        if !is_float64(&node) && !graph[node].operands.iter().any(is_float64) {
            continue;
        }
        match graph[node].operation {
            Operation::Pure(Op::Bitcast) => graph[node].operation = Operation::Pure(Op::CopyObject),
            Operation::Pure(Op::Select)
            | Operation::BlockParameter
            | Operation::Load(_)
            | Operation::Store(_) => {}
            _ => return Err(graph.error(Cause::Float64, graph[node].origin)),
        }
    }
    for node in (0..graph.node_count()).map(Node) {
        if graph[node].scalar == Scalar::F64 {
            graph[node].scalar = Scalar::I64;
        }
    }
    Ok(())
}
