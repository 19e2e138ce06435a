//! The system's libcrypto, with the provider built in, so that the sanitizer sees its code.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use ringless_provider as _;

pub(super) type Pointer = *mut c_void;

#[link(name = "crypto")]
unsafe extern "C" {
    fn OSSL_provider_init();
    fn OSSL_PROVIDER_add_builtin(
        library: Pointer,
        name: *const c_char,
        init: unsafe extern "C" fn(),
    ) -> c_int;
    fn OSSL_PROVIDER_load(library: Pointer, name: *const c_char) -> Pointer;
    pub(super) safe fn ERR_clear_error();
    pub(super) fn CRYPTO_free(memory: *mut u8, file: *const c_char, line: c_int);
    pub(super) fn OSSL_PARAM_free(params: Pointer);

    pub(super) fn EVP_PKEY_CTX_new_from_name(
        library: Pointer,
        name: *const c_char,
        query: *const c_char,
    ) -> Pointer;
    pub(super) fn EVP_PKEY_CTX_new_from_pkey(
        library: Pointer,
        key: Pointer,
        query: *const c_char,
    ) -> Pointer;
    pub(super) fn EVP_PKEY_CTX_dup(context: Pointer) -> Pointer;
    pub(super) fn EVP_PKEY_CTX_free(context: Pointer);
    pub(super) fn EVP_PKEY_CTX_set_params(context: Pointer, params: *const Param) -> c_int;
    pub(super) fn EVP_PKEY_keygen_init(context: Pointer) -> c_int;
    pub(super) fn EVP_PKEY_paramgen_init(context: Pointer) -> c_int;
    pub(super) fn EVP_PKEY_generate(context: Pointer, key: &mut Pointer) -> c_int;
    pub(super) fn EVP_PKEY_fromdata_init(context: Pointer) -> c_int;
    pub(super) fn EVP_PKEY_fromdata(
        context: Pointer,
        key: &mut Pointer,
        selection: c_int,
        params: *const Param,
    ) -> c_int;
    pub(super) fn EVP_PKEY_todata(key: Pointer, selection: c_int, params: &mut Pointer) -> c_int;
    pub(super) fn EVP_PKEY_get_params(key: Pointer, params: *mut Param) -> c_int;
    pub(super) fn EVP_PKEY_set_params(key: Pointer, params: *const Param) -> c_int;
    pub(super) fn EVP_PKEY_get0_type_name(key: Pointer) -> *const c_char;
    pub(super) fn EVP_PKEY_dup(key: Pointer) -> Pointer;
    pub(super) fn EVP_PKEY_free(key: Pointer);
    pub(super) fn EVP_PKEY_eq(first: Pointer, second: Pointer) -> c_int;
    pub(super) fn EVP_PKEY_check(context: Pointer) -> c_int;
    pub(super) fn EVP_PKEY_encapsulate_init(context: Pointer, params: *const Param) -> c_int;
    pub(super) fn EVP_PKEY_decapsulate_init(context: Pointer, params: *const Param) -> c_int;
    pub(super) fn EVP_PKEY_encapsulate(
        context: Pointer,
        reply: *mut u8,
        reply_len: &mut usize,
        secret: *mut u8,
        secret_len: &mut usize,
    ) -> c_int;
    pub(super) fn EVP_PKEY_decapsulate(
        context: Pointer,
        secret: *mut u8,
        secret_len: &mut usize,
        reply: *const u8,
        reply_len: usize,
    ) -> c_int;

    pub(super) fn OSSL_ENCODER_CTX_new_for_pkey(
        key: Pointer,
        selection: c_int,
        format: *const c_char,
        structure: *const c_char,
        query: *const c_char,
    ) -> Pointer;
    pub(super) fn OSSL_ENCODER_CTX_set_cipher(
        context: Pointer,
        cipher: *const c_char,
        query: *const c_char,
    ) -> c_int;
    pub(super) fn OSSL_ENCODER_to_data(
        context: Pointer,
        data: &mut *mut u8,
        len: &mut usize,
    ) -> c_int;
    pub(super) fn OSSL_ENCODER_CTX_free(context: Pointer);
    pub(super) fn OSSL_DECODER_CTX_new_for_pkey(
        key: *mut Pointer,
        format: *const c_char,
        structure: *const c_char,
        name: *const c_char,
        selection: c_int,
        library: Pointer,
        query: *const c_char,
    ) -> Pointer;
    pub(super) fn OSSL_DECODER_from_data(
        context: Pointer,
        data: &mut *const u8,
        len: &mut usize,
    ) -> c_int;
    pub(super) fn OSSL_DECODER_CTX_free(context: Pointer);
}

pub(super) fn load_providers() {
    /// They are never unloaded, and are kept here so that they do not count as leaks.
    static LOADED: OnceLock<[AtomicPtr<c_void>; 2]> = OnceLock::new();
    // SAFETY: the names end with a NUL, and OpenSSL calls the entry point by its true type.
    let loaded = LOADED.get_or_init(|| unsafe {
        OSSL_PROVIDER_add_builtin(null_mut(), c"ringless".as_ptr(), OSSL_provider_init);
        [c"ringless", c"base"].map(|name| OSSL_PROVIDER_load(null_mut(), name.as_ptr()).into())
    });
    assert!(loaded.iter().all(|provider| !provider.load(Relaxed).is_null()));
}

/// An object or null, and the function that frees it.
pub(super) struct Owned(pub(super) Pointer, pub(super) unsafe extern "C" fn(Pointer));

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the object's one owner, and each function ignores null.
        unsafe { self.1(self.0) }
    }
}

/// `OSSL_PARAM`.
#[repr(C)]
pub(super) struct Param {
    name: *const c_char,
    kind: c_uint,
    data: *const u8,
    size: usize,
    pub(super) returned: usize,
}

impl Param {
    pub(super) const OCTETS: c_uint = 5;
    pub(super) const END: Self = Self { name: null(), kind: 0, data: null(), size: 0, returned: 0 };

    pub(super) fn new(name: &'static CStr, kind: c_uint, data: *const u8, size: usize) -> Self {
        Self { name: name.as_ptr(), kind, data, size, returned: usize::MAX }
    }
}
