//! Writing key files: see provider-encoder(7).
//!
//! Every group has encoders, so that those with no key file format can say so.

use std::ffi::c_int;
use std::fmt::Write as _;

use ringless::SecretBytes;
use ringless_tls::Group;

use crate::abi::{self, Dispatch, Implementation, MAX_GROUPS, Opaque, dispatch, per_group};
use crate::abi::{KEYMGMT_SELECT_PRIVATE_KEY as PRIVATE, KEYMGMT_SELECT_PUBLIC_KEY as PUBLIC};
use crate::error::{Reason, Result};
use crate::host::Host;
use crate::key::{Key, Material};
use crate::keymgmt;
use crate::params::{Given, Param};
use crate::provider::Provider;

const DER: u8 = 0;
const PEM: u8 = 1;
const TEXT: u8 = 2;

pub(crate) fn implementations(group: usize) -> Vec<Implementation> {
    let private = [
        (c"provider=ringless,output=der,structure=PrivateKeyInfo", Tables::<PRIVATE, DER>::ALL),
        (c"provider=ringless,output=pem,structure=PrivateKeyInfo", Tables::<PRIVATE, PEM>::ALL),
    ];
    let public = [
        (
            c"provider=ringless,output=der,structure=SubjectPublicKeyInfo",
            Tables::<PUBLIC, DER>::ALL,
        ),
        (
            c"provider=ringless,output=pem,structure=SubjectPublicKeyInfo",
            Tables::<PUBLIC, PEM>::ALL,
        ),
        (c"provider=ringless,output=text", Tables::<{ PRIVATE | PUBLIC }, TEXT>::ALL),
    ];
    private.iter().chain(&public).map(|(properties, tables)| (*properties, tables[group])).collect()
}

struct Tables<const PART: c_int, const FORM: u8>;

impl<const PART: c_int, const FORM: u8> Tables<PART, FORM> {
    const ALL: &[&[Dispatch]; MAX_GROUPS] = &per_group!(GROUP => dispatch! {
        FUNC_ENCODER_NEWCTX: new::<GROUP>,
        FUNC_ENCODER_FREECTX: abi::free::<Encoder>,
        FUNC_ENCODER_SET_CTX_PARAMS: set_params,
        FUNC_ENCODER_SETTABLE_CTX_PARAMS: settable_params,
        FUNC_ENCODER_DOES_SELECTION: does_selection::<PART>,
        FUNC_ENCODER_ENCODE: encode::<PART, FORM>,
        FUNC_ENCODER_IMPORT_OBJECT: import,
        FUNC_ENCODER_FREE_OBJECT: abi::free::<Key>,
    });
}

struct Encoder {
    host: Host,
    group: &'static Group,
    wants_encryption: bool,
}

extern "C" fn new<const GROUP: usize>(provider: &Provider) -> Option<Box<Encoder>> {
    let group = Group::ALL.get(GROUP)?;
    Some(Box::new(Encoder { host: provider.host, group, wants_encryption: false }))
}

extern "C" fn settable_params(_: Opaque) -> *const Param<'static> {
    const { &[Param::describe(c"cipher", abi::PARAM_UTF8_STRING), Param::END] }.as_ptr()
}

/// Not every caller checks this result, so it is `encode` that refuses a cipher.
extern "C" fn set_params(encoder: &mut Encoder, given: Given<'_>) -> c_int {
    match given.text(c"cipher") {
        Ok(None) => {}
        Ok(Some([])) => encoder.wants_encryption = false,
        _ => encoder.wants_encryption = true,
    }
    1
}

/// Whether the most secret part that is selected is among the `PART`s. Zero selects anything.
pub(crate) extern "C" fn does_selection<const PART: c_int>(_: Opaque, selection: c_int) -> c_int {
    let wanted = if selection & PRIVATE != 0 { PRIVATE } else { selection & PUBLIC };
    (selection == 0 || wanted & PART != 0).into()
}

/// Takes in a key of the same name that another provider holds.
extern "C" fn import(encoder: &Encoder, selection: c_int, given: Given<'_>) -> Option<Box<Key>> {
    let key = Key::new(encoder.host, encoder.group, Material::Empty);
    (keymgmt::import(Some(&key), selection, given) != 0).then_some(key)
}

extern "C" fn encode<const PART: c_int, const FORM: u8>(
    encoder: &Encoder,
    bio: Opaque,
    key: Option<&Key>,
    _abstract_key: Given<'_>,
    _selection: c_int,
    _passphrase_callback: Opaque,
    _passphrase_argument: Opaque,
) -> c_int {
    let Some(key) = key else { return 0 };
    key.status(|| encoder.host.write_all(bio, encoder.file(key, PART, FORM)?.as_bytes()))
}

impl Encoder {
    fn file(&self, key: &Key, part: c_int, form: u8) -> Result<SecretBytes> {
        let material = key.material();
        if form == TEXT {
            return Ok(SecretBytes::concat(&[describe(key.group, &material)?.as_bytes()]));
        }
        Reason::KeyFile.unless(has_key_files(key.group), || {
            let kind =
                if key.group.algorithm().is_one_time() { "one-time scheme" } else { "hybrid" };
            format!("{} is a {kind}, and only FrodoKEM alone has a key file format", key.group)
        })?;
        if part == PUBLIC {
            let key = material.public()?;
            let file = if form == PEM { key.to_pem()?.into_bytes() } else { key.to_der()? };
            return Ok(SecretBytes::concat(&[&file]));
        }
        Reason::KeyFile.unless(
            !self.wants_encryption,
            || "this provider does not encrypt keys; pipe the key through `openssl pkcs8 -topk8`",
        )?;
        let key = material.secret()?.private_key()?;
        Ok(if form == PEM { key.to_pem() } else { key.to_der() })
    }
}

pub(crate) fn has_key_files(group: &Group) -> bool {
    group.curve().is_none() && !group.algorithm().is_one_time()
}

/// What `openssl pkey -text` shows, which leaves the secret out.
fn describe(group: &Group, material: &Material) -> Result<String> {
    let kind =
        if material.has(PRIVATE) { "key pair (private key not shown)" } else { "public key" };
    let mut text = format!("{group} {kind}\npub:");
    for (index, byte) in material.public()?.as_bytes().iter().enumerate() {
        _ = write!(text, "{}{byte:02x}", if index % 15 == 0 { "\n    " } else { ":" });
    }
    Ok(text + "\n")
}
