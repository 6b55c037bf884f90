//! Decides which files a unit is expected to touch.

use repo_files::roles::{Role, names_file};
use repo_files::{paths, secrets};

use super::limits::Limits;
use super::project::Project;
use super::step::Step;
use crate::context::{mentions, subject};
use crate::unit::{FileRule, Refusal, UnitKind};

const MAX_RANKED_FILES: usize = 3;
const MAX_NAMED_FILES: usize = 50;

#[derive(Default)]
pub struct Scope {
    /// The files that the step is about, the likeliest first.
    pub files: Vec<String>,
    pub new: Vec<String>,
    /// The tests nearest to those files.
    pub tests: Vec<String>,
    /// Why a path that the step names is not allowed.
    pub refusals: Vec<String>,
}

impl Scope {
    /// `code` holds the files of the code that a step of tests or docs is about.
    pub fn of(step: &Step, code: &[String], limits: &Limits, project: &Project) -> Self {
        let rule = FileRule::new(&limits.only, &limits.forbidden);
        let refusal = |path: &str| match rule.check(path) {
            _ if secrets::is_secret(path) => Some("may hold secrets".to_owned()),
            Err(Refusal::NotAllowed) if limits.only.is_empty() => None,
            Err(Refusal::NotAllowed) => Some("is not among the only files".to_owned()),
            checked => checked.err().map(|refusal| refusal.to_string()),
        };
        let role = match step.kind {
            UnitKind::Tests => Role::Test,
            UnitKind::Docs => Role::Docs,
            UnitKind::Code | UnitKind::Contract => Role::Source,
        };
        let mut scope = Self::default();
        for mention in mentions(&step.order).into_iter().take(MAX_NAMED_FILES) {
            let found = project.find(&mention.path);
            // A report also names the user's own files, and scripts that reproduce it.
            let counts = match &found {
                Some(path) => !step.is_report || Role::of(path) == role,
                None if step.is_report && project.repo.is_some() => false,
                None => {
                    names_file(&mention.path)
                        || mention.path.ends_with('/')
                        || secrets::is_secret(&mention.path)
                }
            };
            let is_new = found.is_none() && project.repo.is_some() && !mention.path.contains('*');
            let path = found.unwrap_or_else(|| project.relative(&mention.path));
            match refusal(&path) {
                _ if !counts || scope.files.contains(&paths::tidy(&path)) => {}
                Some(why) => scope.refusals.push(format!("{path} {why}")),
                None => {
                    scope.new.extend(is_new.then(|| paths::tidy(&path)));
                    scope.files.push(paths::tidy(&path));
                }
            }
        }

        // New code has to be wired into what exists, while a new test or page stands alone.
        let settles = |path: &String| {
            Role::of(path) == role
                && !step.is_report
                && (role != Role::Source || !scope.new.contains(path))
        };
        if !scope.files.iter().any(settles) {
            let about = [&scope.files, code].concat();
            let mut found = unnamed(step, role, &about, project, &|path| refusal(path).is_none());
            found.retain(|path| refusal(path).is_none() && !scope.files.contains(path));
            scope.files.extend(found.into_iter().take(MAX_RANKED_FILES));
        }
        if role == Role::Source {
            scope.tests = project.nearest_tests(&scope.files, step);
        }
        scope
    }
}

/// Returns the files for a step that names none: by convention where there is one, else by rank.
fn unnamed(
    step: &Step,
    role: Role,
    code: &[String],
    project: &Project,
    is_permitted: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let page = |name: &str| {
        let is_it = |path: &&str| paths::stem_and_extension(path).0.eq_ignore_ascii_case(name);
        project.paths().filter(is_it).min_by_key(|path| path.len()).map(String::from)
    };
    let says = |name: &&str| step.order.to_lowercase().contains(name);
    let mut files: Vec<String> = match role {
        Role::Test => code
            .iter()
            .filter_map(|path| project.tests.named_after(path))
            .map(String::from)
            .collect(),
        Role::Docs => ["readme", "changelog"].into_iter().filter(says).filter_map(page).collect(),
        _ => Vec::new(),
    };
    if files.is_empty() {
        let hint = code.first().map(|path| subject(path)).unwrap_or_default();
        files = project.candidates(step, role, &hint, is_permitted);
    }
    match role {
        // Rust keeps unit tests beside the code.
        Role::Test if files.is_empty() => {
            code.iter().filter(|path| path.ends_with(".rs")).cloned().collect()
        }
        Role::Docs if files.is_empty() => page("readme").into_iter().collect(),
        _ => files,
    }
}
