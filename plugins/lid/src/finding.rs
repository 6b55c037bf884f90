//! What a check reports.

use std::hash::Hash;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// In order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Info];

    pub fn name(self) -> &'static str {
        ["error", "warning", "info"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: &'static str,
    pub severity: Severity,
    pub category: &'static str,
    /// It holds no line number, so that a finding stays the same when an edit moves it.
    pub message: String,
    pub remedy: String,
    pub path: String,
    pub line: u32,
    /// The file that `line` is in, if `path` is one that is missing.
    pub declared_in: Option<&'static str>,
    pub spec: Option<String>,
    pub segment: Option<String>,
}

impl Finding {
    pub fn remedy(&mut self, remedy: impl Into<String>) -> &mut Self {
        self.remedy = remedy.into();
        self
    }

    pub fn spec(&mut self, id: &str) -> &mut Self {
        self.spec = Some(id.into());
        self
    }

    pub fn segment(&mut self, id: &str) -> &mut Self {
        self.segment = Some(id.into());
        self
    }

    /// The file that `line` is in.
    pub fn file(&self) -> &str {
        self.declared_in.unwrap_or(&self.path)
    }
}

/// For each check that has looked at a project alone, what it found.
#[derive(Default)]
pub struct Memo(pub Mutex<FxHashMap<&'static str, Vec<Finding>>>);

/// How many findings there are of each severity, gravest first.
pub fn counts(findings: &[Finding]) -> [usize; 3] {
    Severity::ALL.map(|wanted| findings.iter().filter(|one| one.severity == wanted).count())
}

/// The `findings` that are left once each of the `others` has cancelled one that is the same, but
/// for its line.
pub fn without(findings: &[Finding], others: &[Finding]) -> Vec<Finding> {
    fn key(finding: &Finding) -> (&str, &str, &str) {
        (finding.check, &finding.path, &finding.message)
    }
    surplus(findings, key, others.iter().map(key))
}

/// The `findings` that are left once each of the `others` has cancelled one with that key.
pub fn surplus<'a, K: Hash + Eq>(
    findings: &'a [Finding],
    key: impl Fn(&'a Finding) -> K,
    others: impl Iterator<Item = K>,
) -> Vec<Finding> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    others.for_each(|other| *counts.entry(other).or_default() += 1);
    let mut left = Vec::new();
    for finding in findings {
        match counts.get_mut(&key(finding)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(finding.clone()),
        }
    }
    left
}
