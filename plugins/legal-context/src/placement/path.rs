//! The way from the top of a document to a slot, for reading and for writing.

use crate::json::{Json, Object};

/// The member that tells the entries of a tagged array apart.
pub const TAG_KEY: &str = "type";

pub struct Path {
    /// The way to the object that holds the slot.
    steps: Vec<Step>,
    leaf: Key,
    /// As results spell it.
    name: String,
}

enum Step {
    Member(Key),
    /// The first item of an array.
    Item,
    /// The first item whose [`TAG_KEY`] is this.
    Tagged(String),
}

#[derive(Clone, Copy)]
struct Key {
    name: &'static str,
    spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Exact,
    AnyCase,
    /// Behind anybody's namespace and a dot.
    Namespaced,
}

/// A write would have to destroy, or invent, more than the slot's own holder.
pub struct Blocked;

impl Path {
    /// Reads a dotted path, in which `0` is the first item of an array.
    pub fn dotted(name: &'static str) -> Self {
        let (way, leaf) = name.rsplit_once('.').unwrap_or(("", name));
        let step = |key| if key == "0" { Step::Item } else { Step::Member(Key::exact(key)) };
        Self {
            steps: way.split_terminator('.').map(step).collect(),
            leaf: Key::exact(leaf),
            name: name.into(),
        }
    }

    /// As [`Self::dotted`], with the last key matched in any letter case.
    pub fn header(name: &'static str) -> Self {
        let mut path = Self::dotted(name);
        path.leaf.spelling = Spelling::AnyCase;
        path
    }

    /// Leads to the first member of the top-level `object` that is called `NAMESPACE.name`.
    pub fn namespaced(object: &'static str, name: &'static str) -> Self {
        Self {
            steps: vec![Step::Member(Key::exact(object))],
            leaf: Key { name, spelling: Spelling::Namespaced },
            name: format!("{object}.*.{name}"),
        }
    }

    /// Leads to `member` of the first entry of the top-level `array` that bears `tag`.
    pub fn tagged(array: &'static str, tag: &str, member: &'static str) -> Self {
        Self {
            steps: vec![Step::Member(Key::exact(array)), Step::Tagged(tag.into())],
            leaf: Key::exact(member),
            name: format!("{array}[{TAG_KEY}={tag}].{member}"),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Spells what [`Self::all`] takes.
    pub fn pattern(&self) -> String {
        self.name.replace(".0.", ".*.")
    }

    pub fn holder_name(&self) -> &str {
        self.name[..self.name.len() - self.leaf.name.len()].trim_end_matches('.')
    }

    pub fn leaf(&self) -> &'static str {
        self.leaf.name
    }

    pub fn tag(&self) -> Option<&str> {
        if let Some(Step::Tagged(tag)) = self.steps.last() { Some(tag) } else { None }
    }

    pub fn container(&self) -> &'static str {
        match self.tag() {
            Some(_) => "tagged-array",
            None if self.leaf.spelling == Spelling::AnyCase => "header-map",
            None => "object-path",
        }
    }

    /// Takes the first match at each step. A value of the wrong shape on the way means absent.
    pub fn first<'d, 'a>(&self, document: &'d Json<'a>) -> Option<&'d Json<'a>> {
        let holder =
            self.steps.iter().try_fold(document, |node, step| step.matches(node).next())?;
        self.leaf.matches(holder).next()
    }

    /// Takes every match at each step: all spellings of a header, all entries with the tag, all
    /// items of an array.
    pub fn all<'d, 'a>(&self, document: &'d Json<'a>) -> Vec<&'d Json<'a>> {
        let holders = self.steps.iter().fold(vec![document], |nodes, step| {
            nodes.into_iter().flat_map(|node| step.matches(node)).collect()
        });
        holders.into_iter().flat_map(|holder| self.leaf.matches(holder)).collect()
    }

    /// Returns a key on the way that its object has more than once.
    pub fn repeated_key(&self, document: &Json) -> Option<&'static str> {
        let mut node = document;
        for step in &self.steps {
            let next = step.matches(node).next()?;
            match step {
                Step::Member(key) if node.repeats(key.name) => return Some(key.name),
                Step::Tagged(_) if next.repeats(TAG_KEY) => return Some(TAG_KEY),
                _ => node = next,
            }
        }
        node.repeats(self.leaf.name).then_some(self.leaf.name)
    }

    /// Makes an empty object of a `null` at the first step.
    pub fn replace_null(&self, document: &mut Json) {
        if let Some(Ok(first)) = self.steps.first().map(|step| step.enter(document))
            && first.as_literal() == Some("null")
        {
            *first = Json::object([]);
        }
    }

    pub fn write<'a>(&self, document: &mut Json<'a>, value: Json<'a>) -> Result<(), Blocked> {
        *self.leaf.entry(self.holder(document)?) = value;
        Ok(())
    }

    /// Returns the object that holds the slot. Missing objects are made, and the holder itself
    /// replaces a value of another shape; anything above it must already fit. A new entry of a
    /// tagged array is returned empty, for the caller to fill in its own order.
    pub fn holder<'d, 'a>(
        &self,
        document: &'d mut Json<'a>,
    ) -> Result<&'d mut Object<'a>, Blocked> {
        let holder = self.steps.iter().try_fold(document, |node, step| step.enter(node))?;
        if !matches!(holder, Json::Object(_)) {
            *holder = Json::object([]);
        }
        if let Json::Object(object) = holder { Ok(object) } else { Err(Blocked) }
    }
}

impl Step {
    fn matches<'d, 'a>(&self, node: &'d Json<'a>) -> impl Iterator<Item = &'d Json<'a>> {
        let members = node
            .members()
            .iter()
            .filter(move |(name, _)| matches!(self, Self::Member(key) if key.is(name)));
        let items = node.items().iter().filter(move |item| match self {
            Self::Member(_) => false,
            Self::Item => true,
            Self::Tagged(tag) => bears(item, tag),
        });
        members.map(|(_, value)| value).chain(items)
    }

    fn enter<'d, 'a>(&self, node: &'d mut Json<'a>) -> Result<&'d mut Json<'a>, Blocked> {
        if matches!(self, Self::Tagged(_)) && !matches!(node, Json::Array(_)) {
            *node = Json::Array(Vec::new());
        }
        match (self, node) {
            (Self::Member(key), Json::Object(object)) => Ok(key.entry(object)),
            (Self::Item, Json::Array(items)) => items.first_mut().ok_or(Blocked),
            (Self::Tagged(tag), Json::Array(items)) => {
                let index = items.iter().position(|item| bears(item, tag)).unwrap_or_else(|| {
                    items.push(Json::object([]));
                    items.len() - 1
                });
                Ok(&mut items[index])
            }
            _ => Err(Blocked),
        }
    }
}

fn bears(item: &Json, tag: &str) -> bool {
    item.get_all(TAG_KEY).any(|value| value.as_str() == Some(tag))
}

impl Key {
    fn exact(name: &'static str) -> Self {
        Self { name, spelling: Spelling::Exact }
    }

    fn is(self, key: &str) -> bool {
        match self.spelling {
            Spelling::Exact => key == self.name,
            Spelling::AnyCase => key.eq_ignore_ascii_case(self.name),
            Spelling::Namespaced => key.rsplit_once('.').is_some_and(|(_, name)| name == self.name),
        }
    }

    fn matches<'d, 'a>(self, node: &'d Json<'a>) -> impl Iterator<Item = &'d Json<'a>> {
        node.members().iter().filter(move |(key, _)| self.is(key)).map(|(_, value)| value)
    }

    fn entry<'d, 'a>(self, object: &'d mut Object<'a>) -> &'d mut Json<'a> {
        object.entry(self.name, |key| self.is(key))
    }
}
