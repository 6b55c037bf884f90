//! Requirements traced to code.
