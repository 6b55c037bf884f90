//! Cuts a task's text into clauses, never inside code or quotes.

/// What separates a clause from the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Paragraph,
    ListItem,
    Sentence,
    Semicolon,
    /// "Then" or a word like it, which is no part of the clause.
    Then,
    /// The clause is a fenced or indented block of code.
    Code,
}

#[derive(Debug)]
pub struct Clause {
    pub opening: Opening,
    pub text: String,
    pub is_in_list: bool,
}

/// A run of text between spaces. Code, quotes and brackets make one word, spaces and all.
#[derive(Clone, Copy)]
pub struct Word<'a>(pub &'a str);

impl Word<'_> {
    /// Returns the word in lower case, without emphasis or the punctuation after it.
    pub fn bare(&self) -> String {
        self.0
            .trim_start_matches(['*', '_'])
            .trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '_'])
            .replace('’', "'")
            .to_lowercase()
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.contains(&self.bare().as_str())
    }

    fn ends_sentence(&self) -> bool {
        self.0.ends_with(['.', '!', '?']) && !self.is_any(&["e.g", "i.e", "vs", "cf"])
    }
}

pub fn words(text: &str) -> Vec<Word<'_>> {
    /// A mark that is not closed within this many bytes is taken as stray.
    const MAX_SPAN: usize = 1000;
    let mut words = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(letter) = text[at..].chars().next() {
        let next = at + letter.len_utf8();
        let closer = match letter {
            '`' | '"' => Some(letter),
            '\'' if at == start => Some(letter),
            '“' => Some('”'),
            '(' => Some(')'),
            '{' => Some('}'),
            _ => None,
        };
        if letter.is_whitespace() {
            words.extend((start < at).then(|| Word(&text[start..at])));
            start = next;
        }
        let ahead = &text[next..text.floor_char_boundary(next + MAX_SPAN)];
        at = next
            + closer.and_then(|closer| Some(ahead.find(closer)? + closer.len_utf8())).unwrap_or(0);
    }
    words.extend((start < at).then(|| Word(&text[start..])));
    words
}

/// Joins words again, without the punctuation that led on to the next clause.
pub fn join(words: &[Word]) -> String {
    let kept =
        words.iter().rposition(|word| !word.is_any(&["and", "but", ""])).map_or(0, |last| last + 1);
    let text = words[..kept].iter().map(|word| word.0).collect::<Vec<_>>().join(" ");
    text.trim_end_matches([',', ';']).to_owned()
}

pub fn clauses(text: &str) -> Vec<Clause> {
    let mut clauses = Vec::new();
    for (opening, block) in blocks(text) {
        match opening {
            Opening::Code => clauses.push(Clause { opening, text: block, is_in_list: false }),
            _ => split_block(&block, opening, &mut clauses),
        }
    }
    clauses
}

/// Returns paragraphs, list items and code blocks, with wrapped lines joined.
fn blocks(text: &str) -> Vec<(Opening, String)> {
    let mut blocks: Vec<(Opening, String)> = Vec::new();
    let (mut is_fenced, mut is_open) = (false, false);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let content = line.trim();
        let is_fence = content.starts_with("~~~")
            || content.starts_with("```") && content.matches("```").count() == 1;
        let last = blocks.last().map(|(opening, _)| *opening);
        let is_indented = line.starts_with("  ") || line.starts_with('\t');
        let is_code = is_fenced
            || is_fence
            || is_indented
                && list_item(content).is_none()
                && last.is_some_and(|last| last != Opening::ListItem);
        // A line that starts with a capital is a new thought more often than a wrapped one.
        let is_wrapped =
            is_indented || !content.starts_with(|c: char| c.is_uppercase() || c == '#');
        is_fenced ^= is_fence;
        match blocks.last_mut() {
            Some((Opening::Code, code)) if is_code => code.extend(["\n", line]),
            _ if is_code => blocks.push((Opening::Code, line.to_owned())),
            _ if content.is_empty() => {}
            _ if let Some(item) = list_item(content) => {
                blocks.push((Opening::ListItem, item.to_owned()))
            }
            Some((_, open)) if is_open && is_wrapped => open.extend([" ", content]),
            _ if content.starts_with("# ") || content.starts_with("##") => {
                let heading = content.trim_matches(['#', ' ', ':']);
                blocks.push((Opening::Paragraph, format!("{heading}:")));
            }
            _ => blocks.push((Opening::Paragraph, content.to_owned())),
        }
        is_open = !is_code && !content.is_empty() && !content.starts_with('#');
    }
    blocks
}

fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.split_once([' ', '\t'])?;
    let is_number =
        marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    let item = item.trim_start();
    let unboxed = ["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| item.strip_prefix(checkbox));
    (is_number || matches!(marker, "-" | "*" | "+" | "•"))
        .then(|| unboxed.unwrap_or(item).trim_start())
}

fn split_block(block: &str, first_opening: Opening, clauses: &mut Vec<Clause>) {
    let words = words(block);
    let is_in_list = first_opening == Opening::ListItem;
    let (mut start, mut opening, mut is_conditional) = (0, first_opening, false);
    let mut cut = |range: std::ops::Range<usize>, opening| {
        let text = join(&words[range]);
        clauses.extend((!text.is_empty()).then_some(Clause { opening, text, is_in_list }));
    };
    for (at, word) in words.iter().enumerate() {
        is_conditional |= word.is_any(&["if", "when", "unless"]);
        let is_sequel = at == start && word.is_any(&["afterwards", "finally", "lastly"]);
        if is_sequel || word.is_any(&["then"]) && !is_conditional {
            cut(start..at, opening);
            (start, opening) = (at + 1, Opening::Then);
        } else if word.0.ends_with(';') || word.ends_sentence() {
            cut(start..at + 1, opening);
            opening = if word.0.ends_with(';') { Opening::Semicolon } else { Opening::Sentence };
            (start, is_conditional) = (at + 1, false);
        }
    }
    cut(start..words.len(), opening);
}
