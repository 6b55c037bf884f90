//! An inverted index of one batch of files, packed into bytes and never changed.
//!
//! Batches are indexed side by side and are not merged afterwards, so building needs no lock and
//! no second pass. For each term and file a segment holds the lines, which lets ranking find the
//! best passage of a file without opening it.

use std::hash::BuildHasher;
use std::sync::Arc;

use repo_files::paths::stem_and_extension;
use repo_files::roles::{Origin, Role};
use rustc_hash::FxBuildHasher;
use syntax::Kind;
use text_rank::{TermId, Vocabulary};

use super::outline::{self, Line};

/// Files in a segment and lines in a file, as the bits of a [`Place`] allow.
pub const MAX_FILES: usize = 1 << 10;
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// Past this many terms a builder starts a new vocabulary, which bounds its memory.
const MAX_VOCABULARY: usize = 12_000;

/// Stands for a term. Among a segment's terms, about one look-up in 100,000 meets a stranger.
pub type TermKey = u32;

pub fn term_key(term: &str) -> TermKey {
    (FxBuildHasher.hash_one(term).wrapping_mul(0x9e37_79b9_7f4a_7c15_u64) >> 32) as TermKey
}

/// Returns the term under which a file is found by its whole name.
pub fn name_term(path: &str) -> String {
    format!("/{}", repo_files::split(path).1.to_lowercase())
}

/// What ranking keeps of a [`Line`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Comment,
    Branch,
    Other,
}

pub struct Document {
    pub path: Arc<str>,
    pub role: Role,
    pub origin: Origin,
    /// False once the file has changed or gone.
    pub is_live: bool,
    /// How many terms its name has.
    pub name_length: u8,
    /// How many terms its text has.
    pub length: u32,
    /// One for each line.
    pub shapes: Box<[Shape]>,
}

/// Where in a file a term stands.
#[derive(Clone, Copy)]
pub enum Field {
    Text,
    Definition,
    Name,
    Folder,
}

/// One term in one file.
#[derive(Clone, Copy)]
pub struct Posting<'a> {
    /// The file's number in its segment.
    pub document: usize,
    /// The number of lines, then a bit for each [`Field`] but the first.
    summary: u32,
    lines: &'a [u8],
}

impl<'a> Posting<'a> {
    /// Counts the lines that hold the term.
    pub fn count(&self) -> u32 {
        self.summary >> 3
    }

    pub fn is_in(&self, field: Field) -> bool {
        self.summary & field_bit(field as u32) != 0
    }

    /// Yields those lines in order, counted from 0.
    pub fn lines(&self) -> impl Iterator<Item = usize> + use<'a> {
        let (mut bytes, mut line) = (self.lines, 0);
        std::iter::from_fn(move || {
            line += read_varint(&mut bytes)? as usize;
            Some(line)
        })
    }
}

fn field_bit(field: u32) -> u32 {
    (1 << field) >> 1
}

pub struct Segment {
    pub documents: Box<[Document]>,
    pub text_bytes: usize,
    /// In order.
    keys: Box<[TermKey]>,
    /// Where each key's postings start in `postings`, and where the last one's end.
    starts: Box<[u32]>,
    /// For each posting: the step from the last file, the summary, the byte length of the steps
    /// between its lines, and those steps.
    postings: Box<[u8]>,
    /// The lines that define a name, in order, by the key of its exact spelling.
    definitions: Box<[(TermKey, Place)]>,
}

impl Segment {
    /// Yields in order each file and line that has the shape of a name's definition.
    pub fn definitions(&self, name: &str) -> impl Iterator<Item = (usize, usize)> {
        let key = term_key(name);
        let first = self.definitions.partition_point(|(other, _)| *other < key);
        let places = self.definitions[first..].iter().take_while(move |(other, _)| *other == key);
        places.map(|(_, place)| (place.document() as usize, place.line() as usize))
    }

    /// Yields a term's postings in order of file.
    pub fn postings(&self, key: TermKey) -> impl Iterator<Item = Posting<'_>> {
        // Keys are spread evenly, so a guess lands a few cache lines from the place.
        let mut at = ((u64::from(key) * self.keys.len() as u64) >> 32) as usize;
        at -= self.keys[..at].iter().rev().take_while(|other| **other >= key).count();
        at += self.keys[at..].iter().take_while(|other| **other < key).count();
        let mut bytes = match self.keys.get(at) {
            Some(found) if *found == key => {
                &self.postings[self.starts[at] as usize..self.starts[at + 1] as usize]
            }
            _ => &[],
        };
        let mut document = 0;
        std::iter::from_fn(move || {
            document += read_varint(&mut bytes)? as usize;
            let summary = read_varint(&mut bytes)?;
            let length = read_varint(&mut bytes)? as usize;
            Some(Posting { document, summary, lines: bytes.split_off(..length)? })
        })
    }
}

/// A file's number (10 bits), a line (20) and a field (2).
#[derive(Clone, Copy, Default, PartialEq)]
struct Place(u32);

impl Place {
    const NOWHERE: Self = Self(u32::MAX);

    fn new(document: usize, line: usize, field: Field) -> Self {
        Self((document as u32) << 22 | (line as u32) << 2 | field as u32)
    }

    fn document(self) -> u32 {
        self.0 >> 22
    }

    fn line(self) -> u32 {
        self.0 >> 2 & 0xf_ffff
    }

    fn field(self) -> u32 {
        self.0 & 3
    }
}

/// Builds one segment after another, keeping its vocabulary and buffers.
#[derive(Default)]
pub struct Builder {
    vocabulary: Vocabulary,
    documents: Vec<Document>,
    text_bytes: usize,
    occurrences: Vec<(TermId, Place)>,
    definitions: Vec<(TermKey, Place)>,
    /// For each term, so that a line counts once.
    last_places: Vec<Place>,
    sorted: Vec<Place>,
}

impl Builder {
    /// Adds a file of at most [`MAX_FILE_BYTES`], up to [`MAX_FILES`] times.
    pub fn add(&mut self, path: Arc<str>, text: &str) {
        let document = self.documents.len();
        let (mut length, mut shapes) = (0, Vec::new());
        for (line, kind) in outline::lines(&path, text) {
            let place = |field| Place::new(document, shapes.len(), field);
            if let Line::Definition(kind, name) = kind {
                self.note(name, place(Field::Definition));
                if !matches!(kind, Kind::Impl | Kind::Section) {
                    self.definitions.push((term_key(name), place(Field::Definition)));
                }
            }
            length += self.note(line, place(Field::Text));
            shapes.push(match kind {
                Line::Comment => Shape::Comment,
                Line::Branch => Shape::Branch,
                _ => Shape::Other,
            });
        }
        let folder = repo_files::split(&path).0;
        let name = match stem_and_extension(&path).0 {
            "mod" | "index" | "__init__" => repo_files::split(folder).1,
            stem => stem,
        };
        let name_length = self.note(name, Place::new(document, 0, Field::Name));
        let initials: String = text_rank::identifiers(name)
            .flat_map(text_rank::words)
            .flat_map(|word| word.chars().next())
            .collect();
        if initials.len() >= 3 {
            // Tasks say CSP where the file is `content_security_policy`.
            self.note(&initials.to_lowercase(), Place::new(document, 0, Field::Name));
        }
        self.note(folder, Place::new(document, 0, Field::Folder));
        let role = Role::of(&path);
        if role == Role::Config {
            // Such files go by their kind: the gemspec, the YAML.
            self.note(stem_and_extension(&path).1, Place::new(document, 0, Field::Folder));
        }
        let whole_name = self.vocabulary.intern(&name_term(&path));
        self.occurrences.push((whole_name, Place::new(document, 0, Field::Name)));
        self.text_bytes += text.len();
        self.documents.push(Document {
            role,
            origin: Origin::of(&path, text, shapes.len()),
            path,
            is_live: true,
            name_length: name_length.min(255) as u8,
            length: length as u32,
            shapes: shapes.into(),
        });
    }

    /// Notes the distinct terms of a text, and counts them.
    fn note(&mut self, text: &str, place: Place) -> usize {
        let before = self.occurrences.len();
        self.vocabulary.tokenize(text, |term| {
            if self.last_places.len() <= term as usize {
                self.last_places.resize(term as usize + 1024, Place::NOWHERE);
            }
            if std::mem::replace(&mut self.last_places[term as usize], place) != place {
                self.occurrences.push((term, place));
            }
        });
        self.occurrences.len() - before
    }

    pub fn finish(&mut self) -> Segment {
        let ends = self.sort_by_term();
        let places = |term: usize| {
            &self.sorted[term.checked_sub(1).map_or(0, |previous| ends[previous] as usize)
                ..ends[term] as usize]
        };
        let mut terms: Vec<(TermKey, u32)> = (self.vocabulary.texts().enumerate())
            .filter(|(term, _)| !places(*term).is_empty())
            .map(|(term, text)| (term_key(text), term as u32))
            .collect();
        terms.sort_unstable();
        let (mut keys, mut starts) =
            (Vec::with_capacity(terms.len()), Vec::with_capacity(terms.len() + 1));
        let (mut postings, mut steps) = (Vec::with_capacity(self.sorted.len() * 3), Vec::new());
        for alike in terms.chunk_by(|a, b| a.0 == b.0) {
            keys.push(alike[0].0);
            starts.push(postings.len() as u32);
            if let [(_, term)] = alike {
                encode(places(*term as usize), &mut steps, &mut postings);
            } else {
                let mut shared: Vec<Place> =
                    alike.iter().flat_map(|(_, term)| places(*term as usize)).copied().collect();
                shared.sort_unstable_by_key(|place| place.0);
                encode(&shared, &mut steps, &mut postings);
            }
        }
        starts.push(postings.len() as u32);
        self.occurrences.clear();
        self.last_places.clear();
        if self.vocabulary.len() > MAX_VOCABULARY {
            self.vocabulary = Vocabulary::default();
        }
        self.definitions.sort_unstable_by_key(|(key, place)| (*key, place.0));
        Segment {
            definitions: self.definitions.drain(..).collect(),
            documents: std::mem::take(&mut self.documents).into(),
            text_bytes: std::mem::take(&mut self.text_bytes),
            keys: keys.into(),
            starts: starts.into(),
            postings: postings.into(),
        }
    }

    /// Fills `sorted` by a counting sort, which keeps each term's places in order, and returns
    /// where each term's end.
    fn sort_by_term(&mut self) -> Vec<u32> {
        let mut cursors = vec![0_u32; self.vocabulary.len()];
        for (term, _) in &self.occurrences {
            cursors[*term as usize] += 1;
        }
        let mut total = 0;
        for cursor in &mut cursors {
            total += std::mem::replace(cursor, total);
        }
        self.sorted.resize(self.occurrences.len(), Place::default());
        for (term, place) in &self.occurrences {
            self.sorted[cursors[*term as usize] as usize] = *place;
            cursors[*term as usize] += 1;
        }
        cursors
    }
}

fn encode(places: &[Place], steps: &mut Vec<u8>, postings: &mut Vec<u8>) {
    let mut last_document = 0;
    for in_file in places.chunk_by(|a, b| a.document() == b.document()) {
        let (mut summary, mut last_line) = (0, 0);
        steps.clear();
        for place in in_file {
            summary |= field_bit(place.field());
            if place.field() == Field::Text as u32 {
                summary += 1 << 3;
                write_varint(steps, place.line() - last_line);
                last_line = place.line();
            }
        }
        write_varint(postings, in_file[0].document() - last_document);
        write_varint(postings, summary);
        write_varint(postings, steps.len() as u32);
        postings.extend_from_slice(steps);
        last_document = in_file[0].document();
    }
}

/// Writes seven bits to a byte, low bits first.
fn write_varint(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn read_varint(bytes: &mut &[u8]) -> Option<u32> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
