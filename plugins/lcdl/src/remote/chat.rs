//! An OpenAI-compatible `/v1/chat/completions`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use http_client::{Client, ErrorKind, Request, Response};
use packhost_plugin_api::Env;
use serde_json::{Value, json};

use super::{Secrets, setting};
use crate::json::clip;
use crate::task::{Answer, Message};

pub const BASE_URL: &str = "FORGE_LCDL_LLM_BASE_URL";
pub const MODEL: &str = "FORGE_LCDL_LLM_MODEL";
pub const API_KEY: &str = "FORGE_LCDL_LLM_API_KEY";
pub const TIMEOUT: &str = "FORGE_LCDL_LLM_TIMEOUT_SEC";

/// Local servers take any key, such as `x` or `none`, and hiding that would garble replies.
const SHORTEST_REAL_KEY: usize = 8;

pub struct Chat {
    client: Client,
    url: String,
    model: Option<String>,
    key: Option<String>,
    timeout: Option<Duration>,
    secrets: Secrets,
    lacks_json_mode: AtomicBool,
}

impl Chat {
    pub fn new(env: &Env, secrets: Secrets) -> Option<Self> {
        let base = setting(env, BASE_URL)?;
        let url = match base.trim_end_matches('/') {
            whole if whole.ends_with("/chat/completions") => whole.to_owned(),
            base => format!("{}/v1/chat/completions", base.trim_end_matches("/v1")),
        };
        let seconds = setting(env, TIMEOUT).map_or(Some(120.0), |seconds| seconds.parse().ok());
        Some(Self {
            client: Client::from_env(env.iter()),
            url,
            model: setting(env, MODEL),
            key: setting(env, API_KEY),
            timeout: seconds
                .filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0)
                .map(Duration::from_secs_f64),
            secrets,
            lacks_json_mode: AtomicBool::new(false),
        })
    }

    /// Returns what is wrong with the settings, if anything is.
    pub fn fault(&self) -> Option<String> {
        self.timeout
            .is_none()
            .then(|| format!("{TIMEOUT} must be a number of seconds, from above 0 to 86400."))
    }

    pub fn ask(&self, messages: &[Message], is_stopped: &dyn Fn() -> bool) -> Answer {
        if let Some(fault) = self.fault() {
            return Answer::Refused(fault);
        }
        let is_json_mode = !self.lacks_json_mode.load(Ordering::Relaxed);
        let mut sent = self.post(messages, is_json_mode, is_stopped);
        if is_json_mode && sent.as_ref().is_ok_and(|response| response.status == 400) {
            sent = self.post(messages, false, is_stopped);
            self.lacks_json_mode.store(
                sent.as_ref().is_ok_and(|response| response.status == 200),
                Ordering::Relaxed,
            );
        }
        match sent.map_err(|error| error.kind) {
            Ok(response) => self.read(&response, is_stopped),
            Err(ErrorKind::Cancelled) => Answer::Later,
            Err(ErrorKind::TimedOut(after)) => {
                Answer::Lost(format!("The model timed out after {after:?}. Raise {TIMEOUT}."))
            }
            Err(kind @ ErrorKind::Connection(_)) => {
                Answer::Lost(self.secrets.redact(&format!("{kind}. Check {BASE_URL}.")))
            }
            Err(kind) => Answer::Refused(
                self.secrets.redact(&format!("{kind}. Check {BASE_URL} and {API_KEY}.")),
            ),
        }
    }

    fn post(
        &self,
        messages: &[Message],
        is_json_mode: bool,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Response, http_client::Error> {
        let mut body = json!({"messages": messages, "temperature": 0});
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        if is_json_mode {
            body["response_format"] = json!({"type": "json_object"});
        }
        let request = Request::post_json(&self.url, body.to_string())
            .timeout(self.timeout.unwrap_or_default());
        self.client
            .send(self.key.iter().fold(request, |request, key| request.bearer(key)), is_stopped)
    }

    fn read(&self, response: &Response, is_stopped: &dyn Fn() -> bool) -> Answer {
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let said = body["error"]["message"]
            .as_str()
            .or(body["error"].as_str())
            .unwrap_or("no reason was given");
        let refusal = || {
            format!(
                "The model's endpoint answered HTTP {}: {}",
                response.status,
                clip(&self.secrets.redact(said), 300)
            )
        };
        match (response.status, &body["choices"][0]) {
            (200, choice) if choice["message"].is_object() => {
                let text = self.secrets.redact_from(
                    SHORTEST_REAL_KEY,
                    choice["message"]["content"].as_str().unwrap_or_default(),
                );
                if choice["finish_reason"] == "length" {
                    Answer::CutOff(text)
                } else {
                    Answer::Text(text)
                }
            }
            (200, _) => Answer::Refused(format!(
                "The endpoint's answer has no choices[0].message. Check {BASE_URL}."
            )),
            (429 | 500.., _) => {
                // An overloaded server that is asked again at once only refuses again.
                let asked = response
                    .header("retry-after")
                    .and_then(|seconds| seconds.trim().parse::<u64>().ok());
                let until = Instant::now()
                    + asked.map_or(Duration::from_millis(500), |seconds| {
                        Duration::from_secs(seconds.min(30))
                    });
                while Instant::now() < until && !is_stopped() {
                    std::thread::sleep(Duration::from_millis(50));
                }
                Answer::Lost(format!("{}. Try again later.", refusal().trim_end_matches('.')))
            }
            _ => Answer::Refused(format!(
                "{}. Check {BASE_URL}, {MODEL} and {API_KEY}.",
                refusal().trim_end_matches('.')
            )),
        }
    }
}
