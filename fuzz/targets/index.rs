//! A lid project's index.yaml, and text that is written into it.

#![no_main]

use lid::fuzzing::index::Index;
use lid::fuzzing::yaml;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(index) = Index::parse(text) {
        for (at, segment) in index.segments.iter().enumerate() {
            assert_eq!(index.position(&segment.id), Some(at));
            // Parents may form a cycle.
            assert!(index.lineage(&segment.id).len() <= index.segments.len());
        }
    }

    // The tools refuse other control characters.
    if !text.contains(|c: char| c.is_control() && !"\n\r\t".contains(c)) {
        let written = yaml::parse_strictly(&format!("next: {}\n", yaml::scalar(text))).unwrap();
        assert_eq!(written.entries().len(), 1);
        assert_eq!(written.get("next").unwrap().text().unwrap_or_default().trim(), text.trim());
    }
});
