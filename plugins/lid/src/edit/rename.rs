//! Renames one spec ID, or every ID with a prefix, in specs, documents and citations.

use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr_iter, memmem};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::Plan;
use super::scaffold::check_prefix;
use super::specs::check_new_id;
use crate::error::{Error, Result};
use crate::format::citations::citing_lines;
use crate::format::id::{self, Group, Target};
use crate::format::paths::{self, INDEX};
use crate::project::Project;
use crate::project::root::MAX_FILE_BYTES;
use crate::project::scan::{Scan, is_searched};
use crate::project::workspace::View;

/// Gives the plan, and the places where code holds an old ID outside a citation. Those stay, since
/// there it can be data.
#[expect(clippy::disallowed_methods, reason = "it is written back, and a diff is redacted")]
pub fn rename(view: View, from: &str, to: &str) -> Result<(Plan, Vec<String>)> {
    let project = view.project;
    let renaming = Renaming::new(project, from, to)?;
    let files = project.files.scans.iter();
    let files = files.filter(|(path, scan)| renaming.may_bear_on(path, scan) && is_searched(path));
    let paths: Vec<_> = files.map(|(path, _)| path).collect();
    let opener = project.root.open()?;
    let rewrite = |buffer: &mut Vec<u8>, path: &'_ &Arc<str>| {
        let rewritten = match opener.raw_listed(path, MAX_FILE_BYTES, buffer) {
            Ok(bytes) if view.tree.contains(path) => Ok(renaming.rewrite(path, bytes)),
            _ => project.root.read(path).map(|bytes| renaming.rewrite(path, &bytes?)),
        };
        // A file that could never be searched is a finding already, and holds nothing that we know of.
        let is_known = || project.files.get(path).is_some_and(|scan| scan.fault.is_none());
        rewritten.transpose().filter(|rewritten| rewritten.is_ok() || is_known())
    };
    let rewritten = paths.par_iter().map_init(Vec::new, rewrite).flatten_iter();
    let (mut plan, mut left) = (Plan::default(), Vec::new());
    for Rewritten { path, before, after, kept_lines } in rewritten.collect::<Result<Vec<_>>>()? {
        left.extend(kept_lines.into_iter().map(|line| format!("{path}:{line}")));
        plan.replace(&path, before, after);
    }
    let (specs, files) = (renaming.renamed.len(), plan.changes.len());
    plan.action = format!("renamed {from} to {to} (specs: {specs}, files: {files})");
    Ok((plan, left))
}

fn is_document(path: &str) -> bool {
    path == INDEX || paths::markdown_stem(path).is_some()
}

struct Rewritten {
    path: String,
    before: Vec<u8>,
    after: Vec<u8>,
    /// Where an old ID stays.
    kept_lines: Vec<usize>,
}

struct Renaming<'a> {
    project: &'a Project,
    from: &'a str,
    to: &'a str,
    /// Finds `prefix: CART` and ``ID prefix: `CART` ``. `None` when one ID is renamed.
    declaration: Option<Regex>,
    /// The new IDs.
    renamed: Vec<String>,
}

impl<'a> Renaming<'a> {
    fn new(project: &'a Project, from: &'a str, to: &'a str) -> Result<Self> {
        if from == to {
            return Err(Error::Argument(
                "`from` and `to` are the same. Give the new name as `to`".into(),
            ));
        }
        let mut renaming = Self { project, from, to, declaration: None, renamed: Vec::new() };
        if project.specs.find(from).is_none() {
            let is_declared = |at| {
                project.prefix(at).is_some_and(|own| own == from || id::has_prefix(&own, from))
            };
            if !project.specs.ids().any(|id| id::has_prefix(id, from))
                && !(0..project.holdings.len()).any(is_declared)
            {
                project.spec(from)?;
            }
            check_prefix(to)?;
            let pattern = format!(
                r#"(?-u)(?i:prefix)["'* ]*[:|][ \t"'`*]*({})(?:[^A-Za-z0-9]|$)"#,
                regex::escape(from)
            );
            renaming.declaration =
                Some(Regex::new(&pattern).map_err(|error| Error::Argument(error.to_string()))?);
        }
        renaming.renamed = project.specs.ids().filter_map(|id| renaming.new_name(id)).collect();
        // An ID that is itself renamed makes room.
        let stays =
            |id: &&String| project.specs.find(id).is_none() || renaming.new_name(id).is_none();
        renaming.renamed.iter().filter(stays).try_for_each(|id| check_new_id(project, id))?;
        Ok(renaming)
    }

    fn new_name(&self, id: &str) -> Option<String> {
        let matches =
            id == self.from || (self.declaration.is_some() && id::has_prefix(id, self.from));
        matches.then(|| format!("{}{}", self.to, &id[self.from.len()..]))
    }

    /// The new name counts too: a range can come to cover the new ID without naming either.
    fn may_bear_on(&self, path: &str, scan: &Scan) -> bool {
        let holds = |part: fn(&str) -> &str| {
            [self.from, self.to].into_iter().any(|name| scan.ids.may_hold(part(name)))
        };
        match self.declaration {
            Some(_) => is_document(path) || holds(id::namespace),
            None => holds(id::stem),
        }
    }

    /// `None` for a file that the renaming does not bear on.
    fn rewrite(&self, path: &str, bytes: &[u8]) -> Option<Rewritten> {
        let namespaces = [self.from, self.to].map(id::namespace);
        if !namespaces.iter().any(|name| memmem::find(bytes, name.as_bytes()).is_some())
            || bytes.contains(&0)
        {
            return None;
        }
        let is_document = is_document(path);
        let citing = if is_document { Vec::new() } else { citing_lines(bytes) };
        let is_cited = |at: usize| {
            citing
                .get(citing.partition_point(|line| line.span.end <= at))
                .is_some_and(|line| line.span.start <= at)
        };
        let (mut edits, mut left): (Vec<(Range<usize>, String)>, _) = (Vec::new(), Vec::new());
        let (mut line, mut counted) = (1, 0);
        for group in id::groups(bytes) {
            let Some(new) = self.rewrite_group(bytes, &group) else { continue };
            if is_document || is_cited(group.span.start) {
                edits.push((group.span, new));
            } else {
                line += memchr_iter(b'\n', &bytes[counted..group.span.start]).count();
                counted = group.span.start;
                left.push(line);
            }
        }
        if let Some(declaration) = self.declaration.as_ref().filter(|_| is_document) {
            let declared = declaration.captures_iter(bytes).filter_map(|captures| captures.get(1));
            edits.extend(declared.map(|name| (name.range(), self.to.into())));
            // The sort is stable, so where a group starts too, the group holds.
            edits.sort_by_key(|(span, _)| span.start);
            edits.dedup_by_key(|(span, _)| span.start);
        }
        let (mut after, mut copied) = (Vec::with_capacity(bytes.len()), 0);
        for (span, new) in &edits {
            after.extend(bytes[copied..span.start].iter().chain(new.as_bytes()));
            copied = span.end;
        }
        after.extend(&bytes[copied..]);
        left.dedup();
        (!edits.is_empty() || !left.is_empty()).then(|| Rewritten {
            path: path.into(),
            before: bytes.into(),
            after,
            kept_lines: left,
        })
    }

    /// The group's new text, if it needs one. A range or a slash list keeps its form where that
    /// still names the same specs, and is otherwise spelt out.
    fn rewrite_group(&self, bytes: &[u8], group: &Group) -> Option<String> {
        let old = String::from_utf8_lossy(&bytes[group.span.clone()]);
        match &group.targets[..] {
            // Renaming the prefix `HTTP` is not about `HTTP-2`.
            [Target::Id(id)]
                if id::digits(id).len() < 3 && self.project.specs.find(id).is_none() =>
            {
                return None;
            }
            [Target::Id(id)] => return self.new_name(id),
            [Target::Prefix(prefix)] => {
                return self
                    .new_name(prefix)
                    .filter(|_| self.declaration.is_some())
                    .map(|new| new + "-*");
            }
            _ => {}
        }
        let stem = id::stem(group.targets[0].ends().next()?);
        let moves_whole = self.declaration.is_some() && self.new_name(stem).is_some();
        let new_stem = self.new_name(stem).filter(|_| moves_whole).unwrap_or_else(|| stem.into());

        let mut named = Vec::new();
        let mut gains = false;
        for target in &group.targets {
            let covered = self
                .project
                .specs
                .named_by(target)
                .into_iter()
                .map(|no| &*self.project.specs.get(no).id);
            let ends: Vec<_> = target.ends().collect();
            named.extend(
                ends.first().copied().into_iter().chain(covered).chain(ends.last().copied()),
            );
            if let Target::Range(first, last) = target {
                let falls_inside = |id: &str| {
                    id::stem(id) == new_stem
                        && (id::number(first)..=id::number(last)).contains(&id::number(id))
                };
                // Specs of other stems that come to lie in the range were never cited by it.
                gains |= match moves_whole {
                    true => self
                        .project
                        .specs
                        .ids()
                        .any(|id| falls_inside(id) && self.new_name(id).is_none()),
                    false => self.renamed.iter().any(|id| falls_inside(id)),
                };
            }
        }
        named.dedup();
        if !gains && moves_whole {
            return Some(old.replace(&format!("{stem}-"), &format!("{new_stem}-")));
        }
        let is_touched = gains || named.iter().any(|id| self.new_name(id).is_some());
        let names = named.into_iter().map(|id| self.new_name(id).unwrap_or_else(|| id.into()));
        is_touched.then(|| names.collect::<Vec<_>>().join(", "))
    }
}
