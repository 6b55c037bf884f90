//! A Markdown file of a lid project, and the edits of its specs.

#![no_main]

use lid::fuzzing::document::Document;
use lid::fuzzing::specs::Status;
use lid::fuzzing::{SpecFile, id, text};

const PATH: &str = "docs/specs/cart.md";
const TEXT: &str = "The cart shall keep a | b.";

libfuzzer_sys::fuzz_target!(|source: &str| {
    let file = SpecFile::new(PATH, source.into());
    let lines = text::lines(source);
    for spec in &file.document.specs {
        let place = &spec.place;
        assert!(id::is_spec_id(&spec.id) && source[place.id..].starts_with(&*spec.id));
        assert_eq!(text::line_at(&lines, place.id), spec.line);
        assert!(source.get(place.text.clone()).is_some());
        assert!(place.item.contains(&place.id) && place.text.end <= place.item.end);
    }

    // An edit may be refused, but it changes nothing outside its spec.
    if let Some(spec) = file.document.specs.first() {
        let (before, after) = (&source[..spec.place.item.start], &source[spec.place.item.end..]);
        let edits = [file.with_status(spec, Status::Deferred), file.with_text(spec, TEXT)];
        for edited in edits.into_iter().flatten() {
            assert!(edited.starts_with(before) && edited.ends_with(after));
        }
    }
    if let Ok(edited) = file.with_new_spec("CART-987654", TEXT) {
        let kept = source.bytes().zip(edited.bytes()).take_while(|(old, new)| old == new).count();
        assert!(edited.as_bytes().ends_with(&source.as_bytes()[kept..]));
    }

    if !source.contains(['\r', text::BOM]) {
        let windows = format!("{}{}", text::BOM, source.replace('\n', "\r\n"));
        assert_eq!(specs(&Document::parse(PATH, &windows)), specs(&file.document));
    }
});

fn specs(document: &Document) -> Vec<(&str, Status, &str, u32)> {
    document.specs.iter().map(|spec| (&*spec.id, spec.status, &*spec.text, spec.line)).collect()
}
