//! Reading key files, which OpenSSL has already turned into plain DER: see provider-decoder(7).

use std::ffi::c_int;

use ringless::SecretBytes;
use ringless::keyfile::{self, Kind};
use ringless::{PrivateKey, PublicKey};
use ringless_tls::Group;

use crate::abi::{self, Callback, Dispatch, Implementation, MAX_GROUPS, Opaque};
use crate::abi::{KEYMGMT_SELECT_PRIVATE_KEY as PRIVATE, KEYMGMT_SELECT_PUBLIC_KEY as PUBLIC};
use crate::abi::{dispatch, per_group};
use crate::encoder::{does_selection, has_key_files};
use crate::host::{Host, c_string};
use crate::key::{Key, Material};
use crate::keymgmt;
use crate::params::{self, Param};
use crate::provider::Provider;

pub(crate) fn implementations(group: usize) -> Vec<Implementation> {
    let all = [
        (c"provider=ringless,input=der,structure=PrivateKeyInfo", Tables::<PRIVATE>::ALL[group]),
        (
            c"provider=ringless,input=der,structure=SubjectPublicKeyInfo",
            Tables::<PUBLIC>::ALL[group],
        ),
    ];
    if has_key_files(&Group::ALL[group]) { all.into() } else { Vec::new() }
}

/// The identifiers in the group's key files. Once OpenSSL has decrypted a key, or found one in a
/// certificate, it looks for a decoder with that as a name.
pub(crate) fn object_identifiers(group: &Group) -> Vec<String> {
    if has_key_files(group) { keyfile::object_identifiers(group.algorithm()) } else { Vec::new() }
}

struct Tables<const PART: c_int>;

impl<const PART: c_int> Tables<PART> {
    const ALL: &[&[Dispatch]; MAX_GROUPS] = &per_group!(GROUP => dispatch! {
        FUNC_DECODER_NEWCTX: new::<GROUP>,
        FUNC_DECODER_FREECTX: abi::free::<Decoder>,
        FUNC_DECODER_DOES_SELECTION: does_selection::<PART>,
        FUNC_DECODER_DECODE: decode::<PART>,
        FUNC_DECODER_EXPORT_OBJECT: export,
    });
}

struct Decoder {
    host: Host,
    group: &'static Group,
}

extern "C" fn new<const GROUP: usize>(provider: &Provider) -> Option<Box<Decoder>> {
    Some(Box::new(Decoder { host: provider.host, group: Group::ALL.get(GROUP)? }))
}

/// OpenSSL tries every decoder on every file, so one that is not ours is no failure.
extern "C" fn decode<const PART: c_int>(
    decoder: &Decoder,
    bio: Opaque,
    _selection: c_int,
    callback: Callback,
    argument: Opaque,
    _passphrase_callback: Opaque,
    _passphrase_argument: Opaque,
) -> c_int {
    let Decoder { host, group } = *decoder;
    let kind = if PART == PRIVATE { Kind::Private } else { Kind::Public };
    let go_on = host.guard(Some(group), || {
        let is_ours = |der: &SecretBytes| {
            keyfile::identify(der.as_bytes()) == Ok((kind, group.key_algorithm()))
        };
        let Some(der) = decoder.read(bio).filter(is_ours) else { return Ok(true) };
        let material = match kind {
            Kind::Private => {
                let key = PrivateKey::from_key_file(der.as_bytes())?;
                Material::Pair(key.into())
            }
            Kind::Public => PublicKey::from_key_file(der.as_bytes())?.into(),
        };
        let (key, name) = (Key::new(host, group, material), c_string(group.name()));
        let object = [
            Param::int(c"type", &abi::OBJECT_PKEY),
            Param::text(c"data-type", &name),
            Param::octets::<Key>(c"reference", &key),
        ];
        Ok(params::call(callback, argument, object))
    });
    go_on.unwrap_or(false).into()
}

impl Decoder {
    /// One SEQUENCE and nothing after it, if it is long enough to be a key. Every key's length
    /// takes two bytes.
    fn read(&self, bio: Opaque) -> Option<SecretBytes> {
        let mut header = [0; 4];
        let [0x30, 0x82, high, low] = self.host.read_exact(bio, &mut header).then_some(header)?
        else {
            return None;
        };
        let len = usize::from(u16::from_be_bytes([high, low]));
        if len < self.group.algorithm().public_key_len() {
            return None;
        }
        let mut complete = false;
        let der = SecretBytes::with(header.len() + len, |der| {
            let (start, rest) = der.split_at_mut(header.len());
            start.copy_from_slice(&header);
            complete = self.host.read_exact(bio, rest);
        });
        complete.then_some(der)
    }
}

/// Hands the decoded key to another provider's key management of the same name.
extern "C" fn export(
    _: &Decoder,
    reference: Option<&Key>,
    size: usize,
    callback: Callback,
    argument: Opaque,
) -> c_int {
    let key = reference.filter(|_| size == size_of::<Key>());
    keymgmt::export(key, PRIVATE | PUBLIC, callback, argument)
}
