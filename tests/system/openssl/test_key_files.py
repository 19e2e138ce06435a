"""The `openssl` command, with the provider loaded."""

import re

import pytest
from servers import RINGLESS
from tools import NEWER, SYSTEM, attempt, fails, run

SETS = [
    f"{kind}FrodoKEM-{size}-{expansion}"
    for kind in ["", "e"]
    for size in [640, 976, 1344]
    for expansion in ["AES", "SHAKE"]
]


@pytest.fixture(autouse=True)
def in_own_directory(loaded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_list(openssl, groups):
    for table in ["-kem-algorithms", "-key-managers"]:
        ours = re.findall(r".* @ ringless", run(openssl.command, "list", table))
        assert set(groups) <= set(re.findall(r"\w+", " ".join(ours)))
    assert "name: ringless" in run(openssl.command, "list", "-providers")
    if openssl != SYSTEM:
        listed = run(openssl.command, "list", "-tls-groups").strip().split(":")
        assert set(groups) <= set(listed)


def test_keys_pass_between_openssl_and_ringless(openssl, tmp_path):
    for name in SETS:
        run(openssl.command, "genpkey", "-algorithm", name, "-out", "key")
        run(openssl.command, "pkey", "-in", "key", "-pubout", "-out", "pub")
        secret = run(RINGLESS, "encaps", "pub", "--out", "message", "--force").strip()
        assert run(RINGLESS, "decaps", "key", "message").strip() == secret
        if openssl != SYSTEM:
            decap = ["pkeyutl", "-decap", "-inkey", "key", "-in", "message", "-secret", "secret"]
            run(openssl.command, *decap)
            assert (tmp_path / "secret").read_bytes().hex() == secret
            encap = ["pkeyutl", "-encap", "-pubin", "-inkey", "pub", "-secret", "secret"]
            run(openssl.command, *encap, "-out", "message")
            secret = (tmp_path / "secret").read_bytes().hex()
            assert run(RINGLESS, "decaps", "key", "message").strip() == secret


@pytest.mark.parametrize("name", ["FrodoKEM-640-AES", "FrodoKEM-1344-SHAKE"])
def test_der_encryption_and_text(openssl, name, tmp_path):
    run(RINGLESS, "keygen", "-a", name, "--out", "key", "--pub", "pub")
    key, public = (tmp_path / "key").read_text(), (tmp_path / "pub").read_text()
    pkey = [openssl.command, "pkey"]
    run(*pkey, "-in", "key", "-outform", "DER", "-out", "key.der")
    run(*pkey, "-in", "key", "-pubout", "-outform", "DER", "-out", "pub.der")
    assert run(*pkey, "-in", "key.der") == key
    assert run(*pkey, "-pubin", "-in", "pub.der") == public
    assert "valid" in run(*pkey, "-in", "key", "-check", "-noout")
    assert "private key not shown" in run(*pkey, "-in", "key", "-text", "-noout")

    refused = attempt(*pkey, "-in", "key", "-aes256", "-passout", "pass:word")
    assert (refused.returncode, refused.stdout) == (1, "") and "pkcs8 -topk8" in refused.stderr
    encrypted = run(openssl.command, "pkcs8", "-topk8", "-in", "key", "-passout", "pass:word")
    assert "ENCRYPTED" in encrypted
    assert run(*pkey, "-passin", "pass:word", stdin=encrypted) == key

    der = (tmp_path / "key.der").read_bytes()
    for damaged in [der[:-1], der[:-1] + bytes([der[-1] ^ 1]), der[:4]]:
        (tmp_path / "damaged").write_bytes(damaged)
        fails(*pkey, "-in", "damaged")


@pytest.mark.parametrize(
    ("group", "kind"),
    [("p384_frodo976aes", "hybrid"), ("newhope", "one-time"), ("p256_bcns", "one-time")],
)
def test_groups_without_key_files_say_so(openssl, group, kind):
    result = attempt(openssl.command, "genpkey", "-algorithm", group)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"{group} is a {kind}" in result.stderr and "key file format" in result.stderr


@pytest.mark.parametrize("newer", NEWER, ids=lambda it: it.version)
def test_speed(newer):
    result = attempt(newer.command, "speed", "-seconds", "1", "x25519_frodo640aes")
    done = re.findall(r": [1-9]\d* x25519_frodo640aes KEM (\w+) ops", result.stderr)
    assert (result.returncode, done) == (0, ["keygen", "encaps", "decaps"])


def test_botans_identifier_for_an_iso_set(openssl, tmp_path):
    key = tmp_path / "key.der"
    run(RINGLESS, "keygen", "--format", "raw", "--out", key)
    identifier = bytes.fromhex("020100300d060b2b0601040181c52a010f02")
    expected = run(RINGLESS, "pubkey", key, "-a", "FrodoKEM-976-AES")
    body = identifier + bytes.fromhex("04827a40") + key.read_bytes()
    key.write_bytes(b"\x30\x82" + len(body).to_bytes(2, "big") + body)
    public = tmp_path / "public.der"
    body = identifier[3:] + bytes.fromhex("03823d1100") + key.read_bytes()[-31296 + 24 :][:15632]
    public.write_bytes(b"\x30\x82" + len(body).to_bytes(2, "big") + body)
    for source in [["-in", key], ["-pubin", "-in", public]]:
        pkey = [openssl.command, "pkey", "-inform", "DER", *source, "-pubout"]
        assert run(*pkey) == expected
