//! Tells the findings that a change brings from those that it merely moves.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Base;
use crate::finding::{Finding, Severity, surplus, without};
use crate::format::paths;
use crate::project::Project;

/// Comparing contents is quadratic. Beyond this many pairs, only names are compared.
const MAX_COMPARISONS: usize = 100_000;

/// What a finding is about, wherever that stands.
#[derive(PartialEq, Eq, Hash)]
enum Subject<'a> {
    Spec(&'a str),
    Segment(&'a str),
    /// A path that leads nowhere, which the message names.
    Reference(&'a str),
    /// A fault of one file, by that file's earlier name.
    File(&'a str, String),
}

/// Those of the findings `now` that were not among the findings `then`.
pub fn new_findings(
    base: &Base,
    project: &Project,
    now: &[Finding],
    then: &[Finding],
) -> Vec<Finding> {
    // Those that stayed in their file go first, so that of two alike the right one is left.
    let (come, gone) = (without(now, then), without(then, now));
    let origins = origins(base, project, &come, &gone);
    let others = gone.iter().map(|finding| key(finding, &finding.path));
    surplus(&come, |new| key(new, origins.get(&*new.path).copied().unwrap_or(&new.path)), others)
}

fn key<'a>(finding: &'a Finding, origin: &'a str) -> (&'a str, Severity, Subject<'a>) {
    let subject = match (&finding.spec, &finding.segment) {
        (Some(id), _) => Subject::Spec(id),
        // Its message lists the files that have drifted so far.
        (_, Some(id)) if finding.category == "drift" => Subject::Segment(id),
        _ if finding.category == "references" => Subject::Reference(&finding.message),
        _ => Subject::File(origin, finding.message.replace(&finding.path, origin)),
    };
    (finding.check, finding.severity, subject)
}

/// For each new file with findings, the deleted one that it was: that with most of its lines, as
/// git judges a rename, or else that with its name.
fn origins<'a>(
    base: &Base,
    project: &Project,
    come: &'a [Finding],
    gone: &'a [Finding],
) -> FxHashMap<&'a str, &'a str> {
    let files = |findings: &'a [Finding], is_meant: &dyn Fn(&str) -> bool| {
        let of_files = findings.iter().filter(|finding| finding.spec.is_none());
        let mut files: Vec<_> =
            of_files.map(|finding| &*finding.path).filter(|p| is_meant(p)).collect();
        files.sort_unstable();
        files.dedup();
        files
    };
    let added =
        files(come, &|path| base.changed.contains(path) && !base.contents.contains_key(path));
    let deleted = files(gone, &|path| base.contents.contains_key(path) && !project.root.has(path));
    let is_affordable = added.len() * deleted.len() <= MAX_COMPARISONS;
    let mut earlier: Vec<_> =
        deleted.iter().map(|&path| (path, lines(&base.contents[path]))).collect();
    let mut origins = FxHashMap::default();
    for path in added {
        let bytes = project.root.read(path).ok().flatten().unwrap_or_default();
        let own = lines(&bytes);
        let likeness = |(old, lines): &(&str, FxHashSet<&[u8]>)| {
            let shared = if is_affordable { own.intersection(lines).count() } else { 0 };
            let percent = 100 * shared / own.len().max(lines.len()).max(1);
            (if percent >= 50 { percent } else { 0 }, paths::name(old) == paths::name(path))
        };
        let best = earlier.iter().map(likeness).zip(0..).max();
        if let Some((_, at)) = best.filter(|(likeness, _)| *likeness > (0, false)) {
            origins.insert(path, earlier.swap_remove(at).0);
        }
    }
    origins
}

fn lines(bytes: &[u8]) -> FxHashSet<&[u8]> {
    bytes
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .collect()
}
