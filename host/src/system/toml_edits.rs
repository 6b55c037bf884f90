//! Edits of a TOML document that keep the user's comments.

use toml_edit::{Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

/// The table under `key`, created if it is missing; `None` if something else is there.
pub fn child<'a>(table: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    if !table.contains_key(key) {
        let mut new = Table::new();
        // No header of its own while it only holds other tables.
        new.set_implicit(true);
        table.insert(key, new.into());
    }
    table.get_mut(key)?.as_table_like_mut()
}

/// Sets a key, keeping the comments around an earlier value.
pub fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    escape_line_breaks(&mut value);
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, value.into())),
    }
}

/// toml_edit would write a line break in a text as it is, and the file's line ends, or git's, would
/// then change the text. JSON's escapes are TOML's too, but JSON leaves DEL as it is.
fn escape_line_breaks(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(escape_line_breaks),
        Value::String(text) if text.value().contains('\n') => {
            let quoted = serde_json::json!(text.value()).to_string().replace('\x7f', "\\u007f");
            *value = quoted.parse().expect("a TOML string");
        }
        _ => {}
    }
}

/// toml_edit cannot remove a table and keep the comments above it. So the table is emptied, its
/// header line gets this mark, which TOML allows nowhere, and marked lines are dropped from the text.
const REMOVE_MARK: &str = "\0";

/// The document's text without the table `parent.key`.
pub fn without(mut document: DocumentMut, parent: &str, key: &str) -> String {
    if let Some(parent) = document.get_mut(parent).and_then(Item::as_table_like_mut)
        && !parent.get_mut(key).is_some_and(reduce_to_headers)
    {
        parent.remove(key);
    }
    document.to_string().split_inclusive('\n').filter(|line| !line.contains(REMOVE_MARK)).collect()
}

/// Empties the tables in `item` and marks their headers; false if it is no such table. Removing
/// them outright would lose every comment between a header and the key before it.
fn reduce_to_headers(item: &mut Item) -> bool {
    let tables = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => return false,
    };
    for table in tables {
        table.retain(|_, member| reduce_to_headers(member));
        let above = table.decor().prefix().and_then(RawString::as_str).unwrap_or_default();
        // Only a paragraph of its own that touches the header is about this table.
        let lines: Vec<_> = above.split_inclusive('\n').filter(|l| l.ends_with('\n')).collect();
        let own = lines.iter().rposition(|line| line.trim().is_empty()).unwrap_or(lines.len());
        *table.decor_mut() = Decor::new(lines[..own].concat(), REMOVE_MARK);
    }
    true
}

/// By hand, because serde would write a date as a private wrapper object.
pub fn to_json(value: toml::Value) -> serde_json::Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(switch) => switch.into(),
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, v)| (key, to_json(v))).collect(),
    }
}
