//! Merges the packs' instructions into one text that fits what clients take.
//!
//! Some clients show a model only the first 250 characters, and no tools until it searches for one.
//! So the text opens with every pack's first sentence, and each pack's details follow under its name.

use packhost_plugin_api::host::lint::MAX_TEXT_CHARS;

use crate::server::pack::LoadedPack;

/// What [`lay_out`] puts around a part, beside its name: three line breaks and ": ".
const LAYOUT_CHARS: usize = 5;
const CUT_MARK: &str = " …";

#[derive(Default)]
pub struct Instructions {
    pub text: String,
    /// The packs whose part was cut.
    cut: Vec<String>,
}

impl Instructions {
    /// Only the parts longer than a fair share are cut, so a wordy pack cannot push out a brief one.
    pub fn merge<'a>(packs: impl Iterator<Item = &'a LoadedPack>) -> Self {
        let packs = packs.filter(|pack| !pack.manifest.instructions.trim().is_empty());
        let mut parts: Vec<_> =
            packs.map(|pack| Part { pack: &pack.name, text: text(pack) }).collect();
        let share = fair_share(parts.iter().map(Part::length).collect());
        let mut cut = Vec::new();
        for part in parts.iter_mut().filter(|part| part.length() > share) {
            part.cut_to(share);
            cut.push(part.pack.to_owned());
        }
        Self { text: lay_out(&parts), cut }
    }

    /// Says so if models do not get them whole.
    pub fn notice(&self) -> Option<String> {
        (!self.cut.is_empty()).then(|| {
            format!(
                "the instructions of {} are cut, since clients take {MAX_TEXT_CHARS} characters from \
                 a server; disable a pack, or serve some apart with `--packs`",
                self.cut.join(", ")
            )
        })
    }
}

struct Part<'a> {
    pack: &'a str,
    text: String,
}

impl Part<'_> {
    /// The most characters that it takes in the merged text.
    fn length(&self) -> usize {
        self.text.chars().count() + self.pack.chars().count() + LAYOUT_CHARS
    }

    /// Drops whole sentences from the end, because half of one may say the opposite of the whole.
    fn cut_to(&mut self, length: usize) {
        let excess = self.length() + CUT_MARK.chars().count() - length;
        let limit = self.text.char_indices().nth_back(excess - 1).map_or(0, |(at, _)| at);
        let end = sentence_ends(&self.text).take_while(|end| *end <= limit).last();
        self.text = end.map(|end| format!("{}{CUT_MARK}", &self.text[..end])).unwrap_or_default();
    }
}

fn lay_out(parts: &[Part]) -> String {
    if let [only] = parts {
        return only.text.clone();
    }
    let (mut openings, mut details) = (Vec::new(), String::new());
    for Part { pack, text } in parts.iter().filter(|part| !part.text.is_empty()) {
        let (opening, rest) = text.split_at(sentence_ends(text).next().unwrap_or(text.len()));
        openings.push(opening);
        if !rest.is_empty() {
            details += &format!("\n\n{pack}: {}", rest.trim_start());
        }
    }
    openings.join("\n") + &details
}

/// The byte offsets at which a sentence ends and more text follows. Other servers write Markdown,
/// where a heading or a list item needs no full stop, and a sentence may wrap onto the next line.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().skip(1).map(|(at, _)| at).filter(|&at| {
        let (before, after) = text.split_at(at);
        let is_abbreviation = before.ends_with("e.g.") || before.ends_with("i.e.");
        let is_full_stop =
            before.ends_with(['.', '!', '?']) && after.starts_with(char::is_whitespace);
        let next_line = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
        (is_full_stop && !is_abbreviation)
            || before.ends_with('。')
            || next_line.is_some_and(|line| line.starts_with(['\r', '\n', '-', '*', '#']))
    })
}

/// One library may be mounted twice, so a prefixed pack's part says which tools it speaks of.
fn text(pack: &LoadedPack) -> String {
    let text = pack.with_listed_names(pack.manifest.instructions.trim());
    match &*pack.settings.prefixed("") {
        "" => text,
        prefix => format!("Tools named {prefix}*: {text}"),
    }
}

/// The greatest length that each part may have.
fn fair_share(mut lengths: Vec<usize>) -> usize {
    lengths.sort_unstable();
    let mut left = MAX_TEXT_CHARS;
    for (done, length) in lengths.iter().enumerate() {
        let fair = left / (lengths.len() - done);
        if *length > fair {
            return fair;
        }
        left -= length;
    }
    usize::MAX
}
