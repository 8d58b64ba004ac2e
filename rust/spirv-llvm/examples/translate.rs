//! Prints a stage of the translation of a SPIR-V file, or how long each stage takes.
//!
//!     cargo run --release -p spirv-llvm --example translate -- ir|assembly|nvptx-ir|ptx|times FILE.spv

use std::error::Error;
use std::time::Instant;

use oneapi_llvm::{Llvm, Machine};
use spirv_llvm::cpu::{self, Host};
use spirv_llvm::nvptx::{self, Architecture};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [stage, path] = &arguments[..] else {
        return Err("usage: translate ir|assembly|nvptx-ir|ptx|times FILE.spv".into());
    };
    let bytes = std::fs::read(path)?;
    let spirv: Vec<u32> = bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect();
    let llvm = Llvm::open(None, &[oneapi_testkit::llvm()])?;
    let host = Host::new(&llvm.host().features, oneapi_llvm::vector_maths());
    let translation = cpu::translate(&spirv, &host)?;
    let text = match stage.as_str() {
        "ir" => translation.ir,
        "assembly" => llvm.assembly(&translation.ir, None, &translation.passes, &llvm.host())?,
        "nvptx-ir" => nvptx::translate(&spirv, hopper()?)?.ir,
        "ptx" => ptx(llvm, &spirv)?,
        "times" => return times(llvm, &spirv, &host),
        _ => return Err(format!("there is no stage {stage}").into()),
    };
    print!("{text}");
    Ok(())
}

fn hopper() -> Result<Architecture> {
    Ok(Architecture::for_card(90).ok_or("there is no architecture 9.0")?)
}

fn ptx(llvm: &Llvm, spirv: &[u32]) -> Result<String> {
    let architecture = hopper()?;
    let translation = nvptx::translate(spirv, architecture)?;
    let machine = Machine {
        triple: nvptx::TRIPLE.into(),
        cpu: architecture.name(),
        features: nvptx::FEATURES.into(),
    };
    let libdevice =
        std::fs::read(oneapi_testkit::setup("libdevice").join("nvvm/libdevice/libdevice.10.bc"))?;
    Ok(nvptx::mend(&llvm.assembly(
        &translation.ir,
        Some(&libdevice),
        &translation.passes,
        &machine,
    )?))
}

/// The first build for the CPU, and the least of each stage over 30 more.
fn times(llvm: &'static Llvm, spirv: &[u32], host: &Host) -> Result<()> {
    let machine = llvm.host();
    let build = || -> Result<[f64; 3]> {
        let mut last = Instant::now();
        let mut lap = || {
            1e3 * std::mem::replace(&mut last, Instant::now())
                .elapsed()
                .as_secs_f64()
        };
        let (translation, translating) = (cpu::translate(spirv, host)?, lap());
        let (object, compiling) = (
            llvm.compile(&translation.ir, &translation.passes, &machine)?,
            lap(),
        );
        // Linking happens at the first look-up.
        let name = translation
            .ir
            .rsplit_once("\n@kernel_")
            .and_then(|(_, rest)| rest.split(['.', ' ']).next());
        llvm.load(&object)?.address(&format!(
            "kernel_{}",
            name.ok_or("the module has no kernel")?
        ))?;
        Ok([translating, compiling, lap()])
    };
    let (first, mut least) = (build()?, [f64::INFINITY; 3]);
    for _ in 0..30 {
        least
            .iter_mut()
            .zip(build()?)
            .for_each(|(least, time)| *least = least.min(time));
    }
    println!("translate, compile, load in ms: first {first:.1?}, least {least:.1?}");
    Ok(())
}
