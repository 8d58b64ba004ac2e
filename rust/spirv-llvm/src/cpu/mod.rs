//! Kernels for the host's own cores.
//!
//! Barriers and sub-group operations *cut* a kernel into *regions*, and each region becomes a
//! function that loops over the items of a group. That loop has two copies of the code. The vector
//! copy runs neighbouring items in the lanes of one vector, with no masks, for as long as they all
//! take the same path. Where they part, it hands them to the scalar copy, which finishes the region
//! for each in turn. So whatever the vector copy assumes, it checks, and a wrong guess costs only
//! time.
//!
//! | module | job |
//! |---|---|
//! | `flatten` | turns small branches into selects, so that items need not part there |
//! | `narrow` | keeps products of 32-bit integers in 32 bits |
//! | `cut` | finds the regions |
//! | `shape` | says how each value differs from lane to lane |
//! | `scratch` | lays out the memory that a group needs |
//! | `cost` | bounds the work of one item |
//! | `plan` | says what is handed over, and where the vector copy pays |
//! | `lift` | finds the divisions that a whole row of items shares |
//! | `region`, `scalar`, `vector` | write a region's function and its two copies |
//! | `run` | calls those functions |

mod cost;
mod cut;
mod flatten;
mod lift;
mod maths;
mod narrow;
mod plan;
mod region;
#[allow(unsafe_code)]
mod run;
mod scalar;
mod scratch;
mod shape;
mod vector;

use std::collections::BTreeSet;

pub use run::{Kernel, Shape};

use crate::error::Error;
use crate::lower::Options;
use crate::text::{Writer, list};
pub use crate::{MAX_ITEMS, SUB_GROUP_SIZE, symbol};
use crate::{Translation, ir, prepare};
use plan::Plan;

/// What the scratch memory of [`Kernel::run`] must be aligned to.
pub const SCRATCH_ALIGNMENT: usize = 128;

/// What kind of loops of its own a kernel has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loops {
    None,
    /// Each is in a region that has a vector copy.
    Vectorised,
    Scalar,
}

/// The vectorising is done, so little more than tidying is left, and LLVM's usual pipeline would
/// take several times as long.
fn passes(loops: Loops) -> String {
    // Without its parameter, this pass may end the process.
    const COMBINE: &str = "instcombine<no-verify-fixpoint>";
    const UNROLL: &str = "loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>";
    // Julia's loops pass a flag from one branch to the next, which jump threading removes.
    let tune = format!(
        "jump-threading,simplifycfg,early-cse,{COMBINE},loop-mssa(loop-rotate,licm),{UNROLL},\
         simplifycfg,early-cse<memssa>,{COMBINE}"
    );
    let rest = match loops {
        Loops::None => format!("simplifycfg,early-cse,{COMBINE},loop-mssa(licm),simplifycfg"),
        Loops::Vectorised => tune,
        // An item that runs alone may do a vector's worth of work by itself.
        Loops::Scalar => format!("{tune},slp-vectorizer,{COMBINE}"),
    };
    format!("function(mem2reg,{rest})")
}

/// What translation must know of the processor and its C library.
#[derive(Clone, Debug)]
pub struct Host {
    has_avx2: bool,
    vector_maths: BTreeSet<String>,
}

impl Host {
    /// Takes the processor's features as LLVM lists them, and the symbols of glibc's vector maths
    /// that the code may call.
    pub fn new(features: &str, vector_maths: Vec<String>) -> Self {
        Self {
            has_avx2: features.split(',').any(|feature| feature == "+avx2"),
            vector_maths: vector_maths.into_iter().collect(),
        }
    }

    /// How many neighbouring items run as one vector. Two registers at a time would stream through
    /// memory about 15% more slowly on Zen 3.
    pub fn simd_width(&self) -> u32 {
        if self.has_avx2 { 8 } else { 4 }
    }
}

/// Translates a module of the `Kernel` model with 64-bit addresses. For each entry point, the
/// variable that [`symbol`] names is a [`Kernel`].
pub fn translate(spirv: &[u32], host: &Host) -> Result<Translation, Error> {
    let program = prepare(
        spirv,
        Options {
            has_gpu_maths: false,
            division_traps: true,
        },
    )?;
    let (mut w, mut loops) = (Writer::default(), Loops::None);
    w.tables(&program.tables, 0);
    for kernel in program.kernels {
        let place = format!("the kernel {:?}", kernel.name);
        let plan = Plan::new(suit_to_vectors(kernel, host), host)
            .map_err(|problem| problem.within(place))?;
        loops = loops.max(write_kernel(&mut w, &plan)?);
    }

    Ok(Translation {
        ir: w.finish(),
        passes: passes(loops),
    })
}

fn suit_to_vectors(mut kernel: ir::Kernel, host: &Host) -> ir::Kernel {
    if plan::is_small(&kernel) {
        narrow::run(&mut kernel);
        flatten::run(&mut kernel, host.simd_width());
    }
    kernel
}

/// The functions of the regions, and the [`Kernel`] that lists them.
fn write_kernel(w: &mut Writer, plan: &Plan) -> Result<Loops, Error> {
    let mut loops = Loops::None;
    let (symbol, mut regions) = (symbol(&plan.kernel.name), Vec::new());
    for (number, cut) in plan.cuts.iter().enumerate() {
        let function = format!("@{symbol}.{number}");
        loops = loops.max(region::write(w, plan, number, &function)?);
        regions.push(format!(
            "{{ ptr, i32 }} {{ ptr {function}, i32 {} }}",
            cut.kind as u32
        ));
    }
    let (count, regions) = (regions.len(), list(regions));
    w.declare(format!(
        "@{symbol}.regions = internal constant [{count} x {{ ptr, i32 }}] [{regions}]"
    ));
    let scratch::Layout {
        local_bytes,
        group_bytes,
        item_bytes,
        ..
    } = plan.scratch;
    let (cost, merges) = (plan.cost.unwrap_or(u32::MAX), u32::from(plan.merges_groups));
    w.declare(format!(
        "@{symbol} = constant {{ i64, i64, i64, i32, i32, i32, i32, ptr }} {{ i64 {local_bytes}, \
         i64 {group_bytes}, i64 {item_bytes}, i32 {SUB_GROUP_SIZE}, i32 {cost}, i32 {merges}, \
         i32 {count}, ptr @{symbol}.regions }}"
    ));
    Ok(loops)
}
