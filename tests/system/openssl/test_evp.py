"""The provider through EVP, by evp.c, which is built for each OpenSSL."""

import json
import os
import re
from pathlib import Path

import pytest
from key_types import HYBRIDS, RECOMMENDED, SETS, SOME_HYBRIDS
from support.commands import run
from support.paths import MODULE, ROOT, SYSTEM
from tools import HERE

HYBRID_ARC = "1.2.840.113556.1.8000.2554.26054.13757.34030.19074.47003.13215572.10618383"
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full"]
pytestmark = pytest.mark.usefixtures("loaded")


@pytest.fixture(scope="session")
def evp(openssl, tmp_path_factory):
    driver, lib = tmp_path_factory.mktemp("evp") / "evp", openssl.prefix / "lib"
    paths = [f"-I{openssl.prefix}/include", f"-L{lib}", f"-Wl,-rpath,{lib}"]
    flags = ["-Wall", "-Werror", "-g", "-pthread", "-rdynamic"]
    run("cc", *flags, HERE / "evp.c", "-o", driver, *paths, "-lcrypto")

    def passes(test, groups, launcher=(), **options):
        lines = run(*launcher, driver, test, *groups, **options).splitlines()
        passed = [line for line in lines if line.startswith("passed ")]
        assert groups and passed == [f"passed {group}" for group in groups]
        return [line for line in lines if line not in passed]

    return passes


def is_frodokem(group):
    return re.search("frodo(640|976|1344)", group)


def test_every_key_type_checks_every_length_on_a_small_stack(evp, groups):
    evp("lengths", [*groups, *SOME_HYBRIDS])


def test_reusable_keys(evp, groups):
    evp("reusable", [group for group in groups if is_frodokem(group)] + SOME_HYBRIDS)


def test_every_key_type_with_files_reads_what_it_writes(evp):
    assert len(set(evp("files", SETS))) == len(SETS)
    assert evp("files", HYBRIDS) == [
        f"{HYBRID_ARC}.{curve}.{lattice}" for lattice in range(1, 13) for curve in range(1, 6)
    ]


def test_no_secret_stays_in_a_register(evp):
    evp("registers", ["frodo640aes", RECOMMENDED, "p521_frodo1344aes", "newhope"])


def test_a_one_time_secret_opens_one_ciphertext_and_never_leaves(evp, groups):
    evp("one-time", [group for group in groups if not is_frodokem(group)])


def test_a_failure_of_randomness_is_an_error(evp):
    evp("randomness", ["p384_frodo976aes", RECOMMENDED, "x25519_newhope"])


def test_any_order_of_calls(evp, openssl):
    evp("sequences", ["x25519_frodo640aes"], VALGRIND if openssl == SYSTEM else [])


def test_loaded_twice_in_two_contexts_and_unloaded(evp, openssl, tmp_path):
    (again := tmp_path / "again.so").symlink_to(MODULE)
    names = {"MODULE": MODULE, "MODULE_AGAIN": again, "OPENSSL_CONF": os.devnull}
    evp("contexts", ["p256_newhope"], VALGRIND if openssl == SYSTEM else [], **names)


def der(tag, body):
    return bytes([tag, *([0x81] if len(body) > 127 else []), len(body)]) + body


def curve_private_key(curve, scalar, point):
    identifiers = {"P-256": "2a8648ce3d030107", "P-384": "2b81040022", "P-521": "2b81040023"}
    if curve not in identifiers:
        return scalar
    named = der(0xA0, der(6, bytes.fromhex(identifiers[curve])))
    key = der(0x30, der(2, b"\1") + der(4, scalar) + named + der(0xA1, der(3, b"\0" + point)))
    assert len(key) in (121, 167, 223)
    return key


def test_oqs_providers_shares_and_layout(evp):
    file = Path(os.environ["RINGLESS_VECTORS"]) / "tls/hybrids.json"
    vectors = json.loads(file.read_text())["vectors"]
    assert vectors
    for vector in vectors:
        names = ["client_share", "server_share", "client_curve_private", "client_frodo_private"]
        share, reply, scalar, secret = (bytes.fromhex(vector[name]) for name in names)
        point, lattice = share[: vector["curve_share_len"]], share[vector["curve_share_len"] :]
        curve = curve_private_key(vector["curve"], scalar, point)
        public, private = len(point).to_bytes(4) + share, len(curve).to_bytes(4) + curve + secret
        tampered = bytearray(reply)
        tampered[vector["tamper_offset"]] ^= 1

        stdin = "\n".join(data.hex() for data in [private, reply, tampered])
        *parameters, opened, rejected = evp("vector", [vector["group"]], input=stdin)
        expected = [share, public, private, point, lattice, curve, secret]
        assert parameters == [data.hex() for data in expected]
        assert (opened, rejected) == (vector["shared_secret"], vector["tampered_shared_secret"])


def test_the_module_exports_one_symbol_and_links_no_openssl():
    assert run("nm", "-Dj", "--defined-only", MODULE).split() == ["OSSL_provider_init"]
    assert not re.search("libcrypto|libssl", run("ldd", MODULE))


def test_our_declarations_match_the_headers(openssl):
    sources = {"provider/src/abi.rs": "OSSL_", "enforce/src/probe.rs": ""}
    claims = [
        f'_Static_assert({prefix}{name} == {value}, "{name}");'
        for file, prefix in sources.items()
        for name, value in re.findall(
            r"const (\w+): c_u?int = (\d+);", (ROOT / f"crates/ringless-{file}").read_text()
        )
    ]
    assert len(claims) > 70
    headers = [f"#include <openssl/{name}.h>" for name in ["core_dispatch", "core_object", "ssl"]]
    compiler = ["cc", "-fsyntax-only", f"-I{openssl.prefix}/include", "-xc", "-"]
    run(*compiler, input="\n".join(headers + claims))
