//! From typed IR to a graph of scalars.
//!
//! Lowering walks the entry function and inlines every call. Each Julia value is a [`Value`]: its
//! type, which may be more exact than the one Julia inferred, and a node for each of that type's
//! scalars. What cannot be lowered ends its block with a refusal, so dead code may hold anything.

mod arguments;
mod body;
mod convert;
mod device;
mod float;
mod integer;
mod layout;
mod memory;
mod object;
mod table;
mod union;
mod value;
mod wide;

use std::collections::HashMap;

use value::Value;

use crate::graph::{Builder, ENTRY, Exit, Graph, Node};
use crate::typed::{Primitive, Program, TypeId, Types};
use crate::{Cause, Error, Exception, limits};

/// Why the rest of a block is not lowered.
enum Stop {
    /// It cannot be compiled.
    Refuse(Cause),
    /// It is certain to throw.
    Throw(Exception),
    /// It follows a call that never returns, and its block has been ended.
    Diverged,
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Self {
        Self::Refuse(cause)
    }
}

type Lowered<T = Value> = Result<T, Stop>;

struct Lowering<'a> {
    program: &'a Program,
    types: &'a Types,
    build: Builder<'a>,
    constants: Vec<Value>,
    /// The functions being inlined, outermost first.
    callers: Vec<usize>,
    /// The memory that holds each list of scalars that is indexed at run time.
    tables: HashMap<Vec<Node>, Node>,
    draws: Option<Node>,
    /// Scalars moved so far. Unlike instructions, they leave no trace in the graph.
    moved: usize,
}

/// Lowers a program.
pub fn lower(program: &Program) -> Result<Graph, Error> {
    let mut graph = Graph::new(program.name.clone(), program.fingerprint);
    // The entry block stays a straight line, so that setting up can be added to it at any time.
    let start = graph.add_block();
    graph.blocks[ENTRY].exit = Exit::Jump(start.into());
    let mut lowering = Lowering {
        program,
        types: &program.types,
        build: Builder::new(&mut graph, ENTRY),
        constants: Vec::new(),
        callers: Vec::new(),
        tables: HashMap::new(),
        draws: None,
        moved: 0,
    };
    lowering.attempt(|this| {
        this.lower_constants()?;
        let arguments = this.lower_arguments()?;
        this.build.block = start;
        this.inline(0, arguments, None).map(drop)
    })?;
    Ok(graph)
}

impl Lowering<'_> {
    /// Runs `step`, and ends the current block as it asks if it stops. Only a limit is fatal.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Lowered<()>) -> Result<(), Cause> {
        match step(self) {
            Ok(()) | Err(Stop::Diverged) => {}
            Err(Stop::Refuse(cause @ Cause::TooLarge { .. })) => return Err(cause),
            Err(Stop::Refuse(cause)) => self.build.finish(Exit::Refuse(cause, self.build.origin)),
            Err(Stop::Throw(exception)) => {
                self.build.finish(Exit::Throw(exception, self.build.origin))
            }
        }
        Ok(())
    }

    /// Accounts for a walk over `parts` scalars.
    fn spend(&mut self, parts: usize) -> Result<(), Cause> {
        self.moved += parts;
        // An instruction takes far more time and memory than a scalar that is only passed on.
        let work =
            self.moved + 16 * (self.build.graph.node_count() + self.build.graph.blocks.len());
        Cause::bound(work, limits::WORK, "steps once its calls are inlined")
    }

    /// `operands` are as many as the primitive takes.
    fn primitive(&mut self, primitive: Primitive, ty: TypeId, operands: &[Value]) -> Lowered {
        match primitive {
            Primitive::Integer(op) => self.integer(op, ty, operands),
            Primitive::Float(op) => self.float(op, ty, operands),
            Primitive::Convert(op) => self.convert(op, ty, &operands[0]),
            Primitive::Object(op) => self.object(op, ty, operands),
            Primitive::Memory(op) => self.memory(op, ty, operands),
            Primitive::Device(op) => self.device(op, ty, operands),
        }
    }
}
