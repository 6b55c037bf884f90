//! The files that mark a package, and the test runner that each implies.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Cargo,
    Go,
    Pytest,
    /// With the package manager's name.
    Node(&'static str),
    Maven,
    /// With the program's name.
    Gradle(&'static str),
    Rspec,
    Rake,
    Mix,
    Phpunit,
    Swift,
    Dotnet,
    Meson,
    Ctest,
    /// With the target's name.
    Make(&'static str),
}

/// The general build tools come last, as they only serve where there is nothing better.
pub const MANIFESTS: [(&str, Runner); 20] = [
    ("Cargo.toml", Runner::Cargo),
    ("go.mod", Runner::Go),
    ("pyproject.toml", Runner::Pytest),
    ("setup.py", Runner::Pytest),
    ("setup.cfg", Runner::Pytest),
    ("pytest.ini", Runner::Pytest),
    ("tox.ini", Runner::Pytest),
    ("package.json", Runner::Node("npm")),
    ("pom.xml", Runner::Maven),
    ("build.gradle", Runner::Gradle("gradle")),
    ("build.gradle.kts", Runner::Gradle("gradle")),
    ("Gemfile", Runner::Rake),
    ("mix.exs", Runner::Mix),
    ("composer.json", Runner::Phpunit),
    ("Package.swift", Runner::Swift),
    ("global.json", Runner::Dotnet),
    ("Directory.Build.props", Runner::Dotnet),
    ("Makefile", Runner::Make("test")),
    ("meson.build", Runner::Meson),
    ("CMakeLists.txt", Runner::Ctest),
];

/// Says whether a file of this name marks the top of a package. Build scripts do not, as every
/// folder of a C project has one.
pub fn is_manifest(name: &str) -> bool {
    MANIFESTS.iter().any(|(manifest, runner)| *manifest == name && !runner.is_general())
}

impl Runner {
    pub fn is_general(self) -> bool {
        matches!(self, Self::Make(_) | Self::Meson | Self::Ctest)
    }
}
