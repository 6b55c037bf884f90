//! Reads the reference that a document carries.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::path::Path;
use super::{Placement, Refusal, near_miss};
use crate::fetch::https_url;
use crate::json::Json;
use crate::quote::untrusted;
use crate::reference::Reference;

pub struct Extracted<'a> {
    pub reference: Reference<'a>,
    /// The slot that answered.
    pub slot: &'a str,
    pub terms_url: TermsUrl<'a>,
    /// Whether that URL is only the protocol's general link to the terms.
    pub is_linked: bool,
    /// Other slots that say something else.
    pub conflicts: Vec<String>,
    pub warning: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum TermsUrl<'a> {
    Read { url: &'a str },
    NoFieldDeclared,
    DeclaredFieldsEmpty { fields: Vec<&'a str> },
}

impl Placement {
    /// Reads the first of an envelope's messages that has a reference. The others must agree.
    pub fn extract<'a>(&'a self, messages: &'a [Cow<Json>]) -> Result<Extracted<'a>, Refusal> {
        let has_slot = |message: &Json| self.slots().any(|slot| !slot.path.all(message).is_empty());
        let first = messages.iter().position(|message| has_slot(message)).unwrap_or(0);
        let mut found = self.extract_from(&messages[first])?;
        for other in &messages[first + 1..] {
            self.check_unambiguous(other, "reference-malformed")?;
            found.conflicts.extend(self.conflicts(other, found.reference));
        }
        Ok(found)
    }

    /// The first slot that is present decides, even if it holds rubbish: falling through would let
    /// a corrupt hash pass as a mere link.
    fn extract_from<'a>(&'a self, document: &'a Json) -> Result<Extracted<'a>, Refusal> {
        self.check_unambiguous(document, "reference-malformed")?;
        let present = self.slots().find_map(|slot| Some((slot, slot.path.first(document)?)));
        let (slot, value) = present.ok_or_else(|| self.refuse_as_absent(document))?;
        let reference = slot.encoding.decode(value).map_err(|error| {
            let detail = format!(
                "The reference at {} {error}. Ask the seller for a corrected document.",
                slot.path.name()
            );
            self.refuse("reference-malformed", detail)
        })?;
        self.check_type(reference)?;
        let terms_url = self.terms_url(document)?;
        let link = (slot.link.as_ref().and_then(|link| link.first(document)?.as_str()))
            .filter(|url| https_url(url).is_some() && !matches!(terms_url, TermsUrl::Read { .. }));
        Ok(Extracted {
            reference,
            slot: slot.path.name(),
            terms_url: link.map_or(terms_url, |url| TermsUrl::Read { url }),
            is_linked: link.is_some(),
            conflicts: self.conflicts(document, reference),
            warning: self.check_url_reference(reference)?,
        })
    }

    fn refuse_as_absent(&self, document: &Json) -> Refusal {
        let slots: Vec<_> = self.slots().map(|slot| slot.path.name()).collect();
        let near_miss = near_miss::find(document)
            .map(|path| format!(" A look-alike at {} does not count.", untrusted(&path)));
        let detail = format!(
            "There is no reference at {}.{} Check the protocol, and that the document is {}; else ask the seller to place one.",
            slots.join(" or "),
            near_miss.unwrap_or_default(),
            self.document
        );
        self.refuse("reference-absent", detail)
    }

    fn terms_url<'a>(&'a self, document: &'a Json) -> Result<TermsUrl<'a>, Refusal> {
        let (mut urls, mut filled) = (Vec::new(), Vec::new());
        for path in self.terms_url_paths() {
            let Some(value) = path.first(document) else { continue };
            filled.push(path.name());
            urls.push(value.as_str().filter(|url| https_url(url).is_some()).ok_or_else(|| {
                let (name, found) = (path.name(), value.describe());
                let detail = format!("{name} is {found}, not an https:// URL. Ask the seller for a corrected document.");
                self.refuse("terms-url-malformed", detail)
            })?);
        }
        let fields = || self.terms_url_slots.iter().map(Path::name).collect::<Vec<_>>();
        match urls[..] {
            [] if self.terms_url_slots.is_empty() => Ok(TermsUrl::NoFieldDeclared),
            [] => Ok(TermsUrl::DeclaredFieldsEmpty { fields: fields() }),
            [url, ..] if urls.iter().all(|other| *other == url) => Ok(TermsUrl::Read { url }),
            _ => Err(self.refuse(
                "terms-url-mismatch",
                format!(
                    "{} hold different URLs. Ask the seller for a corrected document.",
                    filled.join(" and ")
                ),
            )),
        }
    }
}
