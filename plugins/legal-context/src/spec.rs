//! Names that the protocol fixes. The declared capability and the logic both read them here.

/// The version of the specification that discovery files are checked against.
pub const VERSION: &str = "1.0";

macro_rules! under_makers_namespace {
    ($rest:literal) => {
        concat!("com.integraledger", $rest)
    };
}

/// The MCP capability. Unlike the `ucp` keys it has a slash and a hyphen.
pub const EXTENSION: &str = under_makers_namespace!("/legal-context");
pub const UCP_POLICY_TYPE: &str = under_makers_namespace!(".policy.legal_context");
pub const UCP_REFERENCE_KEY: &str = under_makers_namespace!(".legal_context");

/// No operator may use this namespace, or one below it.
pub const RESERVED_NAMESPACE: &str = "org.legalcontextprotocol";

pub const WELL_KNOWN_PATH: &str = "/.well-known/legal-context.json";

pub const FORMATS: [&str; 5] = ["markdown", "json", "plain", "html", "pdf"];
pub const READABLE_FORMATS: &[&str] = FORMATS.split_at(3).0;

/// The class of every halt and refusal of this pack.
pub const HALT_CLASS: &str = "verification-failure";
