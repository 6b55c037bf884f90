//! Checks a seller's terms before an agent pays.
