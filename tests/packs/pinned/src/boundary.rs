//! The 1.0 boundary. Never edit this file: packs in the wild look like it.

use abi_stable::library::RootModule;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RBox, RResult, RStr, RString};
use abi_stable::{StableAbi, declare_root_module_statics, package_version_strings, sabi_trait};

#[sabi_trait]
pub trait Host: Send + Sync {
    #[sabi(last_prefix_field)]
    fn request(&self, method: RStr<'_>, json: RStr<'_>) -> RResult<RString, RString>;
}

pub type HostObject = Host_TO<'static, RBox<()>>;

#[sabi_trait]
pub trait Pack: Send + Sync {
    #[sabi(last_prefix_field)]
    fn request(
        &self,
        method: RStr<'_>,
        json: RStr<'_>,
        host: HostObject,
    ) -> RResult<RString, RString>;
}

pub type PackObject = Pack_TO<'static, RBox<()>>;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)))]
pub struct Module {
    #[sabi(last_prefix_field)]
    pub create: extern "C" fn(HostObject) -> PackObject,
}

impl RootModule for ModuleRef {
    declare_root_module_statics! {ModuleRef}
    const BASE_NAME: &'static str = "pack";
    const NAME: &'static str = "pack";
    const VERSION_STRINGS: VersionStrings = package_version_strings!();
}
