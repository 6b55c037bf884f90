//! API docs of the installed Python libraries.
