//! Builds wolfSSL's FrodoKEM, for this very CPU, from the source in the `wolfssl-sys` crate.

use std::{env, path::PathBuf, process::Command};

const SOURCES: &str = "wc_frodokem.c wc_frodokem_mat.c wc_frodokem_asm.S sha3.c sha3_asm.S aes.c \
    aes_asm.S aes_x86_64_asm.S cpuid.c memory.c wc_port.c random.c sha256.c sha256_asm.S hash.c";

fn main() {
    let root = wolfssl_source();
    cc::Build::new()
        .files(SOURCES.split(' ').map(|file| root.join("wolfcrypt/src").join(file)))
        .file("wolfssl/peer.c")
        .includes([root, "wolfssl".into()])
        .define("WOLFSSL_USER_SETTINGS", None)
        .opt_level(3)
        .flag("-march=native")
        .warnings(false)
        .compile("wolfssl_peer");
    println!("cargo::rerun-if-changed=wolfssl");
}

fn wolfssl_source() -> PathBuf {
    let cargo = env::var_os("CARGO").expect("run by cargo");
    let output =
        Command::new(cargo).args(["metadata", "--format-version=1"]).output().expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).expect("JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "wolfssl-sys").expect("a dependency");
    PathBuf::from(package["manifest_path"].as_str().expect("a path")).with_file_name("wolfssl-src")
}
