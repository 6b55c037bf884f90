//! The spec IDs in a document's prose, and whether it calls them retired.

use super::id::{self, Target};
use super::specs::EPITAPHS;
use super::text::{Line, has_word, words};

/// Words that may stand between an ID and the word that retires it.
const FILLERS: [&str; 14] = [
    "and", "are", "been", "both", "has", "have", "id", "ids", "is", "now", "spec", "specs", "was",
    "were",
];

pub struct Mention {
    pub target: Target,
    pub line: u32,
    /// As in `CART-002 was retired`, `Removed: CART-002` and `~~CART-002~~`.
    pub is_retired: bool,
}

pub fn read(lines: &[Line]) -> Vec<Mention> {
    let (mut mentions, mut is_graveyard) = (Vec::new(), false);
    for line in lines {
        if let Some((_, title)) = line.heading() {
            is_graveyard = is_epitaph(meaningful(title).next());
        }
        if line.text.contains('-') {
            for clause in line.text.split(';').flat_map(|part| part.split(". ")) {
                read_clause(clause, line.number, is_graveyard, &mut mentions);
            }
        }
    }
    mentions
}

fn read_clause(clause: &str, line: u32, is_graveyard: bool, mentions: &mut Vec<Mention>) {
    let mut groups = id::groups(clause.as_bytes()).peekable();
    let (mut read, mut is_spent, mut is_struck) = (0, false, false);
    while let Some(first) = groups.next() {
        // IDs with nothing but commas and `and` between them share their fate.
        let (before, mut end, mut targets) =
            (&clause[read..first.span.start], first.span.end, first.targets);
        while let Some(next) =
            groups.next_if(|next| meaningful(&clause[end..next.span.start]).next().is_none())
        {
            end = next.span.end;
            targets.extend(next.targets);
        }
        let after = &clause[end..groups.peek().map_or(clause.len(), |next| next.span.start)];
        let is_called_after = is_epitaph(meaningful(after).next());
        // In `CART-002 retired, CART-003 …` the word has been used up.
        let is_called_before = is_epitaph(meaningful(before).skip(is_spent.into()).last());
        is_struck ^= before.matches("~~").count() % 2 == 1;
        let is_retired =
            is_called_after || is_called_before || (is_graveyard && read == 0) || is_struck;
        is_struck ^= clause[first.span.start..end].matches("~~").count() % 2 == 1;
        mentions.extend(targets.into_iter().map(|target| Mention { target, line, is_retired }));
        (read, is_spent) = (end, is_called_after);
    }
}

fn meaningful(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| !has_word(word, &FILLERS))
}

fn is_epitaph(word: Option<&str>) -> bool {
    word.is_some_and(|word| has_word(word, &EPITAPHS) || has_word(word, &["formerly", "former"]))
}
