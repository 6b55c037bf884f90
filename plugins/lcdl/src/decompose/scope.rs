//! Decides which files a unit may touch, and which it may not.

use repo_files::roles::names_file;

use super::clauses::words;
use super::project::Project;
use super::steps::{Ban, Step};
use crate::context::{Role, mentions, subject};
use crate::unit::{FileRule, Refusal, UnitKind, normalize};

const MAX_RANKED_FILES: usize = 3;
const MAX_NAMED_FILES: usize = 50;

#[derive(Default)]
pub struct Scope {
    pub allowed: Vec<String>,
    pub new: Vec<String>,
    /// Why a path that the step names is not allowed.
    pub refusals: Vec<String>,
}

/// Returns the paths, names and globs that the task's bans cover.
pub fn banned(bans: &[Ban], project: &Project) -> Vec<String> {
    const PADDING: &[&str] = &[
        "the",
        "any",
        "anything",
        "existing",
        "in",
        "under",
        "file",
        "files",
        "folder",
        "directory",
        "module",
        "code",
    ];
    let mut banned = Vec::new();
    for ban in bans.iter().take(MAX_NAMED_FILES) {
        let words = words(&ban.object);
        for phrase in words
            .split_inclusive(|word| word.0.ends_with(','))
            .flat_map(|part| part.split(|word| word.is_any(&["and", "or", "nor"])))
            .take(MAX_NAMED_FILES)
        {
            let paths: Vec<_> = phrase.iter().flat_map(|word| mentions(word.0)).collect();
            banned.extend(paths.iter().map(|mention| {
                project.find(&mention.path).unwrap_or_else(|| mention.path.clone())
            }));
            // "The migrations" is a folder or a module; "the public API" stays a criterion only.
            let names: Vec<_> = phrase.iter().filter(|word| !word.is_any(PADDING)).collect();
            if let ([], [name]) = (&paths[..], &names[..]) {
                let name = name.bare().trim_matches(['`', '"', '\'']).to_owned();
                let folded = text_rank::fold(&name);
                let modules = project
                    .paths()
                    .filter(|path| subject(path) == folded && Role::of(path) != Role::Test);
                let modules: Vec<String> =
                    modules.take(MAX_RANKED_FILES).map(String::from).collect();
                if project.repo.is_none()
                    || project
                        .paths()
                        .any(|path| path.split('/').any(|part| part.eq_ignore_ascii_case(&name)))
                {
                    banned.push(name);
                }
                banned.extend(modules);
            }
        }
    }
    banned.sort_unstable();
    banned.dedup();
    banned
}

impl Scope {
    /// `code` holds the files of the code that a step of tests or docs is about.
    pub fn of(
        step: &Step,
        task: &str,
        code: &[String],
        banned: &[String],
        project: &Project,
    ) -> Self {
        let rule = FileRule::new(&[], banned);
        let refusal = |path: &str| match rule.check(path) {
            _ if repo_files::secrets::is_secret(path) => Some("may hold secrets".to_owned()),
            Ok(()) | Err(Refusal::NotAllowed) => None,
            Err(refusal) => Some(refusal.to_string()),
        };
        let mut scope = Self::default();
        for mention in mentions(&step.order).into_iter().take(MAX_NAMED_FILES) {
            let found = project.find(&mention.path);
            let is_glob = mention.path.contains('*')
                && mention.path.contains(['/', '.'])
                && !mention.path.starts_with("**");
            let is_path = names_file(&mention.path)
                || mention.path.ends_with('/')
                || mention.path.starts_with('.') && repo_files::secrets::is_secret(&mention.path);
            if found.is_none() && (!is_path && !is_glob || mention.path.starts_with("//")) {
                continue;
            }
            let in_root = project.repo.and_then(|repo| {
                std::path::Path::new(&mention.path)
                    .starts_with(repo.root())
                    .then(|| repo.relative(&mention.path))
            });
            let is_missing = found.is_none() && !is_glob;
            let path = found.or(in_root).unwrap_or(mention.path);
            if let Some(why) = refusal(&path) {
                scope.refusals.push(format!("{path} {why}"));
                continue;
            }
            let path = normalize(&path);
            // Without the repository, only the wording says that a file is new.
            let is_new = is_missing
                && match project.repo {
                    Some(repo) => repo.root().join(&path).symlink_metadata().is_err(),
                    None => words(&step.order).iter().any(|word| word.is_any(&["create", "new"])),
                };
            if scope.allow(&path) && is_new {
                scope.new.push(path);
            }
        }

        // "Rename a.py and update the imports" reaches files that it does not name.
        let spreads = words(&step.order)
            .iter()
            .skip(1)
            .skip_while(|word| !word.is_any(&["update", "fix", "adjust"]))
            .take(4)
            .any(|word| word.is_any(&["imports", "importers", "callers", "usages"]));
        if let Some(module) =
            scope.allowed.first().filter(|path| spreads && !scope.new.contains(path))
        {
            for path in project.importers(module).iter().filter(|path| refusal(path).is_none()) {
                scope.allow(path);
            }
        }

        let role = match step.kind {
            UnitKind::Tests => Some(Role::Test),
            UnitKind::Docs => Some(Role::Docs),
            UnitKind::Code | UnitKind::Contract => None,
        };
        // New code has to be wired into what exists, while a new test or page stands alone.
        let settles = |path: &String| {
            role.map_or(!scope.new.contains(path), |role| {
                Role::of(path) == role || !names_file(path)
            })
        };
        if !scope.allowed.iter().any(settles) {
            let about: Vec<String> = scope.allowed.iter().chain(code).cloned().collect();
            for path in unnamed(step, task, &about, project, &|path| refusal(path).is_none())
                .iter()
                .filter(|path| refusal(path).is_none())
                .take(MAX_RANKED_FILES)
            {
                scope.allow(path);
            }
        }
        scope
    }

    fn allow(&mut self, path: &str) -> bool {
        let is_further = !self.allowed.iter().any(|allowed| allowed == path);
        self.allowed.extend(is_further.then(|| path.to_owned()));
        is_further
    }
}

/// Returns the files for a step that names none: by convention where there is one, else by rank.
fn unnamed(
    step: &Step,
    task: &str,
    code: &[String],
    project: &Project,
    is_permitted: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let page = |name: &str| {
        let pages = project.paths().filter(|path| {
            repo_files::split(path).1.to_lowercase().split('.').next() == Some(name)
        });
        pages.min_by_key(|path| path.len()).map(String::from)
    };
    let says = |name: &&str| words(&step.order).iter().any(|word| word.is_any(&[name]));
    let mut files: Vec<String> = match step.kind {
        UnitKind::Tests => {
            code.iter().filter_map(|path| project.test_for(path)).map(String::from).collect()
        }
        UnitKind::Docs => {
            ["readme", "changelog"].into_iter().filter(says).filter_map(page).collect()
        }
        UnitKind::Code | UnitKind::Contract => Vec::new(),
    };
    if files.is_empty() {
        let subjects: Vec<String> = code.iter().take(1).map(|path| subject(path)).collect();
        files = project.candidates(step, &subjects.join(" "), task, is_permitted);
    }
    match step.kind {
        // Rust keeps unit tests beside the code.
        UnitKind::Tests if files.is_empty() => {
            code.iter().filter(|path| path.ends_with(".rs")).cloned().collect()
        }
        UnitKind::Docs if files.is_empty() => page("readme").into_iter().collect(),
        _ => files,
    }
}
