//! Where a reference rides in each commerce protocol's own message.
//!
//! A [`Placement`] is data, and `registry.rs` lists them all. `place.rs` and `extract.rs` run that
//! data and know no protocol by name.

mod extract;
mod headers;
mod losses;
mod near_miss;
mod path;
mod place;
mod registry;
mod slot;

use schemars::JsonSchema;
use serde::Serialize;

pub use extract::{Extracted, TermsUrl};
pub use headers::Envelope;
pub use registry::{NamespaceError, REVERSE_DOMAIN_VARIABLE, Registry, protocols};

use crate::fetch::https_url;
use crate::json::Json;
use crate::quote::untrusted;
use crate::reference::{Reference, ReferenceType};
use crate::spec::HALT_CLASS;
use path::Path;
use slot::Slot;

pub struct Placement {
    protocol: &'static str,
    /// What the caller has to pass as the document.
    document: &'static str,
    main: Slot,
    /// Read in order, when the main slot is absent.
    aliases: Vec<Slot>,
    terms_url_slots: Vec<Path>,
    /// Read as those are, but never written.
    terms_url_aliases: Vec<Path>,
    /// The HTTP headers in which the message travels as base64.
    headers: &'static [&'static str],
    /// The protocol's other messages, for which the reference is placed elsewhere.
    variants: Vec<(Shape, Placement)>,
    /// The documents in which `null` on the way to the main slot stands for an absent object.
    nullable: Shape,
    types: &'static [ReferenceType],
    /// Whether a `url` reference must be HTTPS.
    https_only: bool,
    frame: Frame,
    writable: Writable,
}

/// Tells whether a document is of some kind.
type Shape = fn(&Json) -> bool;

/// What the object that holds the reference gets besides.
enum Frame {
    Nothing,
    /// The holder becomes the reference and this JSON Schema, and nothing else.
    Schema(Json<'static>),
    /// A new holder is an entry of a tagged array, with this description.
    Description(&'static str),
}

enum Writable {
    Always,
    /// Until the document has this member, whose signature would not cover a later reference.
    UntilSigned(&'static str),
    /// Tier B: the host protocol has to change first.
    Never,
}

/// The protocol's main slot.
#[derive(Serialize, JsonSchema)]
pub struct Summary<'a> {
    protocol: &'a str,
    tier: &'a str,
    pattern: &'a str,
    container: &'a str,
    encoding: &'a str,
    field: &'a str,
}

/// A placement's ruling against a document or a reference.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    refused: bool,
    halt_class: &'static str,
    pub code: String,
    pub detail: String,
}

impl Placement {
    pub fn summary(&self) -> Summary<'_> {
        let (tier, pattern) = match self.writable {
            Writable::Never => ("B", "opaque-challenge"),
            _ => ("A", "http-advisory"),
        };
        let field = match self.frame {
            // The whole entry is the field.
            Frame::Description(_) => self.main.path.holder_name(),
            _ => self.main.path.name(),
        };
        let (container, encoding) = (self.main.path.container(), self.main.encoding.name());
        Summary { protocol: self.protocol, tier, pattern, container, encoding, field }
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        std::iter::once(&self.main).chain(&self.aliases)
    }

    fn terms_url_paths(&self) -> impl Iterator<Item = &Path> {
        self.terms_url_slots.iter().chain(&self.terms_url_aliases)
    }

    fn refuse(&self, name: &str, detail: impl Into<String>) -> Refusal {
        let code = format!("{}/{name}", self.protocol);
        Refusal { refused: true, halt_class: HALT_CLASS, code, detail: detail.into() }
    }

    fn check_type(&self, reference: Reference) -> Result<(), Refusal> {
        if self.types.contains(&reference.kind) {
            return Ok(());
        }
        let (kind, types) = (reference.kind.name(), ReferenceType::list(self.types));
        let detail = format!(
            "{} cannot carry a reference of type {kind}. Use one of: {types}.",
            self.protocol
        );
        Err(self.refuse("carrier-type-not-permitted", detail))
    }

    /// Refuses a `url` reference that is not HTTPS, or else warns of it.
    fn check_url_reference(&self, reference: Reference) -> Result<Option<String>, Refusal> {
        if reference.kind != ReferenceType::Url || https_url(reference.value).is_some() {
            return Ok(None);
        }
        let detail = format!(
            "The url reference {} is not an https:// URL. Do not follow it; the seller should use one.",
            untrusted(reference.value)
        );
        if self.https_only {
            Err(self.refuse("insecure-terms-url", detail))
        } else {
            Ok(Some(detail))
        }
    }

    /// Refuses, as `code`, a document in which two parsers could find different slots.
    fn check_unambiguous(&self, document: &Json, code: &str) -> Result<(), Refusal> {
        let mut paths = self.slots().map(|slot| &slot.path).chain(self.terms_url_paths());
        let Some((path, key)) =
            paths.find_map(|path| Some((path.name(), path.repeated_key(document)?)))
        else {
            return Ok(());
        };
        let detail = format!(
            "The key {key} stands twice on the way to {path}, and parsers disagree on which counts. Keep one."
        );
        Err(self.refuse(code, detail))
    }

    /// Lists the slots from which another reader could take something other than `reference`.
    fn conflicts(&self, document: &Json, reference: Reference) -> Vec<String> {
        // A plain link beside a hash is a locator, not a rival.
        let is_locator = |kind| kind == ReferenceType::Url && reference.kind.bears_integrity();
        let differs = |slot: &Slot, value| match slot.encoding.decode(value) {
            Ok(other) => other != reference && !is_locator(other.kind),
            Err(_) => !slot.encoding.fixed_type().is_some_and(is_locator),
        };
        let rivals = self
            .slots()
            .filter(|slot| slot.path.all(document).into_iter().any(|value| differs(slot, value)));
        let warning = |slot: &Slot| {
            format!(
                "A match for {} holds a different reference, which another reader may take. The seller should remove it.",
                slot.path.pattern()
            )
        };
        rivals.map(warning).collect()
    }
}
