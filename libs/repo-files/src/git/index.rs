//! Reads the paths in git's index, as `gitformat-index(5)` lays it out.
//!
//! `git ls-files` would give the same, but a process costs more than walking a small repository,
//! and the index is rewritten by nearly every git command.

use std::ops::Range;
use std::path::Path;

use super::layout;

const MAX_INDEX_BYTES: u64 = 1 << 30;
/// Version 4 shares the starts of paths, so a small file could otherwise unfold without bound.
const MAX_PATH_BYTES: usize = 256 << 20;
/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: u16 = 0x4000;

/// The tracked files and submodules, in order.
#[derive(Default)]
pub(crate) struct Tracked {
    names: Vec<u8>,
    paths: Vec<Range<usize>>,
}

impl Tracked {
    /// An index that is missing or damaged tracks nothing.
    pub(crate) fn read(git_dir: &Path, hash_bytes: usize) -> Self {
        let mut tracked = Self::default();
        tracked.paths = tracked.read_whole(git_dir, hash_bytes).unwrap_or_default();
        tracked
    }

    /// A split index keeps most paths in a shared file, and lists which of those are deleted.
    fn read_whole(&mut self, git_dir: &Path, hash_bytes: usize) -> Option<Vec<Range<usize>>> {
        let index = layout::read(&git_dir.join("index"), MAX_INDEX_BYTES).ok()?;
        let mut rest = &index[..index.len().checked_sub(hash_bytes)?];
        let mut paths = self.read_entries(&mut rest, hash_bytes)?;
        let Some(mut link) = extension(rest, b"link") else { return Some(paths) };
        let hash: String =
            link.split_off(..hash_bytes)?.iter().map(|b| format!("{b:02x}")).collect();
        let shared = git_dir.join(format!("sharedindex.{hash}"));
        let Ok(shared) = layout::read(&shared, MAX_INDEX_BYTES) else { return Some(paths) };
        let shared = self.read_entries(&mut &shared[..], hash_bytes)?;
        let deleted = bitmap(link, shared.len()).unwrap_or_default();
        let kept = shared.into_iter().enumerate().filter(|(at, _)| deleted.get(*at) != Some(&true));
        paths.extend(kept.map(|(_, path)| path));
        // An entry that replaces a shared one has no name of its own.
        paths.retain(|path| !path.is_empty());
        paths.sort_unstable_by_key(|path| &self.names[path.clone()]);
        Some(paths)
    }

    fn read_entries(&mut self, rest: &mut &[u8], hash_bytes: usize) -> Option<Vec<Range<usize>>> {
        take(rest).filter(|signature| signature == b"DIRC")?;
        let (version, count) = (u32::from_be_bytes(take(rest)?), u32::from_be_bytes(take(rest)?));
        let (mut paths, mut previous) = (Vec::new(), 0..0);
        for _ in 0..count {
            let before = rest.len();
            rest.split_off(..STAT_BYTES + hash_bytes)?;
            if u16::from_be_bytes(take(rest)?) & HAS_MORE_FLAGS != 0 {
                take::<2>(rest)?;
            }
            let start = Some(self.names.len()).filter(|start| *start < MAX_PATH_BYTES)?;
            if version == 4 {
                let kept = previous.len().checked_sub(varint(rest)?)?;
                self.names.extend_from_within(previous.start..previous.start + kept);
            }
            self.names.extend_from_slice(rest.split_off(..memchr::memchr(0, rest)?)?);
            let padding = if version == 4 { 1 } else { 8 - (before - rest.len()) % 8 };
            rest.split_off(..padding)?;
            previous = start..self.names.len();
            paths.push(previous.clone());
        }
        Some(paths)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.first_from(path.as_bytes()) == Some(path.as_bytes())
    }

    pub(crate) fn has_below(&self, folder: &str) -> bool {
        let start = [folder.as_bytes(), b"/"].concat();
        self.first_from(&start).is_some_and(|path| path.starts_with(&start))
    }

    fn first_from(&self, start: &[u8]) -> Option<&[u8]> {
        let at = self.paths.partition_point(|path| &self.names[path.clone()] < start);
        self.paths.get(at).map(|path| &self.names[path.clone()])
    }

    /// Returns the paths that only one of the two has.
    pub(crate) fn difference(&self, other: &Self) -> Vec<String> {
        let (mut ours, mut theirs) = (self.iter().peekable(), other.iter().peekable());
        let mut differing = Vec::new();
        loop {
            let path = match (ours.peek(), theirs.peek()) {
                (None, None) => return differing,
                (Some(a), Some(b)) if a == b => ours.next().and(theirs.next()).and(None),
                (Some(a), b) if b.is_none_or(|b| a < b) => ours.next(),
                _ => theirs.next(),
            };
            differing.extend(path.map(|path| String::from_utf8_lossy(path).into_owned()));
        }
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.paths.iter().map(|path| &self.names[path.clone()])
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = take(rest)?;
        value = value.checked_mul(128)? | usize::from(byte & 127);
        if byte < 128 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}

fn extension<'a>(mut rest: &'a [u8], wanted: &[u8; 4]) -> Option<&'a [u8]> {
    loop {
        let (name, size) = (take(&mut rest)?, u32::from_be_bytes(take(&mut rest)?));
        let body = rest.split_off(..size as usize)?;
        if name == *wanted {
            return Some(body);
        }
    }
}

/// Unfolds about `limit` bits of an EWAH bitmap. Each marker word has a bit to repeat, 32 bits that
/// say for how many words, and 31 that say how many plain words follow.
fn bitmap(mut rest: &[u8], limit: usize) -> Option<Vec<bool>> {
    let (_, count) = (take::<4>(&mut rest)?, u32::from_be_bytes(take(&mut rest)?));
    let mut words =
        std::iter::from_fn(|| take(&mut rest).map(u64::from_be_bytes)).take(count as usize);
    let mut bits = Vec::new();
    while let Some(marker) = words.next().filter(|_| bits.len() < limit) {
        let repeats = ((marker >> 1) as u32 as usize).saturating_mul(64).min(limit);
        bits.extend(std::iter::repeat_n(marker & 1 == 1, repeats));
        for word in words.by_ref().take((marker >> 33) as usize) {
            bits.extend((0..64).map(|bit| word >> bit & 1 == 1));
        }
    }
    Some(bits)
}
