"""Reads a ringless stream with Python's `cryptography`, version 50 or later.

    python3 stream_reader.py DECAPSULATOR... <STREAM >CONTENT

The decapsulator is any program that reads a KEM's ciphertext, and prints its secret in hex.
"""

import hmac
import subprocess
import sys
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import BinaryIO

from cryptography.cobblestone import Cobblestone256Decryptor
from cryptography.hazmat.primitives.hashes import SHA256, SHA512
from cryptography.hazmat.primitives.kdf.hkdf import HKDF, HKDFExpand
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap

MAGIC = b"ringless stream 1\n"
Decapsulate = Callable[[bytes], bytes]


def read_field(source: BinaryIO) -> tuple[bytes, bytes]:
    """The tag and length of a field of DER, and its value."""
    head = source.read(2)
    digits = source.read(head[1] - 0x80) if head[1] > 0x80 else b""
    return head + digits, source.read(int.from_bytes(digits or head[1:]))


def fields(value: bytes) -> Iterator[tuple[bytes, bytes]]:
    source = BytesIO(value)
    while source.tell() < len(value):
        yield read_field(source)


def unwrap(recipients: bytes, decapsulate: Decapsulate) -> bytes:
    """The content's key, from the first KEMRecipientInfo (RFC 9629) that opens."""
    for _, recipient in fields(recipients):
        _, (_, info) = fields(recipient)
        _, _, _, (_, ciphertext), _, length, wrap, (_, wrapped) = fields(info)
        other = b"".join(wrap + length)
        kdf = HKDF(SHA256(), length[1][0], salt=None, info=bytes([0x30, len(other)]) + other)
        try:
            return aes_key_unwrap(kdf.derive(decapsulate(ciphertext)), wrapped)
        except InvalidUnwrap:
            continue
    raise ValueError("the key opens no recipient")


def read(source: BinaryIO, decapsulate: Decapsulate) -> Iterator[bytes]:
    if source.read(len(MAGIC)) != MAGIC:
        raise ValueError("this is not a stream")
    head, recipients = read_field(source)
    key = unwrap(recipients, decapsulate)
    mac_key = HKDFExpand(SHA512(), 32, b"ringless header 1").derive(key)
    mac = hmac.digest(mac_key, MAGIC + head + recipients, "sha256")
    if not hmac.compare_digest(source.read(32), mac):
        raise ValueError("the header was altered")
    body = Cobblestone256Decryptor(key, context=MAGIC)
    while piece := source.read(1 << 20):
        yield body.update(piece)
    yield body.finalize()


def by_program(ciphertext: bytes) -> bytes:
    """A ciphertext of another algorithm is refused, and the empty secret then opens nothing."""
    printed = subprocess.run(sys.argv[1:], input=ciphertext, stdout=subprocess.PIPE).stdout
    return bytes.fromhex(printed.decode())


if __name__ == "__main__":
    sys.stdout.buffer.writelines(read(sys.stdin.buffer, by_program))
