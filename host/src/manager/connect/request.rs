//! What the user asked `connect` for.

use std::path::Path;

use super::location::Location;
use crate::Surroundings;
use crate::config::Config;

pub struct Request<'a> {
    pub location: &'a Location,
    pub config: &'a Config,
    pub surroundings: &'a Surroundings,
    /// The only packs to serve; none means all.
    pub only: &'a [String],
    /// The one project that an entry in the user's file is to serve.
    pub fixed_project: Option<&'a Path>,
    pub has_skills: bool,
}
