//! Says of an id that it is found, certainly absent, or unknown.
//!
//! The scanned library answers first. The interpreter is asked about whatever that lacks, and about
//! symbols that running code may have changed, in one run for all the ids.

mod found;
mod suggest;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use found::Found;
pub use suggest::suggest;

use crate::job::Job;
use crate::library::{Kind, Library, Reach, Route};
use crate::names::is_identifier;
use crate::resolver::Resolver;
use crate::scan::{Probe, Seen, Status};
use crate::shelf::Loaded;

pub struct Miss {
    /// Whether it certainly does not exist. If not, nothing is known.
    pub is_absent: bool,
    /// Whether it is unknown only because the interpreter gave no answer.
    pub is_unasked: bool,
    pub reason: String,
    /// The last module or class that the scanned library has of it, and the name that failed.
    pub holder: Option<Route>,
    pub name: String,
}

/// What reading made of an id, with the path to ask the interpreter about.
enum Read {
    Found(Route, Option<String>),
    Missing(Option<Route>, Vec<String>, Result<String, &'static str>),
}

pub fn look_up(
    resolver: &Resolver,
    library: &Loaded,
    ids: &[&str],
    job: &Job,
) -> Vec<Result<Found, Miss>> {
    let reads: Vec<_> = ids.iter().map(|id| read(library, id)).collect();
    let probes = &library.resolved.probes;
    let mut questions = BTreeSet::new();
    for read in &reads {
        match read {
            // What is learnt of the holder answers for its other members too.
            Read::Found(_, Some(path)) if as_member(library, path).is_none() => {
                questions.extend([path.clone(), split(path).0]);
            }
            Read::Missing(_, _, Ok(path)) => drop(questions.insert(path.clone())),
            _ => {}
        }
    }
    questions.retain(|path| answer(library, path).is_none());
    let refusal = match Vec::from_iter(questions) {
        paths if paths.is_empty() => None,
        paths => {
            let (environment, resolved) = (library.environment.as_ref(), &library.resolved);
            let asked = resolver.probe(&library.request, environment, resolved, &paths, job);
            asked.map(|answers| probes.keep(answers)).err()
        }
    };
    let answer = |path: &str| {
        answer(library, path).unwrap_or_else(|| {
            Arc::new(Probe {
                status: Status::Failed,
                reason: refusal.clone().unwrap_or_default(),
                ..Probe::default()
            })
        })
    };
    let settle = |read| match read {
        Read::Found(route, None) => Ok(Found::read(library, route)),
        Read::Found(route, Some(path)) => match as_member(library, &path) {
            Some(holder) => {
                Ok(Found::read(library, route).seen_as(&holder.members[split(&path).1]))
            }
            None => confirm(Found::read(library, route), &path, &answer(&path)),
        },
        Read::Missing(holder, rest, path) => {
            let probe = match &path {
                Ok(path) => answer(path),
                Err(reason) => Arc::new(Probe { reason: (*reason).into(), ..Probe::default() }),
            };
            let path = path.unwrap_or_default();
            match (probe.status, &holder) {
                (Status::Found, Some(holder)) => Ok(Found::seen(library, holder, &path, &probe)),
                _ => Err(miss(&probe, &path, holder, rest.first().cloned().unwrap_or_default())),
            }
        }
    };
    reads.into_iter().map(settle).collect()
}

fn read(library: &Loaded, id: &str) -> Read {
    match library.find(id) {
        Ok(route) => {
            let is_hidden = |&id: &u32| library.symbol(id).reach == Reach::Hidden;
            let module = format!("{}:", library.symbol(route.steps()[0]).name);
            let is_broken = |module: Arc<Probe>| module.status == Status::Broken;
            let may_fail = || library.detail(route.steps()[0]).is_unsure;
            let is_doubtful = library.detail(route.symbol()).is_unsure
                || route.steps().iter().any(is_hidden)
                || library.resolved.probes.get(&module).map_or_else(may_fail, is_broken);
            let path = is_doubtful.then(|| path_of(library, &route)).flatten();
            Read::Found(route, path)
        }
        Err((holder, rest)) => {
            let start =
                holder.as_ref().and_then(|holder| path_of(library, &type_of(library, holder)));
            let path = match start {
                _ if rest.is_empty() || !rest.iter().all(|name| is_identifier(name)) => {
                    Err("it is not a path of Python names")
                }
                Some(start) if start.ends_with(':') => Ok(start + &rest.join(".")),
                Some(start) => Ok(format!("{start}.{}", rest.join("."))),
                None => Err("no module leads to the object that would have it"),
            };
            Read::Missing(holder, rest.into_iter().map(str::to_owned).collect(), path)
        }
    }
}

/// The class of an attribute that is declared to hold just that. Anything else stands for itself.
fn type_of(library: &Library, route: &Route) -> Route {
    let symbol = library.target(route.symbol());
    let is_plain = || {
        let annotation = library.detail(route.symbol()).annotation;
        annotation.is_some_and(|annotation| annotation.split('.').all(is_identifier))
    };
    match symbol.yields[..] {
        [class] if symbol.kind == Kind::Attribute && is_plain() => library.route(class),
        _ => route.clone(),
    }
}

/// Writes a route as `a.b:C.d`. The interpreter has no instance at hand, so a member that is
/// reached through one is asked of its class.
fn path_of(library: &Library, route: &Route) -> Option<String> {
    let needs_instance = |&id: &u32| {
        let symbol = library.target(id);
        !matches!(symbol.kind, Kind::Module | Kind::Class) && symbol.ancestors.is_empty()
    };
    let own = library.route(route.symbol());
    let route = if route.steps().iter().rev().skip(1).any(needs_instance) { &own } else { route };
    let (module, names) = route.steps().split_first()?;
    let module = Some(library.symbol(*module)).filter(|module| module.kind == Kind::Module)?;
    let names: Vec<_> = names.iter().map(|&id| library.symbol(id).name.as_str()).collect();
    Some(format!("{}:{}", module.name, names.join(".")))
}

/// The path of the holder, and the last name.
fn split(path: &str) -> (String, &str) {
    let (module, names) = path.split_once(':').unwrap_or((path, ""));
    let (holder, name) = names.rsplit_once('.').unwrap_or(("", names));
    (format!("{module}:{holder}"), name)
}

/// What is known of a path. A module that cannot be imported answers for all that is in it.
fn answer(library: &Loaded, path: &str) -> Option<Arc<Probe>> {
    let probes = &library.resolved.probes;
    let module = || probes.get(path.split_inclusive(':').next()?);
    let has_failed = |module: &Arc<Probe>| matches!(module.status, Status::Broken | Status::Failed);
    probes.get(path).or_else(|| module().filter(has_failed))
}

/// What is known of a path's holder, if that lists it.
fn as_member(library: &Loaded, path: &str) -> Option<Arc<Probe>> {
    let (holder, name) = split(path);
    // A name that needed another import first is in its module afterwards.
    let needs_setup = library.resolved.probes.get(path).is_some_and(|own| own.setup.is_some());
    let holder = library.resolved.probes.get(&holder).filter(|_| !needs_setup);
    holder.filter(|holder| holder.members.contains_key(name))
}

/// Corrects what was read by what the interpreter said.
fn confirm(mut found: Found, path: &str, probe: &Probe) -> Result<Found, Miss> {
    match probe.status {
        Status::Found => {
            found = found.seen_as(probe.steps.last().unwrap_or(&Seen::default())).after(probe);
        }
        // A declared attribute may be set from anywhere.
        Status::Absent if found.kind == Kind::Attribute => {}
        Status::Absent => {
            return Err(miss(probe, path, found.route.parent(), split(path).1.into()));
        }
        Status::Broken => found.import_error = Some(probe.reason.clone()),
        Status::Unknown | Status::Failed => {}
    }
    found.doubt = (probe.status != Status::Found).then(|| probe.reason.clone());
    Ok(found)
}

fn miss(probe: &Probe, path: &str, holder: Option<Route>, name: String) -> Miss {
    let is_absent = probe.status == Status::Absent;
    let (module, names) = path.split_once(':').unwrap_or_default();
    let mut names = names.split('.');
    let reached: Vec<_> =
        [module].into_iter().chain(names.by_ref().take(probe.steps.len())).collect();
    let reason = match names.next().filter(|_| is_absent) {
        Some(name) => format!("{} has no `{name}`", reached.join(".")),
        None => probe.reason.clone(),
    };
    Miss { is_absent, is_unasked: probe.status == Status::Failed, reason, holder, name }
}
