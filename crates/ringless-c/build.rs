//! Gives the shared library the soname under which the Makefile installs it, and keeps it mapped.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    if env::var_os("CARGO_CFG_UNIX").is_some() && !is_apple {
        let major = env!("CARGO_PKG_VERSION_MAJOR");
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libringless.so.{major}");
        // AWS-LC gives a thread an error queue at its first failure, and frees it when the thread
        // ends. That may be after `dlclose`, so the code must stay.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
