//! The languages that have a parser.

use crate::collect::Grammar;
use crate::languages::{c, go, java, javascript, python, rust};
use crate::names::is_name_char;
use crate::symbols::Symbols;
use crate::tree::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
    Java,
    C,
}

impl Language {
    /// Tells a file's language by its extension.
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "py" | "pyi" | "pyw" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "c" | "h" => Self::C,
            _ => return None,
        })
    }

    pub(crate) fn grammar(self) -> &'static Grammar {
        match self {
            Self::Python => &python::GRAMMAR,
            Self::JavaScript => &javascript::JAVASCRIPT,
            Self::TypeScript => &javascript::TYPESCRIPT,
            Self::Tsx => &javascript::TSX,
            Self::Rust => &rust::GRAMMAR,
            Self::Go => &go::GRAMMAR,
            Self::Java => &java::GRAMMAR,
            Self::C => &c::GRAMMAR,
        }
    }

    /// Says whether `$total` and `total$` are other names than `total`.
    pub fn has_dollar_names(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx | Self::Java)
    }

    /// Says whether a name could be being defined, from what stands before and after it on its
    /// line. False is certain, so a search for definitions need not parse a file that only uses
    /// the name. Parsing takes about a hundred times as long as reading.
    pub fn may_define(self, before: &str, after: &str) -> bool {
        let (before, after) = (before.trim_end(), after.trim_start());
        let previous_word = &before[before.trim_end_matches(is_name_char).len()..];
        if self == Self::Python && !self.grammar().introducers.contains(&previous_word) {
            // Only the target of an assignment is left: no argument, parameter or other object's attribute.
            let is_target = after.starts_with(['=', ':']) && !before.ends_with('(')
                || after.starts_with([',', ')', ']']) && after.contains('=');
            let is_own = !before.ends_with('.') || before.ends_with("self.");
            is_target && previous_word.is_empty() && is_own
        } else if before.trim_start().starts_with("//") {
            false
        } else if after.starts_with('=') {
            !after.starts_with("==")
        } else if before.ends_with(['"', '\'']) {
            // A quoted key, as in `"click"() {`.
            matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
                && after
                    .strip_prefix(['"', '\''])
                    .is_some_and(|rest| rest.trim_start().starts_with([':', '(', '=', '?', '<']))
        } else if previous_word.is_empty() && self == Self::Rust {
            // After `macro_rules!` or `r#`, a field, or a variant.
            let starts_item = before.is_empty() || before.ends_with(['{', ',', ']', '/']);
            before.ends_with(['!', '#'])
                || after.starts_with(':') && !after.starts_with("::")
                || starts_item && !after.starts_with(['.', ':', '!', ')', '>'])
        } else if previous_word.is_empty() {
            !(before.ends_with('.') && !before.ends_with("...")
                || before.ends_with(['=', '+', '-', '%', '|', '&', '<', '@', '`'])
                || before.ends_with("::")
                || self == Self::JavaScript && before.ends_with(['(', '[']) && !after.contains('='))
        } else {
            let introducers = self.grammar().introducers;
            introducers.contains(&previous_word)
                || introducers.is_empty() && !matches!(previous_word, "return" | "new")
        }
    }
}

impl Symbols {
    pub fn parse(language: Language, text: &str) -> Result<Self, Error> {
        language.grammar().symbols(text)
    }
}
