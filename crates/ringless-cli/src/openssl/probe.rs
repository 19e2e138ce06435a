//! Real handshakes inside this process, under the configuration that `OPENSSL_CONF` names.
//!
//! OpenSSL reads that once, on the first call here.

#![allow(unsafe_code)] // A foreign interface.

use std::ffi::{CString, c_int};
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use ringless_tls::Group;

use super::library::{Library, Object, Owned, text};

const NULL: Object = ptr::null_mut();
const SSL_CTRL_SET_GROUPS_LIST: c_int = 92;
const SSL_CTRL_GET_PEER_TMP_KEY: c_int = 109;
const SSL_CTRL_GET_MIN_PROTO_VERSION: c_int = 130;
const SSL_CTRL_GET_MAX_PROTO_VERSION: c_int = 131;
const SSL_CTRL_GET_NEGOTIATED_GROUP: c_int = 134;
const SSL_ERROR_WANT_READ: c_int = 2;
const SSL_VERIFY_NONE: c_int = 0;
const EVP_PKEY_EC: c_int = 408;

/// A protocol's number, and the option that turns it off.
pub(super) struct Protocol(u16, u64);
pub(super) const TLS_1_2: Protocol = Protocol(0x0303, 1 << 27);
pub(super) const TLS_1_3: Protocol = Protocol(0x0304, 1 << 29);

/// What a handshake used.
pub(super) struct Negotiated {
    pub(super) name: String,
    /// The name that the configuration gives it.
    pub(super) provider: String,
    pub(super) provider_is_ours: bool,
}

impl Negotiated {
    pub(super) fn group(&self) -> Option<Group> {
        self.name.parse().ok()
    }
}

/// One end of a connection, as the configuration leaves it.
pub(super) struct Endpoint<'a> {
    library: &'a Library,
    ssl: Owned,
}

impl<'a> Endpoint<'a> {
    pub(super) fn new(library: &'a Library) -> Result<Self> {
        let c = &library.functions;
        // SAFETY: each result is checked for null, and a connection holds on to its context.
        let ssl = unsafe {
            Owned::new((c.SSL_CTX_new)((c.TLS_method)()), c.SSL_CTX_free)
                .and_then(|context| Owned::new((c.SSL_new)(context.object), c.SSL_free))
                .inspect(|ssl| (c.SSL_set_verify)(ssl.object, SSL_VERIFY_NONE, NULL))
        };
        let errors = library.take_errors();
        Ok(Self { library, ssl: ssl.with_context(|| format!("TLS does not start: {errors}"))? })
    }

    /// The same, with this list in place of the configured groups.
    pub(super) fn with_groups(library: &'a Library, list: &str) -> Result<Self> {
        let (endpoint, text) = (Self::new(library)?, CString::new(list)?);
        // SAFETY: this control reads a string.
        let known = unsafe { endpoint.control(SSL_CTRL_SET_GROUPS_LIST, text.as_ptr() as Object) };
        ensure!(known == 1, library.take_errors());
        Ok(endpoint)
    }

    pub(super) fn allows(&self, Protocol(number, off): Protocol) -> bool {
        // SAFETY: these take no argument.
        let (min, max, options) = unsafe {
            (
                self.control(SSL_CTRL_GET_MIN_PROTO_VERSION, NULL),
                self.control(SSL_CTRL_GET_MAX_PROTO_VERSION, NULL),
                (self.library.functions.SSL_get_options)(self.ssl.object),
            )
        };
        options & off == 0 && min <= number.into() && (max == 0 || max >= number.into())
    }

    /// The security level, and the bits that it asks of a group.
    pub(super) fn security_level(&self) -> (c_int, u16) {
        // SAFETY: the connection is live.
        let level = unsafe { (self.library.functions.SSL_get_security_level)(self.ssl.object) };
        (level, [0, 80, 112, 128, 192, 256][level.clamp(0, 5) as usize])
    }

    /// Shakes hands with a server, through memory.
    pub(super) fn connect(self, server: Self) -> Result<Negotiated> {
        /// More than any flight of messages.
        const BUFFER_LEN: usize = 1 << 18;
        let (library, c) = (self.library, &self.library.functions);
        server.use_new_certificate()?;
        let (mut near, mut far) = (NULL, NULL);
        // SAFETY: each connection takes over one end of the pair.
        unsafe {
            let paired = (c.BIO_new_bio_pair)(&mut near, BUFFER_LEN, &mut far, BUFFER_LEN);
            ensure!(paired == 1, library.take_errors());
            (c.SSL_set_bio)(self.ssl.object, near, near);
            (c.SSL_set_bio)(server.ssl.object, far, far);
        }
        // A HelloRetryRequest makes it three round trips.
        for _ in 0..3 {
            if self.advance(c.SSL_connect)? & server.advance(c.SSL_accept)? {
                return Ok(server.negotiated());
            }
        }
        bail!("the handshake does not finish")
    }

    /// On P-384, which most security levels and lists of signature algorithms allow.
    fn use_new_certificate(&self) -> Result<()> {
        let (c, ssl) = (&self.library.functions, self.ssl.object);
        let key = rcgen::KeyPair::generate_for(match self.security_level().1 {
            ..=192 => &rcgen::PKCS_ECDSA_P384_SHA384,
            _ => &rcgen::PKCS_ECDSA_P521_SHA512,
        })?;
        let certificate = rcgen::CertificateParams::default().self_signed(&key)?;
        let (certificate, key) = (certificate.der(), key.serialized_der());
        // SAFETY: the lengths are the slices'.
        let accepted = unsafe {
            (c.SSL_use_certificate_ASN1)(ssl, certificate.as_ptr(), certificate.len() as _) == 1
                && (c.SSL_use_PrivateKey_ASN1)(EVP_PKEY_EC, ssl, key.as_ptr(), key.len() as _) == 1
        };
        ensure!(accepted, self.library.take_errors());
        Ok(())
    }

    /// Whether this end has finished.
    fn advance(&self, step: unsafe extern "C" fn(Object) -> c_int) -> Result<bool> {
        // SAFETY: the connection is live.
        unsafe {
            let status = step(self.ssl.object);
            let waits = (self.library.functions.SSL_get_error)(self.ssl.object, status)
                == SSL_ERROR_WANT_READ;
            ensure!(status == 1 || waits, self.library.take_errors());
            Ok(status == 1)
        }
    }

    /// For a server, which keeps the client's share as a key object of the provider that served it.
    fn negotiated(&self) -> Negotiated {
        let (c, mut share) = (&self.library.functions, NULL);
        // SAFETY: the control writes a new reference to a key, or nothing.
        unsafe {
            let group = self.control(SSL_CTRL_GET_NEGOTIATED_GROUP, NULL);
            self.control(SSL_CTRL_GET_PEER_TMP_KEY, (&raw mut share).cast());
            let (provider, description) = Owned::new(share, c.EVP_PKEY_free)
                .map(|share| {
                    let provider = (c.EVP_PKEY_get0_provider)(share.object);
                    let name = (!provider.is_null()).then(|| (c.OSSL_PROVIDER_get0_name)(provider));
                    let description = (c.EVP_PKEY_get0_description)(share.object);
                    (text(name.unwrap_or_default()), text(description))
                })
                .unwrap_or_default();
            Negotiated {
                name: text((c.SSL_group_to_name)(self.ssl.object, group)),
                provider,
                provider_is_ours: description.starts_with("ringless "),
            }
        }
    }

    /// # Safety
    ///
    /// The argument is what the command takes.
    unsafe fn control(&self, command: c_int, argument: Object) -> c_int {
        // SAFETY: the caller's promise.
        unsafe { (self.library.functions.SSL_ctrl)(self.ssl.object, command, 0, argument) as c_int }
    }
}

/// A handshake in which both ends are as configured.
pub(super) fn handshake(library: &Library) -> Result<Negotiated> {
    Endpoint::new(library)?.connect(Endpoint::new(library)?)
}

/// A handshake between a client with these groups and a server as configured.
pub(super) fn offer(library: &Library, groups: &str) -> Result<Negotiated> {
    Endpoint::with_groups(library, groups)?.connect(Endpoint::new(library)?)
}
