//! Which OpenSSL a program will load, if any.
//!
//! Loading a library runs its code, perhaps as root. So only two kinds are ever loaded: the one
//! that the dynamic loader picks for the program, and one that no other user could have put in
//! place.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, process::Command};

use crate::error::{Attempt, Error, Result, Unreachable, require};
use crate::library::{self, Library};
use crate::program::{self, Program, file_name};
use crate::{access, files};

/// These link no libssl, and load one when a script asks for TLS.
const INTERPRETERS: [&str; 6] = ["python", "pypy", "ruby", "perl", "php", "tclsh"];

/// The library that the last of these programs links, or else the one that it or its children are
/// likely to load later. It is an error if it has TLS that `OPENSSL_CONF` does not reach.
pub(crate) fn library(chain: &[Program]) -> Result<Library> {
    for program in chain {
        require!(!gains_privileges(&program.path)?, Error::Privileged(program.path.clone()));
    }
    let program = chain.last().expect("a chain starts with a program");
    let binary = program.path.canonicalize().to("find", &program.path)?;
    let linked = linked_libraries(program, &binary)?;
    let named = |start: &str| linked.iter().find(|path| file_name(path).starts_with(start));
    let ssl = named("libssl.so");
    if let Some(other) = other_tls(&binary, &linked, ssl) {
        let why = Unreachable::OtherTls(file_name(other).into());
        return Err(Error::Unreachable(binary, why));
    }
    match ssl {
        Some(ssl) => Library::open(ssl, named("libcrypto.so").map(|path| &**path)),
        None => interpreters_own(&binary),
    }
}

/// As the dynamic loader resolves them in the program's environment. A static program has none.
fn linked_libraries(program: &Program, binary: &Path) -> Result<Vec<PathBuf>> {
    let mut ldd =
        Command::new(which::which_in("ldd", Some("/usr/bin:/bin"), "/").unwrap_or("ldd".into()));
    program::apply(&program.variables, &mut ldd);
    let listing =
        ldd.arg(binary).current_dir(&program.folder).output().to("run", "ldd".as_ref())?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    // Each line is `NAME => PATH (ADDRESS)`, or `PATH (ADDRESS)` for a library named by its path.
    let paths = listing.lines().filter_map(|line| {
        let (path, _address) =
            line.split_once(" => ").map_or(line, |it| it.1).rsplit_once(" (0x")?;
        path.contains('/').then(|| program.folder.join(path.trim_start()))
    });
    Ok(paths.collect())
}

/// The file in which the program has a TLS that is not this libssl.
fn other_tls<'a>(
    binary: &'a PathBuf,
    linked: &'a [PathBuf],
    ssl: Option<&PathBuf>,
) -> Option<&'a PathBuf> {
    // Java's TLS is in its class library, so it is known by its launcher.
    let tells = |path: &&PathBuf| {
        ["libjli.so", "libcurl-gnutls.so"].iter().any(|name| file_name(path).starts_with(name))
    };
    // `ringless exec -- ringless doctor` is about OpenSSL, though this command has rustls too.
    let own = env::current_exe().and_then(fs::canonicalize).ok();
    // Many programs on OpenSSL get GnuTLS through libldap. `exec` switches it off.
    let is_spare = |path: &Path| ssl.is_some() && file_name(path).starts_with("libgnutls.so");
    let files = [binary].into_iter().chain(linked);
    let mut others = files.filter(|&it| ![ssl, own.as_ref()].contains(&Some(it)) && !is_spare(it));
    linked.iter().find(tells).or_else(|| others.find(|file| implements_tls(file)))
}

/// Whether the file holds a label that every TLS 1.3 needs for its keys (RFC 8446, section 7.1).
fn implements_tls(file: &Path) -> bool {
    files::contains(file, "c hs traffic")
}

/// Conda and its like keep an interpreter's library in PREFIX/lib. Any other gets the system's, and
/// the configuration that is written for that one holds on every version.
fn interpreters_own(binary: &Path) -> Result<Library> {
    if !INTERPRETERS.iter().any(|name| file_name(binary).starts_with(name)) {
        return Library::system();
    }
    let folder = binary.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib");
    let Some(name) = library::NAMES.iter().find(|name| folder.join(name).exists()) else {
        let is_too_old = folder.join("libssl.so.1.1").exists();
        require!(!is_too_old, Error::Unreachable(binary.into(), Unreachable::OldOpenSsl));
        return Library::system();
    };
    // What is checked is what is loaded, so the links are followed once.
    let trusted =
        |path: &Path| path.canonicalize().ok().filter(|it| access::check_trusted(it).is_ok());
    let pair = trusted(&folder).and_then(|folder| {
        trusted(&folder.join(name)).zip(trusted(&folder.join(name.replace("ssl", "crypto"))))
    });
    pair.map_or_else(Library::system, |(ssl, crypto)| Library::open(&ssl, Some(&crypto)))
}

fn gains_privileges(path: &Path) -> Result<bool> {
    // As `setcap` gives a server that listens on port 443.
    let has_capabilities = rustix::fs::getxattr(path, "security.capability", &mut [0; 64]).is_ok();
    Ok(path.metadata().to("find", path)?.mode() & 0o6000 != 0 || has_capabilities)
}
