//! A libssl and its libcrypto, loaded at run time.

#![allow(unsafe_code)] // A foreign interface.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::path::{Path, PathBuf};
use std::{fmt, iter, mem::ManuallyDrop, ptr};

use anyhow::{Context, Result, anyhow};

/// Any of OpenSSL's objects.
pub(super) type Object = *mut c_void;
pub(super) const NULL: Object = ptr::null_mut();
type Text = *const c_char;
/// Is called with each of some objects, and with the argument that came with it.
type Visitor = unsafe extern "C" fn(Object, Object) -> c_int;

macro_rules! functions {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Functions {
            $(pub(super) $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            fn find(library: &libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of OpenSSL 3 and 4, and no older one has them
                // all.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions! {
    fn OPENSSL_version_major() -> c_uint;
    fn OPENSSL_version_minor() -> c_uint;
    fn OPENSSL_version_patch() -> c_uint;
    fn OPENSSL_info(c_int) -> Text;
    fn OPENSSL_sk_num(Object) -> c_int;
    fn OPENSSL_sk_value(Object, c_int) -> Object;
    fn ERR_get_error_all(Object, Object, Object, &mut Text, Object) -> c_ulong;
    fn ERR_reason_error_string(c_ulong) -> Text;

    fn OPENSSL_INIT_new() -> Object;
    fn OPENSSL_INIT_set_config_filename(Object, Text) -> c_int;
    fn OPENSSL_INIT_set_config_appname(Object, Text) -> c_int;
    fn OPENSSL_INIT_set_config_file_flags(Object, c_ulong);
    fn OPENSSL_INIT_free(Object);
    fn OPENSSL_init_crypto(u64, Object) -> c_int;

    fn CONF_get1_default_config_file() -> Text;
    fn NCONF_new(Object) -> Object;
    fn NCONF_load(Object, Text, Object) -> c_int;
    fn NCONF_load_bio(Object, Object, Object) -> c_int;
    fn NCONF_get_section_names(Object) -> Object;
    fn NCONF_get_section(Object, Text) -> Object;
    fn NCONF_free(Object);

    fn BIO_new_mem_buf(*const u8, c_int) -> Object;
    fn BIO_new_bio_pair(&mut Object, usize, &mut Object, usize) -> c_int;
    fn BIO_free_all(Object);

    fn OSSL_PROVIDER_do_all(Object, Visitor, Object) -> c_int;
    fn OSSL_PROVIDER_get_capabilities(Object, Text, Visitor, Object) -> c_int;
    fn OSSL_PROVIDER_get0_name(Object) -> Text;
    fn OSSL_PARAM_locate_const(Object, Text) -> Object;
    fn OSSL_PARAM_get_int(Object, &mut c_int) -> c_int;
    fn OSSL_PARAM_get_utf8_string_ptr(Object, &mut Text) -> c_int;

    fn EVP_PKEY_CTX_new_from_name(Object, Text, Text) -> Object;
    fn EVP_PKEY_CTX_ctrl_str(Object, Text, Text) -> c_int;
    fn EVP_PKEY_CTX_free(Object);
    fn EVP_PKEY_keygen_init(Object) -> c_int;
    fn EVP_PKEY_generate(Object, &mut Object) -> c_int;
    fn EVP_PKEY_get0_provider(Object) -> Object;
    fn EVP_PKEY_get0_description(Object) -> Text;
    fn EVP_PKEY_free(Object);
    fn EVP_sha256() -> Object;

    fn X509_new() -> Object;
    fn X509_set_pubkey(Object, Object) -> c_int;
    fn X509_getm_notBefore(Object) -> Object;
    fn X509_getm_notAfter(Object) -> Object;
    fn X509_gmtime_adj(Object, c_long) -> Object;
    fn X509_sign(Object, Object, Object) -> c_int;
    fn X509_free(Object);

    fn TLS_method() -> Object;
    fn SSL_CTX_new(Object) -> Object;
    fn SSL_CTX_get_security_level(Object) -> c_int;
    fn SSL_CTX_free(Object);
    fn SSL_new(Object) -> Object;
    fn SSL_free(Object);
    fn SSL_ctrl(Object, c_int, c_long, Object) -> c_long;
    fn SSL_get_options(Object) -> u64;
    fn SSL_clear_options(Object, u64) -> u64;
    fn SSL_set_security_level(Object, c_int);
    fn SSL_set_cipher_list(Object, Text) -> c_int;
    fn SSL_set_verify(Object, c_int, Object);
    fn SSL_use_certificate(Object, Object) -> c_int;
    fn SSL_use_PrivateKey(Object, Object) -> c_int;
    fn SSL_set_bio(Object, Object, Object);
    fn SSL_connect(Object) -> c_int;
    fn SSL_accept(Object) -> c_int;
    fn SSL_get_error(Object, c_int) -> c_int;
    fn SSL_group_to_name(Object, c_int) -> Text;
}

pub(super) struct Library {
    pub(super) functions: Functions,
    pub(super) version: Version,
    path: PathBuf,
}

impl Library {
    /// Loads libssl, after the libcrypto that goes with it if that is known.
    pub(super) fn open(ssl: &Path, crypto: Option<&Path>) -> Result<Self> {
        // SAFETY: OpenSSL's initialisers have no preconditions. It is never unloaded.
        let load = |path| unsafe { libloading::Library::new(path) }.map(ManuallyDrop::new);
        let library = crypto.map(load).transpose().and_then(|_| load(ssl))?;
        let functions = Functions::find(&library)
            .with_context(|| format!("{} is not OpenSSL 3.0 or later", ssl.display()))?;
        let parts = [
            functions.OPENSSL_version_major,
            functions.OPENSSL_version_minor,
            functions.OPENSSL_version_patch,
        ];
        // SAFETY: they take no arguments.
        let version = Version(parts.map(|part| unsafe { part() }));
        Ok(Self { functions, version, path: ssl.into() })
    }

    /// The one that the dynamic linker finds by itself.
    pub(super) fn system() -> Result<Self> {
        NAMES.iter().find_map(|name| Self::open(name.as_ref(), None).ok()).ok_or_else(|| {
            anyhow!("OpenSSL 3.0 or later is not installed: found no {}", NAMES.join(" or "))
        })
    }

    /// Where it looks for providers.
    pub(super) fn modules_directory(&self) -> PathBuf {
        const OPENSSL_INFO_MODULES_DIR: c_int = 1003;
        // SAFETY: it returns a static string, or null.
        unsafe { text((self.functions.OPENSSL_info)(OPENSSL_INFO_MODULES_DIR)) }.into()
    }

    /// Empties the error queue into a sentence.
    pub(super) fn take_errors(&self) -> String {
        let mut errors: Vec<String> = Vec::new();
        // SAFETY: null outputs are skipped, and the strings are copied before the next call.
        errors.extend(iter::from_fn(|| unsafe {
            let mut detail = ptr::null();
            let code = (self.functions.ERR_get_error_all)(NULL, NULL, NULL, &mut detail, NULL);
            let parts = [text((self.functions.ERR_reason_error_string)(code)), text(detail)];
            (code != 0).then(|| parts.join(": ").trim_matches([':', ' ']).to_owned())
        }));
        errors.retain(|error| !error.is_empty());
        errors.dedup();
        errors.join("; ")
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.version, self.path.display())
    }
}

/// libssl's file names. Where both are installed, most programs still use the older.
pub(super) const NAMES: [&str; 2] = ["libssl.so.3", "libssl.so.4"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Version(pub(super) [c_uint; 3]);

impl Version {
    /// Stands for any version whose lists of groups are plain names.
    pub(super) const PLAIN_LISTS: Self = Self([3, 0, 0]);

    /// Whether it has the fix for lists of more than 44 groups.
    pub(super) fn takes_long_lists(self) -> bool {
        match self.0 {
            [3, 0, patch] => patch >= 14,
            [3, 1, patch] => patch >= 6,
            [3, 2, patch] => patch >= 2,
            _ => true,
        }
    }

    /// 3.5 brought X25519MLKEM768, and `/`, `*` and `DEFAULT` in lists of groups.
    pub(super) fn has_ml_kem(self) -> bool {
        self >= Self([3, 5, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "OpenSSL {major}.{minor}.{patch}")
    }
}

/// An object that is freed when it goes out of scope.
pub(super) struct Owned {
    pub(super) object: Object,
    free: unsafe extern "C" fn(Object),
}

impl Owned {
    /// None for a null pointer.
    ///
    /// # Safety
    ///
    /// The object is the caller's to free, and `free` is the function for that.
    pub(super) unsafe fn new(object: Object, free: unsafe extern "C" fn(Object)) -> Option<Self> {
        (!object.is_null()).then(|| Self { object, free })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { (self.free)(self.object) }
    }
}

/// # Safety
///
/// The pointer is a C string, or null, which reads as empty.
pub(super) unsafe fn text(pointer: Text) -> String {
    // SAFETY: the caller's promise.
    let text = if pointer.is_null() { c"" } else { unsafe { CStr::from_ptr(pointer) } };
    text.to_string_lossy().into()
}
