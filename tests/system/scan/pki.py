"""Certificates, made with OpenSSL's command as people make them."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from programs import OPENSSL_30, OPENSSL_35, run

KEYS = {
    "rsa": "-algorithm RSA -pkeyopt rsa_keygen_bits:2048",
    "rsa1024": "-algorithm RSA -pkeyopt rsa_keygen_bits:1024",
    "rsa-pss": "-algorithm RSA-PSS -pkeyopt rsa_keygen_bits:2048",
    "p256": "-algorithm EC -pkeyopt ec_paramgen_curve:P-256",
    "p384": "-algorithm EC -pkeyopt ec_paramgen_curve:P-384",
    "ed25519": "-algorithm ED25519",
    "ed448": "-algorithm ED448",
}
HOST = "subjectAltName=DNS:localhost,DNS:service.test,IP:127.0.0.1"
AUTHORITY = "basicConstraints=critical,CA:TRUE"
PAST = ("20200101000000Z", "20210101000000Z")
FUTURE = ("20900101000000Z", "20910101000000Z")


@dataclass
class Identity:
    cert: Path
    key: Path
    kind: str


class Pki:
    def __init__(self, folder):
        self.folder, self.numbers = folder, itertools.count()

    def make(self, *extensions, name="localhost", kind="p256", by=None, dates=None, **more):
        """A certificate of version 1 if it has no extensions, and self-signed unless `by` signs."""
        stem = self.folder / str(next(self.numbers))
        cert, request, config = (stem.with_suffix(it) for it in (".pem", ".csr", ".cnf"))
        key = more.get("key") or stem.with_suffix(".key")
        if not key.exists():
            run(OPENSSL_30, "genpkey", *KEYS[kind].split(), "-out", key)
            key.chmod(0o644)
        run(
            OPENSSL_30, "req", "-new", "-utf8", "-key", key, "-subj", f"/CN={name}", "-out", request
        )
        options = ["-CA", by.cert, "-CAkey", by.key] if by else ["-key", key]
        options += more.get("options", [])
        if extensions:
            config.write_text("\n".join(extensions))
            options += ["-extfile", config]
        if dates:
            options += ["-not_before", dates[0], "-not_after", dates[1]]
        openssl = OPENSSL_35 if dates else OPENSSL_30
        run(openssl, "x509", "-req", "-in", request, "-out", cert, *options)
        return Identity(cert, key, kind)

    def authority(self, *extensions, name="Root", **options):
        return self.make(AUTHORITY, *extensions, name=name, **options)

    def join(self, *parts: bytes) -> Path:
        path = self.folder / f"{next(self.numbers)}.joined"
        path.write_bytes(b"".join(parts))
        return path
