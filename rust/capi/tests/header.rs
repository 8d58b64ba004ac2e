//! The committed header is what cbindgen makes of the source.

use std::path::Path;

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
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let mut generated = Vec::new();
    let bindings = builder
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap();
    bindings.write(&mut generated);
    let generated = prefix_statuses(&String::from_utf8(generated).unwrap());

    let path = root.join("include/oneapirs.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == generated,
        "include/oneapirs.h is out of date; run this test with UPDATE_HEADER=1"
    );
}
