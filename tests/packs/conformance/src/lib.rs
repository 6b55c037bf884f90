//! What `@modelcontextprotocol/conformance` expects of a server, under the names that it calls.
//! `.ci/slow/conformance` runs the suite against this pack.

use std::time::Duration;

use packhost_plugin_api::serde_json::{Value, from_value};
use packhost_plugin_api::{
    Call, Content, Error, Message, NoConfig, Pack, Prompt, Reply, Resource, Result, Tool,
    export_pack, json,
};
use schemars::JsonSchema;
use serde::Deserialize;

const PNG: &[u8] = include_bytes!("pixel.png");
const WAV: &[u8] = include_bytes!("silence.wav");

/// A fixture of the conformance suite.
#[derive(Deserialize, JsonSchema)]
struct Fixture {}

fn pack() -> Pack<()> {
    let pack = Pack::new("conformance", env!("CARGO_PKG_VERSION"), |_: NoConfig, _| Ok(()));
    with_prompts(with_resources(with_questions(with_replies(pack))))
}

export_pack!(pack);

fn image() -> Content {
    Content::image(PNG, "image/png")
}

fn embedded(uri: &str) -> Content {
    Content::resource(uri, "text/plain", "Some embedded text.")
}

fn with_replies(pack: Pack<()>) -> Pack<()> {
    let giving = |name, blocks: Vec<Content>| {
        Tool::new(name, move |_, _: Fixture, _| Ok(Reply::content(blocks.clone()))).read_only()
    };
    let fail = |_: &(), _: Fixture, _: &Call| Err::<(), _>(Error::new("It failed, as asked."));
    let mixed = vec!["Three kinds:".into(), image(), embedded("test://mixed-content-resource")];
    pack.tool(giving("test_simple_text", vec!["Some text.".into()]))
        .tool(giving("test_image_content", vec![image()]))
        .tool(giving("test_audio_content", vec![Content::audio(WAV, "audio/wav")]))
        .tool(giving("test_embedded_resource", vec![embedded("test://embedded-resource")]))
        .tool(giving("test_multiple_content_types", mixed))
        .tool(Tool::new("test_error_handling", fail).read_only())
        .tool(Tool::new_async("test_tool_with_progress", progress).read_only())
}

async fn progress(_: &(), _: Fixture, call: &Call) -> Result<&'static str> {
    for done in [0, 50, 100] {
        call.progress(done, Some(100), "");
        // Longer than the interval within which reports are dropped.
        tokio::spawn(tokio::time::sleep(Duration::from_millis(60))).await?;
    }
    Ok("Done.")
}

/// Ask the user who they are.
#[derive(Deserialize, JsonSchema)]
struct Ask {
    message: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "it is only printed")]
struct Account {
    username: String,
    email: String,
}

fn with_questions(pack: Pack<()>) -> Pack<()> {
    let typed =
        |_: &(), args: Ask, call: &Call| Ok(format!("{:?}", call.ask::<Account>(&args.message)?));
    let asking = |name, fields: Value| {
        let ask = move |_: &(), _: Fixture, call: &Call| {
            let form = from_value(json!({"type": "object", "properties": fields}))?;
            Ok(format!("{:?}", call.ask_with_schema("Fill this in.", form)?))
        };
        Tool::new(name, ask).read_only()
    };
    let defaults = json!({
        "name": {"type": "string", "default": "John Doe"},
        "age": {"type": "integer", "default": 30},
        "score": {"type": "number", "default": 95.5},
        "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        "verified": {"type": "boolean", "default": true},
    });
    let plain = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
    let titled = json!([{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]);
    let enums = json!({
        "untitledSingle": plain,
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
        "untitledMulti": {"type": "array", "items": plain},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    });
    pack.tool(Tool::new("test_elicitation", typed).read_only())
        .tool(asking("test_elicitation_sep1034_defaults", defaults))
        .tool(asking("test_elicitation_sep1330_enums", enums))
}

/// The data of one id.
#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
}

fn with_resources(pack: Pack<()>) -> Pack<()> {
    let text = Resource::new("text", "test://static-text", |_, _: Fixture, _| Ok("Some text."));
    let binary =
        Resource::new("binary", "test://static-binary", |_, _: Fixture, _| Ok(PNG.to_vec()));
    let data = Resource::new("data", "test://template/{id}/data", |_, Id { id }, _| {
        Ok(json!({"id": id}).to_string())
    });
    pack.resource(text.mime_type("text/plain"))
        .resource(binary.mime_type("image/png"))
        .resource(data.mime_type("application/json"))
}

/// Repeat two words.
#[derive(Deserialize, JsonSchema)]
struct Pair {
    arg1: String,
    arg2: String,
}

/// Embed a resource.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Embed {
    resource_uri: String,
}

fn with_prompts(pack: Pack<()>) -> Pack<()> {
    pack.prompt(Prompt::new("test_simple_prompt", |_, _: Fixture, _| {
        Ok(vec![Message::user("Hi.")])
    }))
    .prompt(Prompt::new("test_prompt_with_arguments", |_, Pair { arg1, arg2 }, _| {
        Ok(vec![Message::user(format!("{arg1} and {arg2}"))])
    }))
    .prompt(Prompt::new("test_prompt_with_embedded_resource", |_, args: Embed, _| {
        Ok(vec![Message::user(embedded(&args.resource_uri)), Message::user("Read it.")])
    }))
    .prompt(Prompt::new("test_prompt_with_image", |_, _: Fixture, _| {
        Ok(vec![Message::user(image()), Message::user("Describe it.")])
    }))
}

#[cfg(test)]
mod tests {
    use packhost_plugin_api::Harness;

    use super::*;

    #[tokio::test]
    async fn tokio_works_in_the_harness_even_inside_another_runtime() {
        let blocking = Tool::new("blocking", |_, _: Fixture, _| {
            Ok(tokio::runtime::Builder::new_current_thread().build()?.block_on(async { 7 }))
        });
        let pack = Harness::start(pack().tool(blocking.read_only()));
        pack.assert_portable();
        assert_eq!(pack.ok("test_tool_with_progress", "{}"), "Done.");
        assert_eq!(pack.progress().len(), 3);
        assert_eq!(pack.ok("blocking", "{}"), 7);
    }
}
