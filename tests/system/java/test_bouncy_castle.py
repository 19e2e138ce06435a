"""Exchanges between the Python package and Bouncy Castle, whose jar is on CLASSPATH."""

import subprocess
from pathlib import Path

import pytest
import ringless

# Bouncy Castle has only ISO's sets.
each_iso_set = pytest.mark.parametrize(
    "name",
    [
        f"{scheme}-{n}-{expansion}"
        for scheme in ("FrodoKEM", "eFrodoKEM")
        for n in (976, 1344)
        for expansion in ("AES", "SHAKE")
    ],
)


@pytest.fixture(scope="module")
def peer():
    """A function that sends verbs and bytes, and returns so many answers."""
    command = ["java", Path(__file__).with_name("Peer.java")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as java:

        def ask(*lines, answers):
            for line in lines:
                print(line if isinstance(line, str) else line.hex(), file=java.stdin, flush=True)
            received = [bytes.fromhex(java.stdout.readline()) for _ in range(answers)]
            assert all(received), "the peer ended"
            return received

        assert ask("version", answers=1) == [b"1.87"]
        yield ask


@each_iso_set
def test_it_reads_our_private_key_and_decapsulates(peer, name):
    key = ringless.PrivateKey.generate(name)
    secret, ciphertext = key.public_key().encapsulate()
    rewritten, theirs = peer("decapsulate", key.private_bytes_pem(), ciphertext, answers=2)
    assert theirs == secret
    assert ringless.load_private_key(rewritten).decapsulate(ciphertext) == secret


@each_iso_set
def test_it_reads_our_public_key_and_encapsulates(peer, name):
    key = ringless.PrivateKey.generate(name)
    public = key.public_key()
    rewritten, secret, ciphertext = peer("encapsulate", public.public_bytes_pem(), answers=3)
    assert key.decapsulate(ciphertext) == secret
    assert rewritten == public.public_bytes_der()


def test_newhope_with_ringless_as_alice(peer):
    for _ in range(200):
        key = ringless.PrivateKey.generate("NewHope")
        secret, reply = peer("newhope-bob", key.public_key().public_bytes_raw(), answers=2)
        assert key.decapsulate(reply) == secret


def test_newhope_with_ringless_as_bob(peer):
    for _ in range(200):
        [message] = peer("newhope-alice", answers=1)
        secret, reply = ringless.PublicKey.from_public_bytes("NewHope", message).encapsulate()
        assert peer(reply, answers=1) == [secret]
