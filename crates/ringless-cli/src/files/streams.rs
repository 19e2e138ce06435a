//! The standard streams, under whatever name.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// An input's name, for a message.
pub(crate) fn named(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}

/// The device and inode of a file that exists.
pub(super) fn identity(found: io::Result<Metadata>) -> Option<(u64, u64)> {
    found.ok().map(|found| (found.dev(), found.ino()))
}

/// The descriptor that a path such as `/dev/stdout` or `/dev/fd/3` leads to.
pub(super) fn descriptor(path: &Path) -> Option<u32> {
    const MOST_LINKS: usize = 40;
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MOST_LINKS {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder == descriptors {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(path.read_link().ok()?);
    }
    None
}

/// Rust's start-up code puts `/dev/null` in the place of a closed stream, which would swallow a
/// secret and report success. So this runs before it, and opens `/dev/null` the wrong way round:
/// using the stream then fails, as it should.
extern "C" fn keep_closed_streams_failing() {
    let streams =
        [(rustix::stdio::stdin(), OFlags::WRONLY), (rustix::stdio::stdout(), OFlags::RDONLY)];
    for (stream, mode) in streams {
        if rustix::io::fcntl_getfd(stream).is_err() {
            // It takes the lowest free number, which is the stream's.
            std::mem::forget(rustix::fs::open(c"/dev/null", mode, Mode::empty()));
        }
    }
}

// SAFETY: the loader calls each function in this section once, and this one needs no runtime.
#[allow(unsafe_code)]
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = keep_closed_streams_failing;
