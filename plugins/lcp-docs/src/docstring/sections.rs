//! Splits a docstring into prose, parameters, results, exceptions and examples.

use rkyv::{Archive, Deserialize, Serialize};

use super::{dedent, indent, is_rule, one_line, summary, summary_lines, without_call_forms};

#[derive(Clone, Debug, Default, PartialEq, Archive, Serialize, Deserialize)]
pub struct Sections {
    pub summary: String,
    /// The prose that no other field holds.
    pub description: String,
    pub parameters: Vec<Item>,
    pub returns: Option<Item>,
    pub raises: Vec<Item>,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, Default, PartialEq, Archive, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub annotation: Option<String>,
    pub text: String,
}

#[derive(
    Clone, Debug, PartialEq, Archive, Serialize, Deserialize, serde::Serialize, serde::Deserialize,
)]
pub struct Example {
    pub code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Parameters,
    Returns,
    Raises,
    Examples,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// A title over a rule, with unindented content.
    NumPy,
    /// A title and a colon, with indented content.
    Google,
}

fn topic(title: &str) -> Topic {
    match title.to_ascii_lowercase().as_str() {
        "args" | "arguments" | "parameters" | "params" | "keyword args" | "keyword arguments"
        | "other parameters" => Topic::Parameters,
        "returns" | "return" | "yields" | "yield" => Topic::Returns,
        "raises" | "exceptions" => Topic::Raises,
        "example" | "examples" | "usage" => Topic::Examples,
        _ => Topic::Other,
    }
}

fn header(lines: &[&str], at: usize) -> Option<(Topic, Style)> {
    let title = lines[at].trim();
    if title.is_empty() || title.len() > 24 {
        return None;
    }
    if lines.get(at + 1).is_some_and(|next| is_rule(next))
        && (at > 0 || topic(title) != Topic::Other)
    {
        return Some((topic(title), Style::NumPy));
    }
    let topic = topic(title.strip_suffix(':')?.trim_matches([':', '*']));
    (topic != Topic::Other).then_some((topic, Style::Google))
}

/// Reads `:param int x: text` or `@param x: text` as its words and its text.
fn field(line: &str) -> Option<(Vec<&str>, &str)> {
    const FIELDS: &str = "param parameter arg argument key keyword type returns return rtype raises raise except exception yields";
    let (label, text) = line.strip_prefix([':', '@'])?.split_once(':')?;
    let words: Vec<_> = label.split_whitespace().collect();
    FIELDS.split(' ').any(|known| words.first() == Some(&known)).then_some((words, text))
}

pub fn starts_section(lines: &[&str], at: usize) -> bool {
    header(lines, at).is_some()
        || field(lines[at].trim()).is_some()
        || lines[at].trim().starts_with(">>>")
}

impl Sections {
    pub fn parse(doc: &str) -> Self {
        let doc = dedent(doc);
        let lines: Vec<_> = without_call_forms(&doc).lines().collect();
        let mut sections = Self { summary: summary(&doc), ..Self::default() };
        let (start, end) = summary_lines(&lines);
        let end = if sections.summary.ends_with('…') { start } else { end };
        let mut prose: Vec<_> =
            lines[..start].iter().copied().filter(|line| !is_rule(line)).collect();
        let mut at = end + usize::from(lines.get(end).is_some_and(|line| is_rule(line)));
        while at < lines.len() {
            let length = sections.read_section(&lines, at).unwrap_or_else(|| {
                prose.push(lines[at]);
                1
            });
            at += length;
        }
        prose.dedup_by(|a, b| a.is_empty() && b.is_empty());
        sections.description = prose.join("\n").trim().into();
        sections
    }

    /// Takes the section that starts at a line, if one does, and counts its lines.
    fn read_section(&mut self, lines: &[&str], at: usize) -> Option<usize> {
        let margin = indent(lines[at]);
        let deeper = |from: usize| {
            lines[from..].iter().take_while(|line| line.is_empty() || indent(line) > margin).count()
        };
        if let Some((words, text)) = field(lines[at].trim()) {
            let length = deeper(at + 1);
            self.add_field(
                &words,
                one_line(&format!("{text} {}", lines[at + 1..][..length].join(" "))),
            );
            return Some(1 + length);
        }
        if lines[at].starts_with(">>>") {
            let length = lines[at..].iter().take_while(|line| !line.is_empty()).count();
            self.add_examples(&lines[at..at + length]);
            return Some(length);
        }
        let (topic, style) = header(lines, at).filter(|(topic, _)| *topic != Topic::Other)?;
        let start = at + if style == Style::NumPy { 2 } else { 1 };
        let length = match style {
            Style::NumPy => (start..lines.len())
                .take_while(|&at| !matches!(header(lines, at), Some((_, Style::NumPy))))
                .count(),
            Style::Google => Some(deeper(start))
                .filter(|&length| lines[start..][..length].iter().any(|line| !line.is_empty()))?,
        };
        let body = &lines[start..start + length];
        match topic {
            Topic::Parameters => self
                .parameters
                .extend(items(body).flat_map(|(head, text)| parameters(head, &text, style))),
            Topic::Returns => self.add_returns(body, style),
            Topic::Raises => self.raises.extend(items(body).map(|(head, text)| {
                let (name, first) = head.split_once(": ").unwrap_or((head, ""));
                Item {
                    name: name.trim_matches([':', ' ']).into(),
                    annotation: None,
                    text: one_line(&format!("{first} {text}")),
                }
            })),
            Topic::Examples | Topic::Other => self.add_examples(body),
        }
        Some(start - at + length)
    }

    fn add_field(&mut self, words: &[&str], text: String) {
        let name = words[1..].last().map_or("", |name| name.trim_start_matches(['*', '\\']));
        match words[0] {
            "returns" | "return" | "yields" => self.returns.get_or_insert_default().text = text,
            "rtype" => self.returns.get_or_insert_default().annotation = Some(text),
            "raises" | "raise" | "except" | "exception" => {
                self.raises.push(Item { name: name.into(), annotation: None, text })
            }
            label => {
                let known = self.parameters.iter().rposition(|item| item.name == name);
                let at = known.unwrap_or_else(|| {
                    self.parameters.push(Item { name: name.into(), ..Item::default() });
                    self.parameters.len() - 1
                });
                let item = &mut self.parameters[at];
                if label == "type" {
                    item.annotation = Some(text);
                } else {
                    item.text = text;
                    if words.len() > 2 {
                        item.annotation = Some(words[1..words.len() - 1].join(" "));
                    }
                }
            }
        }
    }

    fn add_returns(&mut self, body: &[&str], style: Style) {
        let whole = one_line(&body.join(" "));
        let (annotation, text) = match (style, &items(body).collect::<Vec<_>>()[..]) {
            (Style::NumPy, [(head, text)]) => (
                Some(head.split_once(" : ").map_or(*head, |(_, kind)| kind).to_owned()),
                text.clone(),
            ),
            (Style::NumPy, _) => (None, whole),
            (Style::Google, _) => match whole.split_once(": ") {
                Some((kind, text))
                    if !kind.replace(", ", ",").replace(" | ", "|").contains(' ') =>
                {
                    (Some(kind.to_owned()), text.to_owned())
                }
                _ => (None, whole),
            },
        };
        self.returns = Some(Item { name: String::new(), annotation, text });
    }

    /// Makes an example of each run of doctest paragraphs, described by the prose before it.
    /// A section without prompts is one example.
    fn add_examples(&mut self, body: &[&str]) {
        let text = dedent(&format!("\n{}", body.join("\n")));
        if !text.contains(">>>") {
            let code: Vec<_> =
                text.lines().filter(|line| !line.trim().starts_with("```")).collect();
            self.examples.extend(
                (!text.is_empty()).then(|| Example { code: code.join("\n"), description: None }),
            );
            return;
        }
        let first = self.examples.len();
        let mut prose = String::new();
        for paragraph in text.split("\n\n") {
            let prompt = paragraph
                .find(">>>")
                .map(|at| paragraph[..at].rfind('\n').map_or(0, |line| line + 1));
            let (before, code) = paragraph.split_at(prompt.unwrap_or(paragraph.len()));
            prose.extend([" ", before]);
            if code.is_empty() {
                continue;
            }
            let code = dedent(&format!("\n{code}"));
            let description =
                Some(one_line(&std::mem::take(&mut prose))).filter(|text| !text.is_empty());
            match self.examples[first..].last_mut() {
                Some(last) if description.is_none() => last.code.extend(["\n\n", &code]),
                _ => self.examples.push(Example { code, description }),
            }
        }
        if let Some(last) = self.examples.last_mut().filter(|_| !prose.trim().is_empty()) {
            last.description =
                Some(one_line(&(last.description.take().unwrap_or_default() + &prose)));
        }
    }
}

/// Yields each least-indented line with the text under it.
fn items<'a>(body: &[&'a str]) -> impl Iterator<Item = (&'a str, String)> {
    let margin =
        body.iter().filter(|line| !line.is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    let groups = body.chunk_by(move |_, next| next.is_empty() || indent(next) > margin);
    groups
        .filter(|group| !group[0].is_empty())
        .map(|group| (group[0].trim(), one_line(&group[1..].join(" "))))
}

/// Reads NumPy's `a, b : type` or Google's `a (type): text`.
fn parameters(head: &str, text: &str, style: Style) -> Vec<Item> {
    let (names, annotation, first) = match (style, head.split_once(':').unwrap_or((head, ""))) {
        (Style::NumPy, (names, annotation)) => (names, annotation, ""),
        (Style::Google, (label, first)) => match head
            .split_once('(')
            .filter(|_| label.contains('('))
        {
            Some((name, rest)) => {
                let (annotation, first) =
                    rest.split_once("):").or_else(|| rest.rsplit_once(')')).unwrap_or((rest, ""));
                (name, annotation, first)
            }
            None => (label, "", first),
        },
    };
    let item = |name: &str| Item {
        name: name.trim_matches(['*', '\\', '`', ' ', '-']).into(),
        annotation: Some(annotation.trim().to_owned()).filter(|annotation| !annotation.is_empty()),
        text: one_line(&format!("{first} {text}")),
    };
    names.split(',').map(item).collect()
}
