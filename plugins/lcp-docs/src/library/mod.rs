//! A library's documented API, whatever it came from.

mod builder;
mod detail;
mod draft;
pub mod index;
mod instances;
mod lookup;
mod prominence;

pub use builder::{Builder, Standing};
pub use detail::{DefaultValue, Detail, Location, Parameter, ParameterKind, Signature};
pub use draft::Draft;
pub use lookup::Route;
use rkyv::{Archive, Deserialize, Serialize};

use self::index::Index;

pub type SymbolId = u32;

#[derive(Archive, Serialize, Deserialize)]
pub struct Library {
    pub about: About,
    pub symbols: Vec<Symbol>,
    /// The module symbols, by name.
    pub modules: Vec<SymbolId>,
    pub index: Index,
    /// Each symbol's [`Detail`], packed, since few are ever asked for.
    details: Vec<u8>,
}

#[derive(Clone, Default, Archive, Serialize, Deserialize)]
pub struct About {
    /// The import name.
    pub name: String,
    pub distribution: Option<String>,
    pub version: String,
    pub language: String,
    /// A manifest's `compatibility` object, as JSON.
    pub compatibility: Option<String>,
    /// What is missing, and why.
    pub notes: Vec<String>,
    /// Whether a child interpreter could fill gaps, and has not been asked yet.
    pub has_deferred_gaps: bool,
    /// Whether those gaps include names, which a search would miss.
    pub has_deferred_names: bool,
    /// The paths under which modules offer other modules, each with the real name.
    pub module_aliases: Vec<(String, String)>,
    /// The files that [`Location`]s point into.
    pub files: Vec<String>,
}

/// An object under one name.
#[derive(Archive, Serialize, Deserialize)]
pub struct Symbol {
    /// The bare name, or a module's dotted one.
    pub name: String,
    pub kind: Kind,
    pub summary: String,
    pub reach: Reach,
    /// The module or class through which a person would reach it.
    pub parent: Option<SymbolId>,
    /// For a member, the other well-known classes that inherit it.
    pub heirs: Vec<SymbolId>,
    /// The symbol that it is another name for, or else itself.
    pub target: SymbolId,
    /// What a module or class holds itself, by name.
    pub entries: Vec<Entry>,
    /// The classes that it inherits members from, nearest first.
    pub ancestors: Vec<SymbolId>,
    /// The classes that calling or reading it gives.
    pub yields: Vec<SymbolId>,
    /// For a class that is seldom imported, the well-known function or attribute that gives one.
    pub via: Option<SymbolId>,
    /// For a class that users do not construct, the attribute or constant that holds its instance.
    pub instance: Option<SymbolId>,
    /// How likely it is to be what a person wants, from 0 to 1.
    pub prominence: f32,
    pub is_deprecated: bool,
    detail: (u32, u32),
}

#[derive(Clone, Copy, Archive, Serialize, Deserialize)]
pub struct Entry {
    pub symbol: SymbolId,
    /// Whether the holder offers it, rather than merely importing it for its own use.
    pub is_offered: bool,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize,
)]
pub enum Reach {
    #[default]
    Public,
    /// Outside `__all__`, or in a private module but returned by public API.
    Internal,
    /// In a private module. Only its exact name finds it.
    Private,
    /// Cannot be imported here, or is only the base of a public class. Searches pass it over.
    Hidden,
}

/// In the alphabetical order that browsing uses.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Archive,
    Serialize,
    Deserialize,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Attribute,
    Class,
    #[default]
    Constant,
    Function,
    Method,
    Module,
}

impl Library {
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id as usize]
    }

    /// The symbol that holds `id`'s entries and detail.
    pub fn target(&self, id: SymbolId) -> &Symbol {
        self.symbol(self.symbol(id).target)
    }

    pub fn detail(&self, id: SymbolId) -> Detail {
        let (start, end) = self.target(id).detail;
        Detail::unpack(&self.details[start as usize..end as usize])
    }

    /// Yields every symbol that is not hidden.
    pub fn listed(&self) -> impl Iterator<Item = SymbolId> {
        (0..)
            .zip(&self.symbols)
            .filter(|(_, symbol)| symbol.reach != Reach::Hidden)
            .map(|(id, _)| id)
    }

    /// Estimates the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.details.len() + self.symbols.len() * 600
    }
}
