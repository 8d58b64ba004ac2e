//! Hashes the translator's sources, so that binaries cached by another revision are not reused.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|content| content.hash(hasher));
    }
    let children = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut children = children.collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children
        .iter()
        .try_for_each(|child| hash_tree(child, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
