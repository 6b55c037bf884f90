//! A context pack as a model reads it: the code, and little else.

use std::fmt::Write;

use packhost_plugin_api::text::listed;

use super::{ContextPack, listing};

const MAX_OTHER_FILES: usize = 5;
const MAX_EXCLUDED_FILES: usize = 3;

impl ContextPack {
    pub fn reading(&self) -> String {
        let mut text: String = self.warnings.iter().flat_map(|warning| [warning, "\n"]).collect();
        if self.items.is_empty() {
            text.push_str("Nothing is packed.\n");
        } else if self.items.iter().any(|item| item.end_line > item.start_line + 5) {
            let _ = writeln!(text, "{}", listing::LEGEND);
        }
        let mut class = None;
        for item in &self.items {
            let mut within = item.within.as_deref();
            // Items of one class name it once.
            if let Some((outer, inner)) = within.and_then(|within| within.split_once(" > "))
                && class.replace((&item.path, outer)) == Some((&item.path, outer))
            {
                within = Some(inner);
            }
            let remark = within.map_or(String::new(), |within| format!(" starts in {within}"));
            listing::write(&mut text, &item.path, item.start_line, &remark, &item.content);
        }
        let others = self.ranked_files.iter().map(|file| &file.path);
        let others: Vec<&str> =
            others.filter(|path| !self.included_files.contains(path)).map(|path| &**path).collect();
        // A small pack has all that matters, and a footer would be much of it.
        if !others.is_empty() && self.actual_content_utf8_bytes > 4000 {
            let _ = writeln!(
                text,
                "\nNext best files: {}.",
                others[..others.len().min(MAX_OTHER_FILES)].join(", ")
            );
        }
        // The other exclusions are the same on every call.
        let withheld = self.excluded_files.iter().take(self.own_exclusions).map(|(path, _)| path);
        if self.own_exclusions > 0 {
            let _ = writeln!(
                text,
                "\nLeft out wholly or in part, as secret or unreadable: {}.",
                listed(withheld, MAX_EXCLUDED_FILES)
            );
        }
        text
    }
}
