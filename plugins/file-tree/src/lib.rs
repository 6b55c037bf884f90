//! An index of a folder that is fresh on every query.
