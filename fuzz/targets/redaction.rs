//! Any file or message from which secrets are withheld.

#![no_main]

use repo_files::{PLACEHOLDER, Redacted};

/// Each format has its own rules.
const PATHS: [&str; 8] = ["a.js", "a.yaml", "a.json", "a.py", "a.xml", "a.ini", "a.sh", "a.md"];
/// In two parts, so that this file holds no token.
const TOKEN: [&str; 2] = ["ghp_", "q7Lw2Zr9Xk4Tb8Nc1Vd6Hs3Jm5Fg0Ya2Ue7P"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let path = PATHS[text.len() % PATHS.len()];
    let (by_line, by_value) = (Redacted::file(path, text), Redacted::message(text));
    for shown in [&by_line, &by_value] {
        assert_eq!(shown.matches('\n').count(), text.matches('\n').count());
        for (number, (after, before)) in shown.split('\n').zip(text.split('\n')).enumerate() {
            match shown.is_withheld(number) {
                true => assert!(after.contains(PLACEHOLDER)),
                false => assert_eq!(after, before),
            }
        }
    }

    // No text around a token hides it from the search.
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let planted = format!("{before} {} {after}", TOKEN.concat());
    for shown in [Redacted::file(path, &planted), Redacted::message(&planted)] {
        assert!(text.contains(TOKEN[1]) || !shown.contains(TOKEN[1]));
    }

    if !text.contains('\r') {
        let windows = Redacted::file(path, text.replace('\n', "\r\n"));
        assert_eq!(windows.withheld(), by_line.withheld());
    }
});
