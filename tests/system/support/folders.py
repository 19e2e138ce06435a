"""Folders that servers can use, and an environment that keeps tests apart from the machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch


@contextmanager
def public_folder() -> Iterator[Path]:
    """A temporary folder that a server's unprivileged workers can reach, unlike pytest's."""
    with TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@contextmanager
def isolated() -> Iterator[None]:
    """No proxy, the TLS libraries' and libpq's defaults, and nothing left in the home directory."""
    with public_folder() as state, patch.dict(os.environ):
        for name in list(os.environ):
            if name.lower().endswith("_proxy") or name.startswith("PG"):
                del os.environ[name]
        os.environ["OPENSSL_CONF"] = os.environ["GNUTLS_SYSTEM_PRIORITY_FILE"] = os.devnull
        os.environ["XDG_STATE_HOME"] = str(state)
        yield
