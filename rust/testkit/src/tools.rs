//! The programs and libraries that tests need, installed on demand.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

/// The portable driver's library, which cargo builds beside the test.
pub fn driver_path() -> PathBuf {
    let test = std::env::current_exe().expect("the test's own path");
    let mut places = test
        .ancestors()
        .skip(1)
        .take(2)
        .flat_map(|folder| [folder.into(), folder.join("deps")]);
    let library =
        |folder: PathBuf| Some(folder.join("libze_portable.so")).filter(|library| library.exists());
    places
        .find_map(library)
        .expect("libze_portable.so lies beside the test")
}

/// The prefix of a component of `deps/setup`, which installs it if need be.
pub fn setup(component: &str) -> PathBuf {
    static PREFIXES: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let install = || {
        let built_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deps/setup");
        // A test that was carried to another machine runs from the root of a checkout.
        let script = if built_in.exists() {
            built_in
        } else {
            "deps/setup".into()
        };
        let prefix = run(Command::new(script).arg(component), b"");
        String::from_utf8(prefix)
            .expect("a prefix in UTF-8")
            .trim_end()
            .into()
    };
    let mut prefixes = PREFIXES.lock().unwrap_or_else(PoisonError::into_inner);
    prefixes
        .entry(component.into())
        .or_insert_with(install)
        .clone()
}

/// The LLVM library for a test, which has no Julia to bring one. It is installed if need be.
pub fn llvm() -> PathBuf {
    let chosen = std::env::var_os("ONEAPI_LLVM_LIBRARY").filter(|library| !library.is_empty());
    chosen.map_or_else(|| setup("llvm").join("lib/libLLVM-18.so"), PathBuf::from)
}

/// Assembles SPIR-V 1.2 from the text form, with `spirv-as`.
#[track_caller]
pub fn assemble(text: &str) -> Vec<u8> {
    run(
        spirv_tool("spirv-as").args(["--target-env", "spv1.2", "-o", "-", "-"]),
        text.as_bytes(),
    )
}

/// Fails unless `spirv-val` accepts the module.
#[track_caller]
pub fn validate(spirv: &[u8]) {
    run(spirv_tool("spirv-val").arg("-"), spirv);
}

fn spirv_tool(name: &str) -> Command {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path)
        .map(|folder| folder.join(name))
        .find(|program| program.exists());
    Command::new(found.unwrap_or_else(|| setup("spirv-tools").join("bin").join(name)))
}

/// What a command prints, given `input`.
#[track_caller]
fn run(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().expect("a temporary file");
    file.write_all(input)
        .and_then(|()| file.rewind())
        .expect("room for the input");
    match command.stdin(file).output() {
        Ok(output) if output.status.success() => output.stdout,
        Ok(output) => panic!(
            "{command:?} failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        ),
        Err(error) => panic!("{command:?} cannot run: {error}"),
    }
}
