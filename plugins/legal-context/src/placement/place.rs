//! Writes a reference into a document.

use super::path::{Blocked, TAG_KEY};
use super::{Frame, Placement, Refusal, Writable, losses};
use crate::fetch::https_url;
use crate::json::Json;
use crate::reference::Reference;

const SCHEMA_KEY: &str = "schema";

pub struct Placed<'a> {
    pub document: Json<'a>,
    pub warnings: Vec<String>,
}

impl Placement {
    /// The order of the checks is part of the contract: the first that fails gives the code.
    pub fn place<'a>(
        &'a self,
        original: &Json<'a>,
        reference: Reference<'a>,
        terms_url: Option<&'a str>,
    ) -> Result<Placed<'a>, Refusal> {
        if let Some((_, variant)) = self.variants.iter().find(|(is_one, _)| is_one(original)) {
            return variant.place(original, reference, terms_url);
        }
        self.check_writable(original)?;
        self.check_type(reference)?;
        self.check_terms_url(reference, terms_url)?;
        self.check_unambiguous(original, "document-malformed")?;
        let mut document = original.clone();
        if (self.nullable)(original) {
            self.main.path.replace_null(&mut document);
        }
        self.write(&mut document, reference, terms_url).map_err(|Blocked| {
            let paths: Vec<_> =
                self.slots().filter(|slot| slot.written).map(|slot| slot.path.name()).collect();
            let detail = format!(
                "Something on the way to {} is missing or not an object. The document must be {}.",
                paths.join(" or "),
                self.document
            );
            self.refuse("document-malformed", detail)
        })?;

        let mut warnings = Vec::from_iter(self.check_url_reference(reference)?);
        // Another writer's wording of the schema is no loss.
        let schema = format!("{}.{SCHEMA_KEY}", self.main.path.holder_name());
        warnings.extend(losses::between(original, &document, &schema));
        warnings.extend(self.conflicts(&document, reference));
        let leftovers = self
            .terms_url_slots
            .iter()
            .filter(|path| terms_url.is_none() && path.first(&document).is_some());
        warnings.extend(leftovers.map(|path| {
            format!(
                "{} keeps its old URL beside the new reference. Give termsUrl to replace it.",
                path.name()
            )
        }));
        Ok(Placed { document, warnings })
    }

    fn check_writable(&self, document: &Json) -> Result<(), Refusal> {
        match self.writable {
            Writable::Never => Err(self.refuse(
                "tier-b-not-writable",
                format!(
                    "{} can only be read: unmodified verifiers would reject {} with a reference in \
                     it. Carry the reference in another protocol.",
                    self.protocol, self.document
                ),
            )),
            Writable::UntilSigned(key)
                if document.get_all(key).any(|proof| proof.as_literal() != Some("null")) =>
            {
                let detail = format!(
                    "The document already has a `{key}`, which would not cover the reference. Place it before signing."
                );
                Err(self.refuse("receipt-already-issued", detail))
            }
            _ => Ok(()),
        }
    }

    fn check_terms_url(
        &self,
        reference: Reference,
        terms_url: Option<&str>,
    ) -> Result<(), Refusal> {
        let (code, detail) = match (terms_url, self.terms_url_slots.is_empty()) {
            (Some(_), true) => {
                ("terms-url-unplaceable", "This protocol has no slot for termsUrl. Leave it out.")
            }
            (None, false) if reference.kind.bears_integrity() => (
                "terms-url-missing",
                "A buyer cannot check this reference without the terms. Give their URL as termsUrl.",
            ),
            (Some(url), false) if https_url(url).is_none() => {
                ("terms-url-malformed", "termsUrl must start with https:// and name a host.")
            }
            _ => return Ok(()),
        };
        Err(self.refuse(code, detail))
    }

    fn write<'a>(
        &'a self,
        document: &mut Json<'a>,
        reference: Reference<'a>,
        terms_url: Option<&'a str>,
    ) -> Result<(), Blocked> {
        self.write_frame(document, terms_url)?;
        for slot in self.slots().filter(|slot| slot.written) {
            slot.path.write(document, slot.encoding.encode(reference))?;
        }
        let Some(url) = terms_url else { return Ok(()) };
        self.terms_url_slots.iter().try_for_each(|path| path.write(document, url.into()))
    }

    /// Lays out the holder first, since that fixes the order of its members.
    fn write_frame<'a>(
        &'a self,
        document: &mut Json<'a>,
        terms_url: Option<&'a str>,
    ) -> Result<(), Blocked> {
        let path = &self.main.path;
        let holder = path.holder(document)?;
        match self.frame {
            Frame::Nothing => {}
            Frame::Schema(ref schema) => {
                holder.0.clear();
                holder.set(path.leaf(), Json::object([]));
                holder.set(SCHEMA_KEY, schema.clone());
            }
            Frame::Description(text) => {
                if holder.0.is_empty() {
                    holder.set("description", Json::object([("plain", text.into())]));
                }
                for (slot, url) in self.terms_url_slots.iter().zip(terms_url) {
                    holder.set(slot.leaf(), url.into());
                }
                if let Some(tag) = path.tag() {
                    holder.set(TAG_KEY, tag.into());
                }
            }
        }
        Ok(())
    }
}
