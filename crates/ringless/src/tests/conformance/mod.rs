//! Results from other implementations, in the folder that `RINGLESS_VECTORS` names.

mod bcns;
mod frodo;
mod frodokem;
mod newhope;

use std::{path::Path, string::String, vec::Vec};

use serde_json::Value;
use sha2::Digest;

use crate::secret::Wiped;

fn load(file: &str) -> Value {
    let folder =
        std::env::var_os("RINGLESS_VECTORS").expect("RINGLESS_VECTORS names the test vectors");
    serde_json::from_slice(&std::fs::read(Path::new(&folder).join(file)).expect(file)).unwrap()
}

/// A list that must not be empty, so that a loop over it cannot pass by doing nothing.
fn list(value: &Value) -> &[Value] {
    value.as_array().filter(|list| !list.is_empty()).expect("a list")
}

fn unhex(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn integers(value: &Value) -> Vec<i64> {
    list(value).iter().map(|x| x.as_i64().unwrap()).collect()
}

/// Signed entries come out in two's complement.
fn words(value: &Value) -> Vec<u16> {
    integers(value).iter().map(|&x| x as u16).collect()
}

fn poly(value: &Value) -> Wiped<i16> {
    super::wiped(bytemuck::cast_slice(&words(value)))
}

fn rows<const N: usize>(table: &Value) -> impl Iterator<Item = [i64; N]> {
    list(&table["rows"]).iter().map(|row| integers(row).try_into().unwrap())
}

fn digest<D: Digest>(bytes: impl IntoIterator<Item = u8>) -> String {
    hex::encode(D::digest(bytes.into_iter().collect::<Vec<_>>()))
}
