//! The output of a test runner or a compiler.

#![no_main]

use lcdl::fuzzing::{Finding, Outcome, read};

libfuzzer_sys::fuzz_target!(|log: &str| {
    let reading = read(log);
    match &reading.finding {
        Finding::FailedTests(faults) => {
            assert!(!faults.is_empty());
            assert_eq!(reading.outcome, Outcome::Failed);
        }
        Finding::Diagnostics(faults) => assert!(!faults.is_empty()),
        Finding::NotUnderstood { telling, .. } => assert!(telling.len() <= 4),
        Finding::Crash(_) | Finding::MissingProgram(_) => {}
    }

    if !log.contains(['\r', '\x1b']) {
        let windows = read(&log.replace('\n', "\r\n"));
        assert_eq!(format!("{windows:?}"), format!("{reading:?}"));
    }
});
