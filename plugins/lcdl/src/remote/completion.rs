//! Reads a chat endpoint's answer, in the shapes that OpenAI-compatible servers really send.

use http_client::Response;
use serde_json::Value;

use crate::json::items;

pub(super) enum Completion {
    Text {
        text: String,
        is_cut_off: bool,
    },
    /// The model, a filter or the account will not answer, however often it is asked.
    Declined(String),
    /// `param` is the part of the request that the endpoint blames, or empty.
    Failed {
        status: u16,
        reason: String,
        param: String,
    },
}

impl Completion {
    pub fn read(response: &Response) -> Self {
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        // Some gateways wrap an error in a list.
        let body = body.get(0).unwrap_or(&body);
        let choice = &body["choices"][0];
        let error = [&body["error"], &choice["error"]].into_iter().find(|error| !error.is_null());
        if response.status != 200 || error.is_some() || !choice["message"].is_object() {
            return Self::failure(response, error.unwrap_or(body));
        }
        let message = &choice["message"];
        let parts = items(&message["content"]);
        let mut refusals = [message].into_iter().chain(parts).map(|part| &part["refusal"]);
        if let Some(why) = refusals.find_map(|why| why.as_str().filter(|why| !why.is_empty())) {
            return Self::Declined(format!("The model refused: {why}"));
        }
        if choice["finish_reason"] == "content_filter" {
            return Self::Declined("The endpoint's content filter withheld the answer".to_owned());
        }
        // The other parts are a reasoning model's thoughts.
        let said = parts.iter().filter(|part| part["type"] == "text" || part["type"].is_null());
        let text = match message["content"].as_str() {
            Some(text) => text.to_owned(),
            None => said.filter_map(|part| part["text"].as_str().or(part.as_str())).collect(),
        };
        let reason = choice["finish_reason"].as_str();
        Self::Text { text, is_cut_off: matches!(reason, Some("length" | "model_length")) }
    }

    fn failure(response: &Response, error: &Value) -> Self {
        let stated =
            [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        let reason = match stated {
            Some(reason) => reason.to_owned(),
            None if response.status == 200 && error["code"].is_null() => {
                "it has no choices[0].message".to_owned()
            }
            None if response.body.is_empty() => "no reason was given".to_owned(),
            None => String::from_utf8_lossy(&response.body).trim().to_owned(),
        };
        if error["code"] == "insufficient_quota" {
            return Self::Declined(format!("The account has no quota left: {reason}"));
        }
        // A gateway that has begun its answer can only put the real status into the body.
        let inner = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let inner = inner.filter(|code| response.status == 200 && (400..600).contains(code));
        let param = error["param"].as_str().unwrap_or_default().to_owned();
        Self::Failed { status: inner.unwrap_or(response.status), reason, param }
    }
}
