//! Which OpenSSL a program will load, if any.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::{env, process::Command};

use anyhow::{Context, Result, bail, ensure};

use super::library::{self, Library};

/// Finds a program as a shell would, and then where servers are kept.
pub(super) fn find(name: &OsStr) -> Result<PathBuf> {
    let path = Path::new(name);
    if path.file_name() != Some(name) {
        ensure!(is_executable(path), "{} is not an executable file", path.display());
        return Ok(path.into());
    }
    let search = env::var_os("PATH").unwrap_or_default();
    let directories =
        env::split_paths(&search).chain(["/usr/local/sbin", "/usr/sbin"].map(PathBuf::from));
    // An empty entry means the current directory, and must not leave a bare name.
    let mut candidates = directories.map(|directory| Path::new(".").join(directory).join(name));
    candidates
        .find(|candidate| is_executable(candidate))
        .with_context(|| format!("there is no program {} on the PATH", path.display()))
}

/// The library that the program links, or else the one that it is likely to load later, as Python
/// and a shell's children do.
///
/// It is an error if the program has TLS that `OPENSSL_CONF` does not reach.
pub(super) fn library(program: &Path) -> Result<Library> {
    let binary = interpreter(program)?.canonicalize()?;
    let name = binary.display();
    ensure!(
        !gains_privileges(&binary)?,
        "{name} is set-user-ID or set-group-ID, or has capabilities, and so ignores OPENSSL_CONF"
    );
    let linked = linked_libraries(&binary)?;
    let named = |start: &str| linked.iter().find(|path| file_name(path).starts_with(start));
    if let Some(ssl) = named("libssl.so") {
        return Library::open(ssl, named("libcrypto.so").map(|path| &**path));
    }
    // `ringless exec -- ringless doctor` is about OpenSSL, though this command has rustls too.
    let own = env::current_exe().and_then(fs::canonicalize).ok();
    let mut files = [&binary].into_iter().chain(&linked).filter(|&file| Some(file) != own.as_ref());
    // Java's TLS is in its class library, so it is known by its launcher.
    if let Some(other) = named("libjli.so").or_else(|| files.find(|file| implements_tls(file))) {
        bail!(
            "{name} does not link OpenSSL's libssl, so the provider cannot reach it: \
             its TLS comes with {}",
            file_name(other)
        );
    }
    // Conda and its like keep a library of their own in PREFIX/lib.
    let lib = binary.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib");
    let beside = library::NAMES.iter().find_map(|name| Library::open(&lib.join(name), None).ok());
    let is_too_old = beside.is_none() && lib.join("libssl.so.1.1").exists();
    ensure!(!is_too_old, "{name} comes with OpenSSL 1.1, and providers need 3.0 or later");
    beside.map_or_else(Library::system, Ok)
}

pub(super) fn file_name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// What runs a script, looking through `env`. Any other program is its own.
fn interpreter(program: &Path) -> Result<PathBuf> {
    let mut line = Vec::new();
    File::open(program)
        .and_then(|file| BufReader::new(file.take(256)).read_until(b'\n', &mut line))
        .with_context(|| format!("cannot read {}", program.display()))?;
    let line = String::from_utf8_lossy(&line);
    let mut words = line.strip_prefix("#!").unwrap_or_default().split_whitespace();
    let is_name = |word: &&str| !word.starts_with('-') && !word.contains('=');
    match words.next() {
        None => Ok(program.into()),
        Some(env) if env.ends_with("/env") => find(words.find(is_name).unwrap_or(env).as_ref()),
        Some(interpreter) => find(interpreter.as_ref()),
    }
}

/// As the dynamic linker would resolve them now. A static program has none.
fn linked_libraries(binary: &Path) -> Result<Vec<PathBuf>> {
    let listing = Command::new("ldd").arg(binary).output().context("cannot run ldd")?.stdout;
    let listing = String::from_utf8_lossy(&listing);
    let paths = listing.lines().filter_map(|line| line.split_once(" => ")?.1.rsplit_once(" (0x"));
    Ok(paths.map(|(path, _address)| path.into()).collect())
}

/// Whether the file holds a label that every TLS 1.3 needs for its keys (RFC 8446, section 7.1).
fn implements_tls(file: &Path) -> bool {
    const LABEL: &[u8] = b"c hs traffic";
    fs::read(file).is_ok_and(|bytes| bytes.windows(LABEL.len()).any(|window| window == LABEL))
}

fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

fn gains_privileges(path: &Path) -> Result<bool> {
    use std::os::unix::fs::MetadataExt;
    Ok(path.metadata()?.mode() & 0o6000 != 0 || has_capabilities(path)?)
}

/// As `setcap` gives a server that listens on port 443.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)] // A foreign interface.
fn has_capabilities(path: &Path) -> Result<bool> {
    use std::ffi::{CString, c_char};
    unsafe extern "C" {
        fn getxattr(path: *const c_char, name: *const c_char, value: *mut u8, len: usize) -> isize;
    }
    let (path, name) = (CString::new(path.as_os_str().as_encoded_bytes())?, c"security.capability");
    // SAFETY: with no buffer, it only returns the attribute's length.
    Ok(unsafe { getxattr(path.as_ptr(), name.as_ptr(), std::ptr::null_mut(), 0) } > 0)
}

#[cfg(all(unix, not(target_os = "linux")))]
fn has_capabilities(_: &Path) -> Result<bool> {
    Ok(false)
}
