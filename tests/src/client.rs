//! A small MCP client that owns one server process.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::{PATIENCE, eventually};

pub struct Client {
    process: Child,
    lines: Receiver<String>,
    log: tempfile::NamedTempFile,
    last_id: u64,
    /// Messages that came while we waited for another.
    pub backlog: VecDeque<Value>,
    /// The result of `initialize`.
    pub info: Value,
}

/// The result of `tools/call`.
#[derive(Debug)]
pub struct ToolResult(pub Value);

impl Client {
    /// Starts a server and shakes hands.
    #[track_caller]
    pub fn connect(command: Command) -> Self {
        let mut client = Self::spawn(command);
        client.initialize("2025-11-25");
        client
    }

    /// Starts a server and says nothing yet.
    pub fn spawn(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        Self { process, lines, log, last_id: 0, backlog: VecDeque::new(), info: Value::Null }
    }

    #[track_caller]
    pub fn initialize(&mut self, revision: &str) {
        self.initialize_with(revision, json!({}));
    }

    #[track_caller]
    pub fn initialize_with(&mut self, revision: &str, capabilities: Value) {
        let client = json!({"name": "packhost-tests", "version": "1"});
        let hello = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client});
        self.info = self.request("initialize", hello)["result"].take();
        self.notify("notifications/initialized", json!({}));
    }

    /// The listed tools, whole.
    #[track_caller]
    pub fn tool_specs(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// The names of the listed tools.
    #[track_caller]
    pub fn tools(&mut self) -> Vec<String> {
        self.tool_specs().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolResult {
        let id = self.start_call(tool, arguments);
        self.finish_call(id)
    }

    /// The value of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert!(!result.is_error(), "{tool} failed: {}", result.text());
        result.value()
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert!(result.is_error(), "{tool} did not fail: {}", result.text());
        result.text().into()
    }

    /// Sends a call without waiting, and gives its id.
    pub fn start_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn finish_call(&mut self, id: u64) -> ToolResult {
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        ToolResult(response["result"].take())
    }

    /// The whole response to a request, error or not.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        self.send_line(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
        id
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let sent = self.process.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat());
        sent.unwrap_or_else(|error| panic!("{error}; the server's log:\n{}", self.log()));
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    /// The next request or notification of this method.
    #[track_caller]
    pub fn expect(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)
    }

    /// Answers a request of the server.
    pub fn respond(&mut self, request: &Value, result: Value) {
        self.send_line(
            json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string(),
        );
    }

    /// Waits until the server has logged `text`.
    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("the log says {text:?}"), || self.log().contains(text));
    }

    /// The first message, old or new, that passes `test`.
    #[track_caller]
    pub fn wait_for(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.backlog.iter().position(&test) {
            return self.backlog.remove(at).unwrap();
        }
        loop {
            let message = serde_json::from_str(&self.next_line()).expect("stdout holds only JSON");
            if test(&message) {
                return message;
            }
            self.backlog.push_back(message);
        }
    }

    /// The next line of the server's output, unparsed.
    #[track_caller]
    pub fn next_line(&mut self) -> String {
        let line = self.lines.recv_timeout(PATIENCE);
        line.unwrap_or_else(|error| panic!("{error}; the server's log:\n{}", self.log()))
    }

    /// What the server has written to stderr.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Hangs up, and waits for the server to exit.
    pub fn close(&mut self) -> ExitStatus {
        self.process.stdin.take();
        self.wait()
    }

    /// Waits for the server to exit.
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the server exits", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap()
    }

    /// Kills the server without warning.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.kill();
    }
}

impl ToolResult {
    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    /// The first text block.
    pub fn text(&self) -> &str {
        self.0["content"][0]["text"].as_str().unwrap_or_default()
    }

    /// The structured content; else the first block, parsed if it is JSON.
    pub fn value(&self) -> Value {
        let parsed = || serde_json::from_str(self.text()).unwrap_or_else(|_| self.text().into());
        self.0.get("structuredContent").cloned().unwrap_or_else(parsed)
    }
}
