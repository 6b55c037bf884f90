//! Messages that travel as the base64 of their JSON in an HTTP header.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::{Placement, Refusal};
use crate::json::Json;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// What a caller gave as the document, with the text of each message that is encoded in it.
pub struct Envelope<'a> {
    document: Json<'a>,
    decoded: Vec<String>,
}

impl Placement {
    pub fn travels_in_headers(&self) -> bool {
        !self.headers.is_empty()
    }

    /// Decodes `document` if it is a header's value, or else the headers that it holds.
    pub fn unpack<'a>(&self, document: Json<'a>) -> Result<Envelope<'a>, Refusal> {
        let is_ours = |name: &str| self.headers.iter().any(|ours| ours.eq_ignore_ascii_case(name));
        let holders = document.get_all("headers").chain([&document]);
        let headers = holders.flat_map(Json::members).filter(|(name, _)| is_ours(name));
        let values = headers.map(|(_, value)| value).chain(document.as_str().map(|_| &document));
        let decode = |value: &Json| {
            let text = value.as_str()?;
            // A whole line, as `curl -i` prints it.
            let text = text.split_once(':').filter(|(name, _)| is_ours(name)).map_or(text, |l| l.1);
            let json = String::from_utf8(BASE64.decode(text.trim()).ok()?).ok()?;
            matches!(Json::parse(&json), Ok(Json::Object(_))).then_some(json)
        };
        let decoded = values.map(decode).collect::<Option<_>>().ok_or_else(|| {
            let detail = "The header's value does not decode as the base64 of a JSON object. \
                Give it whole and unchanged, or give the decoded message.";
            self.refuse("document-malformed", detail)
        })?;
        Ok(Envelope { document, decoded })
    }
}

impl Envelope<'_> {
    /// The decoded messages, and then all else in which another reader could find an offer.
    pub fn messages(&self) -> Vec<Cow<'_, Json<'_>>> {
        let decoded = self.decoded.iter().filter_map(|text| Json::parse(text).ok()).map(Cow::Owned);
        let bodies = self.document.get_all("body").filter(|_| !self.decoded.is_empty());
        let bodies = bodies.map(|body| {
            let parsed = body.as_str().and_then(|text| Json::parse(text).ok());
            parsed.map_or(Cow::Borrowed(body), Cow::Owned)
        });
        decoded.chain([Cow::Borrowed(&self.document)]).chain(bodies).collect()
    }
}
