//! What a client writes to standard input.

#![no_main]

use futures::FutureExt;
use packhost::fuzzing::*;
use rmcp::model::{ErrorCode, GetExtensions, JsonRpcMessage, RequestId};
use serde_json::Value;
use tokio::io::AsyncReadExt;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Where a read ends makes no difference to the lines.
    let (first, second) = bytes.split_at(bytes.len() / 3);
    let mut reader = LineReader::new(first.chain(second));
    for expected in bytes.split_inclusive(|byte| *byte == b'\n') {
        let Some(Ok(Some(Line::Whole(line)))) = reader.next().now_or_never() else {
            panic!("a line is lost")
        };
        assert_eq!(line, expected.strip_suffix(b"\n").unwrap_or(expected));
        match split_batch(trim(line)) {
            Some(members) => members.iter().flatten().for_each(|one| check(one.get().as_bytes())),
            None => check(trim(line)),
        }
    }
    assert!(matches!(reader.next().now_or_never(), Some(Ok(None))));
});

/// Compares our reading of a message with serde_json's.
fn check(line: &[u8]) {
    let (parsed, ids) = (parse(line), [find_id(line), find_trailing_id(line)]);
    let Ok(json) = serde_json::from_slice::<Value>(line) else {
        // A call's arguments are left for its pack to decode.
        assert!(matches!(parsed, Err(_) | Ok(JsonRpcMessage::Request(_))));
        return;
    };
    assert!(!is_too_deep(line), "serde_json's own limit is lower");
    // A repeated key may be read either way.
    if repeats_a_key(line, &json) {
        return;
    }
    let id: Option<RequestId> = serde_json::from_str(&json["id"].to_string()).ok();
    assert_eq!(ids[0], id);
    assert!(ids[1].is_none() || ids[1] == id);
    match parsed {
        Err(error) => assert_eq!(error.code, ErrorCode::INVALID_REQUEST),
        Ok(JsonRpcMessage::Request(request)) => {
            assert_eq!(Some(request.id), id);
            let sent = &json["params"]["arguments"];
            if let Some(RawArguments::Object(text)) =
                request.request.extensions().get::<RawArguments>()
                && sent.is_object()
            {
                assert_eq!(&serde_json::from_str::<Value>(text).unwrap(), sent);
            }
        }
        Ok(_) => assert!(id.is_none() || json.get("method").is_none(), "a request gets no answer"),
    }
}

fn repeats_a_key(line: &[u8], json: &Value) -> bool {
    let colons = |text: &[u8]| text.iter().filter(|byte| **byte == b':').count();
    colons(line) != colons(json.to_string().as_bytes())
}
