//! An OpenAI-compatible `/chat/completions`: where it is, what it accepts, and when to ask again.

use std::time::{Duration, Instant, SystemTime};

use http_client::{Client, ErrorKind, Request, Response};
use packhost_plugin_api::Env;
use packhost_plugin_api::text::clip;
use parking_lot::Mutex;
use serde_json::json;
use url::Url;

use super::completion::Completion;
use super::{Secrets, setting};
use crate::task::{Answer, Message};

pub const BASE_URL: &str = "FORGE_LCDL_LLM_BASE_URL";
pub const MODEL: &str = "FORGE_LCDL_LLM_MODEL";
pub const API_KEY: &str = "FORGE_LCDL_LLM_API_KEY";
pub const TIMEOUT: &str = "FORGE_LCDL_LLM_TIMEOUT_SEC";

/// Local servers take any key, such as `x` or `none`, and hiding that would garble replies.
const SHORTEST_REAL_KEY: usize = 8;
/// The seconds to wait before each further request to a busy endpoint that names no time.
const BACKOFF: [f64; 6] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// An endpoint that asks for more has a quota that will not be back within a run.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub struct Chat {
    client: Client,
    url: Option<Url>,
    model: Option<String>,
    key: Option<String>,
    timeout: Option<Duration>,
    secrets: Secrets,
    /// What the last request that succeeded had.
    accepted: Mutex<Options>,
}

/// The parts of a request that some endpoints refuse.
#[derive(Clone, Copy)]
struct Options {
    temperature: bool,
    json_mode: bool,
}

impl Chat {
    pub fn new(env: &Env, secrets: Secrets) -> Option<Self> {
        let seconds = setting(env, TIMEOUT).map_or(Some(120.0), |seconds| seconds.parse().ok());
        Some(Self {
            url: completions_url(&setting(env, BASE_URL)?),
            client: Client::from_env(env.iter()),
            model: setting(env, MODEL),
            key: setting(env, API_KEY),
            timeout: seconds
                .filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0)
                .map(Duration::from_secs_f64),
            secrets,
            accepted: Mutex::new(Options { temperature: true, json_mode: true }),
        })
    }

    /// Returns what is wrong with the settings, if anything is.
    pub fn fault(&self) -> Option<String> {
        self.settings().err()
    }

    fn settings(&self) -> Result<(&Url, Duration), String> {
        match (&self.url, self.timeout) {
            (Some(url), Some(timeout)) => Ok((url, timeout)),
            (None, _) => Err(format!("{BASE_URL} must be an http:// or https:// address.")),
            _ => Err(format!("{TIMEOUT} must be a number of seconds, from above 0 to 86400.")),
        }
    }

    pub fn ask(&self, messages: &[Message], is_stopped: &dyn Fn() -> bool) -> Answer {
        let mut options = *self.accepted.lock();
        let mut backoff = BACKOFF.into_iter();
        loop {
            let sent = match self.request(messages, options) {
                Ok(request) => self.client.send(request, is_stopped),
                Err(fault) => return Answer::Refused(fault),
            };
            let response = match sent {
                Ok(response) => response,
                Err(error) => return self.unanswered(error.kind),
            };
            let (status, reason, param) = match Completion::read(&response) {
                Completion::Text { text, is_cut_off } => {
                    *self.accepted.lock() = options;
                    let text = self.secrets.redact_from(SHORTEST_REAL_KEY, &text);
                    return if is_cut_off { Answer::CutOff(text) } else { Answer::Text(text) };
                }
                Completion::Declined(why) => return Answer::Refused(self.shown(&why) + "."),
                Completion::Failed { status, reason, param } => (status, reason, param),
            };
            let said =
                format!("The model's endpoint answered HTTP {status}: {}", self.shown(&reason));
            let names_temperature = param == "temperature" || reason.contains("temperature");
            match status {
                400 | 422 if options.temperature && names_temperature => {
                    options.temperature = false
                }
                // Servers word the lack of a JSON mode in too many ways to look for.
                400 | 422 if options.json_mode => options.json_mode = false,
                408 | 429 | 500.. => {
                    let wait = backoff.next().map(|own| asked_wait(&response, own));
                    let Some(wait) = wait.filter(|wait| *wait <= LONGEST_WAIT) else {
                        return Answer::Unavailable(format!("{said}. Try again later."));
                    };
                    if !sleep(wait, is_stopped) {
                        return Answer::Later;
                    }
                }
                _ => {
                    return Answer::Refused(format!(
                        "{said}. Check {BASE_URL}, {MODEL} and {API_KEY}."
                    ));
                }
            }
        }
    }

    fn request(&self, messages: &[Message], options: Options) -> Result<Request, String> {
        let (url, timeout) = self.settings()?;
        let mut body = json!({"messages": messages});
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        if options.temperature {
            body["temperature"] = json!(0);
        }
        if options.json_mode {
            body["response_format"] = json!({"type": "json_object"});
        }
        let request = Request::post_json(url.as_str(), body.to_string()).timeout(timeout);
        Ok(match &self.key {
            // Azure takes its own keys in this header, and as a bearer only an Entra token, a JWT.
            Some(key) if is_azure(url) && !key.starts_with("eyJ") => request.header("api-key", key),
            Some(key) => request.bearer(key),
            None => request,
        })
    }

    fn unanswered(&self, kind: ErrorKind) -> Answer {
        let cause = self.secrets.redact(&kind.to_string());
        match kind {
            ErrorKind::Cancelled => Answer::Later,
            ErrorKind::TimedOut(after) => {
                Answer::Lost(format!("The model timed out after {after:?}. Raise {TIMEOUT}."))
            }
            ErrorKind::Connection(_) => Answer::Lost(format!("{cause}. Check {BASE_URL}.")),
            _ => Answer::Refused(format!("{cause}. Check {BASE_URL} and {API_KEY}.")),
        }
    }

    fn shown(&self, said: &str) -> String {
        clip(self.secrets.redact(said).trim_end_matches('.'), 300)
    }
}

/// Completes a base address. One that has no version of its own, as `/v1beta/openai` has, gets `/v1`.
fn completions_url(base: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/');
    let is_version = |part: &str| {
        part.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let missing = match () {
        () if path.ends_with("/chat/completions") => "",
        () if path.split('/').any(is_version) || is_azure(&url) => "/chat/completions",
        () => "/v1/chat/completions",
    };
    let path = format!("{path}{missing}");
    url.set_path(&path);
    Some(url)
}

/// Goes by the form of the address, which also holds behind a gateway with another host name.
fn is_azure(url: &Url) -> bool {
    url.path().contains("/openai/deployments/")
        || url.query_pairs().any(|(name, _)| name == "api-version")
}

/// Returns the wait that the endpoint asks for, else `own` seconds and up to a quarter more, so
/// that runs which were refused together do not come back together.
fn asked_wait(response: &Response, own: f64) -> Duration {
    let number = |name: &str| response.header(name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = httpdate::parse_http_date(response.header("retry-after")?.trim()).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or(number("retry-after"));
    let jitter = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX) / 4.0;
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .or_else(until_date)
        .unwrap_or(Duration::from_secs_f64(own * (1.0 + jitter)))
}

/// Returns false if it was stopped before the time had passed.
fn sleep(time: Duration, is_stopped: &dyn Fn() -> bool) -> bool {
    let until = Instant::now() + time;
    while let Some(left) = until.checked_duration_since(Instant::now()) {
        if is_stopped() {
            return false;
        }
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
    true
}
