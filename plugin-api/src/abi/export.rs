//! What `export_pack!` expands to, so that a pack needs no dependency on abi_stable.

use std::sync::Arc;

pub use abi_stable::library::{
    __call_root_module_loader as load, CheckTypeLayout, LibHeader, RootModuleResult,
};
pub use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_trait::TD_Opaque;

use super::Exported;
pub use super::boundary::{HostObject, Module, ModuleRef, PackObject};
use crate::host::{Answer, Endpoint, HostLink, endpoint};
use crate::runtime::catch_panic;
use crate::{Pack, log};

/// Builds one instance. A panic must not reach the boundary, where it would end the process.
pub fn create<S: Send + Sync + 'static>(factory: fn() -> Pack<S>, host: HostObject) -> PackObject {
    log::forward_to(host);
    let instance = catch_panic(|| endpoint(factory()))
        .unwrap_or_else(|panic| Box::new(Broken(format!("its factory panicked: {panic}"))));
    PackObject::from_value(Exported(instance), TD_Opaque)
}

struct Broken(String);

impl Endpoint for Broken {
    fn request(&self, _: &str, _: &str, _: Arc<dyn HostLink>) -> Answer {
        Err(self.0.clone())
    }
}
