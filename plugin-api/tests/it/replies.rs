use packhost_plugin_api::{Content, Error, Harness, MAX_REPLY_BYTES, NoConfig, Reply, Tool, json};

use crate::empty;

/// The reply as the host receives it.
fn sent(reply: Reply) -> Reply {
    let tool = Tool::new("give", move |_, _: NoConfig, _| Ok(reply.clone()));
    Harness::start(empty().tool(tool)).call("give", "{}")
}

#[test]
fn blocks_keep_their_order_and_have_the_protocols_shape() {
    let reply = sent(Reply::content([
        Content::image([1, 2, 3], "image/png"),
        "between".into(),
        Content::audio([4], "audio/wav"),
        Content::resource("a://b", "text/csv", "x,y"),
        Content::link("a://c", "c"),
        "last".into(),
    ]));
    assert_eq!(reply.texts(), ["between", "last"]);
    assert_eq!(reply.attachments().next().unwrap().bytes().unwrap(), [1, 2, 3]);
    let expected = json!([
        {"type": "image", "data": "AQID", "mimeType": "image/png"},
        {"type": "text", "text": "between"},
        {"type": "audio", "data": "BA==", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "a://b", "mimeType": "text/csv", "text": "x,y"}},
        {"type": "resource_link", "uri": "a://c", "name": "c"},
        {"type": "text", "text": "last"},
    ]);
    assert_eq!(json!(reply.into_content()), expected);
}

#[test]
fn the_reading_form_replaces_the_json_and_keeps_images() {
    let image = Content::image([1], "image/png");
    let reply = Reply::structured(&json!({"n": 1})).and_text("note").and(image.clone());
    let plain = sent(reply.clone()).into_reading_form();
    assert_eq!((plain.texts().len(), plain.structured_json()), (2, None));
    let reply = sent(reply.with_reading("one; note"));
    assert_eq!(reply.value(), json!({"n": 1}));
    assert_eq!(reply.into_reading_form().into_content(), ["one; note".into(), image]);
}

#[test]
fn a_reply_over_the_cap_becomes_an_error() {
    assert!(!sent(Reply::text("x".repeat(MAX_REPLY_BYTES - 100))).is_error());
    let reply = sent(Reply::text("x".repeat(MAX_REPLY_BYTES)));
    assert!(reply.is_error() && reply.first_text().contains("over the limit"));
}

#[test]
fn bad_arguments_are_told_from_other_errors() {
    let fails = Tool::new("fails", |_, _: NoConfig, _| Err::<(), _>(Error::new("no")));
    let pack = Harness::start(empty().tool(fails));
    assert!(pack.call("fails", json!({"extra": 1})).is_bad_arguments());
    assert!(!pack.call("fails", "{}").is_bad_arguments());
}
