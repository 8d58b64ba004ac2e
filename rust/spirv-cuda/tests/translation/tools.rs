//! The assembler and NVRTC, which `deps/setup` installs if they are missing.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use oneapi_nvrtc::{Nvrtc, Target};
use oneapi_settings::Settings;

static ASSEMBLER: LazyLock<PathBuf> = LazyLock::new(|| setup("spirv-tools").join("bin/spirv-as"));

static NVRTC: LazyLock<Nvrtc> = LazyLock::new(|| {
    setup("nvrtc");
    Nvrtc::find(&Settings::from_env().unwrap(), 13).unwrap()
});

fn setup(component: &str) -> PathBuf {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deps/setup");
    let output = Command::new("bash")
        .arg(script)
        .arg(component)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub fn assemble(text: &str) -> Vec<u32> {
    let mut assembler = Command::new(&*ASSEMBLER)
        .args(["-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assembler
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = assembler.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let (words, _) = output.stdout.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn compile(text: &str, target: Target) -> Vec<u8> {
    let source = spirv_cuda::translate(&assemble(text)).unwrap_or_else(|error| panic!("{error}"));
    let output = NVRTC.compile(&source, target, spirv_cuda::NVRTC_OPTIONS);
    output.unwrap_or_else(|error| panic!("{error}"))
}

pub fn ptx(text: &str) -> String {
    String::from_utf8(compile(text, Target::Ptx(90))).unwrap()
}
