//! Decides the tests on version and platform that guard definitions.

use std::cmp::Ordering;

use ruff_python_ast::{BoolOp, CmpOp, Expr, UnaryOp};
use rustc_hash::FxHashMap;

use super::expressions::{dotted, elements, head, string};

const MAX_DEPTH: usize = 16;

/// `sys.platform`, `os.name` and `platform.system()` here.
const PLATFORM: (&str, &str, &str) = if cfg!(windows) {
    ("win32", "nt", "Windows")
} else if cfg!(target_os = "macos") {
    ("darwin", "posix", "Darwin")
} else {
    (std::env::consts::OS, "posix", "Linux")
};

#[derive(PartialEq)]
enum Known<'a> {
    Text(&'a str),
    Numbers(Vec<u64>),
}

pub fn is_type_checking(test: &Expr) -> bool {
    match test {
        Expr::BoolOp(both) if both.op == BoolOp::And => {
            both.values.iter().any(|value| head(value).ends_with("TYPE_CHECKING"))
        }
        _ => matches!(head(test).trim_start_matches('_'), "TYPE_CHECKING" | "MYPY"),
    }
}

/// Reads a constant such as `IS_WINDOWS` by its name, since another module usually sets it.
fn platform_flag(name: &str) -> Option<bool> {
    let name = name.trim_start_matches('_');
    match name.strip_prefix("IS_").unwrap_or(name) {
        "WINDOWS" | "WIN32" | "WIN" => Some(cfg!(windows)),
        "MACOS" | "OSX" | "DARWIN" => Some(cfg!(target_os = "macos")),
        "LINUX" => Some(cfg!(target_os = "linux")),
        _ => None,
    }
}

/// What the tests in one file depend on.
#[derive(Default)]
pub struct Conditions<'a> {
    pub module: &'a str,
    pub is_stub: bool,
    pub python_version: &'a [u64],
    /// The variables whose truth is known, such as `IS_WINDOWS`.
    pub flags: FxHashMap<String, bool>,
}

impl Conditions<'_> {
    /// What a test gives when the module runs, if reading can tell.
    pub fn truth(&self, test: &Expr) -> Option<bool> {
        self.truth_within(test, MAX_DEPTH)
    }

    fn truth_within(&self, test: &Expr, depth: usize) -> Option<bool> {
        let depth = depth.checked_sub(1)?;
        match test {
            _ if is_type_checking(test) => Some(self.is_stub),
            Expr::BooleanLiteral(literal) => Some(literal.value),
            Expr::NoneLiteral(_) => Some(false),
            Expr::Name(name) => {
                self.flags.get(name.id.as_str()).copied().or_else(|| platform_flag(&name.id))
            }
            Expr::Attribute(flag) => platform_flag(&flag.attr),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
                self.truth_within(&unary.operand, depth).map(|truth| !truth)
            }
            Expr::BoolOp(chain) => {
                let decisive = chain.op == BoolOp::Or;
                let truths: Vec<_> =
                    chain.values.iter().map(|value| self.truth_within(value, depth)).collect();
                // `TYPE_CHECKING or …` guards names that are there either way, if only lazily.
                let is_promised =
                    decisive && truths.contains(&None) && chain.values.iter().any(is_type_checking);
                if is_promised || truths.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    (!truths.contains(&None)).then_some(!decisive)
                }
            }
            Expr::Compare(compare) => match (&compare.ops[..], &compare.comparators[..]) {
                ([op], [right]) => self.compare(&compare.left, *op, right),
                _ => None,
            },
            Expr::Call(call) if head(test) == "startswith" => {
                let Known::Text(text) = self.value(&call.func.as_attribute_expr()?.value)? else {
                    return None;
                };
                let prefix = call.arguments.args.first()?;
                let prefixes = elements(prefix).unwrap_or(std::slice::from_ref(prefix));
                Some(prefixes.iter().filter_map(string).any(|prefix| text.starts_with(prefix)))
            }
            _ => None,
        }
    }

    fn compare(&self, left: &Expr, op: CmpOp, right: &Expr) -> Option<bool> {
        if let (Expr::Name(name), Expr::NoneLiteral(_), CmpOp::Is | CmpOp::IsNot) =
            (left, right, op)
        {
            return self
                .flags
                .get(name.id.as_str())
                .filter(|&&is_true| is_true)
                .map(|_| op == CmpOp::IsNot);
        }
        let is_whole_version = head(left) == "version_info" && left.is_attribute_expr();
        let left = self.value(left)?;
        if let CmpOp::In | CmpOp::NotIn = op {
            let options: Option<Vec<_>> =
                elements(right)?.iter().map(|option| self.value(option)).collect();
            return Some(options?.contains(&left) == (op == CmpOp::In));
        }
        let order = match (left, self.value(right)?) {
            (Known::Text(left), Known::Text(right)) => left.cmp(right),
            // The whole tuple goes on after the numbers, so it exceeds any prefix of itself.
            (Known::Numbers(left), Known::Numbers(right)) if is_whole_version => {
                left.cmp(&right).then(Ordering::Greater)
            }
            (Known::Numbers(left), Known::Numbers(right)) => left.cmp(&right),
            _ => return None,
        };
        Some(match op {
            CmpOp::Eq => order.is_eq(),
            CmpOp::NotEq => order.is_ne(),
            CmpOp::Lt => order.is_lt(),
            CmpOp::LtE => order.is_le(),
            CmpOp::Gt => order.is_gt(),
            CmpOp::GtE => order.is_ge(),
            _ => return None,
        })
    }

    fn value<'a>(&'a self, expression: &'a Expr) -> Option<Known<'a>> {
        let number =
            |expression: &Expr| expression.as_number_literal_expr()?.value.as_int()?.as_u64();
        let version = Some(self.python_version).filter(|version| version.len() >= 2);
        let part =
            |range: std::ops::Range<usize>| Some(Known::Numbers(version?.get(range)?.to_vec()));
        match expression {
            Expr::StringLiteral(_) => string(expression).map(Known::Text),
            Expr::NumberLiteral(_) => Some(Known::Numbers(vec![number(expression)?])),
            Expr::Tuple(tuple) => {
                tuple.elts.iter().map(number).collect::<Option<_>>().map(Known::Numbers)
            }
            Expr::Call(call) => {
                (dotted(&call.func)? == "platform.system").then_some(Known::Text(PLATFORM.2))
            }
            Expr::Subscript(subscript) if dotted(&subscript.value)? == "sys.version_info" => {
                match &*subscript.slice {
                    Expr::Slice(slice) => part(0..number(slice.upper.as_ref()?)? as usize),
                    index => number(index)
                        .filter(|&at| at < 3)
                        .and_then(|at| part(at as usize..at as usize + 1)),
                }
            }
            _ => match dotted(expression)?.trim_start_matches('_') {
                "sys.platform" => Some(Known::Text(PLATFORM.0)),
                "os.name" => Some(Known::Text(PLATFORM.1)),
                "name__" => Some(Known::Text(self.module)),
                "sys.version_info" => part(0..version?.len()),
                "sys.version_info.major" => part(0..1),
                "sys.version_info.minor" => part(1..2),
                _ => None,
            },
        }
    }
}
