//! Builds a [`Library`] from an installed package.
//!
//! Each file is parsed into an outline, and the outlines are linked. If that leaves gaps in the
//! public API, a child interpreter is asked about them and the outlines are linked once more.

mod idioms;
mod link;
mod outline;
mod probe;
mod read;
mod sources;
mod survey;

use std::time::Instant;

use link::Linked;
pub use link::from_call_form;
pub use outline::Form;
use packhost_plugin_api::text::listed;
pub use probe::{Probe, Status, probe};
pub use read::{Conditions, head, string, with_syntax};
use sources::Sources;
use survey::Observations;
pub use survey::Seen;

use crate::child::Interpreter;
use crate::environment::{Finder, Installed};
use crate::job::Job;
use crate::library::{About, Library};

pub struct Scan {
    pub library: Library,
    /// Whether scanning the same files again would give the same, as it may not after a crash.
    pub is_settled: bool,
}

/// Which gaps a child interpreter fills now. Importing a library often takes ten times as long as
/// reading it, so each kind waits until somebody needs it.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Those without which much of the library would be missing.
    Urgent,
    /// Also the names that are made on import, which a search must know.
    Names,
    All,
}

impl Depth {
    pub fn is_reached_by(self, about: &About) -> bool {
        match self {
            Self::Urgent => true,
            Self::Names => !about.has_deferred_names,
            Self::All => !about.has_deferred_gaps,
        }
    }
}

/// Without an interpreter, `interpreter` says why no package code may run.
pub fn scan(
    installed: Installed,
    finder: &Finder,
    interpreter: Result<Interpreter, String>,
    depth: Depth,
    job: &Job,
) -> Result<Scan, String> {
    let started = Instant::now();
    let lap = |phase: &str| {
        tracing::debug!("{}: {phase} after {:.1?}", installed.roots[0], started.elapsed())
    };
    let mut sources = Sources::read(finder, &installed.roots, &|| job.is_cancelled())?;
    if sources.own.is_empty() {
        return Err("its directory holds no Python modules".into());
    }
    lap("read");
    let mut linked =
        link::link(&mut sources, &Observations::default(), interpreter.is_ok().then_some(depth));
    lap("linked");
    let mut notes = Vec::new();
    let mut failure = None;

    if let (Some(questions), Ok(interpreter)) = (linked.questions.take(), &interpreter) {
        let imported = questions.iter().filter(|question| question.may_import);
        tracing::debug!(
            "importing {:?}",
            imported.map(|question| &question.name).collect::<Vec<_>>()
        );
        rayon::spawn(move || drop(linked));
        let observed =
            survey::survey(&questions, *interpreter, finder, job).unwrap_or_else(|reason| {
                failure = Some(reason);
                Observations::default()
            });
        lap("inspected");
        notes.extend(observed.failures.first_key_value().and_then(|(module, error)| {
            let error = survey::brief(error);
            let lead = format!(
                "Importing {module} raised {error}. Compiled or generated API may be missing in"
            );
            listing(&lead, &Vec::from_iter(observed.failures.keys().cloned()))
        }));
        linked = link::link(&mut sources, &observed, None);
        rayon::spawn(move || drop(observed));
        lap("linked again");
    }
    let Linked { builder, files, version, lacks, gaps, lacks_names, module_aliases, .. } = linked;
    notes.extend(failure.as_ref().or(interpreter.as_ref().err()).and_then(|reason| {
        listing(&format!("Compiled or generated API was not inspected: {reason}. Names or docs are missing in"), &gaps)
    }));
    notes.extend(listing("These files could not be read", &sources.faults()));
    notes.extend(lacks.map(|module| {
        format!("It cannot be imported here: it needs {module}, which this environment lacks.")
    }));
    notes.extend(finder.refusal());
    sources.discard();
    let may_ask_later = interpreter.is_ok() && depth != Depth::All && failure.is_none();
    let library = builder.finish(About {
        name: installed.roots[0].clone(),
        distribution: installed.distribution.clone(),
        version: installed.version.clone().or(version).unwrap_or_else(|| "0.0.0".into()),
        language: "python".into(),
        compatibility: None,
        notes,
        has_deferred_gaps: may_ask_later && !gaps.is_empty(),
        has_deferred_names: may_ask_later && depth == Depth::Urgent && lacks_names,
        module_aliases,
        files,
    });
    lap("indexed");
    Ok(Scan { library, is_settled: failure.is_none() })
}

fn listing(lead: &str, items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{lead}: {}.", listed(items, 3)))
}
