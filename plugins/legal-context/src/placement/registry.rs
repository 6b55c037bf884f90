//! The nine placements, as data.

use super::path::Path;
use super::slot::{Encoding, Slot};
use super::{Frame, Placement, Writable};
use crate::json::Json;
use crate::quote::untrusted;
use crate::reference::ReferenceType::{self, Sha256, Url};
use crate::spec::{RESERVED_NAMESPACE, UCP_POLICY_TYPE, UCP_REFERENCE_KEY};

/// The variable that holds the operator's namespace.
pub const REVERSE_DOMAIN_VARIABLE: &str = "LCP_MCP_REVERSE_DOMAIN";

/// The protocol whose slot is named after the operator.
const NAMESPACED: &str = "mastercard-vi";

/// A protocol id that has no placement: MCP only delivers these tools.
const UNPLACED: &str = "mcp";

const X402_TERMS_URL: &str = "extensions.legalContext.info.legalContextUrl";
const ACP_SLOT: &str = "metadata.legal_context";
const ACP_LINK: &str = "terms_of_use";
const UCP_LINK: &str = "terms_of_service";
const A2A_WRAPPED_SLOT: &str = "task.metadata.legalContext";

const UCP_DESCRIPTION: &str =
    "The reference in this entry identifies the exact terms that govern this checkout.";

fn placements(namespace: &str) -> Vec<Placement> {
    use Encoding::{Bare, LcpString, Object};
    let dotted = Path::dotted;
    let written = |path, encoding| Slot { path, encoding, written: true, link: None };
    let read = |path, encoding| Slot { path, encoding, written: false, link: None };
    let linked = |kind, slot| Slot { link: Some(Path::tagged("links", kind, "url")), ..slot };
    let plain = |protocol, document, path, encoding| Placement {
        protocol,
        document,
        main: written(path, encoding),
        aliases: Vec::new(),
        terms_url_slots: Vec::new(),
        terms_url_aliases: Vec::new(),
        headers: &[],
        variants: Vec::new(),
        nullable: |_| false,
        types: &[Sha256],
        https_only: false,
        frame: Frame::Nothing,
        writable: Writable::Always,
    };
    let schema = Json::parse(include_str!("x402-schema.json")).expect("the bundled schema is JSON");
    let ucp_policy = |member| Path::tagged("policies", UCP_POLICY_TYPE, member);
    let constraint = |name| Path::tagged("constraints", &format!("{namespace}.{name}"), "value");
    let x402 = |document| Placement {
        terms_url_slots: vec![dotted(X402_TERMS_URL)],
        frame: Frame::Schema(schema.clone()),
        nullable: is_whole_x402_message,
        ..plain("x402", document, dotted("extensions.legalContext.info"), Object)
    };
    let a2a = |path| Placement {
        types: ReferenceType::ALL,
        ..plain("a2a", "the Task or Message", dotted(path), Object)
    };
    vec![
        Placement {
            aliases: vec![
                written(dotted("accepts.0.extra.atrHash"), Bare(Sha256)),
                read(dotted("accepted.extra.atrHash"), Bare(Sha256)),
            ],
            terms_url_slots: vec![
                dotted(X402_TERMS_URL),
                dotted("accepts.0.extra.legalContextUrl"),
            ],
            terms_url_aliases: vec![dotted("accepted.extra.legalContextUrl")],
            headers: &["PAYMENT-REQUIRED", "PAYMENT-SIGNATURE", "PAYMENT-RESPONSE"],
            variants: vec![(is_x402_receipt, x402("the settlement response"))],
            ..x402(
                "the decoded 402 challenge, with an object at accepts[0], or a settlement response",
            )
        },
        Placement {
            terms_url_slots: vec![dotted("methodDetails.legalContextUrl")],
            ..plain(
                "mpp",
                "the challenge's decoded request",
                dotted("methodDetails.atrHash"),
                Bare(Sha256),
            )
        },
        Placement {
            aliases: vec![read(dotted("metadata.legal_context"), Object)],
            types: &[Sha256, Url],
            ..plain(
                "ap2",
                "the message that carries the mandate",
                dotted("metadata.legalContext"),
                Object,
            )
        },
        Placement {
            aliases: vec![read(dotted("credentialSubject.metadata.legal_context"), Object)],
            types: &[Sha256, Url],
            writable: Writable::UntilSigned("proof"),
            ..plain(
                "ack",
                "the receipt credential",
                dotted("credentialSubject.metadata.legalContext"),
                Object,
            )
        },
        Placement {
            aliases: vec![
                linked(ACP_LINK, read(dotted("legal_context"), Object)),
                linked(ACP_LINK, read(dotted("metadata.legalContext"), Object)),
            ],
            main: linked(ACP_LINK, written(dotted(ACP_SLOT), LcpString)),
            terms_url_slots: vec![dotted("metadata.legal_context_url")],
            types: &[Sha256, Url],
            ..plain("acp", "the checkout", dotted(ACP_SLOT), LcpString)
        },
        Placement {
            aliases: vec![
                linked(UCP_LINK, read(Path::namespaced("extensions", "legal-context"), Object)),
                read(Path::tagged("links", UCP_LINK, "url"), Bare(Url)),
            ],
            terms_url_slots: vec![ucp_policy("url")],
            types: &[Sha256, Url],
            https_only: true,
            frame: Frame::Description(UCP_DESCRIPTION),
            ..plain("ucp", "the checkout", ucp_policy(UCP_REFERENCE_KEY), Object)
        },
        plain(
            "visa-tap",
            "an object with the request's `headers`",
            Path::header("headers.x-lcp-hash"),
            Bare(Sha256),
        ),
        // Verifiers reject a whole open mandate over one constraint type that they do not know.
        Placement {
            aliases: vec![read(constraint("lcp-terms-hash"), Bare(Sha256))],
            writable: Writable::Never,
            ..plain(NAMESPACED, "the mandate", constraint("lcp_terms_hash"), Bare(Sha256))
        },
        Placement {
            aliases: vec![
                read(dotted("metadata.legal_context"), Object),
                read(dotted(A2A_WRAPPED_SLOT), Object),
            ],
            variants: vec![(is_wrapped_task, a2a(A2A_WRAPPED_SLOT))],
            ..a2a("metadata.legalContext")
        },
    ]
}

fn is_x402_receipt(document: &Json) -> bool {
    document.get("accepts").is_none() && document.get("success").and_then(Json::as_bool).is_some()
}

/// x402's schema allows `extensions: null`, and LCP's test vectors refuse it. Both hold if only a
/// message that names its network, as that schema demands, is read by x402's rules.
fn is_whole_x402_message(document: &Json) -> bool {
    let offer = document.get("accepts").and_then(|offers| offers.items().first());
    offer.unwrap_or(document).get("network").and_then(Json::as_str).is_some()
}

fn is_wrapped_task(document: &Json) -> bool {
    matches!(document.members(), [(key, Json::Object(_))] if key == "task")
}

/// Lists the protocols that have a placement.
pub fn protocols() -> String {
    placements("").iter().map(|placement| placement.protocol).collect::<Vec<_>>().join(", ")
}

pub struct Registry {
    placements: Vec<Placement>,
    namespace: Result<String, NamespaceError>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    #[error("The protocol {0} is unknown. Use one of, in lower case: {list}, {UNPLACED}.", list = protocols())]
    Unknown(String),
    #[error("{UNPLACED} has no placement. Name the protocol of the payment itself: {list}.", list = protocols())]
    Unplaced,
    #[error("{NAMESPACED} needs the operator's namespace, but {0}. {remedy}", remedy = NamespaceError::REMEDY)]
    Namespace(NamespaceError),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum NamespaceError {
    #[error("{REVERSE_DOMAIN_VARIABLE} is not set")]
    Unset,
    #[error("{REVERSE_DOMAIN_VARIABLE} is not a reversed domain of a-z, 0-9, hyphens and dots")]
    Malformed,
    #[error("{REVERSE_DOMAIN_VARIABLE} is under {RESERVED_NAMESPACE}, which is reserved")]
    Reserved,
}

impl NamespaceError {
    pub const REMEDY: &str =
        "Set it to your own domain reversed, such as example.tea, and restart the server.";
}

impl Registry {
    pub fn new(reverse_domain: Option<&str>) -> Self {
        let namespace = check_namespace(reverse_domain.unwrap_or_default().trim());
        Self { placements: placements(namespace.as_deref().unwrap_or_default()), namespace }
    }

    pub fn namespace(&self) -> Result<&str, NamespaceError> {
        self.namespace.as_deref().map_err(Clone::clone)
    }

    pub fn get(&self, protocol: &str) -> Result<&Placement, ProtocolError> {
        if protocol == NAMESPACED {
            self.namespace().map_err(ProtocolError::Namespace)?;
        }
        let found = self.placements.iter().find(|placement| placement.protocol == protocol);
        found.ok_or_else(|| match protocol {
            UNPLACED => ProtocolError::Unplaced,
            _ => ProtocolError::Unknown(untrusted(protocol)),
        })
    }
}

fn check_namespace(name: &str) -> Result<String, NamespaceError> {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    if name.is_empty() {
        Err(NamespaceError::Unset)
    } else if !name.contains('.') || !name.split('.').all(is_label) {
        Err(NamespaceError::Malformed)
    } else if format!("{name}.").starts_with(&format!("{RESERVED_NAMESPACE}.")) {
        Err(NamespaceError::Reserved)
    } else {
        Ok(name.into())
    }
}
