//! Which function is the same in another build. The diff, the baseline and the page all ask here.

mod likeness;
mod pairing;

use std::sync::Arc;

use cubinscope_api::Identity;
use xxhash_rust::xxh64::xxh64;

pub use self::pairing::{Pairing, pair};
use crate::Module;
use crate::workspace::Contents;

/// JavaScript and `jq` hold numbers as doubles.
const DIGEST_MASK: u64 = (1 << 53) - 1;

impl Module {
    /// The identity of each function.
    pub fn all_identities(&self) -> Vec<Identity> {
        self.identities(0..self.names().count())
    }

    /// The identities of the functions at these positions.
    pub fn identities(&self, functions: impl IntoIterator<Item = usize>) -> Vec<Identity> {
        let image = self.image();
        let common = Identity {
            image: image.index,
            arch: self.target(),
            member: image.member.as_deref().map(Arc::from),
            source_name: image.source_name.as_deref().map(Arc::from),
            options: self.triton().map(|triton| triton.configuration.words().into()),
            dynamic_shared: self.triton().map(|triton| triton.dynamic_shared),
            ..Identity::default()
        };
        let mut identities = Vec::new();
        for index in functions {
            let Some((name, _)) = self.name(index) else { continue };
            let (digest, size) = self.digest(index);
            let digest = Some(digest);
            identities.push(Identity { index, name: name.into(), digest, size, ..common.clone() });
        }
        identities
    }

    /// A hash of a function's code or PTX, and the bytes that were hashed.
    pub(crate) fn digest(&self, function: usize) -> (u64, u64) {
        let hash = |bytes: &[u8]| (xxh64(bytes, 0) & DIGEST_MASK, bytes.len() as u64);
        let Contents::Ptx(ptx) = &self.contents else { return hash(self.code_bytes(function)) };
        let lines = ptx.functions()[function].lines.clone().map(|line| ptx.line(line).trim());
        hash(lines.filter(|line| !line.starts_with(".loc")).collect::<String>().as_bytes())
    }
}
