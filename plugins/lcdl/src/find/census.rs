//! What each file has of a name, kept so that the next page or a second look reads no file again.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use syntax::Usage;

use super::entry::Entry;
use crate::context::{DocumentId, Name};
use crate::error::Result;

const MAX_KEPT: usize = 32;
/// The files and definitions of all that are kept: some tens of megabytes.
const MAX_KEPT_ENTRIES: usize = 200_000;

pub struct Census {
    /// In the order for a reader.
    pub tallies: Vec<Tally>,
    /// The files that may hold the name, and could not be searched.
    pub unsearched: Vec<Arc<str>>,
    /// Only if the name occurs nowhere.
    pub nearest: Option<Vec<String>>,
    /// False if an indexed file could not be read, which may be for a passing reason.
    pub is_lasting: bool,
}

/// What a file has of the name. Its text is not kept, since there may be gigabytes.
#[derive(Default)]
pub struct Tally {
    pub id: DocumentId,
    /// Its size if the totals depend on its symbols, and otherwise 0.
    pub bytes_to_parse: usize,
    pub is_past_limit: bool,
    pub definitions: Vec<Defined>,
    /// How many lines of each [`Look`] refer to the name.
    pub references: [usize; 3],
    /// The lines, counted from 1, that have the name and perhaps a secret.
    pub withheld: Vec<usize>,
    pub is_partial: bool,
    pub is_unreadable: bool,
}

/// What a line with the name looks like. It orders the references, which their true usage could do
/// only if every file were parsed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    Call,
    Code,
    Comment,
}

pub struct Defined {
    pub is_owned: bool,
    /// A field, a prototype or a nested helper is less likely to be the one that is meant.
    pub is_minor: bool,
    pub entry: Entry,
}

/// All that a census depends on.
#[derive(PartialEq)]
pub struct Question {
    pub revision: u64,
    pub name: Name,
    pub usage: Option<Usage>,
    pub include: Vec<String>,
}

#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(Question, Arc<Census>)>>);

impl Recent {
    pub(super) fn get_or(
        &self,
        question: Question,
        take: impl FnOnce() -> Result<Census>,
    ) -> Result<Arc<Census>> {
        if let Some((_, census)) = self.0.lock().iter().find(|(other, _)| *other == question) {
            return Ok(census.clone());
        }
        let census = Arc::new(take()?);
        if census.is_lasting {
            let mut kept = self.0.lock();
            kept.push_front((question, census.clone()));
            let mut entries = 0;
            kept.truncate(MAX_KEPT);
            kept.retain(|(_, census)| {
                entries +=
                    census.tallies.iter().map(|one| 1 + one.definitions.len()).sum::<usize>();
                entries <= MAX_KEPT_ENTRIES
            });
        }
        Ok(census)
    }
}
