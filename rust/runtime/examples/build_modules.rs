//! Builds SPIR-V modules for the first device, and fails if its compiler refuses one.
//!
//! `test/dry-gpu` runs this on Intel's driver without hardware. It reads one path from each line of
//! its input. The modules were made for another device, so those that ask more than this one has
//! are counted apart.

use std::io::stdin;
use std::process::ExitCode;

use oneapi_runtime::{Error, Runtime, Settings};

/// Whether `Float64` is among the capabilities with which a module starts.
fn needs_float64(spirv: &[u8]) -> bool {
    const HEADER_WORDS: usize = 5;
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const FLOAT64: u32 = 10;
    let words = spirv.as_chunks().0.iter().copied().map(u32::from_ne_bytes);
    let words: Vec<u32> = words.skip(HEADER_WORDS).collect();
    let mut capabilities = words.chunks(2).take_while(|pair| pair[0] == OP_CAPABILITY);
    capabilities.any(|pair| pair == [OP_CAPABILITY, FLOAT64])
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let beside = std::env::current_exe()?.with_file_name("../libze_portable.so");
    let runtime = Runtime::start(Settings::from_env()?, &beside)?;
    let device = runtime.properties(0)?;
    let (mut built, mut float64, mut local_memory, mut refused) = (0, 0, 0, 0);
    for path in stdin().lines() {
        let path = path?;
        if path.is_empty() {
            continue;
        }
        let spirv = std::fs::read(&path)?;
        if needs_float64(&spirv) && !device.float64 {
            float64 += 1;
            continue;
        }
        // Named first, in case the compiler ends the process.
        println!("{path}");
        match runtime.create_module(0, &spirv) {
            Ok(module) => {
                runtime.destroy_module(module)?;
                built += 1;
            }
            Err(Error::InvalidArgument(why)) if why.contains("local memory") => local_memory += 1,
            Err(error) => {
                println!("    {error}");
                refused += 1;
            }
        }
    }
    println!(
        "{}: {built} built, {refused} refused; {float64} need Float64, and {local_memory} more \
         local memory",
        device.name
    );
    Ok(ExitCode::from(u8::from(refused > 0)))
}
