//! The provider, through the EVP calls that libssl makes in the system's OpenSSL.

#![allow(unsafe_code)] // A foreign interface.

use std::ffi::{CString, c_char, c_int};
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use ringless_tls::Group;

use super::library::{Owned, Pointer, built, dynamic_library};
use crate::race::{Contender, Kept, unwrap_kept};

dynamic_library!(Library {
    OSSL_PROVIDER_load(Pointer, *const c_char) -> Pointer;
    EVP_PKEY_CTX_new_from_name(Pointer, *const c_char, *const c_char) -> Pointer;
    EVP_PKEY_CTX_new_from_pkey(Pointer, Pointer, *const c_char) -> Pointer;
    EVP_PKEY_CTX_free(Pointer);
    EVP_PKEY_keygen_init(Pointer) -> c_int;
    EVP_PKEY_paramgen_init(Pointer) -> c_int;
    EVP_PKEY_generate(Pointer, &mut Pointer) -> c_int;
    EVP_PKEY_free(Pointer);
    EVP_PKEY_get_octet_string_param(Pointer, *const c_char, *mut u8, usize, &mut usize) -> c_int;
    EVP_PKEY_set1_encoded_public_key(Pointer, *const u8, usize) -> c_int;
    EVP_PKEY_encapsulate_init(Pointer, Pointer) -> c_int;
    EVP_PKEY_encapsulate(Pointer, *mut u8, &mut usize, *mut u8, &mut usize) -> c_int;
    EVP_PKEY_decapsulate_init(Pointer, Pointer) -> c_int;
    EVP_PKEY_decapsulate(Pointer, *mut u8, &mut usize, *const u8, usize) -> c_int;
});

pub struct Evp {
    c: &'static Library,
    name: CString,
    group: Group,
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 1, "an EVP call failed");
    Ok(())
}

impl Evp {
    pub fn new(group: Group) -> Result<Self> {
        let c = Library::load("libcrypto.so.3".as_ref())?;
        let module =
            CString::new(built("libringless_provider.so")?.into_os_string().into_encoded_bytes())?;
        // SAFETY: the path ends with a NUL.
        let provider = unsafe { (c.OSSL_PROVIDER_load)(null_mut(), module.as_ptr()) };
        ensure!(!provider.is_null(), "the provider did not load");
        Ok(Self { c, name: CString::new(group.name())?, group })
    }

    /// A key pair, or an empty key, as `init` decides.
    fn key(&self, init: unsafe extern "C" fn(Pointer) -> c_int) -> Result<Owned> {
        let (c, mut key) = (self.c, Owned(null_mut(), self.c.EVP_PKEY_free));
        // SAFETY: the name ends with a NUL, and the calls refuse a null context.
        unsafe {
            let context = Owned(
                (c.EVP_PKEY_CTX_new_from_name)(null_mut(), self.name.as_ptr(), null()),
                c.EVP_PKEY_CTX_free,
            );
            check(init(context.0))?;
            check((c.EVP_PKEY_generate)(context.0, &mut key.0))?;
        }
        Ok(key)
    }

    fn operation(
        &self,
        key: &Owned,
        init: unsafe extern "C" fn(Pointer, Pointer) -> c_int,
    ) -> Result<Owned> {
        // SAFETY: the key is live, and `init` refuses a null context.
        unsafe {
            let context = Owned(
                (self.c.EVP_PKEY_CTX_new_from_pkey)(null_mut(), key.0, null()),
                self.c.EVP_PKEY_CTX_free,
            );
            check(init(context.0, null_mut())).map(|()| context)
        }
    }
}

impl Contender for Evp {
    fn name(&self) -> String {
        "EVP".into()
    }

    fn generate(&self) -> Result<(Kept, Vec<u8>)> {
        let (key, mut share) =
            (self.key(self.c.EVP_PKEY_keygen_init)?, vec![0; self.group.client_share_len()]);
        let get = self.c.EVP_PKEY_get_octet_string_param;
        // SAFETY: the key is live, and the buffer has the length given.
        check(unsafe {
            get(key.0, c"encoded-pub-key".as_ptr(), share.as_mut_ptr(), share.len(), &mut 0)
        })?;
        Ok((Box::new(key), share))
    }

    fn encapsulate(&self, share: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let (c, mut secret, mut reply) = (
            self.c,
            vec![0; self.group.shared_secret_len()],
            vec![0; self.group.server_share_len()],
        );
        let key = self.key(c.EVP_PKEY_paramgen_init)?;
        // SAFETY: the objects are live, and each buffer has the length given.
        unsafe {
            check((c.EVP_PKEY_set1_encoded_public_key)(key.0, share.as_ptr(), share.len()))?;
            let context = self.operation(&key, c.EVP_PKEY_encapsulate_init)?;
            check((c.EVP_PKEY_encapsulate)(
                context.0,
                reply.as_mut_ptr(),
                &mut reply.len(),
                secret.as_mut_ptr(),
                &mut secret.len(),
            ))?;
        }
        Ok((secret, reply))
    }

    fn decapsulate(&self, kept: Kept, reply: &[u8]) -> Result<Vec<u8>> {
        let (key, mut secret) = (unwrap_kept(kept), vec![0; self.group.shared_secret_len()]);
        let context = self.operation(&key, self.c.EVP_PKEY_decapsulate_init)?;
        // SAFETY: the context is live, and each buffer has the length given.
        check(unsafe {
            (self.c.EVP_PKEY_decapsulate)(
                context.0,
                secret.as_mut_ptr(),
                &mut secret.len(),
                reply.as_ptr(),
                reply.len(),
            )
        })?;
        Ok(secret)
    }
}
