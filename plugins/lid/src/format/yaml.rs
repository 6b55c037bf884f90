//! A YAML tree that keeps lines, and scalars as text: a commit hash can look like a number.

use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::Problem;
use super::text::{BOM, lines};

const MAX_DEPTH: usize = 64;
/// The bytes that aliases may expand to.
const MAX_EXPANSION: usize = 16 << 20;
/// How many bytes may be parsed in all while looking for the lines that break a file.
const REPAIR_BUDGET: usize = 8 << 20;
const MAX_BROKEN_LINES: usize = 10;
/// An unclosed quote or bracket is noticed this many lines after it opens, or fewer.
const LOOK_BACK: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub line: u32,
    pub value: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

/// Nodes are equal wherever they stand.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { line: 0, value }
    }
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list. Any other value is a list of one, and null a list of none.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Looks a key up, here and then in merged maps (`<<`).
    pub fn get(&self, key: &str) -> Option<&Node> {
        let own = self.entries().iter().find(|(name, _)| name.is_key(key));
        own.map(|(_, value)| value).or_else(|| {
            let (_, merged) = self.entries().iter().find(|(name, _)| name.text() == Some("<<"))?;
            merged.items().iter().find_map(|map| map.get(key))
        })
    }

    /// `blockedBy`, `blockedby` and `blocked_by` are one key.
    pub fn is_key(&self, key: &str) -> bool {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        self.text().is_some_and(|own| letters(own).eq(letters(key)))
    }

    fn depth(&self) -> usize {
        let inner = match &self.value {
            Value::List(items) => items.iter().map(Self::depth).max(),
            Value::Map(entries) => entries.iter().map(|(k, v)| k.depth().max(v.depth())).max(),
            _ => return 0,
        };
        1 + inner.unwrap_or(0)
    }

    fn size(&self) -> usize {
        size_of::<Self>()
            + match &self.value {
                Value::Null => 0,
                Value::Text(text) => text.len(),
                Value::List(items) => items.iter().map(Self::size).sum(),
                Value::Map(entries) => entries.iter().map(|(k, v)| k.size() + v.size()).sum(),
            }
    }
}

/// Parses valid YAML with no key twice.
pub fn parse_strictly(text: &str) -> Result<Node, Problem> {
    let (node, problems) = parse(text)?;
    problems.into_iter().next().map_or(Ok(node), Err)
}

/// Parses what it can. A line that breaks the syntax is left out and reported.
pub fn parse_leniently(text: &str) -> Result<(Node, Vec<Problem>), Problem> {
    let first = match parse(text) {
        Ok(parsed) => return Ok(parsed),
        Err(problem) => problem,
    };
    let mut kept: Vec<_> = lines(text).iter().map(|line| line.text).collect();
    let (mut error, mut broken) = (first.clone(), Vec::new());
    let mut attempts = REPAIR_BUDGET / text.len().max(1);
    while broken.len() < MAX_BROKEN_LINES {
        // The culprit is the line without which the parser gets furthest.
        let mut best: Option<(usize, Problem)> = None;
        let noticed = (error.line as usize).min(kept.len());
        for suspect in (noticed.saturating_sub(LOOK_BACK)..noticed).rev() {
            attempts = attempts.checked_sub(1).ok_or_else(|| first.clone())?;
            let line = std::mem::take(&mut kept[suspect]);
            match parse(&kept.join("\n")) {
                Ok((node, problems)) => {
                    broken.push(Problem::new(error.value, suspect as u32 + 1));
                    broken.extend(problems);
                    return Ok((node, broken));
                }
                Err(next) if next.line > best.as_ref().map_or(error.line, |best| best.1.line) => {
                    best = Some((suspect, next));
                }
                Err(_) => {}
            }
            kept[suspect] = line;
        }
        let Some((culprit, next)) = best else { break };
        kept[culprit] = "";
        broken.push(Problem::new(std::mem::replace(&mut error, next).value, culprit as u32 + 1));
    }
    Err(first)
}

/// Gives the first document, and the problems that do not stop a reader.
fn parse(text: &str) -> Result<(Node, Vec<Problem>), Problem> {
    let mut open: Vec<(u32, usize, Vec<Node>)> = Vec::new();
    let mut anchors: FxHashMap<usize, Node> = FxHashMap::default();
    let (mut root, mut problems, mut expansion) = (None, Vec::new(), 0);
    for event in Parser::new_from_str(text.trim_start_matches(BOM)) {
        let (event, span) = event.map_err(|error| {
            Problem::new(format!("invalid YAML ({})", error.info()), error.marker().line() as u32)
        })?;
        let line = span.start.line() as u32;
        let too_deep = || Problem::new(format!("nesting deeper than {MAX_DEPTH}"), line);
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let is_null = style == ScalarStyle::Plain
                    && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let value = if is_null { Value::Null } else { Value::Text(text.into_owned()) };
                (Node { line, value }, anchor)
            }
            Event::Alias(anchor) => {
                let node = anchors.get(&anchor).cloned().unwrap_or_default();
                if open.len() + node.depth() > MAX_DEPTH {
                    return Err(too_deep());
                }
                expansion += node.size();
                (Node { line, ..node }, 0)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() == MAX_DEPTH {
                    return Err(too_deep());
                }
                open.push((line, anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some((line, anchor, nodes)) = open.pop() else { continue };
                let value = match event {
                    Event::SequenceEnd => Value::List(nodes),
                    _ => Value::Map(pair_up(nodes, &mut problems)),
                };
                (Node { line, value }, anchor)
            }
            _ => continue,
        };
        if anchor != 0 {
            expansion += node.size();
            anchors.insert(anchor, node.clone());
        }
        if expansion > MAX_EXPANSION {
            return Err(Problem::new("aliases that expand to more than 16 MiB", line));
        }
        match open.last_mut() {
            Some((.., nodes)) => nodes.push(node),
            None if root.is_none() => root = Some(node),
            None if node.value == Value::Null => {}
            None => problems.push(Problem::new("a second YAML document", node.line)),
        }
    }
    Ok((root.unwrap_or_default(), problems))
}

/// Makes entries of alternating keys and values. Of two equal keys, the first holds.
fn pair_up(nodes: Vec<Node>, problems: &mut Vec<Problem>) -> Vec<(Node, Node)> {
    let mut seen = FxHashSet::default();
    let are_new: Vec<_> =
        nodes.iter().step_by(2).map(|key| key.text().is_none_or(|key| seen.insert(key))).collect();
    let mut nodes = nodes.into_iter();
    let pairs = std::iter::from_fn(|| nodes.next().zip(nodes.next()));
    let mut entries = Vec::with_capacity(are_new.len());
    for ((key, value), is_new) in pairs.zip(are_new) {
        match key.text().filter(|_| !is_new) {
            Some(name) => {
                problems.push(Problem::new(format!("a second `{name:.80}` key"), key.line))
            }
            None => entries.push((key, value)),
        }
    }
    entries
}

/// Text as YAML: bare if every parser reads that as the same text, else in double quotes.
pub fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = (text.starts_with(|c: char| c.is_ascii_alphabetic()) || text.starts_with("../"))
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain {
        text.into()
    } else {
        yaml_edit::ScalarValue::double_quoted(text).to_yaml_string()
    }
}
