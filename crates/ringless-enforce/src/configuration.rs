//! The OpenSSL configuration that ringless writes: the user's own, with a policy in force.
//!
//! It needs no other file of the user's, no working folder and no variable, and everybody may read
//! it. Settings that not everybody could read go in a private file, which it includes: OpenSSL
//! skips that for another user, who is left with the public settings and the policy.

use std::path::{Path, PathBuf};

use ringless_tls::Policy;
use ringless_tls::openssl::Version;

use crate::error::Result;
use crate::library::Library;
use crate::overlay::Overlay;
use crate::settings::{self, Settings};
use crate::store::Store;
use crate::{module, public, quote};

/// `source` is the file of the user's own settings.
pub(crate) fn text(library: &Library, source: Option<&Path>, policy: &Policy) -> Result<Vec<u8>> {
    let (public, whole) = match source {
        Some(file) => (public::settings(library, file)?, Settings::read(library, file)?),
        None => Default::default(),
    };
    let module = module::find(library)?;
    let overlay = Overlay { policy, module: quote::as_text(&module)?, version: library.version };
    let (public, whole) = (overlay.apply(public)?, overlay.apply(whole)?);

    let mut text = comment(policy, library.version).into_bytes();
    text.extend(public.to_text());
    if public != whole {
        let private = Store::open()?.keep_private(&whole.to_text(), &text)?;
        let path = quote::openssl(private.as_os_str().as_encoded_bytes());
        text.extend(
            b"\n# The same, with the settings that only their owner may read.\n[default]\n",
        );
        text.extend([b".include ", &*path, b"\n"].concat());
    }
    Ok(text)
}

/// The file for the settings that the library would read now.
pub(crate) fn keep(library: &Library, policy: &Policy, store: &Store) -> Result<PathBuf> {
    let source = settings::current_file(library)?;
    store.keep_public("openssl", &text(library, source.as_deref(), policy)?)
}

/// The comment that heads a generated file.
pub(crate) fn comment(policy: &Policy, version: Version) -> String {
    let mut text = format!("# Written by ringless for {version}.\n");
    text += match policy.allows_classical() {
        false => "# Post-quantum only: TLS 1.3, and no classical group. Browsers may be refused.\n",
        true => {
            "# Classical allowed: peers may use TLS 1.2 or a curve, which is not quantum-secure.\n"
        }
    };
    for group in policy.groups() {
        let security = group.algorithm().security().filter(|_| group.algorithm().is_one_time());
        if let Some(bits) = security.map(|found| found.quantum_bits).filter(|&bits| bits < 128) {
            text += &format!("# Warning: {group} has only {bits} bits of quantum security.\n");
        }
    }
    text
}
