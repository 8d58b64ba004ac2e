//! What is decided before any code is written: the regions, what an item must take along when it
//! stops and is later resumed, and which regions get a vector copy.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Host;
use super::cost;
use super::cut::{self, Cut};
use super::run::FINISHED;
use super::scratch::{self, Layout};
use super::shape::{Shapes, UNIFORM, VectorShape};
use crate::error::{Result, bound};
use crate::ir::{
    Compare, Edge, Exit, Kernel, Label, Liveness, Operation, Passing, Position, Space, Value,
};

/// Beyond this many operations, a second copy would take too long to build.
const MOST_OPERATIONS: usize = 6000;
/// Beyond this many bytes of private variables, a vector's items would crowd the cache.
const MOST_PRIVATE_BYTES: u64 = 4096;
/// The most operations that are repeated to spare storing a value.
const MOST_REPEATED: u32 = 12;
/// The most loads and stores in a light region.
const LIGHT_ACCESSES: usize = 8;
/// How much arithmetic a loop needs for each gather, for its vector copy to be the quicker.
const WORK_PER_GATHER: u32 = 4;

pub fn is_small(kernel: &Kernel) -> bool {
    kernel
        .blocks
        .iter()
        .map(|block| block.body.len() + block.exit.edges().len())
        .sum::<usize>()
        <= MOST_OPERATIONS
}

pub struct Plan<'a> {
    pub host: &'a Host,
    pub kernel: Kernel,
    pub cuts: Vec<Cut>,
    /// The number of the region that starts with a block.
    pub numbers: HashMap<Label, usize>,
    pub liveness: Liveness,
    pub scratch: Layout,
    /// How many items run as one. With 1, no region has a vector copy.
    pub lanes: u32,
    pub merges_groups: bool,
    /// About how many instructions an item runs, unless a loop might run for long.
    pub cost: Option<u32>,
    /// For each value, whether it follows so cheaply from the item's position and the arguments that
    /// it is computed again, and not stored.
    repeatable: Vec<bool>,
}

impl<'a> Plan<'a> {
    pub fn new(kernel: Kernel, host: &'a Host) -> Result<Self> {
        let (kernel, cuts) = cut::run(kernel);
        bound(
            cuts.len() as u64,
            FINISHED as u64,
            "barriers and sub-group operations",
        )?;
        let (order, liveness, variables) = (
            kernel.order(),
            Liveness::of(&kernel)?,
            scratch::variables(&kernel),
        );
        let private = variables
            .iter()
            .filter(|(_, variable)| variable.space == Space::Private);
        let private_bytes: u64 = private.map(|(_, variable)| variable.bytes).sum();
        let lanes = if !is_small(&kernel) || private_bytes > MOST_PRIVATE_BYTES {
            1
        } else {
            host.simd_width()
        };

        let repeatable = repeatable(&kernel, &order);
        let crossing = cuts
            .iter()
            .flat_map(|cut| &liveness.entering[cut.block])
            .copied();
        let crossing: BTreeSet<_> = crossing.filter(|value| !repeatable[value.0]).collect();
        let has_cuts = cuts.len() > 1;
        Ok(Self {
            host,
            numbers: cuts
                .iter()
                .enumerate()
                .map(|(number, cut)| (cut.block, number))
                .collect(),
            scratch: Layout::new(
                &kernel,
                has_cuts.then(|| crossing.into_iter().collect()),
                lanes,
            )?,
            lanes,
            merges_groups: !has_cuts
                && !kernel
                    .floating(&order)
                    .iter()
                    .any(|&value| tells_group(&kernel, value)),
            cost: cost::bound(&kernel, &order),
            repeatable,
            liveness,
            cuts,
            kernel,
        })
    }

    pub fn has_cuts(&self) -> bool {
        self.cuts.len() > 1
    }

    pub fn is_repeatable(&self, value: Value) -> bool {
        self.repeatable[value.0]
    }
}

fn repeatable(kernel: &Kernel, order: &[Label]) -> Vec<bool> {
    let mut costs: Vec<_> = kernel
        .nodes
        .iter()
        .map(|node| node.operation.floats().then_some(0))
        .collect();
    for &value in order.iter().flat_map(|&block| &kernel.blocks[block].body) {
        let node = &kernel[value];
        let operands: Option<u32> = node.operands.iter().map(|operand| costs[operand.0]).sum();
        let cost = operands.map(|operands| operands + node.operation.cost());
        costs[value.0] = cost.filter(|&cost| node.operation.is_pure() && cost <= MOST_REPEATED);
    }
    costs.iter().map(Option::is_some).collect()
}

/// Whether a floating value would differ if neighbouring groups ran as one.
fn tells_group(kernel: &Kernel, value: Value) -> bool {
    match kernel[value].operation {
        Operation::Position(position) => matches!(
            position,
            Position::Local(0) | Position::Group(0) | Position::Linear
        ),
        Operation::Variable(index) => kernel.variables[index].space == Space::Local,
        Operation::Argument(index) => kernel.parameters[index].passing == Passing::Local,
        _ => false,
    }
}

/// The blocks of `order` from the target to the source of any edge that leads back. Those are all
/// the blocks of loops, and perhaps a few more.
fn loop_blocks(kernel: &Kernel, order: &[Label]) -> HashSet<Label> {
    let positions: HashMap<Label, usize> = order.iter().copied().zip(0..).collect();
    let (mut blocks, mut earliest) = (HashSet::new(), usize::MAX);
    for (position, &block) in order.iter().enumerate().rev() {
        let targets = uncut(&kernel.blocks[block].exit)
            .iter()
            .map(|edge| positions[&edge.target]);
        earliest = targets.fold(earliest, usize::min);
        if earliest <= position {
            blocks.insert(block);
        }
    }
    blocks
}

/// A place where the vector copy may hand its items to the scalar copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handover {
    /// The start of a block that only the scalar copy has.
    Before(Label),
    /// The branch that ends a block.
    After(Label),
}

/// The blocks that an item can reach from one cut without passing another.
pub struct Region<'a> {
    pub plan: &'a Plan<'a>,
    pub number: usize,
    pub blocks: Vec<Label>,
    defined: HashSet<Value>,
    read: HashSet<Value>,
    loops: HashSet<Label>,
    /// The blocks that an item may enter after it has had an effect or has gone round a loop.
    late: HashSet<Label>,
}

fn uncut(exit: &Exit) -> &[Edge] {
    if let Exit::Cut(_) = exit {
        &[]
    } else {
        exit.edges()
    }
}

impl<'a> Region<'a> {
    pub fn new(plan: &'a Plan<'a>, number: usize) -> Self {
        let kernel = &plan.kernel;
        let blocks = kernel.order_from(plan.cuts[number].block, uncut);
        let own = blocks.iter().map(|&block| &kernel.blocks[block]);
        let loops = loop_blocks(kernel, &blocks);
        let mut region = Self {
            plan,
            number,
            defined: own
                .flat_map(|block| block.parameters.iter().chain(&block.body))
                .copied()
                .collect(),
            read: blocks
                .iter()
                .flat_map(|&block| kernel.uses(block))
                .collect(),
            late: loops.clone(),
            loops,
            blocks: blocks.clone(),
        };
        for block in blocks {
            if !region.can_restart(Handover::After(block)) {
                region.late.extend(
                    uncut(&kernel.blocks[block].exit)
                        .iter()
                        .map(|edge| edge.target),
                );
            }
        }
        region
    }

    fn operations(&self, block: Label) -> impl Iterator<Item = Operation> {
        let kernel = &self.plan.kernel;
        kernel.blocks[block]
            .body
            .iter()
            .map(|&value| kernel[value].operation)
    }

    pub fn has_loops(&self) -> bool {
        !self.loops.is_empty()
    }

    /// Whether it does so little for an item that stepping to the next is a good part of the cost.
    pub fn is_light(&self) -> bool {
        let operations = self.blocks.iter().flat_map(|&block| self.operations(block));
        let accesses = operations.filter(|operation| !operation.is_pure()).count();
        !self.has_loops() && !self.plan.has_cuts() && accesses <= LIGHT_ACCESSES
    }

    /// Whether the items at `point` can simply run the region again from its start.
    pub fn can_restart(&self, point: Handover) -> bool {
        match point {
            Handover::Before(block) => !self.late.contains(&block),
            Handover::After(block) => {
                !self.late.contains(&block) && !self.operations(block).any(Operation::has_effect)
            }
        }
    }

    /// Whether, if a whole vector takes the edge on `side` of the branch that ends `block`, the rest
    /// of its row has nothing to do. So it is with the kernel's opening guard, `i <= n`, when `i` rises
    /// along the row and the items that fail return.
    pub fn ends_row(&self, shapes: &Shapes, block: Label, side: usize) -> bool {
        let kernel = &self.plan.kernel;
        let Exit::Branch(condition, edges) = &kernel.blocks[block].exit else {
            return false;
        };
        let (guard, target) = (&kernel[*condition], &kernel.blocks[edges[side].target]);
        let signed = match guard.operation {
            Operation::Compare(Compare::Slt | Compare::Sle) => true,
            Operation::Compare(Compare::Ult | Compare::Ule) => false,
            _ => return false,
        };
        // A comparison stays true as its right side rises, and false as its left side does.
        let (rising, fixed) = (guard.operands[1 - side], guard.operands[side]);
        !self.plan.has_cuts()
            && block == self.blocks[0]
            && !self.loops.contains(&block)
            && self.operations(block).all(Operation::is_pure)
            && target.body.is_empty()
            && matches!(target.exit, Exit::Return)
            && shapes.shape(fixed) == UNIFORM
            && matches!(shapes.shape(rising), VectorShape::Linear(1..))
            && shapes.never_wraps(rising, signed)
    }

    /// Whether items must run a block one by one. With atomics, an item could otherwise wait for ever
    /// for a lock that a later lane holds.
    pub fn is_scalar_only(&self, block: Label) -> bool {
        self.operations(block).any(|operation| match operation {
            Operation::Load(access) | Operation::Store(access) => access.volatile,
            _ => operation.has_effect(),
        })
    }

    /// The values that the rest of the region needs from before `point`.
    pub fn live(&self, point: Handover) -> BTreeSet<Value> {
        let Plan {
            kernel, liveness, ..
        } = self.plan;
        let values: Vec<Value> = match point {
            Handover::Before(block) => [
                &liveness.entering[block][..],
                &kernel.blocks[block].parameters,
            ]
            .concat(),
            Handover::After(block) => {
                let exit = &kernel.blocks[block].exit;
                let onward = exit
                    .edges()
                    .iter()
                    .flat_map(|edge| &liveness.entering[edge.target]);
                exit.operands().chain(onward.copied()).collect()
            }
        };
        let matters = |value: &Value| self.defined.contains(value) || self.read.contains(value);
        values
            .into_iter()
            .filter(|&value| !kernel[value].operation.floats())
            .filter(matters)
            .collect()
    }

    /// What an item stores at the cut before `target`. Other values are in their arrays already.
    pub fn saved(&self, target: Label) -> impl Iterator<Item = Value> {
        let live = self.plan.liveness.entering[target].iter().copied();
        live.filter(|&value| self.defined.contains(&value) && !self.plan.is_repeatable(value))
    }

    /// Whether a vector copy is likely to pay for itself.
    pub fn suits_vectors(&self, shapes: &Shapes) -> bool {
        let kernel = &self.plan.kernel;
        let (mut gathers, mut work) = (0, 0);
        for &value in self
            .loops
            .iter()
            .flat_map(|&block| &kernel.blocks[block].body)
        {
            let node = &kernel[value];
            let moved = match node.operation {
                Operation::Load(_) => node.scalar,
                Operation::Store(_) => kernel[node.operands[1]].scalar,
                operation
                    if shapes.shape(value) == VectorShape::Varying && node.scalar.is_float() =>
                {
                    work += operation.cost();
                    continue;
                }
                _ => continue,
            };
            let stride = shapes.shape(node.operands[0]).stride();
            gathers += u32::from(
                stride.is_none_or(|stride| stride != 0 && stride != moved.bytes() as i64),
            );
        }
        let may_part = |&&block: &&Label| {
            kernel.blocks[block]
                .exit
                .condition()
                .is_some_and(|c| shapes.shape(c) != UNIFORM)
        };
        let points = self
            .blocks
            .iter()
            .filter(may_part)
            .map(|&block| Handover::After(block));
        let handed = points
            .filter(|&point| !self.can_restart(point))
            .flat_map(|point| self.live(point));
        !self.is_scalar_only(self.blocks[0])
            && gathers * WORK_PER_GATHER <= work
            && handed.take(MOST_OPERATIONS).count() < MOST_OPERATIONS
    }
}
