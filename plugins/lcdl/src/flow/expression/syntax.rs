//! The grammar, loosest first: `| not`, `or`, `and`, comparisons, `| default(v)` and `| length`.
//!
//! The last two bind tighter than in jq, so that `.tries < .limit | default(3)` means what it seems
//! to.

use packhost_plugin_api::text::clip;
use serde_json::{Deserializer, Value};

use crate::json::quote_text;

/// Bounds the depth of the tree, and so the stack that parsing and evaluating need.
const MAX_TERMS: usize = 100;

pub enum Expression {
    Literal(Value),
    Path(Vec<Key>),
    Not(Box<Expression>),
    Length(Box<Expression>),
    Binary(Operator, Box<Expression>, Box<Expression>),
}

pub enum Key {
    Name(String),
    /// A negative index counts from the end.
    Index(i64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Default,
}

const LEVELS: [&[(&str, Operator)]; 3] = [
    &[("or", Operator::Or)],
    &[("and", Operator::And)],
    &[
        ("==", Operator::Equal),
        ("!=", Operator::Unequal),
        ("<=", Operator::AtMost),
        (">=", Operator::AtLeast),
        ("<", Operator::Less),
        (">", Operator::Greater),
    ],
];

type Parsed<T = Expression> = Result<T, String>;

/// Parses what follows `${`, and returns the text after its `}`.
pub fn parse(text: &str) -> Parsed<(Expression, &str)> {
    let mut parser = Parser { rest: text, terms: 0 };
    let expression = parser.expression()?;
    parser.expect("}", "}, a comparison, and, or, or | with default(v), length or not")?;
    Ok((expression, parser.rest))
}

struct Parser<'a> {
    rest: &'a str,
    terms: usize,
}

impl Parser<'_> {
    fn expression(&mut self) -> Parsed {
        let first = self.term()?;
        let mut expression = self.binary(first, 0)?;
        while self.filter("not")? {
            let negated = self.filtered(Expression::Not(expression.into()))?;
            expression = self.binary(negated, 0)?;
        }
        Ok(expression)
    }

    /// Continues from `left` with the operators of `level` and tighter ones.
    fn binary(&mut self, left: Expression, level: usize) -> Parsed {
        let Some(operators) = LEVELS.get(level) else { return Ok(left) };
        let mut left = self.binary(left, level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            let first = self.term()?;
            left = Expression::Binary(operator, left.into(), self.binary(first, level + 1)?.into());
        }
        Ok(left)
    }

    fn term(&mut self) -> Parsed {
        self.count()?;
        let term = if self.take("(") {
            self.closed()?
        } else if self.rest.trim_start().starts_with('.') {
            self.path()?
        } else {
            Expression::Literal(self.literal()?)
        };
        self.filtered(term)
    }

    fn closed(&mut self) -> Parsed {
        let inner = self.expression()?;
        self.expect(")", ")").map(|()| inner)
    }

    fn filtered(&mut self, mut term: Expression) -> Parsed {
        loop {
            term = if self.filter("length")? {
                Expression::Length(term.into())
            } else if self.filter("default")? {
                self.expect("(", "( after default")?;
                Expression::Binary(Operator::Default, term.into(), self.closed()?.into())
            } else {
                return Ok(term);
            };
        }
    }

    fn path(&mut self) -> Parsed {
        self.rest = self.rest.trim_start();
        let mut keys = Vec::new();
        loop {
            let dotted = self.rest.strip_prefix('.');
            self.rest = dotted.unwrap_or(self.rest);
            let name = self.rest.find(|c| !is_in_name(c)).unwrap_or(self.rest.len());
            let is_bracketed = self.rest.starts_with('[');
            if dotted.is_some() && name > 0 {
                keys.push(Key::Name(self.rest[..name].to_owned()));
                self.rest = &self.rest[name..];
            } else if is_bracketed || (dotted.is_some() && self.rest.starts_with('"')) {
                self.rest = &self.rest[usize::from(is_bracketed)..];
                keys.push(match self.literal()? {
                    Value::String(name) => Key::Name(name),
                    index => {
                        Key::Index(index.as_i64().ok_or("an index must be an integer or a string")?)
                    }
                });
                if is_bracketed {
                    self.expect("]", "]")?;
                }
            } else if dotted.is_some() && !keys.is_empty() {
                return Err(self.unexpected("a name after the dot"));
            } else {
                return Ok(Expression::Path(keys));
            }
        }
    }

    fn literal(&mut self) -> Parsed<Value> {
        self.rest = self.rest.trim_start();
        // The library wants JSON's own punctuation after a number or a word, so those are cut out
        // first.
        let end = match self.rest.starts_with(['"', '[', '{']) {
            true => None,
            false => self.rest.find(|c| !(is_in_name(c) || matches!(c, '.' | '+'))),
        };
        let mut values =
            Deserializer::from_str(&self.rest[..end.unwrap_or(self.rest.len())]).into_iter();
        let Some(Ok(value)) = values.next() else {
            return Err(
                self.unexpected("a path such as .name, or JSON with strings in double quotes")
            );
        };
        self.rest = &self.rest[values.byte_offset()..];
        Ok(value)
    }

    fn filter(&mut self, name: &str) -> Parsed<bool> {
        let before = self.rest;
        if self.take("|") && self.take(name) {
            return self.count().map(|()| true);
        }
        self.rest = before;
        Ok(false)
    }

    fn take(&mut self, token: &str) -> bool {
        let is_cut_short =
            |rest: &&str| token.ends_with(is_in_name) && rest.starts_with(is_in_name);
        let rest = self.rest.trim_start().strip_prefix(token).filter(|rest| !is_cut_short(rest));
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, wanted: &str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    fn count(&mut self) -> Parsed<()> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            Err(format!("it has more than {MAX_TERMS} terms"))
        } else {
            Ok(())
        }
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.rest.trim_start() {
            "" => format!("the text ends; expected {wanted}"),
            rest => format!("at {}, expected {wanted}", quote_text(&clip(rest, 30))),
        }
    }
}

/// There is no arithmetic, so a name may hold `-`, as the names of states often do.
fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}
