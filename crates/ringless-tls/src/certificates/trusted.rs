//! A certificate that the user trusts, and the uses for which they do.

use rustls::pki_types::CertificateDer;
use x509_cert::der::asn1::{Any, ObjectIdentifier};
use x509_cert::der::oid::db::rfc5280::ANY_EXTENDED_KEY_USAGE;
use x509_cert::der::{self, Decode, Tag, TagNumber, Tagged};

use super::encoding::Entry;
use super::fault::Fault;
use super::parsed::{Parsed, Side};

/// The tags of the two lists in OpenSSL's `X509_CERT_AUX`.
const TRUSTED_USES: Tag = Tag::Sequence;
const REJECTED_USES: Tag = Tag::ContextSpecific { constructed: true, number: TagNumber(0) };

#[derive(Debug)]
pub(super) struct Trusted {
    pub(super) der: CertificateDer<'static>,
    pub(super) parsed: Parsed,
    /// What `openssl x509 -addtrust` and `-addreject` wrote. With no list, every use is trusted.
    trusted_uses: Option<Vec<ObjectIdentifier>>,
    rejected_uses: Vec<ObjectIdentifier>,
}

impl Trusted {
    pub(super) fn new(Entry { der, trust_settings }: Entry) -> der::Result<Self> {
        let settings =
            if trust_settings.is_empty() { Vec::new() } else { Vec::from_der(&trust_settings)? };
        let uses = |tag| {
            let list = settings.iter().find(|setting: &&Any| setting.tag() == tag);
            list.map(|list| Any::new(Tag::Sequence, list.value())?.decode_as()).transpose()
        };
        Ok(Self {
            parsed: Parsed::new(&der)?,
            der: der.into(),
            trusted_uses: uses(TRUSTED_USES)?,
            rejected_uses: uses(REJECTED_USES)?.unwrap_or_default(),
        })
    }

    pub(super) fn check_use(&self, side: Side) -> Result<(), Fault> {
        let covers = |uses: &[ObjectIdentifier]| {
            uses.contains(&side.purpose()) || uses.contains(&ANY_EXTENDED_KEY_USAGE)
        };
        if self.trusted_uses.as_deref().is_none_or(covers) && !covers(&self.rejected_uses) {
            Ok(())
        } else {
            Err(Fault::Distrusted)
        }
    }
}
