//! What a file defines, calls and imports. Lines count from 1, and offsets are in bytes.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    Method,
    Class,
    Struct,
    Enum,
    /// Also a trait.
    Interface,
    Type,
    Module,
    Macro,
    /// A variable or constant outside any function.
    Variable,
    Field,
    Variant,
    /// A C prototype or `extern`, whose definition is elsewhere.
    Declaration,
    /// A Rust `impl` block. It owns its methods, and does not define the type that it names.
    Impl,
    /// A heading of a document or a table of settings. No parser here gives it.
    Section,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Method => "method",
            Self::Class => "class",
            Self::Struct => "struct",
            Self::Enum => "enum",
            Self::Interface => "interface",
            Self::Type => "type",
            Self::Module => "module",
            Self::Macro => "macro",
            Self::Variable => "variable",
            Self::Field => "field",
            Self::Variant => "variant",
            Self::Declaration => "declaration",
            Self::Impl => "impl",
            Self::Section => "section",
        }
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    /// Says whether the functions directly inside are methods.
    fn has_members(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Enum | Self::Interface | Self::Impl)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: Box<str>,
    pub kind: Kind,
    /// The name of what it belongs to: its class, its receiver or the definition around it.
    pub owner: Option<Box<str>>,
    /// The position among the file's definitions of the one around it.
    pub parent: Option<usize>,
    /// Where its name stands.
    pub line: usize,
    pub offset: usize,
    /// Its extent, with its decorators.
    pub start_line: usize,
    pub end_line: usize,
    pub bytes: Range<usize>,
    /// The part before its body.
    pub head: Range<usize>,
}

impl Definition {
    /// Returns `Class.method`, or the bare name of what has no owner.
    pub fn full_name(&self) -> String {
        match &self.owner {
            Some(owner) => format!("{owner}.{}", self.name),
            None => self.name.to_string(),
        }
    }

    /// Returns the part before the body on one line, from the text that was parsed.
    pub fn signature(&self, text: &str) -> String {
        let words: Vec<&str> = text[self.head.clone()].split_whitespace().collect();
        let joined = words.join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")");
        joined.trim_end_matches([' ', '{', ':', ';', ',']).to_owned()
    }
}

/// How a name is used, the most telling way first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Call,
    Import,
    /// Any other use, also in a comment or a string.
    Mention,
}

impl Usage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Import => "import",
            Self::Mention => "mention",
        }
    }
}

/// Each list is in order of its entries' starts.
#[derive(Debug, Default)]
pub struct Symbols {
    /// The file's outline. Local variables and parameters are not in it.
    pub definitions: Vec<Definition>,
    /// The names that are called: `c` in `a.b.c()`.
    pub calls: Vec<Range<usize>>,
    /// The statements that import.
    pub imports: Vec<Range<usize>>,
    /// What the parser did not understand, so something may be missing there.
    pub unparsed: Vec<Range<usize>>,
}

impl Symbols {
    /// Sorts the definitions, and gives each its parent and owner by their extents. A function
    /// directly inside a type becomes a method, and a variable there a field.
    pub fn nest(&mut self) {
        let definitions = &mut self.definitions;
        definitions.sort_by_key(|own| (own.bytes.start, std::cmp::Reverse(own.bytes.end)));
        let mut open: Vec<usize> = Vec::new();
        for at in 0..definitions.len() {
            let (earlier, [own, ..]) = definitions.split_at_mut(at) else { break };
            // In `int a, b;` and in `a = b = 1`, neither is inside the other.
            let is_over = |other: &Definition| {
                other.bytes.end <= own.bytes.start
                    || other.bytes == own.bytes
                    || other.bytes.end == own.bytes.end
                        && matches!(other.kind, Kind::Variable | Kind::Field)
            };
            while open.pop_if(|other| is_over(&earlier[*other])).is_some() {}
            own.parent = open.last().copied();
            if let Some(parent) = own.parent.map(|parent| &earlier[parent]) {
                own.owner.get_or_insert_with(|| parent.name.clone());
                own.kind = match own.kind {
                    Kind::Function if parent.kind.has_members() => Kind::Method,
                    Kind::Variable if parent.kind.has_members() => Kind::Field,
                    kind => kind,
                };
            }
            open.push(at);
        }
    }

    /// Yields the definitions of a name.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Definition> {
        let defines = |one: &&Definition| !matches!(one.kind, Kind::Impl | Kind::Section);
        self.definitions.iter().filter(move |one| *one.name == *name).filter(defines)
    }

    /// Says how the name at an offset is used.
    pub fn usage(&self, offset: usize) -> Usage {
        if covers(&self.calls, offset) {
            Usage::Call
        } else if covers(&self.imports, offset) {
            Usage::Import
        } else {
            Usage::Mention
        }
    }

    pub fn is_unparsed(&self, offset: usize) -> bool {
        covers(&self.unparsed, offset)
    }

    /// Returns the innermost definition around an offset. In `self.size = count()` that is the
    /// method, since it makes the call.
    pub fn enclosing(&self, offset: usize) -> Option<&Definition> {
        let started = self.definitions.partition_point(|other| other.bytes.start <= offset);
        let last = self.definitions[..started].last()?;
        let is_assigned = |one: &Definition| {
            one.kind == Kind::Field
                && one.parent.is_some_and(|parent| self.definitions[parent].kind.is_function())
        };
        self.lineage(last).find(|one| one.bytes.contains(&offset) && !is_assigned(one))
    }

    /// Yields a definition and then those around it, from the inside out.
    pub fn lineage<'a>(&'a self, first: &'a Definition) -> impl Iterator<Item = &'a Definition> {
        std::iter::successors(Some(first), |inner| Some(&self.definitions[inner.parent?]))
    }

    /// Returns the calls within a definition.
    pub fn calls_in(&self, definition: &Definition) -> &[Range<usize>] {
        let position = |offset| self.calls.partition_point(|call| call.start < offset);
        &self.calls[position(definition.bytes.start)..position(definition.bytes.end)]
    }
}

fn covers(ranges: &[Range<usize>], offset: usize) -> bool {
    let started = &ranges[..ranges.partition_point(|range| range.start <= offset)];
    started.last().is_some_and(|range| range.contains(&offset))
}
