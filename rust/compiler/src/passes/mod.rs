//! Makes a lowered graph ready to emit, or says why no device could run it.
//!
//! Every refusal comes after simplifying, so it concerns only code that can run and results that
//! are used.

mod access;
mod double;
mod escape;
mod half;
mod leave;
mod parameters;
mod repair;
mod simplify;
mod spaces;
mod stops;

use crate::graph::{Exit, Graph, Node};
use crate::{Cause, Error, Options, Parameter, Site, limits};

pub(crate) use spaces::Spaces;

/// A graph that ends only in returns, with every pointer's address space known.
#[derive(Debug)]
pub struct Prepared {
    /// The final graph.
    pub graph: Graph,
    pub(crate) spaces: Spaces,
    /// The native arguments, in order.
    pub(crate) arguments: Vec<Node>,
    /// What the kernel does with each allocation that its arguments name.
    pub(crate) uses: Vec<Parameter>,
    pub(crate) indirect: bool,
    pub(crate) sites: Vec<Site>,
}

/// Runs the passes.
pub fn prepare(mut graph: Graph, options: Options) -> Result<Prepared, Error> {
    simplify::run(&mut graph);
    report_refusals(&graph)?;
    check_size(&graph)?;
    if !options.float64 {
        double::remove(&mut graph)?;
    }
    escape::check(&graph)?;
    if !options.float16 {
        half::emulate(&mut graph);
    }

    let sites = leave::run(&mut graph, options.local_memory)?;
    let arguments = parameters::choose(&mut graph)?;
    check_size(&graph)?;
    let spaces = Spaces::infer(&graph)?;
    let indirect = access::is_indirect(&graph, &spaces);
    let uses = access::uses(&graph, indirect, !sites.is_empty());
    Ok(Prepared {
        uses,
        indirect,
        graph,
        spaces,
        arguments,
        sites,
    })
}

fn report_refusals(graph: &Graph) -> Result<(), Error> {
    for block in graph.flow().order {
        if let Exit::Refuse(cause, origin) = &graph.blocks[block].exit {
            return Err(graph.error(cause.clone(), *origin));
        }
    }
    Ok(())
}

fn check_size(graph: &Graph) -> Result<(), Cause> {
    Cause::bound(graph.flow().order.len(), limits::BLOCKS, "blocks")?;
    Cause::bound(
        graph.variables.len(),
        limits::VARIABLES,
        "tables and arrays",
    )?;
    Cause::bound(graph.placed().len(), limits::INSTRUCTIONS, "instructions")
}
