//! Definitions, references and syntax errors of source files, through tree-sitter.
//!
//! [`Symbols`] holds what one file defines and calls. Names are matched as text: no types are
//! resolved. [`new_error`] says whether an edit broke a file.
//!
//! ```
//! use syntax::{Kind, Language, Symbols, Usage};
//!
//! let text = "class Cart:\n    def total(self):\n        return add(self.items)\n";
//! let symbols = Symbols::parse(Language::of("cart.py").unwrap(), text)?;
//! let total = &symbols.definitions[1];
//! assert_eq!((total.kind, total.full_name(), total.line), (Kind::Method, "Cart.total".into(), 2));
//!
//! let add = syntax::occurrences(text, "add").next().unwrap();
//! assert_eq!(symbols.usage(add), Usage::Call);
//! assert_eq!(symbols.enclosing(add), Some(total));
//! # Ok::<(), syntax::Error>(())
//! ```

mod check;
mod collect;
mod language;
mod languages;
mod names;
mod symbols;
mod tree;

pub use check::{SyntaxError, new_error};
pub use language::Language;
pub use names::{is_name_char, occurrences};
pub use symbols::{Definition, Kind, Symbols, Usage};
pub use tree::{Error, MAX_BYTES};
