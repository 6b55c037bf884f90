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

async fn start(pack: Pack<AtomicU32>) -> Host {
    Host::start(vec![Mount::linked(pack)], &Surroundings::of_process()).await
}

async fn sums_of_one_connection(host: &Host) -> Vec<Value> {
    let (client, server) = tokio::io::duplex(4096);
    let host = host.clone();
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
async fn each_host_has_its_own_instance() {
    assert_eq!(sums_of_one_connection(&start(counter()).await).await, ["2", "4"]);
    assert_eq!(sums_of_one_connection(&start(counter()).await).await, ["2", "4"]);
}

#[tokio::test]
async fn one_host_serves_connection_after_connection() {
    let host = start(counter()).await;
    assert_eq!(sums_of_one_connection(&host).await, ["2", "4"]);
    assert_eq!(sums_of_one_connection(&host).await, ["6", "8"]);
}

#[test]
fn the_shutdown_hook_runs_even_if_the_program_just_ends() {
    static ENDED: AtomicU32 = AtomicU32::new(0);
    let pack = counter()
        .on_shutdown(|sum| _ = ENDED.fetch_add(sum.load(Ordering::SeqCst), Ordering::SeqCst));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { sums_of_one_connection(&start(pack).await).await });
    drop(runtime);
    assert_eq!(ENDED.load(Ordering::SeqCst), 4);
}

#[tokio::test]
async fn an_embedder_is_never_run_as_a_packs_process() {
    let mut mount = Mount::library("any", std::env::current_exe().unwrap());
    mount.settings.isolate = Some(true);
    let faults = Host::start(vec![mount], &Surroundings::of_process()).await.faults();
    assert!(faults[0].contains("Mount::isolated_by"), "{faults:?}");
}
