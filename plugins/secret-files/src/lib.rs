//! Says which files hold secrets.
