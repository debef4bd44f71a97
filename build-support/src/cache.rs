//! A bounded store of records on disk, which any number of processes may share.
//!
//! An entry is a file that holds a checksum, its whole key, and a value. It is written under
//! another name and renamed, and checked when it is read, so there are no locks and whatever goes
//! wrong is a miss. Entries are spread over [`SHARDS`] folders, each with its share of the size
//! limit, so that making room reads only a part of the cache.

use std::env;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use shaderkiln_compiler::Draft;
use shaderkiln_ir::lean::sort_by_number;

use crate::Error;
use crate::wire::Wire;

const SHARDS: u64 = 16;
const DEFAULT_MIB: u64 = 256;
const CHECKSUM_SIZE: usize = 8;
const EXTENSION: &str = "kiln";
/// An entry that is read is marked as used if it was not within this time. The least recently used
/// go first.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

/// Tells contents apart, and notices damage, but is no defence against a forger. Every source and
/// entry comes through here at every edit of a crate, unoptimised, where the standard library's
/// hasher takes twenty times as long.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    // The first digits of pi's fraction. Each step folds a full product, as wyhash does.
    const SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];
    let mut state = SEEDS[0];
    let (whole, tail) = bytes.as_chunks::<16>();
    let mut last = [[0; 16], (bytes.len() as u128).to_le_bytes()];
    last[0][..tail.len()].copy_from_slice(tail);
    for mut blocks in [whole, &last] {
        while let [block, rest @ ..] = blocks {
            let block = u128::from_le_bytes(*block);
            let low = block as u64 ^ state;
            let high = (block >> 64) as u64 ^ SEEDS[1];
            let product = low as u128 * high as u128;
            state = product as u64 ^ (product >> 64) as u64;
            blocks = rest;
        }
    }
    state
}

pub(crate) struct Cache {
    folder: PathBuf,
    shard_limit: u64,
    /// A bit for each shard that has grown.
    grown: AtomicU32,
}

impl Cache {
    /// The cache that the environment asks for, by default in `build_folder`. `None` if it is off
    /// or has no place.
    pub fn open(build_folder: Option<&Path>) -> Result<Option<Cache>, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let mebibytes = variable("SHADERKILN_CACHE_MIB")
            .map_or(Some(DEFAULT_MIB), |size| size.to_str()?.parse().ok());
        let mebibytes = mebibytes
            .ok_or_else(|| Error::new(None, "SHADERKILN_CACHE_MIB must be a whole number"))?;
        let folder = match variable("SHADERKILN_CACHE_DIR").map(PathBuf::from) {
            // Cargo starts each crate's build in that crate, so this would write among their
            // sources.
            Some(folder) if folder.is_relative() => {
                return Err(Error::new(
                    None,
                    "SHADERKILN_CACHE_DIR must be an absolute path",
                ));
            }
            Some(folder) => Some(folder),
            None => build_folder.map(|folder| folder.join("shaderkiln-cache")),
        };
        Ok(folder
            .filter(|_| mebibytes > 0)
            .map(|folder| Cache::new(folder, mebibytes.saturating_mul(1 << 20))))
    }

    fn new(folder: PathBuf, limit: u64) -> Cache {
        Cache {
            folder,
            shard_limit: limit / SHARDS,
            grown: AtomicU32::new(0),
        }
    }

    fn shard(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number:x}"))
    }

    /// The shard and the file for `key`.
    fn place(&self, key: &[u8]) -> (u64, PathBuf) {
        let hash = hash(key);
        let shard = hash % SHARDS;
        (
            shard,
            self.shard(shard).join(format!("{hash:016x}.{EXTENSION}")),
        )
    }

    /// The value for `key`. No key may be the start of another.
    pub fn get<T: Wire>(&self, key: &[u8]) -> Option<T> {
        let entry = self.entry(key)?;
        T::take(&mut &entry[CHECKSUM_SIZE + key.len()..])
    }

    /// The whole file for `key`, if it is sound.
    fn entry(&self, key: &[u8]) -> Option<Vec<u8>> {
        let (_, path) = self.place(key);
        let mut file = File::open(&path).ok()?;
        let facts = file.metadata().ok()?;
        if facts.len() > self.shard_limit {
            return None;
        }
        let mut entry = vec![0; facts.len() as usize];
        file.read_exact(&mut entry).ok()?;
        let (written, record) = entry.split_at_checked(CHECKSUM_SIZE)?;
        // Another key may have the same hash.
        if !record.starts_with(key) || written != hash(record).to_le_bytes() {
            return None;
        }
        if facts.modified().ok()?.elapsed().unwrap_or_default() > USE_RESOLUTION
            && let Ok(file) = File::options().write(true).open(&path)
        {
            _ = file.set_modified(SystemTime::now());
        }
        Some(entry)
    }

    pub fn put(&self, key: &[u8], value: &[u8]) {
        let (shard, path) = self.place(key);
        let mut entry = [&[0; CHECKSUM_SIZE], key, value].concat();
        let (room, record) = entry.split_at_mut(CHECKSUM_SIZE);
        room.copy_from_slice(&hash(record).to_le_bytes());
        let write = || Draft::write_at(path.clone(), &entry)?.commit();
        // An entry that cannot be written is a miss next time, and no more.
        if write().is_err() && fs::create_dir_all(self.shard(shard)).is_ok() {
            _ = write();
        }
        self.grown.fetch_or(1 << shard, Relaxed);
    }

    /// Deletes what was used longest ago, until the shard is within its limit.
    fn trim(&self, shard: u64) {
        let Ok(listing) = fs::read_dir(self.shard(shard)) else {
            return;
        };
        let mut files = Vec::new();
        for entry in listing {
            if let Some(file) = entry.ok().as_ref().and_then(Stored::of) {
                files.push(file);
            }
        }
        sort_by_number(&mut files, &|file| file.last_used.as_nanos() as u64);
        let mut kept = 0;
        while let Some(file) = files.pop() {
            if kept + file.size <= self.shard_limit {
                kept += file.size;
            } else {
                _ = fs::remove_file(&file.path);
            }
        }
    }
}

/// An entry on the disk, or an unfinished one.
struct Stored {
    path: PathBuf,
    size: u64,
    /// Since the epoch.
    last_used: Duration,
}

impl Stored {
    /// `None` for any other file. Those are never deleted, as the folder may be the user's.
    fn of(entry: &fs::DirEntry) -> Option<Stored> {
        let path = entry.path();
        if path.extension()? != EXTENSION && !Draft::is_temporary(&entry.file_name()) {
            return None;
        }
        let facts = entry.metadata().ok()?;
        let last_used = facts
            .modified()
            .ok()?
            .duration_since(SystemTime::UNIX_EPOCH);
        Some(Stored {
            path,
            size: facts.len(),
            last_used: last_used.unwrap_or_default(),
        })
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        let grown = *self.grown.get_mut();
        for shard in 0..SHARDS {
            if grown >> shard & 1 == 1 {
                self.trim(shard);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_change_gives_another_hash() {
        let mut seen = std::collections::HashSet::new();
        for length in 0..70 {
            let zeros = vec![0; length];
            assert!(seen.insert(hash(&zeros)));
            for bit in 0..8 * length {
                let mut changed = zeros.clone();
                changed[bit / 8] ^= 1 << (bit % 8);
                assert!(seen.insert(hash(&changed)));
            }
        }
    }

    #[test]
    fn any_damage_to_an_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().into(), 1 << 20);
        cache.put(b"key", b"value");
        assert_eq!(cache.get(b"key"), Some(*b"value"));
        let path = cache.place(b"key").1;
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.get::<u8>(b"key"), None);
            }
        }
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_miss() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache::new(file.path().join("cache"), 1 << 20);
        cache.put(b"key", b"value");
        assert_eq!(cache.get::<u8>(b"key"), None);
    }

    #[test]
    fn trimming_keeps_what_was_used_last_and_what_is_not_ours() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Cache::new(folder.path().into(), SHARDS * 2500);
        let cache = open();
        let keys: Vec<_> = (0u32..)
            .map(u32::to_le_bytes)
            .filter(|key| cache.place(key).0 == 0)
            .take(3)
            .collect();
        for (days, key) in (1..).zip(&keys) {
            cache.put(key, &[0; 1000]);
            let file = File::options()
                .write(true)
                .open(cache.place(key).1)
                .unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
                .unwrap();
        }
        let notes = cache.shard(0).join("notes.txt");
        fs::write(&notes, [0; 9000]).unwrap();
        assert!(cache.get::<u8>(&keys[2]).is_some());
        drop(cache);
        assert_eq!(
            keys.iter()
                .map(|key| open().get::<u8>(key).is_some())
                .collect::<Vec<_>>(),
            [true, false, true]
        );
        assert!(notes.exists());
    }
}
