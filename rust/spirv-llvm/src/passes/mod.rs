//! What tidies a lowered kernel for either target. LLVM does the real optimising; these passes only
//! remove what would mislead the analyses that come before it.

mod promote;
mod prune;

pub use prune::prune;

use crate::ir::Kernel;

pub fn run(kernel: &mut Kernel) {
    prune(kernel);
    if promote::run(kernel) {
        prune(kernel);
    }
}
