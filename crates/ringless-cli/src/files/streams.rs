//! The standard streams, under whatever name.

use std::path::Path;

use ringless::keyfile::ShortKey;
use rustix::fs::{Mode, OFlags};

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// An input's name, for a message. A script that says `-k "$KEY"` must not put its key in a log.
pub(crate) fn named(path: &Path) -> String {
    if is_standard_stream(path) {
        "standard input".into()
    } else if ShortKey::parse(path.as_os_str().as_encoded_bytes()).is_ok() {
        "a short key that was given in place of its file's name".into()
    } else {
        path.display().to_string()
    }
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
