//! Built modules on disk.
//!
//! The cache is disposable, so any trouble with it only costs a build. An entry is a checksum and a
//! binary, and appears by renaming, so other processes see it whole or not at all. When the folder
//! outgrows its budget, the entries that were used longest ago go.
//!
//! Measuring a full folder takes longer than a build, and the processes that share it keep no common
//! count. So each write measures it with a chance in proportion to its size, drawn from its checksum.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

const BUDGET: u64 = 512 << 20;
/// On average, the folder is measured this many times while its budget is written.
const MEASUREMENTS: u64 = 32;

pub struct ModuleCache {
    folder: PathBuf,
    budget: u64,
}

/// The place of one module, which may not exist yet.
pub struct Entry<'a> {
    cache: &'a ModuleCache,
    path: PathBuf,
}

impl ModuleCache {
    pub fn new(cache_dir: &Path) -> Self {
        Self {
            folder: cache_dir.join("kernels"),
            budget: BUDGET,
        }
    }

    /// The entry for everything that decides a build.
    pub fn entry(&self, key: &[&[u8]]) -> Entry<'_> {
        let mut hash = Sha256::new();
        for part in key {
            hash.update(part.len().to_le_bytes());
            hash.update(part);
        }
        let name: String = hash.finalize().iter().map(|b| format!("{b:02x}")).collect();
        Entry {
            cache: self,
            path: self.folder.join(name),
        }
    }

    /// Removes the oldest entries until the rest leave an eighth of the budget to write in.
    fn evict(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let (path, about) = entry.and_then(|e| Ok((e.path(), e.metadata()?))).ok()?;
            Some((about.modified().ok()?, about.len(), path))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.budget - self.budget / 8 {
                // Another process may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

impl Entry<'_> {
    /// The binary, if it is there and undamaged.
    pub fn read(&self) -> Option<Vec<u8>> {
        let contents = fs::read(&self.path).ok()?;
        let (checksum, binary) = contents.split_at_checked(Sha256::output_size())?;
        // A cache that is read-only still serves.
        let _ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        (Sha256::digest(binary)[..] == *checksum).then(|| binary.to_vec())
    }

    pub fn write(&self, binary: &[u8]) {
        let _ = self.try_write(binary);
    }

    fn try_write(&self, binary: &[u8]) -> io::Result<()> {
        let cache = self.cache;
        fs::create_dir_all(&cache.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&cache.folder)?;
        let checksum = Sha256::digest(binary);
        file.write_all(&checksum)?;
        file.write_all(binary)?;
        let size = file.persist(&self.path)?.metadata()?.len();
        let draw = u64::from_le_bytes(*checksum.first_chunk().expect("a checksum has 32 bytes"));
        match draw % (cache.budget / MEASUREMENTS) < size {
            true => cache.evict(),
            false => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache_in(folder: &tempfile::TempDir, budget: u64) -> ModuleCache {
        ModuleCache {
            budget,
            ..ModuleCache::new(folder.path())
        }
    }

    #[test]
    fn an_entry_is_found_under_its_whole_key_only() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder, BUDGET);
        cache.entry(&[b"ab", b"c"]).write(b"binary");
        assert_eq!(cache.entry(&[b"ab", b"c"]).read().unwrap(), b"binary");
        assert_eq!(cache.entry(&[b"a", b"bc"]).read(), None);
    }

    #[test]
    fn a_damaged_or_truncated_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder, BUDGET);
        let entry = cache.entry(&[b"key"]);
        entry.write(b"binary");
        let whole = fs::read(&entry.path).unwrap();
        for damaged in [&whole[..5], &whole[..whole.len() - 1], &[0; 38]] {
            fs::write(&entry.path, damaged).unwrap();
            assert_eq!(entry.read(), None);
        }
    }

    #[test]
    fn the_folder_stays_within_its_budget() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder, 16_000);
        for key in 0..200 {
            cache.entry(&[&[key]]).write(&[key; 368]);
            let files = fs::read_dir(&cache.folder).unwrap().count();
            assert!(files * 400 <= 16_000);
            assert!(files >= usize::from(key).min(35));
        }
    }

    #[test]
    fn concurrent_writers_never_show_a_torn_entry() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let cache = cache_in(&folder, BUDGET);
                scope.spawn(move || {
                    let entry = cache.entry(&[b"key"]);
                    for _ in 0..50 {
                        entry.write(&[writer; 10_000]);
                        assert_eq!(entry.read().unwrap().len(), 10_000);
                    }
                });
            }
        });
    }
}
