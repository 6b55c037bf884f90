//! Checks written code against the installed libraries, without running it.
//!
//! `uses` turns each file into chains of names and calls. All chains advance together, one name a
//! round, so that each library is asked one batch of questions in each round. A chain ends in
//! silence wherever something is not certain.

mod calls;
mod chain;
mod files;
mod guards;
mod scopes;
mod systems;
mod uses;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chain::{Action, Step};
pub use files::Files;
use rustc_hash::FxHashMap;
use serde::Serialize;
use uses::Uses;

use crate::environment::Project;
use crate::failure::Failure;
use crate::job::Job;
use crate::library::{Kind, Library, SymbolId};
use crate::lookup::{Found, Miss, look_up, suggest};
use crate::names::{as_path, is_identifier, is_within, last_part, top_level};
use crate::shelf::{Loaded, Shelf};

/// Their classes, such as `Any` and `Mapping`, stand for others.
const ABSTRACT_MODULES: &str =
    "_collections_abc abc builtins collections.abc enum types typing typing_extensions";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    MissingModule,
    MissingName,
    UnknownKeyword,
    MissingArgument,
    Deprecated,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Fault {
    kind: FindingKind,
    message: String,
    suggestions: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    #[serde(skip_serializing_if = "String::is_empty")]
    path: String,
    line: u32,
    #[serde(flatten)]
    fault: Fault,
}

#[derive(Default)]
pub struct Report {
    pub findings: BTreeSet<Finding>,
    /// What could not be checked, and why.
    pub skipped: BTreeSet<String>,
}

/// How far a chain has been followed.
struct Cursor<'a> {
    path: &'a str,
    uses: &'a Uses,
    /// The first is the step that leads to `id`.
    steps: &'a [Step],
    library: Loaded,
    id: String,
    /// The class, if `id` is a member of one of its instances.
    owner: Option<String>,
}

struct Checker<'a> {
    shelf: &'a Shelf,
    project: &'a Project,
    job: &'a Job<'a>,
    libraries: Vec<Loaded>,
    failures: FxHashMap<String, Failure>,
    answers: FxHashMap<(String, String), Rc<Result<Found, Miss>>>,
    own_modules: Option<rustc_hash::FxHashSet<String>>,
    report: Report,
}

/// Checks sources, each given with its path in the project.
pub fn check(
    sources: impl Iterator<Item = (String, Result<String, String>)>,
    shelf: &Shelf,
    project: &Project,
    job: &Job,
) -> Report {
    let mut checker = Checker {
        shelf,
        project,
        job,
        libraries: Vec::new(),
        failures: FxHashMap::default(),
        answers: FxHashMap::default(),
        own_modules: None,
        report: Report::default(),
    };
    let environment = shelf.resolver.environment(project);
    let layout = environment.and_then(|it| shelf.resolver.layout(&it, project, job));
    let python_version = layout.map(|layout| layout.version_numbers()).unwrap_or_default();
    let mut files = Vec::new();
    for (path, source) in sources.take_while(|_| !job.is_cancelled()) {
        match source.and_then(|source| uses::collect(&source, &python_version)) {
            Ok(uses) => files.push((path, uses)),
            Err(why) => _ = checker.report.skipped.insert(format!("{path} ({why})").trim().into()),
        }
    }
    let mut cursors: Vec<_> =
        files.iter().flat_map(|(path, uses)| checker.start(path, uses)).collect();
    while !cursors.is_empty() && !job.is_cancelled() {
        checker.ask(&cursors);
        cursors = cursors.into_iter().filter_map(|cursor| checker.advance(cursor)).collect();
    }
    checker.report
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Checker<'_> {
    fn start<'a>(&mut self, path: &'a str, uses: &'a Uses) -> Vec<Cursor<'a>> {
        let mut is_own = FxHashMap::default();
        let mut cursors = Vec::new();
        for chain in uses.chains.iter().filter(|it| it.steps.iter().any(|step| step.line.is_some()))
        {
            let Step { action: Action::Import(module), line } = &chain.steps[0] else { continue };
            let (top, root) = (top_level(module), self.project.root.as_deref());
            if *is_own
                .entry(top)
                .or_insert_with(|| root.is_some_and(|root| files::is_near(root, path, top)))
            {
                continue;
            }
            match self.library(module) {
                Ok(library) => {
                    let (steps, id) = (&chain.steps[..], format!("{module}:"));
                    cursors.push(Cursor { path, uses, steps, library, id, owner: None });
                }
                Err(failure) if failure.is_not_installed() => {
                    if line.is_some() && uses.required.contains(top) && !self.may_be_elsewhere(top)
                    {
                        let message = format!("`{top}` is not installed.");
                        let near = failure.extra.get("suggestion").and_then(|it| it.as_str());
                        let suggestions = Vec::from_iter(near.map(str::to_owned));
                        self.note(
                            path,
                            *line,
                            Fault { kind: FindingKind::MissingModule, message, suggestions },
                        );
                    }
                }
                Err(failure) => {
                    _ = self.report.skipped.insert(format!("{top} ({})", failure.message))
                }
            }
        }
        cursors
    }

    fn may_be_elsewhere(&mut self, module: &str) -> bool {
        let list = || {
            self.project.root.iter().flat_map(|root| files::module_names(root, self.job)).collect()
        };
        systems::is_system_module(module)
            || self.own_modules.get_or_insert_with(list).contains(module)
    }

    fn library(&mut self, module: &str) -> Result<Loaded, Failure> {
        if let Some(known) = self.libraries.iter().find(|it| is_within(module, &it.about.name)) {
            return Ok(known.clone());
        } else if let Some(failure) = self.failures.get(module) {
            return Err(failure.clone());
        }
        let loaded = self.shelf.library_of(module, self.project, self.job).and_then(|loaded| {
            // The name led to a distribution, another spelling or a manifest: no such import works.
            let is_importable =
                loaded.resolved.is_installed && is_within(module, &loaded.about.name);
            let name = loaded.about.name.clone();
            let failure =
                || Failure::unresolved("", "").with("installed", false).with("suggestion", name);
            is_importable.then_some(loaded).ok_or_else(failure)
        });
        match &loaded {
            Ok(library) => {
                library.resolved.probes.forget_failures();
                self.libraries.push(library.clone());
            }
            Err(failure) => drop(self.failures.insert(module.into(), failure.clone())),
        }
        loaded
    }

    fn ask(&mut self, cursors: &[Cursor]) {
        let mut batches: BTreeMap<&str, (&Loaded, BTreeSet<&str>)> = BTreeMap::new();
        for Cursor { library, id, .. } in cursors {
            if !self.answers.contains_key(&(library.about.name.clone(), id.clone())) {
                batches
                    .entry(&library.about.name)
                    .or_insert((library, BTreeSet::new()))
                    .1
                    .insert(id);
            }
        }
        for (name, (library, ids)) in batches {
            let ids = Vec::from_iter(ids);
            let answers = look_up(&self.shelf.resolver, library, &ids, self.job);
            let keys = ids.iter().map(|&id| (name.to_owned(), id.to_owned()));
            self.answers.extend(keys.zip(answers.into_iter().map(Rc::new)));
        }
    }

    fn note(&mut self, path: &str, line: Option<u32>, mut fault: Fault) {
        // It quotes names from the file, and a token that was pasted there reads as one.
        fault.message = repo_files::Redacted::message(fault.message).into_string();
        self.report.findings.extend(line.map(|line| Finding { path: path.into(), line, fault }));
    }

    /// Judges what a cursor has reached, and moves it to the next name.
    fn advance<'a>(&mut self, cursor: Cursor<'a>) -> Option<Cursor<'a>> {
        let answer = self.answers[&(cursor.library.about.name.clone(), cursor.id.clone())].clone();
        let (step, mut rest) = cursor.steps.split_first()?;
        let dotted = as_path(&cursor.id);
        let name = last_part(&dotted);
        let is_own = cursor.uses.own_attributes.contains(name);
        // The object may be of a subclass, which has more or other members.
        let may_differ = || {
            let class = cursor.owner.as_ref().and_then(|id| cursor.library.find(id).ok());
            is_own || class.is_some_and(|class| is_extended(&cursor.library, class.symbol(), name))
        };
        let found = match &*answer {
            Ok(found) if !is_own => found,
            Err(miss) if miss.is_absent && step.line.is_some() && !may_differ() => {
                self.missing(&cursor, step, miss, name);
                return None;
            }
            Err(miss) if miss.is_unasked => {
                self.report
                    .skipped
                    .insert(format!("{} ({})", cursor.library.about.name, miss.reason));
                return None;
            }
            _ => return None,
        };
        let is_import = matches!(step.action, Action::Import(_));
        if found.import_error.is_some() || is_import && found.kind != Kind::Module {
            return None;
        }
        // `typing` calls its old aliases deprecated, but neither warns nor plans to remove them.
        if let Some(why) =
            found.detail.deprecation.as_ref().filter(|_| top_level(&dotted) != "typing")
        {
            let message = format!("{dotted} is deprecated. {why:.300}").trim().into();
            self.note(
                cursor.path,
                step.line,
                Fault { kind: FindingKind::Deprecated, message, suggestions: Vec::new() },
            );
        }

        let home = found.detail.module();
        let is_abstract = found.kind == Kind::Class && is_listed(ABSTRACT_MODULES, home);
        // The classes of `typing` that can be called, such as `TypeVar`, have true constructors.
        if is_abstract && home != "typing" {
            return None;
        }
        let mut owner = None;
        if let Action::Call(given) = &rest.first()?.action {
            let is_unbound = found.kind == Kind::Method && cursor.owner.is_none();
            let faults = calls::faults(found, &dotted, given, is_unbound);
            if !faults.is_empty() && !may_differ() {
                faults.into_iter().for_each(|fault| self.note(cursor.path, rest[0].line, fault));
            }
        }
        match (&rest[0].action, found.kind) {
            _ if is_abstract => return None,
            (Action::Name(_), Kind::Module | Kind::Class) => {}
            (Action::Name(_), Kind::Attribute) => {
                owner = Some(class_of(found, found.detail.annotation.as_deref()?, &cursor)?)
            }
            (Action::Call(_) | Action::Instance, Kind::Class) => {
                (owner, rest) = (Some(cursor.id.clone()), &rest[1..])
            }
            (Action::Call(_), Kind::Function | Kind::Method) => {
                let [only] = &found.detail.signatures[..] else { return None };
                if only.is_async != (rest.get(1)?.action == Action::Await) {
                    return None;
                }
                let class = only.returns.as_deref().and_then(|it| class_of(found, it, &cursor));
                let class = class.or_else(|| cursor.owner.clone().filter(|_| returns_self(found)));
                (owner, rest) = (Some(class?), &rest[1 + usize::from(only.is_async)..]);
            }
            _ => return None,
        }
        let Action::Name(next) = &rest.first()?.action else { return None };
        let holder = owner.as_ref().unwrap_or(&cursor.id);
        let id = format!("{holder}{}{next}", if holder.ends_with(':') { "" } else { "." });
        // Instances get private and special names in too many ways.
        let is_followed = !next.starts_with('_')
            || matches!(next.as_str(), "__enter__" | "__aenter__")
            || found.kind == Kind::Module && !next.starts_with("__");
        is_followed.then_some(Cursor { steps: rest, id, owner, ..cursor })
    }

    fn missing(&mut self, cursor: &Cursor, step: &Step, miss: &Miss, name: &str) {
        if is_for_other_systems(&cursor.library, miss, name) {
            return;
        }
        let suggestions = suggest(&cursor.library, miss);
        let suggestions: Vec<_> = suggestions.iter().map(|id| as_path(id)).collect();
        if !systems::may_have(&cursor.library.about.name, name) {
            let kind = match step.action {
                Action::Import(_) => FindingKind::MissingModule,
                _ => FindingKind::MissingName,
            };
            self.note(
                cursor.path,
                step.line,
                Fault { kind, message: format!("{}.", miss.reason), suggestions },
            );
        }
    }
}

/// Tells whether the module that lacks `name` would bind it on another machine.
fn is_for_other_systems(library: &Loaded, miss: &Miss, name: &str) -> bool {
    let module = miss.holder.as_ref().filter(|it| library.symbol(it.symbol()).kind == Kind::Module);
    let source = module.and_then(|module| Found::read(library, module.clone()).source());
    let uses = source.filter(|it| it.contains(name)).and_then(|it| uses::collect(&it, &[]).ok());
    uses.is_some_and(|uses| uses.by_machine.contains(name))
}

/// Tells whether a method's source gives back nothing but its instance.
fn returns_self(found: &Found) -> bool {
    let source = found.source().filter(|_| !found.detail.is_unsure).unwrap_or_default();
    let exits = || source.lines().filter(|it| it.contains("return ") || it.contains("yield"));
    exits().next().is_some() && exits().all(|line| line.trim() == "return self")
}

/// The id of the one class that an annotation names.
fn class_of(found: &Found, annotation: &str, cursor: &Cursor) -> Option<String> {
    let library = found.library();
    match library.target(found.route.symbol()).yields[..] {
        _ if last_part(annotation) == "Self" => cursor.owner.clone(),
        [class]
            if annotation.split('.').all(is_identifier)
                && !is_listed(ABSTRACT_MODULES, library.detail(class).module()) =>
        {
            Some(library.id(&library.route(library.reachable(class)?)))
        }
        _ => None,
    }
}

/// Tells whether some subclass of `class` has a member `name` that `class` has not, or another.
fn is_extended(library: &Library, class: SymbolId, name: &str) -> bool {
    let (class, own) = (library.symbol(class).target, library.member(class, name));
    let mut subclasses =
        (0..).zip(&library.symbols).filter(|(_, it)| it.ancestors.contains(&class));
    subclasses.any(|(id, _)| library.member(id, name) != own)
}
