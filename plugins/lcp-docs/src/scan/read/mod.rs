//! Parses one `.py` or `.pyi` file into an [`Outline`], running none of it.

mod assignments;
mod conditions;
mod definitions;
mod expressions;
mod namespace;
mod statements;
mod variables;

pub use conditions::Conditions;
pub use expressions::{head, string};
use ruff_python_ast::{PySourceType, Stmt};
use ruff_python_parser::parse_unchecked_source;
use ruff_text_size::{Ranged, TextRange};

use super::idioms::{Idiom, idiom};
use super::outline::{Outline, Scope};
use crate::library::Signature;

/// CPython stops at 200 brackets and 100 blocks. The margin is for brackets inside strings.
const MAX_NESTING: usize = 2000;
/// Dropping a syntax tree recurses, at most once for each token.
const STACK_PER_TOKEN: usize = 192;

/// What a file's meaning depends on.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub module: &'a str,
    pub is_package: bool,
    pub is_stub: bool,
    pub python_version: &'a [u64],
    /// Tells whether a module is installed.
    pub is_installed: &'a (dyn Fn(&str) -> bool + Sync),
}

struct Reader<'a> {
    setting: Setting<'a>,
    source: &'a str,
    line_starts: Vec<u32>,
    outline: Outline,
    /// Counts bindings, to order them.
    clock: u32,
    conditions: Conditions<'a>,
    /// The top-level packages that it belongs to or has imported so far.
    packages: Vec<String>,
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    in_class: bool,
    is_typing_only: bool,
    /// Whether it may not run.
    is_uncertain: bool,
    /// Whether that is because of a test that reading cannot decide.
    is_conditional: bool,
}

/// Reads a file, or says why Python would refuse it.
pub fn outline(source: &str, setting: Setting) -> Result<Outline, String> {
    let line_starts = std::iter::once(0)
        .chain(memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at as u32 + 1))
        .collect();
    let Setting { module, is_stub, python_version, .. } = setting;
    let mut reader = Reader {
        setting,
        source,
        line_starts,
        outline: Outline::default(),
        clock: 0,
        conditions: Conditions { module, is_stub, python_version, ..Conditions::default() },
        packages: vec![crate::names::top_level(setting.module).into()],
    };
    let kind = if setting.is_stub { PySourceType::Stub } else { PySourceType::Python };
    with_syntax(source, kind, |parsed| {
        let body = parsed
            .map_err(|(range, error)| format!("line {}: {error:.100}", reader.lines(range).0))?;
        let mut scope = Scope::default();
        reader.block(body, &mut scope, Place::default());
        scope.sort();
        let doc = expressions::docstring(body).map(str::to_owned);
        let lines = reader.lines(TextRange::up_to((source.trim_end().len() as u32).into())).1;
        let mentions =
            |code: &str| memchr::memmem::find(source.as_bytes(), code.as_bytes()).is_some();
        let is_dynamic = namespace::may_be_filled(source, body);
        let alters_imports = setting.is_package
            && ["__path__", "meta_path", "sys.modules"].into_iter().any(mentions);
        Ok(Outline { doc, scope, lines, is_dynamic, alters_imports, ..reader.outline })
    })
}

/// Reads a parameter list such as `a, /, b=1`, as an interpreter or a docstring gives it.
pub fn signature(parameters: &str) -> Option<Signature> {
    let setting = Setting {
        module: "",
        is_package: false,
        is_stub: true,
        python_version: &[],
        is_installed: &|_| true,
    };
    let outline = outline(&format!("def f({parameters}): ..."), setting).ok()?;
    outline.scope.bindings.first()?.bound.definition()?.signature.clone()
}

/// Parses a source, within limits on its nesting.
pub fn with_syntax<T>(
    source: &str,
    kind: PySourceType,
    read: impl FnOnce(Result<&[Stmt], (TextRange, String)>) -> T,
) -> T {
    if let Some(at) = absurd_nesting(source) {
        return read(Err((TextRange::empty((at as u32).into()), "nested too deeply".into())));
    }
    // The parser grows its own stack, but the tree's destructor does not.
    let parsed = parse_unchecked_source(source, kind);
    let result = read(match parsed.errors().first() {
        Some(error) => Err((error.location, error.error.to_string())),
        None => Ok(parsed.suite()),
    });
    let longest_line = parsed
        .tokens()
        .split(|token| token.kind() == ruff_python_ast::token::TokenKind::Newline)
        .map(<[_]>::len)
        .max();
    let stack = (256 << 10) + STACK_PER_TOKEN * longest_line.unwrap_or(0);
    stacker::maybe_grow(stack, stack, || drop(parsed));
    result
}

/// Finds nesting that would cost the parser kilobytes of stack for each byte.
fn absurd_nesting(source: &str) -> Option<usize> {
    let mut depth = 0usize;
    // Counting by blocks lets the compiler vectorise it.
    let deep = source.as_bytes().chunks(128).position(|block| {
        let count = |is_counted: fn(u8) -> bool| {
            usize::from(block.iter().map(|&byte| u8::from(is_counted(byte))).sum::<u8>())
        };
        let signs = count(|byte| matches!(byte, b'-' | b'+' | b'~'));
        let opened =
            count(|byte| matches!(byte, b'(' | b'[' | b'{')) + if signs == 128 { signs } else { 0 };
        depth =
            (depth + opened).saturating_sub(count(|byte| matches!(byte, b')' | b']' | b'}')) + 1);
        depth > MAX_NESTING
    });
    deep.map(|block| block * 128)
}

impl Reader<'_> {
    fn idiom(&self, name: &str) -> Option<Idiom> {
        idiom(name, |package| self.packages.iter().any(|used| used == package))
    }

    fn lines(&self, range: TextRange) -> (u32, u32) {
        let line = |offset: u32| self.line_starts.partition_point(|&start| start <= offset) as u32;
        (line(range.start().into()), line(range.end().into()))
    }

    fn slice(&self, node: &impl Ranged) -> &str {
        &self.source[node.range()]
    }
}
