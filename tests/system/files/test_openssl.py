"""Files to and from `openssl cms`, through the provider."""

import json
import os
from pathlib import Path

import pages
import pytest
import shell
from programs import HYBRID, PLAIN, openssl, refusal, ringless
from support.paths import RELEASE, OpenSsl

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
    ringless("encrypt", *certificates, "--format", "cms", "-o", "file", input=b"text")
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


def test_it_reads_our_armour(version, alice):
    ringless("encrypt", "-r", alice.pub, "--armor", "-o", "file", input=b"text")
    options = ["-inform", "PEM", "-in", "file", "-inkey", alice.key]
    assert openssl(version, "cms", "-decrypt", *options) == b"text"


def test_its_mail_is_still_its_mail_after_a_rekey(version, alice, bob):
    data = write_plaintext(1000)
    encrypt(version, alice.certificate(), "-aes-256-gcm", "-subject", "March")
    ringless("rekey", "-k", alice.key, "-r", bob.certificate(), "large.cms")
    assert b"Subject: March" in Path("large.cms").read_bytes()
    options = ["-binary", "-in", "large.cms", "-inkey", bob.key]
    assert openssl(version, "cms", "-decrypt", *options) == data


def test_a_serial_number_of_32_bytes(version, alice):
    data = write_plaintext(10)
    alice.certify("long.crt", "-subj", "/CN=long", "-set_serial", "0x" + "7f" * 32)
    encrypt(version, "long.crt", "-aes-256-gcm")
    assert ringless("decrypt", "-k", alice.key, "large.cms") == data
    assert "7f" * 32 in ringless("inspect", "--json", "large.cms").decode()

    ringless("encrypt", "-r", "long.crt", "-o", "ours.cms", "large")
    options = ["-binary", "-inform", "DER", "-in", "ours.cms", "-inkey", alice.key]
    assert openssl(version, "cms", "-decrypt", *options, "-recip", "long.crt") == data


@pytest.mark.parametrize("form", ["DER", "PEM", "SMIME"])
def test_a_signed_message_is_named(version, alice, form):
    write_plaintext(10)
    files = ["-keyout", "key", "-out", "crt"]
    openssl(version, "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=a", *files)
    signer = ["-signer", "crt", "-inkey", "key", "-nodetach", "-outform", form]
    openssl(version, "cms", "-sign", "-in", "large", "-out", "signed", *signer)
    assert "signed CMS" in refusal("decrypt", "-k", alice.key, "signed")


def test_the_manual(version, alice, tmp_path):
    for path in [alice.key, alice.pub]:
        Path(path.name).symlink_to(path)
    Path("report.txt").write_text("report\n")
    path = os.pathsep.join([str(RELEASE), str(OpenSsl(version).command.parent), os.environ["PATH"]])
    script = shell.script(pages.blocks("docs/files.md", "Exchange files with OpenSSL"))
    assert shell.run(script, tmp_path, os.environ | {"PATH": path}) == "report\n" * 2
