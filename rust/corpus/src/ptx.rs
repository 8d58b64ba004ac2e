//! As much of a replay on an NVIDIA card as can be done without one: making the kernels' PTX.

use std::path::{Path, PathBuf};

use oneapi_corpus::Result;
use oneapi_corpus::case::Case;
use oneapi_engines::cuda::Toolchain;
use oneapi_settings::Settings;
use spirv_llvm::nvptx::Architecture;

const HOPPER: u32 = 90;

/// Reports each case that does not build, and says whether all do.
pub fn build_all(cases: &[PathBuf]) -> Result<bool> {
    let toolchain = Toolchain::find(&Settings::from_env()?)?;
    let mut failed = 0;
    for path in cases {
        if let Err(reason) = build(path, &toolchain) {
            println!("FAILED {}: {reason}", path.display());
            failed += 1;
        }
    }
    println!("{} built, {failed} failed", cases.len() - failed);
    Ok(failed == 0)
}

fn build(path: &Path, toolchain: &Toolchain) -> Result<()> {
    let case = Case::read(path)?;
    for kernel in &case.kernels {
        let spirv = case.blob(&kernel.spirv)?;
        let words: Vec<u32> = spirv
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect();
        let architecture = Architecture::for_card(HOPPER).ok_or("there is no such card")?;
        toolchain
            .ptx(&words, architecture)
            .map_err(|error| error.text().to_owned())?;
    }
    Ok(())
}
