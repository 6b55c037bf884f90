//! Times, as results and records state them.

/// Returns the present time in UTC, as ISO 8601.
pub fn now() -> String {
    humantime::format_rfc3339_micros(std::time::SystemTime::now()).to_string()
}

/// Returns the seconds since `start`, to the microsecond.
pub fn seconds_since(start: std::time::Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e6
}
