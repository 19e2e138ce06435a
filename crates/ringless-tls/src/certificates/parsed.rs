//! One certificate, and the checks that need no other.

use rustls::pki_types::UnixTime;
use x509_cert::certificate::{CertificateInner, Raw, TbsCertificateInner, Version};
use x509_cert::der::asn1::{ObjectIdentifier, UintRef};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc5280, rfc5912};
use x509_cert::der::{self, Decode};
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage};

use super::fault::Fault;

/// The least that AWS-LC verifies, and that OpenSSL's security level 2 allows.
const MIN_RSA_BITS: usize = 2048;

/// The side of a connection that a certificate is for.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    /// The one that accepts.
    Server,
    /// The one that connects.
    Client,
}

impl Side {
    pub(super) fn purpose(self) -> ObjectIdentifier {
        match self {
            Self::Server => rfc5280::ID_KP_SERVER_AUTH,
            Self::Client => rfc5280::ID_KP_CLIENT_AUTH,
        }
    }

    pub(super) fn wrong_purpose(self) -> Fault {
        Fault::WrongPurpose(match self {
            Self::Server => "server",
            Self::Client => "client",
        })
    }
}

/// `Raw` admits the overlong serial numbers that some private authorities give.
#[derive(Debug)]
pub(super) struct Parsed(CertificateInner<Raw>);

impl Parsed {
    pub(super) fn new(der: &[u8]) -> der::Result<Self> {
        CertificateInner::from_der(der).map(Self)
    }

    pub(super) fn fields(&self) -> &TbsCertificateInner<Raw> {
        self.0.tbs_certificate()
    }

    pub(super) fn extension<T>(&self) -> der::Result<Option<T>>
    where
        T: AssociatedOid + for<'a> Decode<'a, Error = der::Error>,
    {
        Ok(self.fields().get_extension()?.map(|(_critical, value)| value))
    }

    /// Checks all that a peer's own certificate can be checked for alone.
    pub(super) fn check_as_leaf(&self, side: Side, now: UnixTime) -> Result<(), Fault> {
        self.check(side, now)?;
        // TLS 1.3 only signs, but OpenSSL is content with any use that TLS has ever had for a key.
        let is_for_tls = |usage: KeyUsage| {
            usage.digital_signature() || usage.key_encipherment() || usage.key_agreement()
        };
        if self.extension()?.is_none_or(is_for_tls) { Ok(()) } else { Err(side.wrong_purpose()) }
    }

    /// Checks a certificate that has signed another, with `below` authorities under it.
    pub(super) fn check_as_authority(
        &self,
        side: Side,
        now: UnixTime,
        below: usize,
    ) -> Result<(), Fault> {
        let constraints = self.extension::<BasicConstraints>()?;
        let may_sign = self.extension::<KeyUsage>()?.map(|usage| usage.key_cert_sign());
        let fields = self.fields();
        let is_authority = match (&constraints, may_sign) {
            (_, Some(false)) => false,
            (Some(constraints), _) => constraints.ca,
            (None, Some(true)) => true,
            // A root of version 1 has no way to say what it is.
            (None, None) => fields.version() == Version::V1 && fields.subject() == fields.issuer(),
        };
        if !is_authority {
            return Err(self.blame(Fault::NotAnAuthority));
        }
        let limit = constraints.and_then(|constraints| constraints.path_len_constraint);
        if limit.is_some_and(|limit| below > limit.into()) {
            return Err(Fault::Constrained);
        }
        self.check(side, now).map_err(|fault| self.blame(fault))
    }

    /// Says that this certificate, which is above the peer's, has the fault.
    pub(super) fn blame(&self, fault: Fault) -> Fault {
        Fault::Authority(self.fields().subject().to_string(), fault.into())
    }

    fn check(&self, side: Side, now: UnixTime) -> Result<(), Fault> {
        let validity = self.fields().validity();
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(Fault::NotYetValid(validity.not_before.to_string()));
        }
        if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(Fault::Expired(validity.not_after.to_string()));
        }
        let purposes = self.extension::<ExtendedKeyUsage>()?;
        if purposes.is_some_and(|purposes| !purposes.0.contains(&side.purpose())) {
            return Err(side.wrong_purpose());
        }
        match self.rsa_bits() {
            Some(bits) if bits < MIN_RSA_BITS => Err(Fault::WeakKey(bits)),
            _ => Ok(()),
        }
    }

    fn rsa_bits(&self) -> Option<usize> {
        let key = self.fields().subject_public_key_info();
        if key.algorithm.oid != rfc5912::RSA_ENCRYPTION {
            return None;
        }
        let numbers = Vec::<UintRef<'_>>::from_der(key.subject_public_key.raw_bytes()).ok()?;
        let modulus = numbers.first()?.as_bytes();
        Some(8 * modulus.len() - modulus.first()?.leading_zeros() as usize)
    }
}
