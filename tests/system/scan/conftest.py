import functools
import os
import socket
import tempfile
from pathlib import Path

import pytest
from pki import HOST, Pki
from programs import at


@pytest.fixture(scope="session", autouse=True)
def own_environment(shared_folder):
    """No proxy, no query to DNS, the libraries' built-in defaults, and nothing left in the home."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ["RES_OPTIONS"] = "attempts:0"
    os.environ["OPENSSL_CONF"] = os.environ["GNUTLS_SYSTEM_PRIORITY_FILE"] = os.devnull
    os.environ["XDG_STATE_HOME"] = str(shared_folder)


def open_folder():
    """A folder that a server's unprivileged workers can reach."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


folder = pytest.fixture(open_folder, name="folder")
shared_folder = pytest.fixture(open_folder, name="shared_folder", scope="session")


@pytest.fixture(scope="session")
def pki(shared_folder):
    return Pki(shared_folder)


@pytest.fixture(scope="session")
def root(pki):
    return pki.authority()


@pytest.fixture(scope="session")
def identity(pki, root):
    """A good certificate from `root`, for a kind of key."""
    return functools.cache(lambda kind="p256": pki.make(HOST, kind=kind, by=root))


@pytest.fixture(scope="session")
def closed():
    """An address that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield at(held.getsockname()[1])
