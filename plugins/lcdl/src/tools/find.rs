use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::check_task;
use crate::context::{Filter, Name};
use crate::error::{Error, Result};
use crate::find::{self, Found, Only, Page, Search};
use crate::state::State;

/// A larger `limit` counts as this, and `next_offset` leads on.
const MAX_LIMIT: usize = 2_000;

/// Search the project's code: where a name is defined and used, a file's outline, or the best
/// places for some words. Use it in place of reading whole files. Give one of name, path and query.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// An identifier or Class.method. Matched by name, not by type.
    name: Option<String>,
    /// A file to outline.
    path: Option<String>,
    query: Option<String>,
    only: Option<Only>,
    /// With name: add each definition's code, and where what it calls is defined.
    source: Option<bool>,
    /// Globs, such as src/**.
    include: Option<Vec<String>>,
    limit: Option<usize>,
    offset: Option<usize>,
    repo_path: Option<String>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Found> {
    if args.limit == Some(0) {
        return Err(Error::invalid_arguments("limit must be at least 1."));
    }
    let page = |default| Page {
        offset: args.offset.unwrap_or(0),
        limit: args.limit.unwrap_or(default).min(MAX_LIMIT),
    };
    let include = args.include.unwrap_or_default();
    let filter = Filter::new(&include, &[])?;
    let root = state.repo_path(call, args.repo_path.as_deref().unwrap_or("."))?;
    let cancel = &|| call.is_cancelled();
    // Models fill the arguments that they do not mean with empty strings.
    let given = [&args.name, &args.path, &args.query];
    match given.map(|text| text.as_deref().filter(|text| !text.trim().is_empty())) {
        [Some(name), None, None] => {
            let name = Name::parse(name).ok_or_else(|| {
                let message = "name must be one identifier or Class.method. For words use query, and for a file use path.";
                Error::invalid_arguments(message)
            })?;
            let (only, with_source, page) = (args.only, args.source.unwrap_or(false), page(10));
            state.repos.with(&root, cancel, |repo| {
                let recent = &state.searches;
                Search { repo, name, filter, include, recent, only, with_source, page, cancel }
                    .run()
            })
        }
        [None, Some(path), None] => {
            state.repos.with(&root, cancel, |repo| find::of_file(repo, path, page(100)))
        }
        [None, None, Some(words)] => {
            check_task("query", words)?;
            state
                .repos
                .with(&root, cancel, |repo| Ok(find::for_words(repo, words, &filter, page(5))))
        }
        _ => Err(Error::invalid_arguments(
            "Give exactly one of name, path and query. To search some files only, use include.",
        )),
    }
}
