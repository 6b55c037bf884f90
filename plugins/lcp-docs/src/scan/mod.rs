//! Builds a [`Library`] from an installed package.
//!
//! Each file is parsed into an outline, and the outlines are linked. If that leaves gaps in the
//! public API, a child interpreter is asked about them and the outlines are linked once more.

mod child;
mod link;
mod outline;
mod read;
mod sources;

use child::Observations;
use std::time::Instant;

pub use child::locate;
use link::Linked;
use sources::Sources;

use crate::environment::{Finder, Installed, Interpreter};
use crate::library::{About, Library};

pub struct Scan {
    pub library: Library,
    /// Whether scanning the same files again would give the same, as it may not after a crash.
    pub is_settled: bool,
}

/// When a child interpreter is asked about gaps.
#[derive(Clone, Copy, PartialEq)]
pub enum Inspect {
    Never,
    /// Only if searches would suffer. Importing a library often takes ten times as long as
    /// reading it, so a few missing docstrings wait until somebody wants one.
    IfUrgent,
    Always,
}

pub fn scan(
    installed: Installed,
    finder: &Finder,
    interpreter: Interpreter,
    inspect: Inspect,
) -> Result<Scan, String> {
    let started = Instant::now();
    let lap = |phase: &str| {
        tracing::debug!("{}: {phase} after {:.1?}", installed.roots[0], started.elapsed())
    };
    let mut sources = Sources::read(finder, &installed.roots, interpreter.is_cancelled)?;
    if sources.own.is_empty() {
        return Err("its folder holds no Python modules".into());
    }
    lap("read");
    let mut linked = link::link(&mut sources, &Observations::default(), inspect);
    lap("linked");
    let mut notes = Vec::new();
    let mut failure = None;

    if let Some(questions) = linked.questions.take() {
        let imported = questions.iter().filter(|question| question.may_import);
        tracing::debug!(
            "importing {:?}",
            imported.map(|question| &question.name).collect::<Vec<_>>()
        );
        rayon::spawn(move || drop(linked));
        let observed =
            child::observe(interpreter, finder.layout, &questions).unwrap_or_else(|reason| {
                failure = Some(reason);
                Observations::default()
            });
        lap("inspected");
        notes.extend(observed.failures.first_key_value().and_then(|(module, error)| {
            let lead = format!(
                "Importing {module} raised {error}. Compiled or generated API may be missing in"
            );
            listing(&lead, &Vec::from_iter(observed.failures.keys().cloned()))
        }));
        linked = link::link(&mut sources, &observed, Inspect::Never);
        rayon::spawn(move || drop(observed));
        lap("linked again");
    }
    let Linked { builder, files, version, lacks, gaps, .. } = linked;
    let forbidden =
        (inspect == Inspect::Never).then_some("--scan-mode inprocess runs no package code");
    notes.extend(failure.as_deref().or(forbidden).and_then(|reason| {
        listing(&format!("Compiled or generated API was not inspected: {reason}. Names or docs are missing in"), &gaps)
    }));
    notes.extend(listing("These files could not be read", &sources.faults()));
    notes.extend(lacks.map(|module| {
        format!("It cannot be imported here: it needs {module}, which this environment lacks.")
    }));
    sources.discard();
    let library = builder.finish(About {
        name: installed.roots[0].clone(),
        distribution: installed.distribution.clone(),
        version: installed.version.clone().or(version).unwrap_or_else(|| "0.0.0".into()),
        language: "python".into(),
        compatibility: None,
        notes,
        has_deferred_gaps: inspect == Inspect::IfUrgent && failure.is_none() && !gaps.is_empty(),
        files,
    });
    lap("indexed");
    Ok(Scan { library, is_settled: failure.is_none() })
}

fn listing(lead: &str, items: &[String]) -> Option<String> {
    let more =
        if items.len() > 3 { format!(" and {} more", items.len() - 3) } else { String::new() };
    (!items.is_empty())
        .then(|| format!("{lead}: {}{more}.", items[..items.len().min(3)].join(", ")))
}
