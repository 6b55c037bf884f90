//! One use of a module, as steps such as `requests` `.Session` `()` `.get` `(url)`.

#[derive(Clone, PartialEq)]
pub struct Chain {
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq)]
pub struct Step {
    pub action: Action,
    /// Where a fault in it is reported. There is none if it is guarded, or written elsewhere.
    pub line: Option<u32>,
}

#[derive(Clone, PartialEq)]
pub enum Action {
    Import(String),
    Name(String),
    Call(Arguments),
    /// From a class to an instance, as an annotation says.
    Instance,
    Await,
}

#[derive(Clone, Default, PartialEq)]
pub struct Arguments {
    pub positional: usize,
    pub keywords: Vec<String>,
    /// Whether `*` or `**` may pass more.
    pub is_open: bool,
}
