//! Finds the literal values of settings such as `password`, `client_secret` and `API_TOKEN`.
//!
//! No format is parsed, since the same pair turns up in YAML, JSON, code, commands and logs. From
//! a key that names a secret, the finder steps over whatever joins it to a value. How much that
//! value must look like a secret depends on how sure it is that this is a setting: see [`Proof`].

mod naming;
mod steps;
mod tables;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use self::naming::{COLLECTIONS, HINTS, is_about, is_key_byte, letters, proof_for};
use self::steps::{after_value_key, value_length, without_declarator, without_lead, without_type};
use self::tables::Cells;
use super::blocks::{self, indented_below};
use super::literal::{is_label, is_stand_in, looks_chosen, looks_random};
use super::{entries, run_end, searcher, urls, window};
use crate::paths::{split, stem_and_extension};
use crate::roles::{self, FileType, Role};

const QUOTES: [&str; 6] = ["\"\"\"", "'''", "\"", "'", "\\\"", "`"];

const MAX_KEY_BYTES: usize = 100;
/// A value is judged by this much of it, which keeps the time linear.
const JUDGED_BYTES: usize = 256;

/// How a file writes its values.
#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// Bare or in quotes.
    Config,
    /// In quotes, and most are settings, as in `settings.py`.
    ConfigCode,
    /// In quotes. A bare word is a name.
    Code,
    /// Prose, logs and scripts, in which anything can stand.
    Text,
}

/// What a value must look like to be withheld, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proof {
    /// Anything but a reference to a secret.
    Literal,
    /// Nor a label or a field's name, such as "Enter your password".
    Word,
    /// Letters with digits, or in mixed case.
    Chosen,
    /// And no label either, such as `password2`.
    ChosenWord,
    Random,
    LongRandom,
}

struct Finder<'a> {
    text: &'a str,
    syntax: Syntax,
    /// Tests and translations are full of harmless values under such keys.
    least_proof: Proof,
    /// What stands between the cells of a table, if the file can hold one.
    separator: Option<char>,
}

pub(super) fn find(path: &str, text: &str, found: &mut Vec<Range<usize>>) {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(HINTS));
    let finder = Finder::new(path, text);
    let mut done = 0;
    // A search that ignored case by itself could not use SIMD.
    for hint in FINDER.find_iter(&text.as_bytes().to_ascii_lowercase()) {
        if hint.start() < done {
            continue;
        }
        let before = text.as_bytes()[done..hint.start()].iter().rev();
        let start = hint.start() - before.take_while(|byte| is_key_byte(**byte)).count();
        done = run_end(text, hint.start(), is_key_byte);
        let key = finder.with_first_word(start)..done;
        // Most hints in code are names of variables, which no literal follows.
        let is_in_code = match text.as_bytes()[done..] {
            [b'(', b'"' | b'\'', ..] | [b'[', b']' | b'0'..=b'9', ..] => false,
            [b'(' | b')' | b'[' | b';', ..] => true,
            _ => false,
        };
        if key.len() > MAX_KEY_BYTES || is_in_code {
            continue;
        }
        found.extend(finder.secrets_within(&key));
        found.extend(finder.secrets_in_table(&key).into_iter().flatten());
        let name = &text[key.clone()];
        if let Some(value) = finder.secret_after(key.clone(), name) {
            done = value.end;
            found.push(value);
        } else if let Some(field) = entries::value_field(text, &key) {
            found.extend(finder.secret_after(field, name));
        }
    }
    if finder.syntax != Syntax::Code {
        blocks::find_kubernetes_data(text, found);
    }
}

impl<'a> Finder<'a> {
    fn new(path: &str, text: &'a str) -> Self {
        const TEMPLATES: [&str; 9] =
            ["bak", "dist", "example", "in", "j2", "local", "sample", "template", "tmpl"];
        const TRANSLATIONS: [&str; 6] =
            ["i18n", "l10n", "lang", "locale", "locales", "translations"];
        let lower = path.to_ascii_lowercase();
        let (folder, mut name) = split(&lower);
        if let (stem, extension) = stem_and_extension(name)
            && TEMPLATES.contains(&extension)
        {
            name = stem;
        }
        let is_about_settings = |name: &str| {
            let mut words = name.split(['.', '_', '-']);
            words.any(|word| matches!(word, "settings" | "config" | "secrets" | "tf" | "hcl"))
        };
        let syntax = match FileType::of(name) {
            FileType::Code if is_about_settings(name) || is_about_settings(split(folder).1) => {
                Syntax::ConfigCode
            }
            FileType::Code => Syntax::Code,
            FileType::Build => Syntax::ConfigCode,
            FileType::Config => Syntax::Config,
            FileType::Unknown if Role::of(name) == Role::Config || is_about_settings(name) => {
                Syntax::Config
            }
            _ => Syntax::Text,
        };
        let least_proof = match syntax {
            Syntax::Code | Syntax::ConfigCode if roles::is_test(path) => Proof::Random,
            _ if folder.split('/').any(|name| TRANSLATIONS.contains(&name)) => Proof::Chosen,
            _ => Proof::Literal,
        };
        let separator = match stem_and_extension(name).1 {
            "csv" => Some(','),
            "tsv" => Some('\t'),
            _ => (syntax == Syntax::Text).then_some('|'),
        };
        Self { text, syntax, least_proof, separator }
    }

    /// Moves a key's start back over the first word of `API Key`.
    fn with_first_word(&self, start: usize) -> usize {
        let is_split = window(self.text, start, 3).eq_ignore_ascii_case("key")
            && (self.syntax == Syntax::Config
                || self.separator.is_some_and(|sign| self.line_before(start).contains(sign)));
        let before = self.line_before(start).strip_suffix(' ').filter(|_| is_split);
        before.map_or(start, |before| {
            start - 1 - before.bytes().rev().take_while(u8::is_ascii_alphabetic).count()
        })
    }

    /// Returns the secrets among the items or entries of a key's value.
    fn secrets_within(&self, key: &Range<usize>) -> Vec<Range<usize>> {
        let name = &self.text[key.clone()];
        // In other code, a list of tokens or keys is mostly a parser's or a map's.
        let is_list = || self.syntax == Syntax::Code && letters(name).ends_with("passwords");
        if !matches!(self.syntax, Syntax::Config | Syntax::ConfigCode) && !is_list() {
            return Vec::new();
        }
        let letters = letters(name);
        let is_collection = COLLECTIONS.contains(&&*letters);
        let is_plural = COLLECTIONS.iter().any(|plural| letters.ends_with(plural));
        if !is_plural && proof_for(name, self.syntax) != Some(Proof::Literal) {
            return Vec::new();
        }
        let proof = if is_plural { Proof::Chosen } else { Proof::Word }.max(self.least_proof);
        let is_secret = |child: &blocks::Child| {
            let value = &self.text[child.value.clone()];
            let holds_value = match child.name {
                None | Some("value" | "default") => true,
                Some(name) => is_collection && !is_about(&self::letters(name)),
            };
            holds_value
                && (child.is_quoted || self.syntax == Syntax::Config)
                && !is_stand_in(value)
                && proves(proof, name, value)
        };
        let children = blocks::children(self.text, key.end).into_iter();
        children.filter(is_secret).map(|child| child.value).collect()
    }

    /// Returns the secrets among the cells that a key heads.
    fn secrets_in_table(&self, key: &Range<usize>) -> Option<Vec<Range<usize>>> {
        let (name, separator) = (&self.text[key.clone()], self.separator?);
        let by_key = proof_for(name, self.syntax)?;
        let (cells, by_place) = match tables::headed_by(self.text, key, separator)? {
            Cells::Column(cells) if letters(name).contains("pass") => (cells, Proof::Word),
            Cells::Column(cells) | Cells::Row(cells) => (cells, Proof::ChosenWord),
        };
        let proof = by_key.max(by_place).max(self.least_proof);
        let is_secret = |cell: &Range<usize>| {
            let value = &self.text[cell.clone()];
            let is_variable = value.contains('_') && !value.contains(char::is_lowercase);
            // A description, a type or a link.
            !(value.contains([' ', '(', '[', '<']) || is_variable || is_stand_in(value))
                && proves(proof, name, value)
        };
        Some(cells.into_iter().filter(is_secret).collect())
    }

    /// `name` says what the value is. It is the key's text, unless the key is an entry's `value`.
    fn secret_after(&self, key: Range<usize>, name: &str) -> Option<Range<usize>> {
        let (start, by_joint) = self.value_start(&key)?;
        let by_key = proof_for(name, self.syntax)?;
        if let Some(block) = self.block_at(start, name).filter(|_| by_key == Proof::Literal) {
            return Some(block);
        }
        let quote = QUOTES.into_iter().find(|quote| self.text[start..].starts_with(quote));
        let by_syntax = self.proof_by_syntax(&key, name, start, quote.is_some())?;
        let start = start + quote.map_or(0, str::len);
        let rest = window(self.text, start, JUDGED_BYTES);
        // No mode, and no name of a secret that is kept elsewhere, has this shape.
        let has_login =
            by_key == Proof::Random && is_login(&rest[..value_length(rest, quote, false)]);
        let by_key = if has_login { Proof::Literal } else { by_key };
        let proof = by_key.max(by_joint).max(by_syntax).max(self.least_proof);
        let length = |rest: &str| value_length(rest, quote, proof == Proof::Literal);
        let value = &rest[..length(rest)];
        // A tag, an alias, a collection or a call.
        let is_expression = quote.is_none()
            && (value.starts_with(['{', '['])
                || value.starts_with('!') && rest[value.len()..].starts_with(' ')
                || value
                    .strip_prefix(['*', '&'])
                    .is_some_and(|name| name.bytes().all(is_key_byte))
                    && !looks_random(value)
                || value.contains(['(', '[']) && (proof > Proof::Literal || value.ends_with(')')));
        let is_secret = !is_expression
            && !is_stand_in(value)
            // A shortcut such as `accesskey="N"`, or the text after a label's closing quote.
            && value.len() > 1
            && !value.starts_with(' ')
            && proves(proof, name, value);
        let end = is_secret.then(|| start + length(&self.text[start..]))?;
        let may_go_on =
            self.syntax == Syntax::Config && self.line_before(key.start).trim().is_empty();
        Some(
            start
                ..may_go_on
                    .then(|| blocks::continuation_end(self.text, end))
                    .flatten()
                    .unwrap_or(end),
        )
    }

    /// Returns the proof that the way of writing asks for, or `None` if the value is no literal.
    fn proof_by_syntax(
        &self,
        key: &Range<usize>,
        name: &str,
        value: usize,
        is_quoted: bool,
    ) -> Option<Proof> {
        let joint = &self.text[key.end..value];
        let is_variable = !name.contains(char::is_lowercase) && joint.starts_with('=');
        // To a parser, any word is a token.
        let as_word = if is_token(name) { Proof::Chosen } else { Proof::Word };
        Some(match (self.syntax, is_quoted) {
            // A setting that was commented out.
            (Syntax::Config, _) if self.is_in_prose(key) && self.is_one_word(value) => as_word,
            (Syntax::Config, _) if self.is_in_prose(key) => Proof::Chosen,
            (Syntax::Config, _) | (Syntax::ConfigCode, true) => Proof::Literal,
            (Syntax::Text, _) if is_variable => Proof::Literal,
            (Syntax::Text | Syntax::Code, true) => as_word,
            (Syntax::Text, false) if self.fills_line(key, value) => as_word,
            (Syntax::Text, false) if name.starts_with('-') && joint == "=" => as_word,
            (Syntax::Text, false) => Proof::Chosen,
            (_, false) if joint == "=" && self.is_in_address(key) => as_word,
            // Inside a string or a comment, as in a header.
            (_, false) if joint == "=" || joint.ends_with("earer ") || name == "Bearer" => {
                Proof::LongRandom
            }
            (_, false) => return None,
        })
    }

    /// Says whether a key in code stands in a query or a connection string, as in `host=db password=`
    /// and `Server=db;Password=`. Code would have a comma between such pairs.
    fn is_in_address(&self, key: &Range<usize>) -> bool {
        let before = self.line_before(key.start);
        let pairs = before.trim_end_matches([' ', ';']);
        let last = pairs.rsplit([' ', ';', '"', '\'']).next().unwrap_or(pairs);
        let follows_pair = pairs.len() < before.len()
            && last.split_once('=').is_some_and(|(name, _)| !name.is_empty())
            && !last.ends_with([',', ')'])
            && !self.text[key.clone()].contains('.');
        follows_pair || before.ends_with(['?', '&'])
    }

    /// Says whether a line holds just a key and one word.
    fn fills_line(&self, key: &Range<usize>, value: usize) -> bool {
        self.is_one_word(value) && !self.is_in_prose(key)
    }

    /// Says whether at most one word is left on a line.
    fn is_one_word(&self, at: usize) -> bool {
        !window(self.text, at, JUDGED_BYTES).lines().next().unwrap_or("").trim().contains(' ')
    }

    /// Returns the last of what stands before an offset on its line.
    fn line_before(&self, at: usize) -> &'a str {
        let from = self.text.floor_char_boundary(at.saturating_sub(MAX_KEY_BYTES));
        self.text[from..at].rsplit('\n').next().unwrap_or("")
    }

    /// Steps from a key to its value, and says how sure that step is.
    fn value_start(&self, key: &Range<usize>) -> Option<(usize, Proof)> {
        let near = window(self.text, key.end, JUDGED_BYTES);
        let is_option = self.text[key.start..].starts_with('-');
        let closed = without_declarator(near).trim_start_matches(['\\', '"', '\'', ']', '*']);
        let rest = closed.trim_start_matches([' ', '\t']);
        let (value, proof) = if let Some(value) = after_value_key(closed) {
            (value, Proof::Literal)
        } else if rest.starts_with("==") || rest.starts_with("::") {
            return None;
        } else if let Some(default) = closed.strip_prefix(":-") {
            (default, Proof::Word)
        } else if let Some(value) =
            ["=>", ":=", "?=", "=", ":"].iter().find_map(|sign| rest.strip_prefix(sign))
        {
            // Markdown may close its bold type after the colon.
            let value = value.strip_prefix("** ").unwrap_or(value);
            let value = without_type(value.trim_start_matches([' ', '\t', '\u{a0}']));
            // The value may stand on the next line, or first in a list.
            let is_indented = value.trim_start_matches(['\r', '\n']).starts_with([' ', '[']);
            let is_setting = self.syntax == Syntax::Config && is_indented;
            let is_password = letters(&self.text[key.clone()]).contains("pass");
            let further = match (is_setting, is_password) {
                (true, _) => Proof::Word,
                (_, true) => Proof::ChosenWord,
                _ => Proof::Random,
            };
            match value.trim_start_matches(|c: char| c.is_whitespace() || "([".contains(c)) {
                next if next.len() == value.len() => (value, Proof::Literal),
                next if next.starts_with(['"', '\'']) => (next, further),
                next if value.starts_with(['\r', '\n']) => {
                    let line = next.lines().next().filter(|line| !line.contains([':', '=']))?;
                    (&next[line.len() - line.trim_start_matches("- ").len()..], further)
                }
                _ => return None,
            }
        } else if let Some(content) = self.element_content(key, near) {
            (content, Proof::Literal)
        } else if let Some(argument) = near.strip_prefix('(') {
            // As in `setPassword("…")`. A token or a secret is as often asked for by its name.
            let is_password = letters(&self.text[key.clone()]).contains("pass");
            (argument, if is_password { Proof::ChosenWord } else { Proof::LongRandom })
        } else if let Some(default) = ["|| ", "?? "].iter().find_map(|or| rest.strip_prefix(or)) {
            (default, Proof::ChosenWord)
        } else if let Some(told) =
            rest.strip_prefix("is ").filter(|told| told.starts_with(['"', '\'', '`']))
        {
            (told, Proof::ChosenWord)
        } else if let Some(item) = rest.trim_start().strip_prefix("- ").filter(|_| is_option) {
            (item, Proof::ChosenWord)
        } else if closed.len() < near.len() {
            // As in `getenv("TOKEN", "default")`. It may also be the next in a list of names.
            let is_first = self.text[..key.start].trim_end_matches(['"', '\'']).ends_with('(');
            let value = rest.strip_prefix([',', ')'])?.trim_start_matches([' ', '|', '?']);
            let proof = match self.syntax {
                Syntax::ConfigCode if is_first => Proof::Word,
                _ if is_first || is_option => Proof::ChosenWord,
                _ => Proof::Random,
            };
            (value, proof)
        } else if rest.len() < closed.len() {
            // As in `requirepass VALUE` and `--password VALUE`.
            let proof = match self.syntax {
                Syntax::Config if self.fills_line(key, key.end) => Proof::Word,
                Syntax::ConfigCode if rest.starts_with(['"', '\'']) => Proof::Word,
                _ if self.line_before(key.start).ends_with("#define ") => Proof::Word,
                _ if is_option || rest.starts_with('\'') => Proof::Chosen,
                _ => Proof::Random,
            };
            (rest, proof)
        } else {
            return None;
        };
        Some((key.end + near.len() - without_lead(value).len(), proof))
    }

    /// Steps into the XML element that a key names, by its tag or by its `name` or `key`.
    fn element_content(&self, key: &Range<usize>, near: &'a str) -> Option<&'a str> {
        let (rest_of_tag, content) = near.split_once('>')?;
        let opening = self.line_before(key.start).rsplit_once('<')?.1;
        let is_tag = opening.is_empty()
            || opening.strip_suffix(':').is_some_and(|space| space.bytes().all(is_key_byte));
        let is_named = match self.syntax {
            Syntax::Config if is_tag => rest_of_tag.is_empty() || rest_of_tag.starts_with(' '),
            Syntax::Config => ["name=\"", "key=\""].iter().any(|name| opening.ends_with(name)),
            _ => opening.is_empty() && rest_of_tag.is_empty(),
        };
        // With no closing tag it is a placeholder, as in `--token <token>`.
        if !is_named || rest_of_tag.ends_with('/') || !content.contains("</") {
            return None;
        }
        let content = if self.syntax == Syntax::Config { content.trim_start() } else { content };
        let content = ["<![CDATA[", "<value>"]
            .iter()
            .fold(content, |content, lead| content.strip_prefix(lead).unwrap_or(content));
        Some(content).filter(|content| !content.starts_with('<'))
    }

    /// Says whether a key follows a word or a comment sign, as in a description. In a configuration
    /// file one word before it is a part of it, as in `admin password`.
    fn is_in_prose(&self, key: &Range<usize>) -> bool {
        let before = self.line_before(key.start).trim();
        let lead = before.trim_end_matches(char::is_alphanumeric);
        let is_spaced_key = self.syntax == Syntax::Config
            && (lead.is_empty() || lead.ends_with('"') && self.text[key.end..].starts_with("\":"));
        before.starts_with('#')
            || lead.len() < before.len() && !is_spaced_key && !self.text[key.end..].starts_with('=')
    }

    /// Returns a value of several lines: YAML's `|` and `>`, or TOML's triple quotes.
    fn block_at(&self, start: usize, name: &str) -> Option<Range<usize>> {
        let rest = &self.text[start..];
        // In code, a long string under any other key is mostly a sample or a template.
        let is_password = || {
            self.syntax != Syntax::Text
                && self.least_proof == Proof::Literal
                && rest.starts_with(['"', '\''])
                && letters(name).ends_with("password")
        };
        (self.syntax == Syntax::Config || is_password()).then_some(())?;
        if let Some(quotes) = ["\"\"\"", "'''"].into_iter().find(|quotes| rest.starts_with(quotes))
        {
            return Some(
                start + 3..rest[3..].find(quotes).map_or(self.text.len(), |n| start + 3 + n),
            );
        }
        let header = window(rest, 0, JUDGED_BYTES).lines().next()?.split(" #").next()?.trim_end();
        let is_block = header.starts_with(['|', '>']) && header.len() <= 3;
        is_block.then(|| indented_below(self.text, start))
    }
}

/// Says whether a key's value looks enough like a secret.
fn proves(proof: Proof, key: &str, value: &str) -> bool {
    match proof {
        Proof::Literal => !(is_token(key) && is_number(value)),
        Proof::Word if is_number(value) && value.contains('.') => false,
        Proof::Word => looks_chosen(value) || value.len() >= 6 && !is_label(value),
        Proof::Chosen => looks_chosen(value),
        Proof::ChosenWord => looks_random(value) || looks_chosen(value) && !is_label(value),
        Proof::Random => looks_random(value),
        Proof::LongRandom => value.len() >= 20 && looks_random(value),
    }
}

/// Says whether a value is `USER:PASSWORD`, and no address, image or resource's name.
fn is_login(value: &str) -> bool {
    value.split_once(':').is_some_and(|(user, password)| {
        !user.is_empty()
            && user.bytes().all(|byte| is_key_byte(byte) || byte == b'@')
            && password.len() > 3
            && !password.contains([':', ' '])
            && !is_number(password)
            && urls::password_of(value).is_some()
    })
}

fn is_token(key: &str) -> bool {
    key.to_ascii_lowercase().contains("token")
}

/// `registry-auth-token` has a version for its value, and `cost_per_token` a price.
fn is_number(value: &str) -> bool {
    let number = value.trim_start_matches(['^', '~', '>', '=', 'v']);
    number.len() <= 12 && number.bytes().all(|byte| byte.is_ascii_digit() || b".e-".contains(&byte))
}
