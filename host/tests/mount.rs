//! The library mounts a linked pack on a stock rmcp transport.

use std::sync::atomic::{AtomicU32, Ordering};

use packhost::{Host, Mount, Surroundings};
use packhost_plugin_api::{NoConfig, Pack, Tool};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Add {
    step: u32,
}

fn counter() -> Pack<AtomicU32> {
    let add =
        |sum: &AtomicU32, Add { step }, _: &_| Ok(sum.fetch_add(step, Ordering::SeqCst) + step);
    Pack::new("counter", "1.0.0", |_: NoConfig, _| Ok(AtomicU32::new(0)))
        .tool(Tool::new("add", add))
}

async fn sums_of_one_connection() -> Vec<Value> {
    let (client, server) = tokio::io::duplex(4096);
    let host = Host::start(vec![Mount::linked(counter())], &Surroundings::of_process()).await;
    let serving = tokio::spawn(async move { host.serve("counter", server).await });
    let mut client = BufReader::new(client);
    let mut sums = Vec::new();
    for id in 0..2 {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({"name": "add", "arguments": {"step": 2}, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        client.write_all(format!("{request}\n").as_bytes()).await.unwrap();
        let mut line = String::new();
        client.read_line(&mut line).await.unwrap();
        sums.push(
            serde_json::from_str::<Value>(&line).unwrap()["result"]["content"][0]["text"].take(),
        );
    }
    drop(client);
    serving.await.unwrap().unwrap();
    sums
}

#[tokio::test]
async fn each_connection_has_its_own_instance() {
    assert_eq!(sums_of_one_connection().await, ["2", "4"]);
    assert_eq!(sums_of_one_connection().await, ["2", "4"]);
}
