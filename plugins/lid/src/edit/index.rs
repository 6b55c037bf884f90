//! Changes the index in place, keeping comments, order and style.
//!
//! Each change is made twice: in yaml-edit's lossless tree, and in a plain tree of what is meant.
//! The new text counts only if a strict parser reads it as the latter.

use std::str::FromStr;
use std::sync::Arc;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use yaml_edit::{Mapping, Sequence, YamlFile, YamlNode};

use super::flow_list::FlowList;
use super::{Plan, read_text};
use crate::error::{Error, Result};
use crate::format::Problem;
use crate::format::index::{ID_KEYS, Index, SECTIONS, listed_id};
use crate::format::paths::INDEX;
use crate::format::text::BOM;
use crate::format::yaml::{self, Node, Value, scalar};
use crate::project::Project;
use crate::project::scan::Scan;

pub struct IndexEdit {
    before: String,
    file: YamlFile,
    meant: Node,
}

/// Where a segment stands: the entry of the root that holds it, and its position there.
type Place = (usize, usize);

fn unusual(what: &str) -> Error {
    Error::Yaml(format!("{what} is written in a way that cannot be edited safely"))
}

impl IndexEdit {
    pub fn open(project: &Project) -> Result<Self> {
        if project.index.is_inferred {
            return Err(Error::NoIndex);
        }
        let (before, index) = (read_text(&project.root, INDEX)?, &project.index);
        if before != index.source {
            return Err(Error::Conflict(INDEX.into()));
        }
        if let Some(Problem { value, line }) = &index.yaml_fault {
            return Err(Error::Yaml(format!("line {line} has {value}")));
        }
        let file = YamlFile::from_str(before.trim_start_matches(BOM))
            .map_err(|error| Error::Yaml(error.to_string()))?;
        Ok(Self { before, file, meant: index.tree.clone() })
    }

    /// Adds the new text to the plan, and gives the index as it will be.
    pub fn finish(self, plan: &mut Plan) -> Result<Arc<Index>> {
        let bom = &self.before[..self.before.len() - self.before.trim_start_matches(BOM).len()];
        let after = keep_surroundings(&self.before, &format!("{bom}{}", self.file));
        let scan = Scan::whole(INDEX, after.as_bytes());
        let index = scan.index.clone().and_then(Result::ok);
        let index = index.filter(|index| index.yaml_fault.is_none() && index.tree == self.meant);
        plan.replace_scanned(INDEX, self.before.into(), after.into(), scan);
        index.ok_or_else(|| unusual("what this edit touches, perhaps an anchor,"))
    }

    /// Adds a segment after the others, in their shape.
    pub fn add_segment(&mut self, id: &str, fields: &[(&str, &str)]) -> Result<()> {
        let (Some(top), Value::Map(entries)) = (self.top(), &mut self.meant.value) else {
            return Err(Error::Yaml("it holds no keys, not even `arrows:`".into()));
        };
        let at = entries.iter().position(|(key, _)| SECTIONS.iter().any(|name| key.is_key(name)));
        let at = at.unwrap_or_else(|| {
            entries.push((Value::Text(SECTIONS[0].into()).into(), Node::default()));
            entries.len() - 1
        });
        let (key, section) = &mut entries[at];
        let key = key.text().unwrap_or_default();
        let mut lines: Vec<_> =
            fields.iter().map(|(key, value)| format!("{key}: {}\n", scalar(value))).collect();
        match &mut section.value {
            Value::List(items) if !items.is_empty() => {
                let id_key =
                    ID_KEYS.into_iter().find(|key| items[0].get(key).is_some()).unwrap_or("id");
                lines.insert(0, format!("{id_key}: {}\n", scalar(id)));
                let (node, meant) = snippet(&lines.concat())?;
                top.get_sequence(key).ok_or_else(|| unusual(key))?.push(node);
                items.push(meant);
            }
            Value::Map(segments) if !segments.is_empty() => {
                let ((name, meant_name), (node, meant)) =
                    (snippet(&scalar(id))?, snippet(&lines.concat())?);
                top.get_mapping(key).ok_or_else(|| unusual(key))?.set(name, node);
                segments.push((meant_name, meant));
            }
            _ => {
                let (node, meant) = snippet(&format!("{}:\n  {}", scalar(id), lines.join("  ")))?;
                top.set(key, node);
                *section = meant;
            }
        }
        Ok(())
    }

    /// The texts that a segment's key holds now.
    pub fn list(&mut self, id: &str, key: &str) -> Result<Vec<String>> {
        let place = self.place(id)?;
        let items = self.body(place).get(key).map_or(&[][..], Node::items);
        Ok(items.iter().filter_map(Node::text).map(Into::into).collect())
    }

    pub fn set_text(&mut self, id: &str, key: &str, text: &str) -> Result<()> {
        self.set(id, key, &scalar(text))
    }

    /// Keeps the list's style, and the comments beside the items that stay.
    pub fn set_list(&mut self, id: &str, key: &str, wanted: &[String]) -> Result<()> {
        let (place, old) = (self.place(id)?, self.list(id, key)?);
        let spelt = spelling(self.body(place), key);
        let sequence = self.mapping(place).and_then(|mapping| mapping.get_sequence(spelt.as_str()));
        let flow =
            format!("[{}]", wanted.iter().map(|item| scalar(item)).collect::<Vec<_>>().join(", "));
        let is_spread =
            |list: &Sequence| list.is_flow_style() && list.to_string().trim().contains('\n');
        let is_editable =
            |list: &Sequence| list.len() == old.len() && (!wanted.is_empty() || is_spread(list));
        let Some(sequence) = sequence.filter(is_editable) else { return self.set(id, key, &flow) };
        let mut spread = is_spread(&sequence)
            .then(|| FlowList::new(self.file.to_string(), sequence.byte_range().start as usize));
        // From the back, so that positions hold, and new items first, as an empty list loses its style.
        for op in capture_diff_slices(Algorithm::Myers, &old, wanted).iter().rev() {
            let (DiffTag::Delete | DiffTag::Insert | DiffTag::Replace, removed, added) =
                op.as_tag_tuple()
            else {
                continue;
            };
            for (at, item) in (removed.end..).zip(&wanted[added]) {
                match &mut spread {
                    Some(list) => list.insert(at, &scalar(item)),
                    None => sequence.insert(at, snippet(&scalar(item))?.0),
                }
            }
            removed.rev().for_each(|at| match &mut spread {
                Some(list) => list.remove(at),
                None => drop(sequence.remove(at)),
            });
        }
        if let Some(list) = spread {
            self.file = YamlFile::from_str(&list.into_source()).map_err(|_| unusual(key))?;
        }
        put(self.body(place), &spelt, snippet(&flow)?.1);
        Ok(())
    }

    pub fn remove(&mut self, id: &str, key: &str) -> Result<()> {
        let place = self.place(id)?;
        let spelt = spelling(self.body(place), key);
        if let Some(mapping) = self.mapping(place) {
            mapping.remove(spelt.as_str());
        }
        if let Value::Map(entries) = &mut self.body(place).value {
            entries.retain(|(name, _)| name.text() != Some(&spelt));
        }
        // What a merged map supplies cannot be removed, only overridden.
        match self.body(place).get(key) {
            Some(_) => self.set(id, key, "null"),
            None => Ok(()),
        }
    }

    /// Sets a key to a value that is given as YAML.
    fn set(&mut self, id: &str, key: &str, source: &str) -> Result<()> {
        let (place, (node, meant)) = (self.place(id)?, snippet(source)?);
        if self.body(place).get(key) == Some(&meant) {
            return Ok(());
        }
        let spelt = spelling(self.body(place), key);
        match self.mapping(place) {
            Some(mapping) => mapping.set(spelt.as_str(), node),
            None if self.body(place).value == Value::Null => {
                let entry = self
                    .section(place)
                    .and_then(|section| section.as_mapping()?.entries().nth(place.1));
                entry
                    .ok_or_else(|| unusual(id))?
                    .set_value(snippet(&format!("{key}: {source}\n"))?.0, false);
            }
            None => return Err(unusual(id)),
        }
        put(self.body(place), &spelt, meant);
        Ok(())
    }

    fn place(&self, id: &str) -> Result<Place> {
        let sections = self.meant.entries().iter().enumerate();
        let mut sections =
            sections.filter(|(_, (key, _))| SECTIONS.iter().any(|name| key.is_key(name)));
        let found = sections.find_map(|(at, (_, section))| match &section.value {
            Value::Map(entries) => {
                Some((at, entries.iter().position(|(key, _)| key.text() == Some(id))?))
            }
            Value::List(items) => {
                Some((at, items.iter().position(|item| listed_id(item) == Some(id))?))
            }
            _ => None,
        });
        found.ok_or_else(|| Error::Conflict(INDEX.into()))
    }

    fn body(&mut self, (section, at): Place) -> &mut Node {
        child(child(&mut self.meant, section), at)
    }

    fn top(&self) -> Option<Mapping> {
        self.file.document()?.as_mapping()
    }

    fn section(&self, (section, _): Place) -> Option<YamlNode> {
        self.top()?.entries().nth(section)?.value_node()
    }

    fn mapping(&self, place: Place) -> Option<Mapping> {
        let section = self.section(place)?;
        let body = match section.as_mapping() {
            Some(segments) => segments.entries().nth(place.1)?.value_node()?,
            None => section.get_item(place.1)?,
        };
        body.as_mapping().cloned()
    }
}

/// yaml-edit drops the blank lines after a `|` or `>` scalar with it, and puts a new entry between
/// the last one and the comments that are indented under that.
fn keep_surroundings(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let (mut kept, mut inserted) = (Vec::with_capacity(new.len()), &[][..]);
    for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = op.as_tag_tuple();
        let (removed, added) = (&old[removed], &new[added]);
        let is_note = |line: &&&str| {
            inserted.first().is_some_and(|&first| indent(line) > indent(first))
                && line.trim_start().starts_with('#')
                && line.ends_with('\n')
        };
        let (notes, rest) = added.split_at(added.iter().take_while(is_note).count());
        kept.splice(
            kept.len() - inserted.len()..kept.len() - inserted.len(),
            notes.iter().copied(),
        );
        kept.extend(rest);
        inserted = if tag == DiffTag::Insert { rest } else { &[] };
        if tag != DiffTag::Equal {
            let blanks = removed.iter().rev().take_while(|line| line.trim().is_empty()).count();
            kept.extend(&removed[removed.len() - blanks..]);
        }
    }
    kept.concat()
}

fn child(node: &mut Node, at: usize) -> &mut Node {
    match &mut node.value {
        Value::Map(entries) => &mut entries[at].1,
        Value::List(items) => &mut items[at],
        _ => unreachable!("a place is only ever found in a map or a list"),
    }
}

/// A key as this segment spells it.
fn spelling(body: &Node, key: &str) -> String {
    let own = body.entries().iter().find(|(name, _)| name.is_key(key));
    own.and_then(|(name, _)| name.text()).unwrap_or(key).into()
}

fn put(body: &mut Node, key: &str, value: Node) {
    let mut entries = body.entries().to_vec();
    match entries.iter_mut().find(|(name, _)| name.text() == Some(key)) {
        Some((_, old)) => *old = value,
        None => entries.push((Value::Text(key.into()).into(), value)),
    }
    body.value = Value::Map(entries);
}

/// A value in both trees. Going through its source is what chooses its style.
fn snippet(source: &str) -> Result<(YamlNode, Node)> {
    let indented = source.trim_end().replace('\n', "\n  ");
    let wrapped =
        format!("value:{}{indented}\n", if source.ends_with('\n') { "\n  " } else { " " });
    let node = YamlFile::from_str(&wrapped).ok().and_then(|file| file.document()?.get("value"));
    node.zip(yaml::parse_strictly(source).ok()).ok_or_else(|| unusual("the new value"))
}
