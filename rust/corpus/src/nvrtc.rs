//! As much of a replay on an NVIDIA card as can be done without one: building the kernels.

use std::path::{Path, PathBuf};

use oneapi_corpus::Result;
use oneapi_corpus::case::Case;
use oneapi_nvrtc::{Nvrtc, Target};
use oneapi_settings::Settings;

const HOPPER: Target = Target::Cubin(90);

/// Reports each case that does not build, and says whether all do.
pub fn build_all(cases: &[PathBuf]) -> Result<bool> {
    let nvrtc = Nvrtc::find(&Settings::from_env()?, 13)?;
    let mut failed = 0;
    for path in cases {
        if let Err(reason) = build(path, &nvrtc) {
            println!("FAILED {}: {reason}", path.display());
            failed += 1;
        }
    }
    println!("{} built, {failed} failed", cases.len() - failed);
    Ok(failed == 0)
}

fn build(path: &Path, nvrtc: &Nvrtc) -> Result<()> {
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
        nvrtc.compile(
            &spirv_cuda::translate(&words)?,
            HOPPER,
            spirv_cuda::NVRTC_OPTIONS,
        )?;
    }
    Ok(())
}
