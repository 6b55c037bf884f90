//! Forge Fleet's job API.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use http_client::{Client, ErrorKind, Request, Response};
use packhost_plugin_api::Env;
use packhost_plugin_api::text::{clip, listed};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Secrets, setting};
use crate::error::{Code, Error, Result};
use crate::json::{into_text, quote_text};

pub const BASE_URL: &str = "FORGE_FLEET_BASE_URL";
pub const TOKEN: &str = "FORGE_FLEET_BEARER_TOKEN";
pub const NODES: &str = "FORGE_FLEET_NODES";

/// Fleet reads a longer body as `{}`.
const MAX_BODY_BYTES: usize = 4_000_000;
const STREAM_BYTES: usize = 8 << 10;
const SUBMIT_TIMEOUT: Duration = Duration::from_secs(30);
/// What the last poll may take, which keeps the whole call under a client's 60 s.
const POLL_GRACE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    base_url: String,
    token_env: Option<String>,
}

fn nodes(env: &Env) -> Result<BTreeMap<String, Listed>> {
    // The parser's own message could quote a token that was put there by mistake.
    serde_json::from_str(env.get(NODES).unwrap_or("{}")).map_err(|cause| {
        let shape = r#"{"<node_id>": {"base_url": ..., "token_env"?: ...}}"#;
        not_configured(format!(
            "{NODES} is wrong at line {}, column {}. It must be JSON like {shape}.",
            cause.line(),
            cause.column()
        ))
    })
}

pub(super) fn token_variables(env: &Env) -> impl Iterator<Item = String> {
    nodes(env).unwrap_or_default().into_values().filter_map(|node| node.token_env)
}

fn not_configured(message: String) -> Error {
    Error::new(Code::FleetNotConfigured, message)
}

/// One Fleet server.
pub struct Fleet<'a> {
    client: Client,
    node_id: Option<String>,
    base_url: String,
    token: Option<String>,
    secrets: &'a Secrets,
}

pub struct Submission {
    pub argv: Vec<String>,
    pub meta: Map<String, Value>,
    pub session_id: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Job {
    job_id: String,
    status: String,
    node_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    poll_error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
}

impl Job {
    pub fn has_failed(&self) -> bool {
        matches!(&*self.status, "failed" | "cancelled")
    }

    fn has_ended(&self) -> bool {
        self.status == "completed" || self.has_failed()
    }
}

impl<'a> Fleet<'a> {
    /// A listed node gets its own token or none: the default one belongs to another server.
    pub fn choose(env: &Env, secrets: &'a Secrets, node_id: Option<String>) -> Result<Self> {
        let client = Client::from_env(env.iter());
        let Some(id) = &node_id else {
            let unset = || {
                not_configured(format!(
                    "No Fleet is set. Ask the user to set {BASE_URL}, or pass a node_id of {NODES}."
                ))
            };
            return Ok(Self {
                client,
                node_id,
                base_url: setting(env, BASE_URL).ok_or_else(unset)?,
                token: setting(env, TOKEN),
                secrets,
            });
        };
        let mut nodes = nodes(env)?;
        let Some(Listed { base_url, token_env }) = nodes.remove(id) else {
            let known = if nodes.is_empty() { "none".to_owned() } else { listed(nodes.keys(), 20) };
            let message = format!(
                "There is no node {}; {NODES} lists {known}. Name a listed one, or omit node_id.",
                quote_text(id)
            );
            return Err(Error::new(Code::UnknownNode, message));
        };
        // The variable goes unnamed, in case the token itself was written in its place.
        let unset = || {
            not_configured(format!(
                "The variable that token_env names for node {id} is not set. Set it; an isolated \
                 pack needs it in pass_env too."
            ))
        };
        let token =
            token_env.map(|variable| setting(env, &variable).ok_or_else(unset)).transpose()?;
        Ok(Self { client, node_id, base_url, token, secrets })
    }

    /// Returns what is wrong with the list of nodes, if anything is.
    pub fn fault(env: &Env) -> Option<String> {
        nodes(env).err().map(|error| error.message)
    }

    /// Sends the job once, whatever happens: Fleet has no idempotency key, so a second POST could
    /// run it twice.
    pub fn submit(&self, submission: Submission, is_cancelled: &dyn Fn() -> bool) -> Result<Job> {
        let request = Request::post_json(self.url("/v1/jobs"), submission.into_body()?)
            .timeout(SUBMIT_TIMEOUT);
        let unknown = |cause: String| {
            let message = format!(
                "The job was sent, but {cause}. It may be running: look in Fleet before you \
                 dispatch it again."
            );
            Error::new(Code::FleetOutcomeUnknown, self.secrets.redact(&message))
        };
        let response = match self.send(request, is_cancelled) {
            Err(error) if error.sent => return Err(unknown(error.to_string())),
            response => response.map_err(|error| self.unreachable(&error, "No job was started"))?,
        };
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        match (response.status, body["id"].as_str().filter(|id| is_job_id(id))) {
            (200..300, Some(id)) => Ok(self.job(id, body["status"].as_str().unwrap_or("queued"))),
            // An error that is not in Fleet's own words comes from a proxy, which may have passed
            // the job on.
            (status @ (200..300 | 502 | 504), _) if body["ok"] != false => {
                Err(unknown(format!("the answer (HTTP {status}) has no job id")))
            }
            (status, _) => Err(self.refusal(status, &body)),
        }
    }

    pub fn look_up(
        &self,
        job_id: &str,
        timeout: Duration,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Job> {
        if !is_job_id(job_id) {
            return Err(Error::invalid_arguments(
                "job_id is not a job's id. Pass the one that dispatching the job returned.",
            ));
        }
        let request = Request::get(self.url(&format!("/v1/jobs/{job_id}")))
            .timeout(timeout)
            .max_bytes(64 << 20);
        let response = self
            .send(request, is_cancelled)
            .map_err(|error| self.unreachable(&error, "The job may still be running"))?;
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let Some(status) = body["status"].as_str().filter(|_| response.status == 200) else {
            return Err(self.refusal(response.status, &body));
        };
        let mut job = Job { exit_code: body["exit_code"].as_i64(), ..self.job(job_id, status) };
        if job.has_ended() {
            // Redacted first, since the cut could leave the end of a token.
            let streams = ["stdout", "stderr"]
                .map(|stream| self.secrets.redact(body[stream].as_str().unwrap_or_default()))
                .map(repo_files::Redacted::message);
            job.truncated = streams.iter().any(|text| text.len() > STREAM_BYTES);
            [job.stdout, job.stderr] = streams.map(|text| {
                Some(
                    text[text.ceil_char_boundary(text.len().saturating_sub(STREAM_BYTES))..]
                        .to_owned(),
                )
            });
        }
        Ok(job)
    }

    /// Polls until the job ends or `deadline` passes. The job exists, so a failed poll is no error.
    pub fn follow(&self, mut job: Job, deadline: Instant, is_cancelled: &dyn Fn() -> bool) -> Job {
        let left = || deadline.saturating_duration_since(Instant::now());
        let mut pause = Duration::from_millis(250);
        while !job.has_ended() && !left().is_zero() && !is_cancelled() {
            std::thread::sleep(pause.min(left()));
            pause = (pause * 2).min(Duration::from_secs(2));
            match self.look_up(&job.job_id, left() + POLL_GRACE, is_cancelled) {
                Ok(polled) => job = polled,
                // Fleet blocks an address after five bad tokens, so a refusal is not polled again.
                Err(error) => {
                    job.poll_error = Some(error);
                    break;
                }
            }
        }
        job.next = (!job.has_ended()).then_some(
            "Call again with job_id and wait_seconds. Sending argv again would start a second job.",
        );
        job
    }

    fn job(&self, id: &str, status: &str) -> Job {
        let status = clip(&self.secrets.redact(status), 40);
        Job { job_id: id.to_owned(), status, node_id: self.node_id.clone(), ..Job::default() }
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base_url.trim().trim_end_matches('/').trim_end_matches("/v1"))
    }

    fn send(
        &self,
        request: Request,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Response, http_client::Error> {
        self.client.send(
            self.token.iter().fold(request, |request, token| request.bearer(token)),
            is_cancelled,
        )
    }

    /// Names the settings, and not the URL, which may hold a password.
    fn settings(&self) -> String {
        self.node_id
            .as_ref()
            .map_or(format!("{BASE_URL} and {TOKEN}"), |id| format!("node {id} in {NODES}"))
    }

    fn unreachable(&self, error: &http_client::Error, outcome: &str) -> Error {
        let code = if matches!(error.kind, ErrorKind::BadRequest(_)) {
            Code::FleetNotConfigured
        } else {
            Code::FleetUnreachable
        };
        let message = format!(
            "Fleet cannot be reached: {error}. {outcome}. Check that it is up, and {}.",
            self.settings()
        );
        Error::new(code, self.secrets.redact(&message))
    }

    fn refusal(&self, status: u16, body: &Value) -> Error {
        let said = |key| {
            body.get(key)
                .filter(|said| !said.is_null())
                .map(|said| clip(&self.secrets.redact(&into_text(said.clone())), 500))
        };
        let (code, detail) = (said("error"), said("detail"));
        let (ours, advice) = match status {
            401 | 403 => (
                Code::FleetUnauthorized,
                format!("Check {}; five bad tokens block this address.", self.settings()),
            ),
            404 if code.is_some() => (Code::FleetRejected, "Check job_id and node_id.".to_owned()),
            400 | 413 => (Code::FleetRejected, "Correct argv or meta.".to_owned()),
            429 => (Code::FleetRejected, "Try again later.".to_owned()),
            500.. => (
                Code::FleetRejected,
                "Try again later, but look in Fleet before you send argv again.".to_owned(),
            ),
            _ => (
                Code::FleetRejected,
                format!("Check {}; redirects are not followed.", self.settings()),
            ),
        };
        let reason: String = code.iter().chain(&detail).map(|part| format!(": {part}")).collect();
        Error::new(ours, format!("Fleet answered HTTP {status}{reason}. {advice}"))
            .with_details(json!({"status": status, "code": code, "detail": detail}))
    }
}

impl Submission {
    fn into_body(self) -> Result<String> {
        if self.argv.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(Error::invalid_arguments(
                r#"argv is empty. Give the whole command line, such as ["docker", "ps"]."#,
            ));
        }
        if self
            .meta
            .get("workspace_upload_required")
            .is_some_and(|wanted| !(wanted.is_null() || *wanted == false))
        {
            return Err(Error::invalid_arguments(
                "With meta.workspace_upload_required the job would wait for an upload that this \
                 tool cannot make. Remove it.",
            ));
        }
        let mut body = json!({"kind": "docker_argv", "argv": self.argv, "meta": self.meta});
        if let Some(session_id) = self.session_id {
            body["session_id"] = session_id.into();
        }
        Some(body.to_string()).filter(|body| body.len() <= MAX_BODY_BYTES).ok_or_else(|| {
            Error::invalid_arguments(format!(
                "The job is larger than Fleet's limit of \
                {MAX_BODY_BYTES} bytes. Shorten argv or meta."
            ))
        })
    }
}

/// Only such an id becomes part of a URL.
fn is_job_id(id: &str) -> bool {
    (1..=64).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}
