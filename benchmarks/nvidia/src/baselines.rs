//! The functions of baselines.cu, each of which waits for its work.

use std::mem::ManuallyDrop;
use std::path::Path;

use oneapi_corpus::Result;

/// An address on the card.
type Floats = u64;

/// They end the process if CUDA fails, as it does when a kernel is given a bad address.
pub struct Baselines {
    pub launch_plainly: extern "C" fn(count: usize),
    pub launch_by_graph: extern "C" fn(count: usize),
    pub launch_and_wait: extern "C" fn(count: usize),
    pub heat_plainly: extern "C" fn(hundreds: usize),
    pub heat_by_graph: extern "C" fn(hundreds: usize),
    pub allocate_and_free: extern "C" fn(count: usize, bytes: u64),
    pub triad: extern "C" fn(count: usize, Floats, Floats, Floats, length: usize, vectors: bool),
    pub stencil: extern "C" fn(count: usize, Floats, Floats, side: u64, across: u64, down: u64),
    pub sum: extern "C" fn(count: usize, Floats, length: usize) -> f32,
}

impl Baselines {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the types are those in baselines.cu, and the library is never unloaded.
        unsafe {
            let library = ManuallyDrop::new(libloading::Library::new(path)?);
            library.get::<extern "C" fn()>("start")?();
            Ok(Self {
                launch_plainly: *library.get("launch_plainly")?,
                launch_by_graph: *library.get("launch_by_graph")?,
                launch_and_wait: *library.get("launch_and_wait")?,
                heat_plainly: *library.get("heat_plainly")?,
                heat_by_graph: *library.get("heat_by_graph")?,
                allocate_and_free: *library.get("allocate_and_free")?,
                triad: *library.get("run_triad")?,
                stencil: *library.get("run_stencil")?,
                sum: *library.get("run_sum")?,
            })
        }
    }
}
