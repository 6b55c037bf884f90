use packhost_plugin_api::{Call, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::LegalContext;

/// Get the steps and sample calls for adding checks of legal terms (Legal Context Protocol) to a
/// seller or a buyer.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    target: Target,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Target {
    Seller,
    Buyer,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    target: Target,
    scaffold: &'static str,
}

pub fn tool() -> Tool<LegalContext, Arguments> {
    Tool::new("lcp_scaffold_integration", run)
        .title("Scaffold an LCP integration")
        .read_only()
        .output::<Output>()
        .quick_if(|_| true)
}

fn run(_: &LegalContext, Arguments { target }: Arguments, _: &Call) -> Result<Reply> {
    let scaffold = match target {
        Target::Seller => include_str!("../../scaffolds/seller.md"),
        Target::Buyer => include_str!("../../scaffolds/buyer.md"),
    };
    Ok(Reply::text(scaffold).with_structured(&Output { target, scaffold }))
}
