//! What the names of particular libraries mean to a reader. All such knowledge stands here.

#[derive(Clone, Copy, PartialEq)]
pub enum Idiom {
    /// A decorator that changes neither a signature nor a class's members.
    Transparent,
    /// A decorator that does no more than write a docstring.
    WritesDoc,
    /// A decorator whose function a test receives by naming it as a parameter.
    Fixture,
    /// A decorator that makes a property.
    Property,
    /// A decorator that builds a constructor from a class's fields.
    Record,
    /// A call that declares such a field.
    Field,
    /// A base class whose subclasses take their fields as keywords.
    Model,
    /// `f(module, name, text)`, which documents a compiled object.
    AttachesDoc,
}

/// The packages that a name comes from, its meaning, and the names. No package stands for any.
const TABLE: [(&str, Idiom, &str); 15] = [
    (
        "",
        Idiom::Transparent,
        "abstractmethod asynccontextmanager cache classmethod contextmanager dataclass_transform \
         deprecated disjoint_base final lru_cache no_type_check overload override register \
         runtime_checkable singledispatch staticmethod type_check_only unique",
    ),
    ("", Idiom::Record, "dataclass"),
    ("", Idiom::Field, "field Field"),
    ("attr attrs", Idiom::Record, "attributes attrs define frozen mutable s"),
    ("attr attrs", Idiom::Field, "attr attrib ib"),
    ("pydantic", Idiom::Model, "BaseModel"),
    ("numpy scipy", Idiom::AttachesDoc, "add_newdoc"),
    ("numpy pandas", Idiom::Transparent, "array_function_dispatch set_module"),
    ("pandas statsmodels", Idiom::Property, "cache_readonly"),
    ("pandas statsmodels matplotlib", Idiom::WritesDoc, "Appender Substitution"),
    ("matplotlib", Idiom::WritesDoc, "dedent_interpd interpd"),
    ("scipy", Idiom::WritesDoc, "docfiller"),
    ("aiohttp pyramid", Idiom::Property, "reify"),
    ("trading_calendars zipline", Idiom::Property, "lazyval"),
    ("pytest _pytest", Idiom::Fixture, "fixture"),
];

/// The meaning of `name` in code that belongs to, or imports, the packages that `uses` accepts.
pub fn idiom(name: &str, uses: impl Fn(&str) -> bool) -> Option<Idiom> {
    let row = TABLE.iter().find(|(packages, _, names)| {
        names.contains(name)
            && names.split(' ').any(|known| known == name)
            && (packages.is_empty() || packages.split(' ').any(&uses))
    });
    row.map(|(_, idiom, _)| *idiom)
}
