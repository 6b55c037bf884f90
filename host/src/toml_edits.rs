//! Edits of a TOML document that keep the user's comments.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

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
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, value.into())),
    }
}

/// The document's text without the table `parent.key`.
pub fn without(mut document: DocumentMut, parent: &str, key: &str) -> String {
    let before = document.to_string();
    let removed = document.get_mut(parent).and_then(|item| item.as_table_like_mut()?.remove(key));
    let mut text = document.to_string();
    // toml_edit hangs all the comments above a table on it, the file's opening one too. Only the
    // paragraph that touches the table is about it.
    let above = removed.as_ref().and_then(|item| item.as_table()?.decor().prefix()?.as_str());
    if let Some((apart, _)) = above.and_then(|comments| comments.rsplit_once("\n\n"))
        && let Some(at) = before.find(apart).filter(|at| text.get(..*at) == before.get(..*at))
    {
        text.insert_str(at, &format!("{apart}\n"));
    }
    text
}
