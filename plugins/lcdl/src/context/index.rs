//! The words of a repository's files, as segments that come and go with its edits.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use repo_files::{Cancel, PathError, Root, secrets};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::segment::{Builder, Document, MAX_FILE_BYTES, MAX_FILES, Posting, Segment, TermKey};

/// Larger batches make look-ups faster, and building take more memory.
const BATCH_BYTES: std::ops::RangeInclusive<u64> = 128 << 10..=2 << 20;

/// Each edit leaves a small segment behind. More than this many are indexed again as one.
const MAX_SMALL_SEGMENTS: usize = 16;

/// Why a file's text is in no pack, the most notable reason first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    SecretName,
    /// Only the lines of the key are left out.
    PrivateKey,
    /// Only the lines that hold a token or a password are left out.
    SecretValue,
    Unreadable,
    TooLarge,
    NotUtf8,
    Binary,
}

/// A file, and why it is left out.
pub type Excluded = (Arc<str>, Exclusion);

/// Reads a file's raw text, unless it is one that no pack may hold.
#[expect(clippy::disallowed_methods, reason = "callers redact it, or only index it")]
pub(super) fn read<'b>(
    root: &Root,
    path: &str,
    buffer: &'b mut Vec<u8>,
) -> Result<&'b str, Exclusion> {
    match root.raw_listed(path, MAX_FILE_BYTES, buffer) {
        Err(PathError::Secret) => Err(Exclusion::SecretName),
        Err(PathError::TooLarge(_)) => Err(Exclusion::TooLarge),
        Err(PathError::NameNotUtf8) => Err(Exclusion::NotUtf8),
        Err(_) => Err(Exclusion::Unreadable),
        Ok([0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => Err(Exclusion::NotUtf8),
        Ok(bytes) if memchr::memchr(0, bytes).is_some() => Err(Exclusion::Binary),
        Ok(bytes) => str::from_utf8(bytes).map_err(|_| Exclusion::NotUtf8),
    }
}

/// A file's number in an index, until the next update.
pub type DocumentId = usize;

#[derive(Default)]
pub struct Index {
    segments: Vec<Segment>,
    /// The id of each segment's first document, and one past the last id.
    bases: Vec<DocumentId>,
    pub excluded: BTreeSet<(Exclusion, Arc<str>)>,
    /// The files that a cancelled update did not come to.
    pub postponed: Vec<Arc<str>>,
    pub live_files: usize,
    pub average_length: f32,
}

impl Index {
    /// Forgets the changed files, and reads again those that `size_of` still knows. If it is
    /// cancelled, what it has indexed stays and the rest is postponed.
    pub fn update(
        &mut self,
        root: &Root,
        mut changed: Vec<Arc<str>>,
        size_of: impl Fn(&str) -> Option<u64>,
        cancel: Cancel,
    ) {
        if !self.bases.is_empty() {
            self.forget(&changed);
            changed.extend(self.dissolve_wasteful_segments());
        }
        let files: Vec<_> =
            changed.into_iter().filter_map(|path| Some((size_of(&path)?, path))).collect();
        let build = |(builder, buffer): &mut (Builder, Vec<u8>), batch: &[(u64, Arc<str>)]| {
            let (mut excluded, mut waiting) = (Vec::new(), batch.iter().map(|(_, path)| path));
            if !cancel() {
                for path in &mut waiting {
                    match read(root, path, buffer) {
                        // Otherwise a ranking would confirm a guess at a password.
                        Ok(text) => {
                            builder.add(path.clone(), &secrets::without_passwords(path, text))
                        }
                        Err(reason) => excluded.push((reason, path.clone())),
                    }
                }
            }
            (builder.finish(), excluded, waiting.cloned().collect::<Vec<_>>())
        };
        let built: Vec<_> = match batches(&files)[..] {
            [batch] => vec![build(&mut Default::default(), batch)],
            // Unlike a split range, a bridge gives each thread one builder for all its batches.
            ref batches => repo_files::parallel(|| {
                batches.iter().copied().par_bridge().map_init(Default::default, build).collect()
            }),
        };
        for (segment, excluded, postponed) in built {
            self.segments.extend((!segment.documents.is_empty()).then_some(segment));
            self.excluded.extend(excluded);
            self.postponed.extend(postponed);
        }
        self.bases = vec![0];
        for segment in &self.segments {
            self.bases.push(self.id_limit() + segment.documents.len());
        }
        let lengths = self.documents().map(|(_, document)| u64::from(document.length));
        let (files, terms) =
            lengths.fold((0, 0), |(files, terms), length| (files + 1, terms + length));
        (self.live_files, self.average_length) = (files, terms as f32 / files.max(1) as f32);
    }

    fn forget(&mut self, paths: &[Arc<str>]) {
        let paths: FxHashSet<&str> = paths.iter().map(|path| &**path).collect();
        self.excluded.retain(|(_, path)| !paths.contains(&**path));
        for document in self.segments.iter_mut().flat_map(|segment| &mut segment.documents) {
            document.is_live &= !paths.contains(&*document.path);
        }
    }

    /// Drops the segments that are mostly outdated or needlessly small, and returns their live files.
    fn dissolve_wasteful_segments(&mut self) -> Vec<Arc<str>> {
        let is_small = |segment: &Segment| {
            (segment.text_bytes as u64) < BATCH_BYTES.start() / 2
                && segment.documents.len() < MAX_FILES / 4
        };
        let is_outdated = |segment: &Segment| {
            let weight = |document: &Document| {
                i64::from(document.length + 1) * if document.is_live { 1 } else { -1 }
            };
            segment.documents.iter().map(weight).sum::<i64>() < 0
        };
        let too_many =
            self.segments.iter().filter(|segment| is_small(segment)).count() > MAX_SMALL_SEGMENTS;
        let wasteful = self
            .segments
            .extract_if(.., |segment| is_outdated(segment) || too_many && is_small(segment));
        let documents = wasteful.flat_map(|segment| segment.documents);
        documents.filter(|document| document.is_live).map(|document| document.path).collect()
    }

    pub fn unreadable(&self) -> impl Iterator<Item = &Arc<str>> {
        let range = (Exclusion::Unreadable, "".into())..(Exclusion::TooLarge, "".into());
        self.excluded.range(range).map(|(_, path)| path)
    }

    /// Returns a number above every document's id.
    pub fn id_limit(&self) -> DocumentId {
        self.bases.last().copied().unwrap_or(0)
    }

    /// Yields the live documents.
    pub fn documents(&self) -> impl Iterator<Item = (DocumentId, &Document)> {
        let all = self.segments.iter().flat_map(|segment| &segment.documents).enumerate();
        all.filter(|(_, document)| document.is_live)
    }

    pub fn document(&self, id: DocumentId) -> &Document {
        let (segment, number) = self.locate(id);
        &segment.documents[number]
    }

    fn locate(&self, id: DocumentId) -> (&Segment, usize) {
        let at = self.bases.partition_point(|base| *base <= id) - 1;
        (&self.segments[at], id - self.bases[at])
    }

    /// Calls `each` for every line of a live file that has the shape of a name's definition, in order.
    pub fn find_definitions(&self, name: &str, mut each: impl FnMut(DocumentId, usize)) {
        for (segment, base) in self.segments.iter().zip(&self.bases) {
            let live =
                segment.definitions(name).filter(|(number, _)| segment.documents[*number].is_live);
            live.for_each(|(number, line)| each(base + number, line));
        }
    }

    /// Says whether any live file holds a term.
    pub fn has(&self, key: TermKey) -> bool {
        let has = |segment: &Segment| {
            segment.postings(key).any(|posting| segment.documents[posting.document].is_live)
        };
        self.segments.iter().any(has)
    }

    /// Calls `each` for every live file that holds a term, in order of id.
    pub fn find<'a>(
        &'a self,
        key: TermKey,
        mut each: impl FnMut(DocumentId, &'a Document, Posting<'a>),
    ) {
        for (segment, base) in self.segments.iter().zip(&self.bases) {
            for posting in segment.postings(key) {
                let document = &segment.documents[posting.document];
                if document.is_live {
                    each(base + posting.document, document, posting);
                }
            }
        }
    }

    /// Calls `each` for those of some files that hold a term, with their position in `ids`, which
    /// is in order.
    pub fn find_among<'a>(
        &'a self,
        ids: &[DocumentId],
        key: TermKey,
        mut each: impl FnMut(usize, Posting<'a>),
    ) {
        let mut at = 0;
        while let Some(&first) = ids.get(at) {
            let (segment, number) = self.locate(first);
            let base = first - number;
            let mut postings = segment.postings(key).peekable();
            for id in ids[at..].iter().take_while(|id| **id < base + segment.documents.len()) {
                while postings.next_if(|posting| base + posting.document < *id).is_some() {}
                if let Some(posting) = postings.next_if(|posting| base + posting.document == *id) {
                    each(at, posting);
                }
                at += 1;
            }
        }
    }
}

/// Cuts files into runs that keep every thread busy.
fn batches(files: &[(u64, Arc<str>)]) -> Vec<&[(u64, Arc<str>)]> {
    let read_size = |(size, _): &(u64, _)| if *size > MAX_FILE_BYTES { 0 } else { *size };
    let total: u64 = files.iter().map(read_size).sum();
    let target = (total / 64).clamp(*BATCH_BYTES.start(), *BATCH_BYTES.end());
    let (mut bytes, mut count) = (0, 0);
    let ends_batch = |file: &(u64, Arc<str>)| {
        (bytes, count) = (bytes + read_size(file), count + 1);
        let is_full = bytes >= target || count == MAX_FILES;
        if is_full {
            (bytes, count) = (0, 0);
        }
        is_full
    };
    files.split_inclusive(ends_batch).collect()
}
