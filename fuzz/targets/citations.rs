//! The `@spec` citations in a source file, which need not be UTF-8.

#![no_main]

use lid::fuzzing::citations;
use lid::fuzzing::id::{self, Sketch, Target};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let found = cited(bytes);
    let lines: Vec<_> = bytes.split(|byte| *byte == b'\n').collect();
    for (target, line, ..) in &found {
        // Shorthand leaves out the stem of a second ID, but never a number.
        let line = String::from_utf8_lossy(lines[*line as usize - 1]);
        for end in target.ends() {
            assert!(id::is_spec_id(&end.to_ascii_uppercase()), "{end}");
            assert!(line.contains(id::digits(end).trim_start_matches('0')), "{end}");
        }
    }

    // A rename opens only the files whose sketch may hold the name.
    let sketch = Sketch::of(bytes);
    for target in id::groups(bytes).flat_map(|group| group.targets) {
        assert!(target.ends().all(|end| sketch.may_hold(id::stem(end))), "{target:?}");
    }

    assert_eq!(cited(&lines.join(&b"\r\n"[..])), found);
    // Nothing above a citation hides it.
    let more = cited(&[bytes, b"\n// @spec CART-001\n"].concat());
    let last = more.last().map(|(target, line, ..)| (target, *line as usize));
    assert_eq!(last, Some((&Target::Id("CART-001".into()), lines.len() + 1)));
});

fn cited(bytes: &[u8]) -> Vec<(Target, u32, bool)> {
    let all = citations::parse("src/cart.rs", bytes).into_iter();
    all.map(|citation| (citation.target, citation.line, citation.listed)).collect()
}
