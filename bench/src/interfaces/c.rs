//! The shared C library.

#![allow(unsafe_code)] // A foreign interface.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use ringless::Algorithm;

use super::library::{Owned, Pointer, built, dynamic_library};
use crate::race::{Contender, Kept, unwrap_kept};

dynamic_library!(Library {
    ringless_algorithm_find(*const c_char, &mut Pointer) -> c_int;
    ringless_private_key_generate(Pointer, &mut Pointer) -> c_int;
    ringless_private_key_public_key(Pointer) -> Pointer;
    ringless_private_key_free(Pointer);
    ringless_public_key_export(Pointer, c_int, *mut u8, usize, &mut usize) -> c_int;
    ringless_public_key_from_bytes(Pointer, *const u8, usize, &mut Pointer) -> c_int;
    ringless_public_key_free(Pointer);
    ringless_encapsulate(Pointer, *mut u8, usize, *mut u8, usize) -> c_int;
    ringless_decapsulate(Pointer, *mut u8, usize, *const u8, usize) -> c_int;
});

pub struct C {
    c: &'static Library,
    /// The library's own object for `algorithm`.
    handle: Pointer,
    algorithm: Algorithm,
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, "the C library returned {status}");
    Ok(())
}

impl C {
    pub fn new(algorithm: Algorithm) -> Result<Self> {
        let (c, name, mut handle) = (
            Library::load(&built("libringless_c.so")?)?,
            CString::new(algorithm.to_string())?,
            null_mut(),
        );
        // SAFETY: the name ends with a NUL.
        check(unsafe { (c.ringless_algorithm_find)(name.as_ptr(), &mut handle) })?;
        Ok(Self { c, handle, algorithm })
    }
}

impl Contender for C {
    fn name(&self) -> String {
        "C".into()
    }

    fn generate(&self) -> Result<(Kept, Vec<u8>)> {
        let c = self.c;
        let (mut key, mut bytes) = (
            Owned(null_mut(), c.ringless_private_key_free),
            vec![0; self.algorithm.public_key_len()],
        );
        // SAFETY: the objects are live, and the buffer has the length given.
        unsafe {
            check((c.ringless_private_key_generate)(self.handle, &mut key.0))?;
            let public = (c.ringless_private_key_public_key)(key.0);
            check((c.ringless_public_key_export)(
                public,
                0,
                bytes.as_mut_ptr(),
                bytes.len(),
                &mut 0,
            ))?;
        }
        Ok((Box::new(key), bytes))
    }

    fn encapsulate(&self, bytes: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let (c, mut secret, mut reply) = (
            self.c,
            vec![0; self.algorithm.shared_secret_len()],
            vec![0; self.algorithm.ciphertext_len()],
        );
        let mut key = Owned(null_mut(), c.ringless_public_key_free);
        // SAFETY: the objects are live, and each buffer has the length given.
        unsafe {
            check((c.ringless_public_key_from_bytes)(
                self.handle,
                bytes.as_ptr(),
                bytes.len(),
                &mut key.0,
            ))?;
            check((c.ringless_encapsulate)(
                key.0,
                secret.as_mut_ptr(),
                secret.len(),
                reply.as_mut_ptr(),
                reply.len(),
            ))?;
        }
        Ok((secret, reply))
    }

    fn decapsulate(&self, kept: Kept, reply: &[u8]) -> Result<Vec<u8>> {
        let (key, mut secret) =
            (unwrap_kept::<Owned>(kept), vec![0; self.algorithm.shared_secret_len()]);
        // SAFETY: the key is live, and each buffer has the length given.
        check(unsafe {
            (self.c.ringless_decapsulate)(
                key.0,
                secret.as_mut_ptr(),
                secret.len(),
                reply.as_ptr(),
                reply.len(),
            )
        })?;
        Ok(secret)
    }
}
