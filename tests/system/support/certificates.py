"""Certificates, made with OpenSSL's command as people make them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .commands import run
from .paths import SYSTEM, OpenSsl

KEYS = {
    "rsa": "-algorithm RSA -pkeyopt rsa_keygen_bits:2048",
    "rsa1024": "-algorithm RSA -pkeyopt rsa_keygen_bits:1024",
    "rsa3072": "-algorithm RSA -pkeyopt rsa_keygen_bits:3072",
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


@dataclass(frozen=True)
class Identity:
    cert: Path
    key: Path
    kind: str

    @property
    def options(self) -> list[str | Path]:
        return ["--cert", self.cert, "--key", self.key]


class Pki:
    """Makes certificates and their keys in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._numbers = folder, itertools.count()

    def make(
        self,
        *extensions: str,
        name: str = "localhost",
        kind: str = "p256",
        by: Identity | None = None,
        dates: tuple[str, str] | None = None,
        key: Path | None = None,
        stem: str | None = None,
        options: Sequence[object] = (),
    ) -> Identity:
        """Writes STEM.pem for the CN `name`, and STEM.key unless `key` exists.

        The certificate is self-signed unless `by` signs it, and of version 1 if it has no
        extensions. `options` go to `openssl x509`. `dates` need OpenSSL 3.5.
        """
        stem = stem or str(next(self._numbers))
        cert, config = self.folder / f"{stem}.pem", self.folder / f"{stem}.ext"
        key = key or self.folder / f"{stem}.key"
        if not key.exists():
            run(SYSTEM.command, "genpkey", *KEYS[kind].split(), "-out", key)
            # Servers read it after they have changed user.
            key.chmod(0o644)
        request = run(SYSTEM.command, "req", "-new", "-utf8", "-key", key, "-subj", f"/CN={name}")
        signing = [*(["-CA", by.cert, "-CAkey", by.key] if by else ["-key", key]), *options]
        if extensions:
            config.write_text("\n".join(extensions))
            signing += ["-extfile", config]
        if dates:
            signing += ["-not_before", dates[0], "-not_after", dates[1]]
        openssl = OpenSsl("3.5") if dates else SYSTEM
        run(openssl.command, "x509", "-req", "-out", cert, *signing, input=request)
        return Identity(cert, key, kind)

    def authority(self, *extensions: str, name: str = "Root", **options: Any) -> Identity:
        return self.make(AUTHORITY, *extensions, name=name, **options)

    def crl(self, by: Identity, *revoked: Identity, dates: tuple[str, str] | None = None) -> Path:
        """A CRL that lasts a day, or from the first of `dates` to the second."""
        settings = f"[ca]\ndefault_ca=own\n[own]\ndatabase={self.join()}\nunique_subject=no\n"
        command = [SYSTEM.command, "ca", "-config", self.join(settings.encode()), "-md", "default"]
        command += ["-cert", by.cert, "-keyfile", by.key]
        for identity in revoked:
            run(*command, "-revoke", identity.cert)
        period = ["-crl_lastupdate", dates[0], "-crl_nextupdate", dates[1]] if dates else []
        return self.join(run(*command, "-gencrl", "-crldays", 1, *period, text=False))

    def join(self, *parts: bytes) -> Path:
        path = self.folder / f"{next(self._numbers)}.joined"
        path.write_bytes(b"".join(parts))
        return path
