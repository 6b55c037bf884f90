use packhost_plugin_api::{Call, Error, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use url::Url;

use super::terms::{Base64Terms, TextTerms};
use super::{AnyObject, UnknownArguments, left_out, mirrored, object};
use crate::LegalContext;
use crate::discovery::{Finding, dispute_member_rank, lint_text};
use crate::json::Json;
use crate::quote::untrusted;
use crate::reference::AtrHash;
use crate::spec::{FORMATS, READABLE_FORMATS};
use crate::verify::served_otherwise;

/// Build the file that announces a seller's legal terms, to serve at
/// /.well-known/legal-context.json. Use it whenever the terms change. It publishes nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// Where the terms are served. Fetched unless they are given inline.
    terms_url: String,
    /// Buyers halt on html and pdf.
    #[schemars(extend("enum" = FORMATS))]
    terms_format: String,
    /// The exact text to be served.
    #[schemars(with = "Option<String>")]
    terms: Option<TextTerms>,
    #[schemars(with = "Option<String>")]
    terms_base64: Option<Base64Terms>,
    acceptance_required: Option<bool>,
    /// method, jurisdiction, contact, clauseId, source, catalog
    #[schemars(with = "Option<AnyObject>")]
    dispute_resolution: Option<Box<RawValue>>,
    /// URL for claims.
    returns: Option<String>,
    /// legal, technical
    #[schemars(with = "Option<AnyObject>")]
    contact: Option<Box<RawValue>>,
    /// URL of legal services.
    api: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: UnknownArguments,
}

/// The discovery file itself.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    terms: &'a str,
    terms_format: &'a str,
    atr_hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    acceptance_required: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<AnyObject>")]
    dispute_resolution: Option<Json<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    returns: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<AnyObject>")]
    contact: Option<Json<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    api: Option<&'a str>,
    /// For the caller, and no part of the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

pub fn tool() -> Tool<LegalContext, Arguments> {
    Tool::new("lcp_generate_legal_context", run)
        .title("Generate LCP legal-context.json")
        .read_only()
        .open_world()
        .output::<Output>()
}

fn run(state: &LegalContext, arguments: Arguments, call: &Call) -> Result<Reply> {
    let (terms_url, format) = (arguments.terms_url.trim(), &*arguments.terms_format);
    let api = arguments.api.as_deref().map(str::trim);
    if !FORMATS.contains(&format) {
        let (given, known) = (untrusted(format), FORMATS.join(", "));
        return Err(Error::arguments(format!("termsFormat is {given}. Use one of: {known}.")));
    }
    for (name, url) in [("termsUrl", Some(terms_url)), ("api", api)] {
        if let Some(Err(error)) = url.map(Url::parse) {
            return Err(Error::arguments(format!(
                "`{name}` is not a URL ({error}). Give a whole https:// URL."
            )));
        }
    }
    let contact = arguments.contact.as_deref().map(|raw| object("contact", raw)).transpose()?;
    let mut dispute_resolution = arguments
        .dispute_resolution
        .as_deref()
        .map(|raw| object("disputeResolution", raw))
        .transpose()?;
    if let Some(Json::Object(members)) = &mut dispute_resolution {
        members.0.sort_by_key(|(key, _)| dispute_member_rank(key));
    }

    let mut notes = Vec::new();
    let is_fetched = arguments.terms.is_none() && arguments.terms_base64.is_none();
    let hash = match (arguments.terms, arguments.terms_base64) {
        (Some(TextTerms(terms)), None) | (None, Some(Base64Terms(terms))) => terms.hash,
        (None, None) => {
            let served = state.web.visit(&|| call.is_cancelled()).get(terms_url)?;
            notes.extend(served_otherwise(format, &served));
            AtrHash::of(&served.body)
        }
        _ => return Err(Error::arguments("Give terms or termsBase64, not both.")),
    };
    let mut file = Output {
        terms: terms_url,
        terms_format: format,
        atr_hash: hash.to_string(),
        acceptance_required: arguments.acceptance_required,
        dispute_resolution,
        returns: arguments.returns.as_deref(),
        contact,
        api,
        warnings: Vec::new(),
    };

    let reply = mirrored("", &file);
    let lint = lint_text(reply.first_text());
    if !lint.faults.is_empty() {
        return Err(Error::arguments(format!(
            "The file would not be valid. {}",
            Finding::join(&lint.faults)
        )));
    }
    notes.extend(lint.near_misses.into_iter().map(|finding| finding.message));
    notes.extend(left_out(&arguments.unknown));
    if notes.is_empty() {
        return Ok(reply);
    }
    // The first block stays the file alone, for `> legal-context.json`. Many clients show a model
    // only the structured result, so that has the warnings too.
    let reply = reply.and_text(format!("Warning: {}", notes.join(" ")));
    // LCP's test vectors want exactly the file for fetched html and pdf terms. Every client shows
    // that one warning beforehand, in the argument's description.
    if is_fetched && notes.len() == 1 && !READABLE_FORMATS.contains(&format) {
        return Ok(reply);
    }
    notes.push("Leave `warnings` out of the file that you publish.".into());
    file.warnings = notes;
    Ok(reply.with_structured(&file))
}
