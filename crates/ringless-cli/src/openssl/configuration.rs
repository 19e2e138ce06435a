//! The OpenSSL configuration that ringless writes: the user's own, with a policy in force.
//!
//! It needs no other file of the user's, no working folder and no variable, and everybody may read
//! it. Settings that not everybody could read go in a private file, which it includes: OpenSSL
//! skips that for another user, who is left with the public settings and the policy.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ringless_tls::Policy;

use super::library::Library;
use super::overlay::Overlay;
use super::settings::{self, Settings};
use super::store::Store;
use super::{lists, module, public, quote};

/// `source` is the file of the user's own settings.
pub(super) fn text(library: &Library, source: Option<&Path>, policy: &Policy) -> Result<Vec<u8>> {
    let (public, whole) = match source {
        Some(file) => (public::settings(library, file)?, Settings::read(library, file)?),
        None => Default::default(),
    };
    let module = module::find(library)?;
    let overlay = Overlay { policy, module: quote::as_text(&module)?, version: library.version };
    let (public, whole) = (overlay.apply(public)?, overlay.apply(whole)?);

    let mut text = lists::comment(policy, library.version).into_bytes();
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
pub(super) fn keep(library: &Library, policy: &Policy, store: &Store) -> Result<PathBuf> {
    let source = settings::current_file(library)?;
    store.keep_public("openssl", &text(library, source.as_deref(), policy)?)
}
