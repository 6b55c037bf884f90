//! Gathers a file's symbols while its language's rules look at each node.
//!
//! The rules are plain functions. Tree-sitter's queries would say the same, but compiling one
//! takes longer than a whole search should.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Instant;

use tree_sitter::{Language, Node, Point, Tree};

use crate::symbols::{Definition, Kind, Symbols};
use crate::tree::{self, Error, field};

const MAX_NAME_BYTES: usize = 200;
/// A head is cut here, so that one on a line of megabytes costs no more than any other.
const MAX_HEAD_BYTES: usize = 1000;
/// How many times over the same text may be parsed, for macros inside macros.
const MAX_REPARSES: usize = 4;

/// An error that the grammar lets pass, and what it is.
pub type Overlooked<'t> = Option<(Node<'t>, &'static str)>;

/// Where a node stands.
pub struct Setting<'a, 't> {
    pub text: &'a str,
    pub ancestors: &'a [Node<'t>],
    pub is_in_brackets: bool,
}

/// What is particular to a language.
pub struct Grammar {
    pub language: fn() -> Language,
    /// Notes what a named node defines, calls or imports, given its ancestors.
    pub visit: for<'t> fn(&mut Collector, Node<'t>, &[Node<'t>]) -> Option<()>,
    /// The words that may stand right before a name that is being defined. Empty if any may,
    /// because a type does.
    pub introducers: &'static [&'static str],
    /// Tells a text that the parser cannot take.
    pub is_too_deep: fn(&str) -> bool,
    pub overlooked: for<'t> fn(Node<'t>, &Setting<'_, 't>) -> Overlooked<'t>,
    /// Tells whether the lines around an error may hold valid syntax which the grammar does not know.
    pub may_be_unknown: fn(&str) -> bool,
}

impl Grammar {
    pub const fn new(
        language: fn() -> Language,
        visit: for<'t> fn(&mut Collector, Node<'t>, &[Node<'t>]) -> Option<()>,
        may_be_unknown: fn(&str) -> bool,
    ) -> Self {
        Self {
            language,
            visit,
            introducers: &[],
            is_too_deep: |_| false,
            overlooked: |_, _| None,
            may_be_unknown,
        }
    }

    pub fn parse(&self, text: &str, deadline: Instant) -> Result<Tree, Error> {
        if (self.is_too_deep)(text) {
            return Err(Error::TooDeep);
        }
        tree::parse(&(self.language)(), text, None, deadline)
    }

    pub fn symbols(&self, text: &str) -> Result<Symbols, Error> {
        let deadline = tree::deadline(text);
        let tree = self.parse(text, deadline)?;
        let mut collector = Collector {
            grammar: self,
            text,
            deadline,
            symbols: Symbols::default(),
            assigned: Vec::new(),
            reparses: 0,
            done_until: 0,
        };
        collector.read(&tree);
        let mut symbols = collector.symbols;
        symbols.nest();
        add_assigned(&mut symbols, collector.assigned);
        // In `a().b()` the outer call is met first.
        symbols.calls.sort_unstable_by_key(|call| call.start);
        Ok(symbols)
    }
}

/// A field that a method gives a value, as in `self.size = 0`.
struct Assigned {
    field: Definition,
    /// The offset of its class's name.
    class: usize,
    is_in_constructor: bool,
}

/// Only one assignment defines a field: the constructor's, or else the first. None does if the
/// class declares the name.
fn add_assigned(symbols: &mut Symbols, mut assigned: Vec<Assigned>) {
    if assigned.is_empty() {
        return;
    }
    let all = &symbols.definitions;
    let mut known: HashSet<_> =
        all.iter().filter_map(|one| Some((all[one.parent?].offset, one.name.clone()))).collect();
    assigned.sort_by_key(|one| !one.is_in_constructor);
    assigned.retain(|one| known.insert((one.class, one.field.name.clone())));
    symbols.definitions.extend(assigned.into_iter().map(|one| one.field));
    symbols.nest();
}

pub struct Collector<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    deadline: Instant,
    symbols: Symbols,
    assigned: Vec<Assigned>,
    reparses: usize,
    /// The nodes that start before this offset need no visit.
    done_until: usize,
}

impl<'a> Collector<'a> {
    fn read(&mut self, tree: &Tree) {
        tree::walk(tree, |node, ancestors| {
            let is_due = node.is_named() && node.start_byte() >= self.done_until;
            let is_fault = node.is_error() || node.is_missing();
            if is_fault && !self.symbols.is_unparsed(node.start_byte()) {
                self.symbols.unparsed.push(node.byte_range());
            }
            if is_due && node.child_count() > 0 {
                (self.grammar.visit)(self, node, ancestors);
            }
            is_due
        });
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Notes a node that has the fields `name` and, perhaps, `body`.
    pub fn define(&mut self, kind: Kind, node: Node) -> Option<()> {
        self.define_as(kind, field(node, "name")?, (node, node), field(node, "body"))
    }

    /// Notes a definition that runs from one node to another. Without a body, its head is its
    /// first line.
    pub fn define_as(
        &mut self,
        kind: Kind,
        name: Node,
        (first, last): (Node, Node),
        body: Option<Node>,
    ) -> Option<()> {
        // `#size` and `r#type` are searched for without their marks.
        let text = self.text(name).trim_start_matches("r#").trim_start_matches('#');
        let offset = name.end_byte() - text.len();
        let is_quoted = name.kind() == "string_fragment";
        if !(is_name(name) || is_quoted) || text.is_empty() || text.len() > MAX_NAME_BYTES {
            return None;
        }
        let bytes = first.start_byte()..last.end_byte();
        let end = last.end_position();
        let definition = Definition {
            name: text.into(),
            kind,
            owner: None,
            parent: None,
            line: name.start_position().row + 1,
            offset,
            start_line: first.start_position().row + 1,
            end_line: end.row + usize::from(end.column > 0),
            head: self.head(&bytes, offset, body, kind),
            bytes,
        };
        self.symbols.definitions.push(definition);
        Some(())
    }

    /// Notes that a method of a class, or its constructor, gives one of its fields a value.
    pub fn assign(
        &mut self,
        name: Node,
        whole: Node,
        class: Node,
        is_in_constructor: bool,
    ) -> Option<()> {
        let class = field(class, "name")?;
        self.define_as(Kind::Field, name, (whole, whole), None)?;
        self.belongs_to(self.text(class), false);
        let field = self.symbols.definitions.pop()?;
        self.assigned.push(Assigned { field, class: class.start_byte(), is_in_constructor });
        Some(())
    }

    /// Gives the last definition an owner that does not stand around it.
    pub fn belongs_to(&mut self, owner: &str, is_method: bool) -> Option<()> {
        let last = self.symbols.definitions.last_mut().filter(|_| owner.len() <= MAX_NAME_BYTES)?;
        last.owner = Some(owner.into());
        last.kind = if is_method { Kind::Method } else { last.kind };
        Some(())
    }

    /// Starts at the name's line, which leaves out the decorators above it.
    fn head(
        &self,
        bytes: &Range<usize>,
        name: usize,
        body: Option<Node>,
        kind: Kind,
    ) -> Range<usize> {
        let text = self.text;
        let earliest = bytes.start.max(name.saturating_sub(MAX_HEAD_BYTES / 2)).min(name);
        let earliest = text.ceil_char_boundary(earliest);
        let start = text[earliest..name].rfind('\n').map_or(earliest, |at| earliest + at + 1);
        let latest = text.floor_char_boundary(bytes.end.min(start + MAX_HEAD_BYTES)).max(name);
        let end = match body.map(|body| body.start_byte()) {
            Some(body) if body > name => body.min(latest),
            _ if kind.is_function() || kind == Kind::Declaration => latest,
            _ => text[name..latest].find('\n').map_or(latest, |at| name + at),
        };
        start..end
    }

    /// Notes a call, if what is called is a name.
    pub fn call(&mut self, name: Node) -> Option<()> {
        is_name(name).then(|| self.call_at(name.byte_range()))?
    }

    /// Notes a call of a name that the grammar does not see as one.
    pub fn call_at(&mut self, name: Range<usize>) -> Option<()> {
        self.symbols.calls.push(name);
        Some(())
    }

    pub fn import(&mut self, node: Node) -> Option<()> {
        self.symbols.imports.push(node.byte_range());
        self.skip(node)
    }

    /// Keeps the walk out of a node.
    pub fn skip(&mut self, node: Node) -> Option<()> {
        self.done_until = node.end_byte();
        Some(())
    }

    /// Reads what stands between a node's brackets as a file of its own, if it parses as one.
    pub fn reparse(&mut self, node: Node) -> Option<()> {
        if self.reparses == MAX_REPARSES || node.has_error() {
            return None;
        }
        let (start, end) = (node.start_position(), node.end_position());
        let inside = tree_sitter::Range {
            start_byte: node.start_byte() + 1,
            end_byte: node.end_byte() - 1,
            start_point: Point::new(start.row, start.column + 1),
            end_point: Point::new(end.row, end.column.saturating_sub(1)),
        };
        let language = (self.grammar.language)();
        let tree = tree::parse(&language, self.text, Some(inside), self.deadline).ok();
        let tree = tree.filter(|tree| !tree.root_node().has_error())?;
        self.reparses += 1;
        self.read(&tree);
        self.reparses -= 1;
        self.skip(node)
    }
}

/// In C, `size_t` and its kin are primitive types even where they are defined.
fn is_name(node: Node) -> bool {
    let kind = node.kind();
    (kind.contains("identifier") || kind == "primitive_type")
        && node.child_count() == 0
        && !node.byte_range().is_empty()
}
