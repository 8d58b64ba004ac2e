//! The committed header, and the digest of the interface, are what the source gives.

use std::path::Path;

use sha2::{Digest, Sha256};

/// The files that define the C ABI: this crate, and those of the runtime whose structs it passes on.
const PUBLIC_INTERFACE: [&str; 4] = [
    "src/lib.rs",
    "../runtime/src/kernel/signature.rs",
    "../runtime/src/native/list.rs",
    "../runtime/src/stats.rs",
];

/// Beside the header, the files that define the typed IR and the compiler's replies.
const PRIVATE_INTERFACE: [&str; 5] = [
    "src/compile.rs",
    "../compiler/src/kernel.rs",
    "../compiler/src/typed/primitive.rs",
    "../compiler/src/typed/read.rs",
    "../compiler/src/typed/types.rs",
];

/// A digest that comments and layout do not change.
fn digest(sources: impl Iterator<Item = String>) -> String {
    let mut hasher = Sha256::new();
    for source in sources {
        let code = source.lines().filter(|line| !line.trim().starts_with("//"));
        (code.flat_map(str::split_whitespace)).for_each(|word| hasher.update(word));
    }
    let start = hasher.finalize()[..8].try_into().unwrap();
    format!("{:016x}\n", u64::from_be_bytes(start))
}

fn check(path: &Path, expected: &str) {
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(path, expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == expected,
        "{path:?} is out of date; run this test with UPDATE_HEADER=1"
    );
}

/// cbindgen cannot prefix an enum's variants other than with the type's name.
fn prefix_statuses(header: &str) -> String {
    let is_status = |line: &str| {
        let name = line
            .strip_prefix("  ")
            .and_then(|rest| rest.split_once(" = "));
        name.is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
    };
    let prefixed = header.lines().map(|line| match is_status(line) {
        true => format!("  ONEAPI_{}\n", line.trim_start()),
        false => format!("{line}\n"),
    });
    prefixed.collect()
}

#[test]
fn the_header_and_the_digest_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut builder = cbindgen::Builder::new().with_config(config);
    for path in PUBLIC_INTERFACE {
        builder = builder.with_src(root.join(path));
    }
    let (bindings, mut generated) = (builder.generate().unwrap(), Vec::new());
    bindings.write(&mut generated);
    let generated = prefix_statuses(&String::from_utf8(generated).unwrap());

    check(&root.join("include/oneapirs.h"), &generated);
    let private = PRIVATE_INTERFACE.map(|path| std::fs::read_to_string(root.join(path)).unwrap());
    check(
        &root.join("interface.digest"),
        &digest(private.into_iter().chain([generated])),
    );
}
