//! A symbol that exists, as reading and the interpreter together know it.

use crate::docstring;
use crate::library::{
    About, Builder, Detail, Draft, Kind, Library, Parameter, Route, Signature, Standing,
};
use crate::names::{is_identifier, is_importable, top_level};
use crate::scan::{Form, Probe, Seen, from_call_form};
use crate::shelf::Loaded;
use crate::text::read_text;

pub struct Found {
    pub loaded: Loaded,
    /// A library of just this symbol and its members, if the scanned one lacks it.
    own: Option<Library>,
    pub route: Route,
    pub kind: Kind,
    pub detail: Detail,
    /// The statements to run before the path can be used.
    pub import: String,
    /// What running those raises here.
    pub import_error: Option<String>,
    /// Why the interpreter could not confirm what was read, where that may be wrong.
    pub doubt: Option<String>,
}

impl Found {
    /// The library that `route` leads through.
    pub fn library(&self) -> &Library {
        self.own.as_ref().unwrap_or(&self.loaded)
    }

    /// The lines that define it, if it has a source.
    pub fn source(&self) -> Option<String> {
        let location = self.detail.location?;
        let text = read_text(self.library().about.files[location.file as usize].as_ref()).ok()?;
        let (first, last) = location.lines;
        let lines = text.lines().take(last as usize).skip((first as usize).saturating_sub(1));
        Some(Vec::from_iter(lines).join("\n"))
    }

    pub fn read(library: &Loaded, route: Route) -> Self {
        Self::new(library, None, route)
    }

    fn new(loaded: &Loaded, own: Option<Library>, route: Route) -> Self {
        let library = own.as_ref().unwrap_or(loaded);
        Self {
            kind: library.symbol(route.symbol()).kind,
            detail: library.detail(route.symbol()),
            import: library.import_line(&library.importable(&route)),
            loaded: loaded.clone(),
            own,
            route,
            import_error: None,
            doubt: None,
        }
    }

    /// What the interpreter found at `path`, which leads on from `holder`.
    pub(super) fn seen(loaded: &Loaded, holder: &Route, path: &str, probe: &Probe) -> Self {
        let (own, route) = library_of(path, probe);
        let is_top_level = route.steps().len() <= 2;
        let found = Self::new(loaded, Some(own), route);
        let import = match holder.steps() {
            [_] => match path.split_once(':') {
                // Such a name, as `and` is, can be reached only through `getattr`.
                Some((module, name)) if !is_importable(top_level(name)) => {
                    format!("import {module}")
                }
                _ => found.import.clone(),
            },
            _ => loaded.import_line(&loaded.importable(holder)),
        };
        // It may be an object that was read under another path, with its source and its types.
        let last = probe.steps.last().filter(|_| is_top_level);
        let home = last.and_then(|last| match (&last.imports, &last.module) {
            (Some(module), _) => Some(format!("{module}:")),
            (_, module) => Some(format!("{}:{}", module.as_ref()?, last.name)),
        });
        let read = home.and_then(|id| loaded.find(&id).ok().filter(|route| loaded.id(route) == id));
        let read = read.filter(|route| loaded.symbol(route.symbol()).kind == found.kind);
        let found =
            read.zip(last).map_or(found, |(route, last)| Self::read(loaded, route).seen_as(last));
        Self { import, ..found }.after(probe)
    }

    /// Puts first any import that the interpreter needed.
    pub(super) fn after(mut self, probe: &Probe) -> Self {
        if let Some(setup) = &probe.setup {
            self.import = format!("{setup}; {}", self.import);
        }
        self
    }

    /// Takes the parameters that run, and keeps what the source says about each.
    pub(super) fn seen_as(mut self, seen: &Seen) -> Self {
        if seen.form == Form::Function && matches!(self.kind, Kind::Attribute | Kind::Constant) {
            self.kind = kind_of(seen, self.kind == Kind::Attribute);
        }
        if !self.detail.is_documented() && !self.detail.has_gap && seen.form == Form::Function {
            self.detail.doc = seen.doc.clone().unwrap_or_default();
        }
        let signatures = &mut self.detail.signatures;
        let running = seen.parameters.as_deref().and_then(from_call_form);
        // `(*args, **kwargs)` says nothing against what was read.
        if let Some(running) = running.filter(|it| !it.is_vague() || signatures.is_empty()) {
            match signatures.first_mut().filter(|first| first.when.is_none()) {
                Some(first) => {
                    let told = running.parameters.into_iter();
                    first.parameters =
                        told.map(|each| as_written(each, first, self.kind)).collect();
                }
                None => signatures.insert(0, running),
            }
        }
        self.detail.redact(&seen.name);
        self
    }
}

/// The source has a default's expression, and a type as its author spelt it.
fn as_written(running: Parameter, read: &Signature, kind: Kind) -> Parameter {
    let Some(read) = read.parameters.iter().find(|read| read.name == running.name) else {
        return running;
    };
    let mut read = read.clone();
    // A class may fill in a type variable of the constructor that it inherits.
    let is_filled_in = |name: &mut String| {
        is_identifier(name)
            && running.annotation.as_ref().is_some_and(|it| !it.contains(name.as_str()))
    };
    read.annotation.take_if(|name| kind == Kind::Class && is_filled_in(name));
    Parameter {
        annotation: read.annotation.or(running.annotation),
        default: running.default.map(|default| read.default.unwrap_or(default)),
        description: read.description,
        ..running
    }
}

fn kind_of(seen: &Seen, is_member: bool) -> Kind {
    match (seen.form, is_member) {
        (Form::Class, _) => Kind::Class,
        (Form::Function, true) => Kind::Method,
        (Form::Function, false) => Kind::Function,
        (_, true) => Kind::Attribute,
        (_, false) => Kind::Constant,
    }
}

/// Builds the library that has just the way to `path`, and the members at its end.
fn library_of(path: &str, probe: &Probe) -> (Library, Route) {
    let (module, names) = path.split_once(':').unwrap_or((path, ""));
    let steps: Vec<_> = names.split('.').zip(&probe.steps).collect();
    // The way starts at the last module on it, since only a real one can be imported from.
    let start = steps.iter().rposition(|(_, seen)| seen.imports.is_some());
    let last_module = start.map(|at| steps[at].1);
    let module = last_module.and_then(|seen| seen.imports.as_deref()).unwrap_or(module);
    let mut builder = Builder::default();
    let doc = last_module.and_then(|seen| seen.doc.clone()).unwrap_or_default();
    let detail = Detail { key: format!("{module}:"), doc, ..Detail::default() };
    let root =
        builder.add(Draft { name: module.into(), kind: Kind::Module, detail, ..Draft::default() });
    let mut add = |holder, name: &str, seen: &Seen| {
        let kind = kind_of(seen, holder != root);
        let doc = seen.doc.clone().unwrap_or_default();
        let stated = docstring::call_form(&doc).map(|(parameters, _)| parameters);
        let parameters =
            seen.parameters.as_deref().or(stated.filter(|_| seen.form == Form::Function));
        let separator = match kind {
            _ if holder == root => "",
            Kind::Class => ".",
            _ => "#",
        };
        let detail = Detail {
            key: format!("{}{separator}{name}", builder.draft(holder).detail.key),
            signatures: Vec::from_iter(parameters.and_then(from_call_form)),
            annotation: seen.annotation.clone(),
            value: seen.value.clone(),
            deprecation: docstring::deprecation(&doc),
            doc,
            ..Detail::default()
        };
        let symbol = builder.add(Draft { name: name.into(), kind, detail, ..Draft::default() });
        builder.hold(holder, symbol, Standing::Offered);
        symbol
    };
    let mut route = Route::at(root);
    for (name, seen) in &steps[start.map_or(0, |at| at + 1)..] {
        route = route.then(add(route.symbol(), name, seen));
    }
    for (name, seen) in probe.members.iter().filter(|(_, seen)| seen.imports.is_none()) {
        add(route.symbol(), name, seen);
    }
    (builder.finish(About { name: module.into(), ..About::default() }), route)
}
