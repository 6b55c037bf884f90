//! Finds something that looks like a reference in a document whose slots are empty: one inside a
//! wrapper, under another spelling or namespace, or where another protocol would put it.

use super::losses::Crumb;
use super::path::TAG_KEY;
use crate::json::Json;

/// The names that references go by, in lower case and without punctuation.
const NAMES: [&str; 4] = ["legalcontext", "atrhash", "lcptermshash", "lcphash"];

/// Returns the path of the first look-alike, and its tag if that is what looks alike.
pub fn find(document: &Json) -> Option<String> {
    search(document, &mut Vec::new())
}

fn search<'a>(node: &'a Json, trail: &mut Vec<Crumb<'a>>) -> Option<String> {
    if matches!(trail.last(), Some(Crumb::Key(key)) if looks_alike(key)) {
        return Some(Crumb::spell(trail));
    }
    if let Some(tag) = node.get(TAG_KEY).and_then(Json::as_str).filter(|tag| looks_alike(tag)) {
        return Some(format!("{}[{TAG_KEY}={tag}]", Crumb::spell(trail)));
    }
    let members = node.members().iter().map(|(key, value)| (Crumb::Key(key), value));
    let items = node.items().iter().enumerate().map(|(index, item)| (Crumb::Index(index), item));
    members.chain(items).find_map(|(crumb, child)| {
        trail.push(crumb);
        let found = search(child, trail);
        trail.pop();
        found
    })
}

fn looks_alike(name: &str) -> bool {
    let letters =
        name.bytes().rev().filter(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase());
    NAMES.iter().any(|known| letters.clone().take(known.len()).eq(known.bytes().rev()))
}
