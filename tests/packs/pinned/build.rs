//! Each boundary type records the crate that defines it. One workspace cannot hold two packages
//! of one name and version, so this one takes the API crate's name only while it compiles.

fn main() {
    println!("cargo::rustc-env=CARGO_PKG_NAME=packhost-plugin-api");
    println!("cargo::rerun-if-changed=build.rs");
}
