import functools
import os
import socket

import pytest
from support.certificates import HOST, Pki
from support.folders import isolated, public_folder
from support.servers import at


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    with isolated():
        os.environ["RES_OPTIONS"] = "attempts:0"  # No query goes to DNS.
        yield


def open_folder():
    with public_folder() as path:
        yield path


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
