//! Finds the definitions that a task names.

use super::clues::{Prominence, Written};
use super::files::Sighting;
use super::names::{Definer, Name, precedence};
use super::role::subject;
use super::segment::Document;
use super::{Filter, Query, Repo};

/// A name that the shapes of lines do not reveal, such as a field, is looked for with a parser if
/// no more files than this hold it.
const MAX_PARSED: usize = 8;
/// When the task is just the name, it is worth more time.
const MAX_PARSED_FOR_LOOKUP: usize = 60;

pub struct Named<'a> {
    pub written: &'a Written,
    /// The files that define it, each with the lines, counted from 0.
    pub definers: Vec<Definer<'a>>,
}

impl Repo {
    pub(super) fn named<'a>(&'a self, query: &'a Query, filter: &Filter) -> Vec<Named<'a>> {
        let find = |written: &'a Written| {
            let mut definers = self.index.definers(&written.name.last);
            let most = match written.prominence {
                Prominence::Lookup => MAX_PARSED_FOR_LOOKUP,
                Prominence::Title if definers.is_empty() && written.name.is_compound() => {
                    MAX_PARSED
                }
                _ => 0,
            };
            if let Some(parsed) = self.parsed_definers(&written.name, most) {
                definers = parsed;
            }
            definers.retain(|definer| filter.admits(definer.document));
            if let Some(owner) = &written.name.owner {
                let (owners, module) = (self.index.definers(owner), text_rank::fold(owner));
                prefer(&mut definers, |definer| {
                    owners.binary_search_by_key(&definer.id, |owner| owner.id).is_ok()
                        || subject(&definer.document.path) == module
                });
            }
            // Tests and examples define names again for their own ends.
            prefer(&mut definers, |definer| precedence(definer.document).0 == 0);
            (!definers.is_empty()).then_some(Named { written, definers })
        };
        query.names.iter().filter_map(find).collect()
    }

    /// Asks the parsers, unless more than `most` files hold the name.
    fn parsed_definers(&self, name: &Name, most: usize) -> Option<Vec<Definer<'_>>> {
        let holders = (most > 0).then(|| self.index.holders(&name.last))?;
        let define = |&(id, document)| {
            let (document, last): (&Document, _) = (document, &name.last);
            let Sighting::Seen { source, .. } = self.sight(&document.path, last) else {
                return None;
            };
            let parsed = source.may_define(last).then(|| self.parse(&source))?;
            let lines: Vec<usize> = parsed.symbols.named(last).map(|one| one.line - 1).collect();
            (!lines.is_empty()).then_some(Definer { id, document, lines })
        };
        (holders.len() <= most).then(|| holders.iter().filter_map(define).collect())
    }

    /// Returns the files that seem to define a name, without a search of all that hold it.
    pub fn likely_definers(&self, name: &str) -> Vec<&Document> {
        let name = Name { last: name.to_owned(), owner: None };
        let mut definers = self.index.definers(&name.last);
        if definers.is_empty() {
            definers = self.parsed_definers(&name, MAX_PARSED).unwrap_or_default();
        }
        prefer(&mut definers, |definer| precedence(definer.document).0 == 0);
        definers.sort_by_key(|definer| &definer.document.path);
        definers.into_iter().map(|definer| definer.document).collect()
    }
}

/// Keeps the items that pass a test, if any does.
pub fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}
