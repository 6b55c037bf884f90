//! Reads specs in every form and spelling, keeping the place of each part for edits.
//!
//! Each form's reader offers candidates. Files also mention their specs in notes, summaries and
//! tables of contents, which look much the same, so the candidates of a file are then weighed
//! against each other. Whatever looks like a spec and is not taken is explained in `unread`.

mod head;
mod prose;
pub mod table;
mod unread;
mod wrapping;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub use self::unread::Unread;
use super::id;
use super::text::{Line, has_word, words};

const MODALS: [&str; 3] = ["shall", "must", "should"];
const EMPHASIS: [char; 3] = ['*', '_', '`'];
/// How a note on a deleted spec opens.
pub const EPITAPHS: [&str; 10] = [
    "deleted",
    "dropped",
    "merged",
    "moved",
    "obsolete",
    "removed",
    "renamed",
    "retired",
    "superseded",
    "withdrawn",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    Implemented,
    Deferred,
}

impl Status {
    pub const ALL: [Self; 3] = [Self::Open, Self::Implemented, Self::Deferred];

    pub fn name(self) -> &'static str {
        ["open", "implemented", "deferred"][self as usize]
    }

    /// What stands between the brackets.
    pub fn marker(self) -> &'static str {
        [" ", "x", "D"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `- [x] **CART-001**: text`
    Bullet,
    /// `| CART-001 | text | [x] |`
    Row,
    /// `### CART-001 [x]`, with the text below.
    Heading,
    /// ``**CART-001** `[x]` ``, with the text behind or below.
    Paragraph,
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub id: Arc<str>,
    /// Open, if the file gives none.
    pub status: Status,
    /// Wrapped lines are joined with one space.
    pub text: Box<str>,
    pub line: u32,
    pub shall_clauses: u32,
    pub form: Form,
    pub place: Place,
}

/// Byte offsets in the file.
#[derive(Clone, Debug)]
pub struct Place {
    /// From the start of the line to the end of the last line that belongs to the spec.
    pub item: Range<usize>,
    pub marker: Marker,
    pub id: usize,
    pub text: Range<usize>,
    /// Whether `**` stands right before and after the text.
    pub is_bold: bool,
}

/// Where a spec's status is written.
#[derive(Clone, Debug)]
pub enum Marker {
    /// Between the brackets.
    Box(Range<usize>),
    /// `Implemented`, in a status column or behind `Status:`.
    Word(Range<usize>),
    /// Nowhere yet. One would go here.
    Missing(usize),
}

impl Spec {
    fn new(id: &str, status: Status, text: String, line: u32, form: Form, place: Place) -> Self {
        let shall_clauses =
            words(&text).filter(|word| word.eq_ignore_ascii_case("shall")).count() as u32;
        Self { id: id.into(), status, text: text.into(), line, shall_clauses, form, place }
    }

    pub fn has_status(&self) -> bool {
        !matches!(self.place.marker, Marker::Missing(_))
    }

    /// Whether it is written as nothing but a spec is, wherever it stands.
    pub fn is_unmistakable(&self) -> bool {
        self.shall_clauses > 0 || matches!(self.place.marker, Marker::Box(_))
    }

    fn is_checkbox(&self) -> bool {
        self.form == Form::Bullet && self.has_status()
    }

    /// How much it looks like the definition of its ID, and not like a mention.
    fn weight(&self) -> (bool, bool, bool) {
        let is_checkbox = self.is_checkbox();
        (is_checkbox, is_checkbox || has_word(&self.text, &MODALS), self.has_status())
    }
}

/// The specs of a file, and the lines that look like specs and are none.
pub fn parse(lines: &[Line]) -> (Vec<Spec>, Vec<Unread>) {
    let (mut specs, mut unread) = (Vec::new(), Vec::new());
    let (mut at, mut opens_block) = (0, true);
    while let Some(line) = lines.get(at) {
        let (taken, ends_block) = if let Some(table) = table::read(&lines[at..]) {
            specs.extend(table.specs);
            unread.extend(table.unread);
            (table.lines, true)
        } else if let Some((spec, taken)) = prose::read(&lines[at..], opens_block) {
            specs.push(spec);
            (taken, true)
        } else {
            unread.extend(unread::explain(line));
            (1, line.is_blank() || line.heading().is_some())
        };
        (at, opens_block) = (at + taken, ends_block);
    }
    for mention in take_mentions(&mut specs) {
        let line = &lines[lines.partition_point(|line| line.number < mention.line)];
        unread.extend(unread::explain(line).map(Unread::unless_defined));
    }
    specs.shrink_to_fit();
    if !unread.is_empty() {
        let defined: FxHashSet<_> = specs.iter().map(|spec| &*spec.id).collect();
        unread.retain(|unread| unread.matters(|id| defined.contains(id)));
        unread.sort_by_key(|unread| unread.line);
    }
    (specs, unread)
}

/// Takes out the candidates that are notes on a spec, or on `SHA-256`.
fn take_mentions(specs: &mut Vec<Spec>) -> Vec<Spec> {
    if specs.iter().all(Spec::is_checkbox) {
        return Vec::new();
    }
    let mut best: FxHashMap<Arc<str>, _> = FxHashMap::default();
    for spec in specs.iter() {
        let known = best.entry(spec.id.clone()).or_insert((spec.weight(), spec.form));
        if spec.weight() > known.0 {
            *known = (spec.weight(), spec.form);
        }
    }
    let sure = specs.iter().filter(|spec| spec.has_status() || spec.shall_clauses > 0);
    let stems: FxHashSet<_> = sure.map(|spec| (id::stem(&spec.id).to_owned(), spec.form)).collect();
    let has_statuses = specs.iter().any(Spec::has_status);
    let is_mention = |spec: &mut Spec| {
        // An equal in the same form is a second definition, which a check reports.
        if best[&spec.id] != (spec.weight(), spec.form) {
            return true;
        }
        if spec.is_unmistakable() {
            return false;
        }
        let is_note = id::is_standard(&spec.id)
            || has_word(words(&spec.text).next().unwrap_or(""), &EPITAPHS);
        let fits_in = stems.contains(&(id::stem(&spec.id).to_owned(), spec.form))
            || match spec.form {
                Form::Row => true,
                _ if has_statuses => false,
                Form::Bullet if id::digits(&spec.id).len() >= 3 => true,
                _ => has_word(&spec.text, &MODALS),
            };
        is_note || !fits_in
    };
    specs.extract_if(.., is_mention).collect()
}
