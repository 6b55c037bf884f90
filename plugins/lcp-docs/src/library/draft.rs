//! A symbol while its library is being built.

use super::{Detail, Kind, Reach, SymbolId};

#[derive(Default)]
pub struct Draft {
    pub name: String,
    pub kind: Kind,
    pub detail: Detail,
    /// The symbol that it is another name for.
    pub target: Option<SymbolId>,
    pub ancestors: Vec<SymbolId>,
    pub yields: Vec<SymbolId>,
    /// A module's own reach. That of other symbols follows from their paths.
    pub reach: Reach,
    /// Whether it belongs to the standard library and is merely inherited.
    pub is_borrowed: bool,
}
