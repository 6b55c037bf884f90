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

pub fn scan(
    installed: Installed,
    finder: &Finder,
    interpreter: Interpreter,
    may_run: bool,
) -> Result<Scan, String> {
    let mut sources = Sources::read(finder, &installed.roots, interpreter.is_cancelled)?;
    if sources.own.is_empty() {
        return Err("its folder holds no Python modules".into());
    }
    let mut notes = Vec::from_iter(listing("These files could not be read", &sources.faults()));
    let mut linked = link::link(&mut sources, &Observations::default(), may_run);
    let mut is_settled = true;
    if !linked.gaps.is_empty() {
        let observed = match may_run {
            true => child::observe(interpreter, finder.layout, &linked.questions),
            false => Err("--scan-mode inprocess runs no package code".into()),
        };
        let gaps: Vec<_> = linked.gaps.iter().map(String::as_str).collect();
        let missing = |reason: &str| {
            listing(
                &format!(
                    "Compiled or generated API was not inspected: {reason}. Names or docs are missing in"
                ),
                &gaps,
            )
        };
        match observed {
            Ok(observed) => {
                notes.extend(observed.failures.iter().next().and_then(|(module, error)| {
                    let failed: Vec<_> = observed.failures.keys().map(String::as_str).collect();
                    listing(&format!("Importing {module} raised {error}. Compiled or generated API may be missing in"), &failed)
                }));
                linked = link::link(&mut sources, &observed, false);
            }
            Err(reason) => {
                is_settled = !may_run;
                notes.extend(missing(&reason));
                if may_run {
                    linked = link::link(&mut sources, &Observations::default(), false);
                }
            }
        }
    }
    let Linked { builder, files, version, lacks, .. } = linked;
    notes.extend(lacks.map(|module| {
        format!("It cannot be imported here: it needs {module}, which this environment lacks.")
    }));
    sources.discard();
    let about = About {
        name: installed.roots[0].clone(),
        distribution: installed.distribution,
        version: installed.version.or(version).unwrap_or_else(|| "0.0.0".into()),
        language: "python".into(),
        compatibility: None,
        notes,
        files,
    };
    Ok(Scan { library: builder.finish(about), is_settled })
}

fn listing(lead: &str, items: &[&str]) -> Option<String> {
    let more =
        if items.len() > 3 { format!(" and {} more", items.len() - 3) } else { String::new() };
    (!items.is_empty())
        .then(|| format!("{lead}: {}{more}.", items[..items.len().min(3)].join(", ")))
}
