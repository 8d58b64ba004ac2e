//! Kernels for NVIDIA cards, by way of LLVM's NVPTX target.
//!
//! A group is a block and a sub-group is a warp. Maths comes from NVIDIA's libdevice, which must be
//! linked in if [`needs_libdevice`]. The PTX that LLVM makes must then go through [`mend`].

mod body;
mod errata;
mod maths;
pub mod relay;
mod wait;

pub use errata::mend;

use crate::error::Error;
use crate::ir::{Cast, Kernel, Operation, Parameter, Passing, Scalar, Space};
use crate::lower::Options;
pub use crate::symbol;
use crate::text::{Operand, Writer, emit, list};
use crate::{Translation, prepare};

/// LLVM's name for the target.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// The version of PTX, as a feature of LLVM's: the first that has compute capability 9.0.
pub const FEATURES: &str = "+ptx78";

/// The alignment of dynamic shared memory: that of OpenCL's widest vector.
pub const LOCAL_ALIGNMENT: u32 = 128;

/// LLVM's usual pipeline, less its loop vectoriser, whose vectors of truths make LLVM 18 end the
/// process. The first part is all that comes before that, and the rest is what matters of the end.
const PASSES: &str = "thinlto-pre-link<O3>,function(loop(loop-rotate),loop-unroll<O3>,sroa,\
                      instcombine<no-verify-fixpoint>,loop-mssa(licm),div-rem-pairs,simplifycfg),\
                      globaldce";

/// LLVM's numbers for the address spaces.
const GLOBAL: u32 = 1;
const SHARED: u32 = 3;

/// The compute capability that code is written for. Later cards run it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture(u32);

impl Architecture {
    /// The best for a card, whose `capability` is 90 for 9.0. There is none before Volta, the first
    /// whose threads are scheduled independently.
    pub fn for_card(capability: u32) -> Option<Self> {
        [90, 89, 86, 80, 75, 70]
            .into_iter()
            .find(|&known| known <= capability)
            .map(Self)
    }

    /// LLVM's name for it.
    pub fn name(self) -> String {
        format!("sm_{}", self.0)
    }

    /// Whether kernels wait for the grid before them, and so may be started early.
    pub fn awaits_previous_grid(self) -> bool {
        self.0 >= 90
    }
}

/// Translates a module of the `Kernel` model with 64-bit addresses.
///
/// Each entry point becomes the kernel that [`symbol`] names, with the same parameters, except that
/// a `ByVal` pointer is passed as its value, and a pointer to local memory as a 32-bit offset into
/// the launch's dynamic shared memory.
///
/// From compute capability 9.0 on, a kernel waits for the grid before it ahead of its first use of
/// global memory. So it may be launched with a programmatic dependency, and still sees all that its
/// predecessors wrote. An extra last parameter, a `u32`, says whether it should then let the next
/// grid start early, which costs a nanosecond for each of its groups.
///
/// A small module also gets the kernels of [`relay`].
pub fn translate(spirv: &[u32], architecture: Architecture) -> Result<Translation, Error> {
    let program = prepare(
        spirv,
        Options {
            has_gpu_maths: true,
            division_traps: false,
        },
    )?;
    let (mut w, mut relays) = (Writer::default(), false);
    w.tables(&program.tables, GLOBAL);
    for mut kernel in program.kernels {
        if architecture.awaits_previous_grid() {
            wait::insert(&mut kernel);
        }
        declare_local_variables(&mut w, &kernel);
        write_kernel(&mut w, &kernel)?;
        if spirv.len() <= relay::MOST_WORDS && relay::suits(&kernel) {
            relay::write_reader(&mut w, &kernel)?;
            relays = true;
        }
    }
    if relays {
        relay::write_writer(&mut w)?;
    }
    Ok(Translation {
        ir: w.finish(),
        passes: PASSES.into(),
    })
}

/// Whether a translation calls the maths library.
pub fn needs_libdevice(translation: &Translation) -> bool {
    translation.ir.contains("@__nv_")
}

fn local_variable(kernel: &Kernel, index: usize) -> String {
    format!("@local{index}_{}", symbol(&kernel.name))
}

fn declare_local_variables(w: &mut Writer, kernel: &Kernel) {
    for value in kernel.floating(&kernel.order()) {
        if let Operation::Variable(index) = kernel[value].operation
            && let variable = kernel.variables[index]
            && variable.space == Space::Local
        {
            let (name, bytes, alignment) = (
                local_variable(kernel, index),
                variable.bytes.max(1),
                variable.alignment,
            );
            w.declare(format!("{name} = internal addrspace({SHARED}) global [{bytes} x i8] undef, align {alignment}"));
        }
    }
}

fn write_kernel(w: &mut Writer, kernel: &Kernel) -> Result<(), Error> {
    let receive = |(index, parameter): (usize, &Parameter)| {
        let name = format!("%argument{index}");
        match parameter.passing {
            Passing::Scalar(scalar) => (
                Operand::named(scalar, &name).to_string(),
                Operand::named(scalar, name),
            ),
            Passing::Bytes { bytes, alignment } => (
                format!("ptr byval([{bytes} x i8]) align {alignment} {name}"),
                Operand::named(Scalar::Pointer, name),
            ),
            Passing::Local => {
                w.declare(format!("@locals = external addrspace({SHARED}) global [0 x i8], align {LOCAL_ALIGNMENT}"));
                let offset = w.cast(Cast::ZExt, &Operand::named(Scalar::I32, &name), Scalar::I64);
                (
                    format!("i32 {name}"),
                    w.offset(&body::generic("@locals", SHARED), &offset),
                )
            }
        }
    };
    let (parameters, arguments): (Vec<_>, Vec<_>) =
        kernel.parameters.iter().enumerate().map(receive).unzip();
    body::write(w, kernel, &arguments);
    end_kernel(w, &symbol(&kernel.name), parameters)
}

/// Every kernel has the parameter `%early` after its own.
fn end_kernel(w: &mut Writer, symbol: &str, mut parameters: Vec<String>) -> Result<(), Error> {
    w.label(body::END);
    emit!(w, "ret void");
    parameters.push("i32 %early".into());
    w.end_function(&format!(
        "ptx_kernel void @{symbol}({}) convergent nounwind",
        list(parameters)
    ))
}
