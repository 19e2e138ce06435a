"""Files to and from `openssl cms`, through the provider."""

import json
import os
from pathlib import Path

import pages
import pytest
import shell
from programs import HYBRID, PLAIN, RELEASE, openssl, openssl_prefix, refusal, ringless

pytestmark = pytest.mark.parametrize("version", ["3.6", "4.0"])

OTHERS = [
    "FrodoKEM-640-SHAKE",
    "FrodoKEM-1344-AES",
    "FrodoKEM-640-AES+X25519",
    "FrodoKEM-1344-SHAKE+P-521",
]
CASES = [
    *[(algorithm, size) for algorithm in [PLAIN, HYBRID] for size in [0, 1, 1 << 18, 100_000_000]],
    *[(algorithm, 1000) for algorithm in OTHERS],
]


def write_plaintext(size):
    data = os.urandom(size)
    Path("large").write_bytes(data)
    return data


def encrypt(version, certificate, *options):
    files = ["-in", "large", "-out", "large.cms", "-recip", certificate]
    openssl(version, "cms", "-encrypt", "-binary", *files, *options)


@pytest.mark.parametrize(("algorithm", "size"), CASES)
def test_each_opens_the_others_file(version, person, algorithm, size):
    carol, data = person("carol", algorithm), write_plaintext(size)
    ringless("encrypt", "-r", carol.pub, "-o", "large.cms", "large")
    options = ["-binary", "-inform", "DER", "-in", "large.cms", "-inkey", carol.key]
    assert openssl(version, "cms", "-decrypt", *options) == data

    encrypt(version, carol.certificate(), "-aes-256-gcm", "-outform", "DER")
    assert ringless("decrypt", "-k", carol.key, "large.cms") == data


def test_it_finds_a_certificate_among_several_recipients(version, alice, bob):
    certificates = ["-r", alice.certificate(), "-r", bob.certificate()]
    ringless("encrypt", *certificates, "-o", "file", input=b"text")
    for who in [alice, bob]:
        options = ["-inform", "DER", "-in", "file", "-inkey", who.key, "-recip", who.certificate()]
        assert openssl(version, "cms", "-decrypt", *options) == b"text"


@pytest.mark.parametrize(
    "options",
    [
        "-aes-256-gcm",
        "-aes-256-gcm -stream",
        "-aes-256-gcm -crlfeol -subject Backup -to alice@example.com",
        "-aes-192-gcm -outform PEM -aes192-wrap",
        "-aes-128-gcm -outform PEM -stream -recip_ukm 0102",
        "-aes-256-gcm -outform DER -stream -recip_kdf HKDF-SHA512",
    ],
)
def test_each_of_its_forms_opens(version, alice, options):
    data = write_plaintext(300_000)
    encrypt(version, alice.certificate(), *options.split())
    assert ringless("decrypt", "-k", alice.key, "large.cms") == data
    assert HYBRID in ringless("inspect", "large.cms").decode()


def test_enveloped_data_needs_permission(version, alice):
    data = write_plaintext(300_000)
    encrypt(version, alice.certificate(), "-aes-256-cbc")
    message = refusal("decrypt", "-k", alice.key, "large.cms")
    assert all(part in message for part in ["alter", "RFC 9709", "--allow-unauthenticated"])
    assert "not authenticated" in ringless("inspect", "large.cms").decode()
    assert ringless("decrypt", "-k", alice.key, "--allow-unauthenticated", "large.cms") == data


def test_an_rsa_recipient_may_stand_beside_ours(version, alice):
    data = write_plaintext(10)
    files = ["-keyout", "rsa.key", "-out", "rsa.crt"]
    openssl(version, "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=rsa", *files)
    encrypt(version, alice.certificate(), "-aes-256-gcm", "-recip", "rsa.crt")
    assert ringless("decrypt", "-k", alice.key, "large.cms") == data
    [warning] = json.loads(ringless("inspect", "--json", "large.cms"))["warnings"]
    assert "quantum computer" in warning


def test_the_manual(version, alice, tmp_path):
    for path in [alice.key, alice.pub]:
        Path(path.name).symlink_to(path)
    Path("report.txt").write_text("report\n")
    path = os.pathsep.join([str(RELEASE), str(openssl_prefix(version) / "bin"), os.environ["PATH"]])
    script = shell.script(pages.blocks("docs/files.md", "Exchange files with OpenSSL"))
    assert shell.run(script, tmp_path, os.environ | {"PATH": path}) == "report\n" * 2
