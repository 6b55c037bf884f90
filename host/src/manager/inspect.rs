//! Asks a pack what it offers, without starting it.

use std::path::Path;

use anyhow::Result;
use packhost_plugin_api::Manifest;

use crate::{Mount, PackSettings, SandboxSettings, Surroundings};

/// The manifest of a configured pack. Its gates are ignored, since a client may meet those that
/// this shell does not.
pub async fn pack(name: &str, settings: PackSettings, around: &Surroundings) -> Result<Manifest> {
    let instance = Mount::configured(name, settings).open(around).await?;
    instance.stop().await;
    Ok(Manifest::clone(&instance.manifest))
}

/// The manifest of a library that the user has not yet agreed to run. It is loaded in a child
/// process, which is confined to `sandbox` if there is one.
pub async fn library(
    file: &Path,
    sandbox: Option<SandboxSettings>,
    around: &Surroundings,
) -> Result<Manifest> {
    let settings = PackSettings {
        path: Some(file.into()),
        isolate: Some(true),
        sandbox,
        ..Default::default()
    };
    pack("candidate", settings, around).await
}
