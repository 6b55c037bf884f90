//! The greeter pack. Try it with `packhost call greeter_hello --name Ada`.

use packhost_plugin_api::{
    Call, Error, Example, Gate, Pack, Result, Setup, Tool, export_pack, json,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SIGNATURE: &str = "GREETER_SIGNATURE";

/// The settings under `[packs.greeter.config]`.
#[derive(Deserialize, JsonSchema)]
struct Config {
    /// What to say in place of "Hello".
    greeting: Option<String>,
}

/// What the tools share.
pub struct State {
    greeting: String,
    signature: String,
}

/// Builds the pack.
pub fn pack() -> Pack<State> {
    let ada =
        Example::new("Greet Ada", json!({"name": "Ada"})).gives(json!({"text": "Hello, Ada!"}));
    Pack::new("greeter", env!("CARGO_PKG_VERSION"), start)
        .instructions("Greet people by name (greeter_hello).")
        .tool(Tool::new("greeter_hello", hello).read_only().output::<Greeting>().example(ada))
        .tool(Tool::new("greeter_sign", sign).read_only().gate(Gate::set(SIGNATURE)))
}

export_pack!(pack);

fn start(config: Config, setup: &Setup) -> Result<State> {
    Ok(State {
        greeting: config.greeting.unwrap_or("Hello".into()),
        signature: setup.env.get(SIGNATURE).unwrap_or_default().into(),
    })
}

/// Greet a person. Use it to open a message.
#[derive(Deserialize, JsonSchema)]
struct Hello {
    /// Whom to greet.
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Greeting {
    text: String,
}

fn hello(state: &State, args: Hello, _: &Call) -> Result<Greeting> {
    match args.name.trim() {
        "" => Err(Error::arguments("`name` is blank; say whom to greet.")),
        name => Ok(Greeting { text: format!("{}, {name}!", state.greeting) }),
    }
}

/// Add the sender's signature. Use it to close a message.
#[derive(Deserialize, JsonSchema)]
struct Sign {
    /// The message so far.
    text: String,
}

fn sign(state: &State, args: Sign, _: &Call) -> Result<String> {
    Ok(format!("{}\n-- \n{}", args.text, state.signature))
}

#[cfg(test)]
mod tests {
    use packhost_plugin_api::Harness;

    use super::*;

    #[test]
    fn greets_in_the_configured_words() {
        let pack = Harness::with(pack()).config(json!({"greeting": "Ahoy"})).start();
        assert_eq!(pack.ok("greeter_hello", json!({"name": "Ada"}))["text"], "Ahoy, Ada!");
        assert!(pack.error("greeter_hello", json!({"name": " "})).contains("blank"));
    }

    #[test]
    fn signs_only_when_the_variable_is_set() {
        assert_eq!(Harness::start(pack()).tools(), ["greeter_hello"]);
        let pack = Harness::with(pack()).env(SIGNATURE, "Ada").start();
        assert_eq!(pack.ok("greeter_sign", json!({"text": "Bye"})), "Bye\n-- \nAda");
    }

    #[test]
    fn suits_every_client_and_its_examples_hold() {
        let pack = Harness::start(pack());
        pack.assert_portable();
        pack.assert_examples();
    }
}
