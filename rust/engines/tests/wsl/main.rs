//! The CUDA engine where the host may not touch managed memory while kernels run, as under WSL 2.
//! A stand-in for libcuda plays the card.

use std::path::Path;
use std::process::Command;

use oneapi_engines::{MemoryKind, cuda};
use oneapi_settings::Settings;
use oneapi_testkit::{WITHOUT_LOADER, isolated};

fn build_stand_in(folder: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wsl/libcuda.rs");
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "--crate-name=cuda"]);
    let built = rustc.arg("--out-dir").arg(folder).arg(source).status();
    assert!(built.unwrap().success());
}

#[test]
fn shared_memory_is_managed_only_where_the_host_may_always_touch_that() {
    const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/wsl");
    const CONCURRENT: &str = "_CONCURRENT_MANAGED_ACCESS";
    if std::env::var_os(CONCURRENT).is_none() {
        build_stand_in(FOLDER.as_ref());
    }
    for (concurrent, maker) in [("1", b"managed "), ("0", b"pinned  ")] {
        let environment = [
            WITHOUT_LOADER,
            ("LD_LIBRARY_PATH", FOLDER),
            // No kernel is built.
            ("ONEAPI_LIBDEVICE", "/dev/null"),
            (CONCURRENT, concurrent),
        ];
        isolated(&environment, || {
            let card = (cuda::devices(&Settings::from_env().unwrap()).unwrap()).remove(0);
            let shared = card.allocate(MemoryKind::Shared, 4096, 64).unwrap();
            // SAFETY: the host may read shared memory that no command uses.
            let first = unsafe { (shared.address() as *const [u8; 8]).read() };
            assert_eq!(&first, maker);
        });
    }
}
