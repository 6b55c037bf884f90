//! The binary boundary. Pack authors never name anything here.

// abi_stable's macros generate unsafe code, names and impls that today's lints dislike.
#[allow(unsafe_code, missing_docs, non_camel_case_types, non_local_definitions)]
#[allow(clippy::all)]
mod boundary;
pub mod export;

use std::sync::Arc;

use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::std_types::{RResult, RStr, RString};

pub use boundary::{HostObject, ModuleRef, PackObject};

use crate::protocol::{Answer, Endpoint, HostLink};

/// The symbol that `export_pack!` defines.
pub const ENTRY_SYMBOL: &str = "PACKHOST_PACK_V1";

/// Wraps a link so that it can cross into a library.
pub fn host_object(link: Arc<dyn HostLink>) -> HostObject {
    HostObject::from_value(Exported(link), TD_Opaque)
}

/// A safe trait object on its way across the boundary.
struct Exported<T>(T);

impl boundary::Host for Exported<Arc<dyn HostLink>> {
    fn request(&self, method: RStr<'_>, json: RStr<'_>) -> RResult<RString, RString> {
        export_answer(self.0.request(method.into(), json.into()))
    }
}

impl boundary::Pack for Exported<Box<dyn Endpoint>> {
    fn request(
        &self,
        method: RStr<'_>,
        json: RStr<'_>,
        host: HostObject,
    ) -> RResult<RString, RString> {
        export_answer(self.0.request(method.into(), json.into(), Arc::new(host)))
    }
}

impl HostLink for HostObject {
    fn request(&self, method: &str, json: &str) -> Answer {
        import_answer(HostObject::request(self, method.into(), json.into()))
    }
}

impl Endpoint for PackObject {
    fn request(&self, method: &str, json: &str, host: Arc<dyn HostLink>) -> Answer {
        import_answer(PackObject::request(self, method.into(), json.into(), host_object(host)))
    }
}

fn export_answer(answer: Answer) -> RResult<RString, RString> {
    answer.map(RString::from).map_err(RString::from).into()
}

fn import_answer(answer: RResult<RString, RString>) -> Answer {
    answer.into_result().map(String::from).map_err(String::from)
}
