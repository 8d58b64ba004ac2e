//! From a module's text to NVRTC's output.

use std::sync::LazyLock;

use oneapi_nvrtc::{Nvrtc, Target};
use oneapi_settings::Settings;

static NVRTC: LazyLock<Nvrtc> = LazyLock::new(|| {
    oneapi_testkit::setup("nvrtc");
    Nvrtc::find(&Settings::from_env().unwrap(), 13).unwrap()
});

pub fn assemble(text: &str) -> Vec<u32> {
    let bytes = oneapi_testkit::assemble(text);
    let (words, _) = bytes.as_chunks();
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
