//! Each module of the runtime imports only from those that `lib.rs` declares after it.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(folder) => folder
            .flat_map(|entry| sources(entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The word after each `crate::` in the code. A group or a re-exported name is no module's, and so
/// fails the test: it would hide where the import comes from.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    let code = source.lines().filter(|line| !line.trim().starts_with("//"));
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    paths.filter_map(|path| {
        path.split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    })
}

#[test]
fn imports_point_only_downwards() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    let declared = root
        .lines()
        .map(|line| line.trim_start_matches("pub "))
        .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
    let modules: Vec<_> = declared.skip_while(|&module| module != "runtime").collect();
    assert!(modules.len() > 10);

    let mut upward = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        for file in sources(src.join(module)) {
            let source = fs::read_to_string(&file).unwrap();
            let wrong = imports(&source).filter(|name| !modules[index..].contains(name));
            upward.extend(wrong.map(|name| format!("{} imports {name:?}", file.display())));
        }
    }
    assert_eq!(upward, [""; 0]);
}
