//! Where the provider's module is.

use std::env::{self, consts};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::library::Library;

/// Its absolute path: beside a built or an installed `ringless`, or else among the library's own.
pub(super) fn find(library: &Library) -> Result<PathBuf> {
    if let Some(named) = env::var_os("RINGLESS_PROVIDER").filter(|named| !named.is_empty()) {
        let named = Path::new(&named);
        return named
            .canonicalize()
            .with_context(|| format!("RINGLESS_PROVIDER names {}", named.display()));
    }
    let command = env::current_exe().context("cannot tell where ringless is")?;
    let built = format!("{}ringless_provider{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let installed = format!("ringless{}", consts::DLL_SUFFIX);
    let prefix = command.ancestors().nth(2).unwrap_or(Path::new("/"));
    let directories = ["lib", &format!("lib/{}-linux-gnu", consts::ARCH), "lib64"]
        .map(|lib| prefix.join(lib).join("ossl-modules"))
        .into_iter()
        .chain([library.modules_directory()]);
    let places: Vec<PathBuf> = [command.with_file_name(built)]
        .into_iter()
        .chain(directories.map(|directory| directory.join(&installed)))
        .collect();
    places.iter().find(|place| place.is_absolute() && place.is_file()).cloned().with_context(|| {
        let list: String = places.iter().map(|place| format!("\n  {}", place.display())).collect();
        format!(
            "the OpenSSL provider is in none of these places:{list}\n\
             Build it in the source directory with `cargo build --release --workspace`. Then run \
             target/release/ringless, or set RINGLESS_PROVIDER to the module's path."
        )
    })
}
