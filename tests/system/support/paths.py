"""Where the built programs are, and the tools that the steps of .ci install."""

import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release"
RINGLESS = RELEASE / "ringless"
MODULE = RELEASE / "libringless_provider.so"

_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
TOOLS = Path(os.environ.get("RINGLESS_TOOLS", _CACHE / "ringless-ci"))
POSTGRES = Path("/usr/lib/postgresql/15/bin")


@dataclass(frozen=True)
class OpenSsl:
    """Debian's OpenSSL 3.0, or another version from conda-forge."""

    version: str

    @property
    def prefix(self) -> Path:
        return Path("/usr") if self.version == "3.0" else TOOLS / f"openssl-{self.version}"

    @property
    def command(self) -> Path:
        return self.prefix / "bin/openssl"


SYSTEM = OpenSsl("3.0")
