//! What placing threw away. It is found by comparing the two documents, so no rule of writing can
//! lose something unreported.

use crate::json::Json;
use crate::quote::untrusted;

const MAX_REPORTED: usize = 10;

/// Describes each value of `before` that `after` lacks, except those under the path `ignored`.
pub fn between(before: &Json, after: &Json, ignored: &str) -> Vec<String> {
    let mut search = Search { ignored, trail: Vec::new(), losses: Vec::new(), unreported: 0 };
    search.compare(before, Some(after));
    if search.unreported > 0 {
        search.losses.push(format!("{} more values were replaced or removed.", search.unreported));
    }
    search.losses
}

/// One step down into a document.
#[derive(Clone, Copy)]
pub enum Crumb<'a> {
    Key(&'a str),
    Index(usize),
}

impl Crumb<'_> {
    pub fn spell(trail: &[Self]) -> String {
        let spelled = trail.iter().map(|crumb| match crumb {
            Self::Key(key) => (*key).to_owned(),
            Self::Index(index) => index.to_string(),
        });
        spelled.collect::<Vec<_>>().join(".")
    }
}

struct Search<'a> {
    ignored: &'a str,
    trail: Vec<Crumb<'a>>,
    losses: Vec<String>,
    unreported: usize,
}

impl<'a> Search<'a> {
    fn compare(&mut self, before: &'a Json, after: Option<&Json>) {
        match (before, after) {
            (Json::Object(_), Some(after @ Json::Object(_))) => {
                for (index, (key, old)) in before.members().iter().enumerate() {
                    // Members keep their positions, except in the small objects written anew.
                    let in_place = after.members().get(index).filter(|(name, _)| name == key);
                    self.descend(
                        Crumb::Key(key),
                        old,
                        in_place.map(|(_, new)| new).or_else(|| after.get(key)),
                    );
                }
            }
            (Json::Array(old), Some(Json::Array(new))) => {
                for (index, old) in old.iter().enumerate() {
                    self.descend(Crumb::Index(index), old, new.get(index));
                }
            }
            (Json::String(old), Some(Json::String(new))) if old == new => {}
            (Json::Literal(old), Some(Json::Literal(new))) if old.get() == new.get() => {}
            _ => self.report(before, if after.is_some() { "Replaced" } else { "Removed" }),
        }
    }

    fn descend(&mut self, crumb: Crumb<'a>, before: &'a Json, after: Option<&Json>) {
        self.trail.push(crumb);
        self.compare(before, after);
        self.trail.pop();
    }

    fn report(&mut self, lost: &Json, verb: &str) {
        let path = Crumb::spell(&self.trail);
        if path.strip_prefix(self.ignored).is_some_and(|rest| rest.starts_with('.')) {
            return;
        }
        if self.losses.len() == MAX_REPORTED {
            self.unreported += 1;
        } else {
            self.losses.push(format!(
                "{verb} {}, which held {}.",
                untrusted(&path),
                lost.describe()
            ));
        }
    }
}
