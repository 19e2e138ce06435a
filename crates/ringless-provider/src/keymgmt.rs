//! Key management: see provider-keymgmt(7).

use std::ffi::{CStr, c_int};
use std::ptr;

use ringless::{KeyHandle, PublicKey};
use ringless_tls::Group;

use crate::abi::{self, Callback, Dispatch, MAX_GROUPS, Opaque, dispatch, per_group};
use crate::abi::{KEYMGMT_SELECT_KEYPAIR as KEYPAIR, KEYMGMT_SELECT_PRIVATE_KEY as PRIVATE_KEY};
use crate::error::{Reason, Result};
use crate::key::{Key, Material};
use crate::layout::{self, Parts};
use crate::params::{self, Given, Param, Request, Wanted};
use crate::provider::Provider;

/// The key share, as TLS sends it.
const SHARE: &CStr = c"encoded-pub-key";

pub(crate) const FUNCTIONS: [&[Dispatch]; MAX_GROUPS] = per_group!(GROUP => dispatch! {
    FUNC_KEYMGMT_NEW: new::<GROUP>,
    FUNC_KEYMGMT_GEN_INIT: gen_init::<GROUP>,
    FUNC_KEYMGMT_GEN_SET_TEMPLATE: gen_set_template,
    FUNC_KEYMGMT_GEN_SET_PARAMS: gen_set_params,
    FUNC_KEYMGMT_GEN_SETTABLE_PARAMS: gen_settable_params,
    FUNC_KEYMGMT_GEN: generate,
    FUNC_KEYMGMT_GEN_CLEANUP: abi::free::<Generation>,
    FUNC_KEYMGMT_LOAD: load,
    FUNC_KEYMGMT_FREE: abi::free::<Key>,
    FUNC_KEYMGMT_GET_PARAMS: get_params,
    FUNC_KEYMGMT_GETTABLE_PARAMS: gettable_params,
    FUNC_KEYMGMT_SET_PARAMS: set_params,
    FUNC_KEYMGMT_SETTABLE_PARAMS: settable_params,
    FUNC_KEYMGMT_HAS: has,
    FUNC_KEYMGMT_VALIDATE: validate,
    FUNC_KEYMGMT_MATCH: matches,
    FUNC_KEYMGMT_IMPORT: import,
    FUNC_KEYMGMT_IMPORT_TYPES: key_types,
    FUNC_KEYMGMT_EXPORT: export,
    FUNC_KEYMGMT_EXPORT_TYPES: key_types,
    FUNC_KEYMGMT_DUP: duplicate,
});

pub(crate) extern "C" fn new<const GROUP: usize>(provider: &Provider) -> Option<Box<Key>> {
    Some(Key::new(provider.host, Group::ALL.get(GROUP)?, Material::Empty))
}

struct Generation {
    empty: Box<Key>,
    selection: c_int,
}

extern "C" fn gen_init<const GROUP: usize>(
    provider: &Provider,
    selection: c_int,
    given: Given<'_>,
) -> Option<Box<Generation>> {
    let generation = Box::new(Generation { empty: new::<GROUP>(provider)?, selection });
    (gen_set_params(&generation, given) != 0).then_some(generation)
}

/// The group fixes everything that a template could say.
extern "C" fn gen_set_template(_: &Generation, _: Option<&Key>) -> c_int {
    1
}

extern "C" fn gen_set_params(Generation { empty, .. }: &Generation, given: Given<'_>) -> c_int {
    empty.status(|| {
        let Some(name) = given.text(c"group")?.map(String::from_utf8_lossy) else { return Ok(()) };
        // libssl gives the group's own name, which needs no search.
        let is_own = name == empty.group.name() || name.parse().as_ref() == Ok(empty.group);
        Reason::Parameter.unless(is_own, || format!("this key cannot be of the group {name:?}"))
    })
}

extern "C" fn gen_settable_params(_: Opaque, _: Opaque) -> *const Param<'static> {
    const { &[Param::describe(c"group", abi::PARAM_UTF8_STRING), Param::END] }.as_ptr()
}

extern "C" fn generate(generation: &Generation, _: Callback, _: Opaque) -> Option<Box<Key>> {
    let Generation { empty, selection } = generation;
    empty.guard(|| {
        // A TLS server asks for parameters alone, to hold the client's share.
        Ok(empty.with(match selection & KEYPAIR {
            0 => Material::Empty,
            _ => Material::Pair(KeyHandle::generate(empty.group.key_algorithm())?),
        }))
    })
}

/// The reference is a key that the decoder holds for the length of the call.
extern "C" fn load(reference: Option<&Key>, size: usize) -> Option<Box<Key>> {
    duplicate(reference.filter(|_| size == size_of::<Key>()), KEYPAIR)
}

/// The copy shares the secret, so a one-time secret still opens only one ciphertext.
extern "C" fn duplicate(key: Option<&Key>, selection: c_int) -> Option<Box<Key>> {
    key.map(|key| key.with(key.material().select(selection)))
}

extern "C" fn has(key: Option<&Key>, selection: c_int) -> c_int {
    key.is_some_and(|key| key.material().has(selection)).into()
}

/// Every way into a key object checks what it is given, so what is there is valid.
extern "C" fn validate(key: Option<&Key>, selection: c_int, _thoroughness: c_int) -> c_int {
    let Some(key) = key else { return 0 };
    let complete = key.material().has(selection);
    key.status(|| Reason::MissingKey.unless(complete, || "the part to be checked is not there"))
}

/// A private key determines its public key, so comparing those is enough.
extern "C" fn matches(first: Option<&Key>, second: Option<&Key>, selection: c_int) -> c_int {
    let (Some(first), Some(second)) = (first, second) else { return 0 };
    let same_keys = || match (first.material().public(), second.material().public()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    };
    (first.group == second.group && (selection & KEYPAIR == 0 || same_keys())).into()
}

extern "C" fn gettable_params(_: Opaque) -> *const Param<'static> {
    const LIST: &[Param<'_>] = &[
        Param::describe(c"bits", abi::PARAM_INTEGER),
        Param::describe(c"security-bits", abi::PARAM_INTEGER),
        Param::describe(c"max-size", abi::PARAM_INTEGER),
        Param::describe(SHARE, abi::PARAM_OCTET_STRING),
        Param::describe(c"pub", abi::PARAM_OCTET_STRING),
        Param::describe(c"priv", abi::PARAM_OCTET_STRING),
        Param::describe(c"hybrid_classical_pub", abi::PARAM_OCTET_STRING),
        Param::describe(c"hybrid_classical_priv", abi::PARAM_OCTET_STRING),
        Param::describe(c"hybrid_pq_pub", abi::PARAM_OCTET_STRING),
        Param::describe(c"hybrid_pq_priv", abi::PARAM_OCTET_STRING),
        Param::END,
    ];
    LIST.as_ptr()
}

extern "C" fn get_params(key: Option<&Key>, wanted: Wanted<'_>) -> c_int {
    let Some(key) = key else { return 0 };
    let material = key.material();
    key.status(|| wanted.requests().try_for_each(|request| answer(key.group, &material, request)))
}

/// What the key does not have is left unanswered, as OpenSSL's own keys do.
fn answer(group: &Group, material: &Material, request: Request<'_>) -> Result<()> {
    let (part, parts) = match (request.key(), material) {
        (b"bits" | b"security-bits", _) => return request.set_number(group.security_bits()),
        (b"max-size", _) => {
            return request.set_number(group.key_algorithm().ciphertext_len() as u16);
        }
        (_, Material::Empty) => return Ok(()),
        (b"encoded-pub-key", _) => return request.set_octets(material.public()?.as_bytes()),
        (name, _) if name.starts_with(b"hybrid_") && group.curve().is_none() => return Ok(()),
        (name @ (b"pub" | b"hybrid_classical_pub" | b"hybrid_pq_pub"), _) => {
            (name, Parts::of_public(material.public()?)?)
        }
        (name @ (b"priv" | b"hybrid_classical_priv" | b"hybrid_pq_priv"), Material::Pair(pair)) => {
            (name, Parts::of_private(pair.private_key()?)?)
        }
        _ => return Ok(()),
    };
    let value = match part {
        b"pub" | b"priv" => parts.joined(),
        _ if part.starts_with(b"hybrid_pq") => parts.lattice,
        _ => parts.curve,
    };
    request.set_octets(value.as_bytes())
}

extern "C" fn settable_params(_: Opaque) -> *const Param<'static> {
    const { &[Param::describe(SHARE, abi::PARAM_OCTET_STRING), Param::END] }.as_ptr()
}

/// A good share displaces any private key. A bad one changes nothing, and costs no lattice work.
extern "C" fn set_params(key: Option<&Key>, given: Given<'_>) -> c_int {
    let Some(key) = key else { return 0 };
    key.status(|| {
        if let Some(share) = given.octets(SHARE)? {
            key.replace(PublicKey::from_bytes(key.group.key_algorithm(), share)?.into());
        }
        Ok(())
    })
}

extern "C" fn key_types(selection: c_int) -> *const Param<'static> {
    const LIST: &[Param<'_>] = &[
        Param::describe(c"pub", abi::PARAM_OCTET_STRING),
        Param::describe(c"priv", abi::PARAM_OCTET_STRING),
        Param::END,
    ];
    if selection & KEYPAIR == 0 { ptr::null() } else { LIST.as_ptr() }
}

pub(crate) extern "C" fn import(key: Option<&Key>, selection: c_int, given: Given<'_>) -> c_int {
    let Some(key) = key else { return 0 };
    if selection & KEYPAIR == 0 {
        return 1;
    }
    key.status(|| {
        let kem = key.group.key_algorithm();
        let public = given.octets(c"pub")?.map(|bytes| layout::read_public(kem, bytes));
        let private = given.octets(c"priv")?.filter(|_| selection & PRIVATE_KEY != 0);
        key.replace(match (private, public.transpose()?) {
            (Some(bytes), public) => {
                let private = layout::read_private(kem, bytes)?;
                let belongs = public.is_none_or(|public| public == *private.public_key());
                Reason::Key.unless(belongs, || "pub is not the public key of priv")?;
                Material::Pair(private.into())
            }
            (None, Some(public)) => public.into(),
            (None, None) => return Err(Reason::MissingKey.because("give pub or priv to import")),
        });
        Ok(())
    })
}

pub(crate) extern "C" fn export(
    key: Option<&Key>,
    selection: c_int,
    callback: Callback,
    argument: Opaque,
) -> c_int {
    let Some(key) = key else { return 0 };
    let accepted = key.guard(|| {
        let (material, mut values) = (key.material().select(selection), Vec::new());
        if let Ok(public) = material.public() {
            values.push((c"pub", Parts::of_public(public)?.joined()));
        }
        if let Material::Pair(pair) = &material {
            values.push((c"priv", Parts::of_private(pair.private_key()?)?.joined()));
        }
        let list = values.iter().map(|(name, value)| Param::octets(name, value.as_bytes()));
        Ok(params::call(callback, argument, list))
    });
    accepted.unwrap_or(false).into()
}
