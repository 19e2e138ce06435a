import os
import resource
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from authority import Authority
from proxies import files, make_keys, tunnel
from servers import free_port, listening, wait_until
from streams import Backend, attempt, run

POSTGRES = Path("/usr/lib/postgresql/15/bin")


@pytest.fixture(scope="session", autouse=True)
def many_descriptors():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@pytest.fixture
def keys(tmp_path):
    return make_keys(tmp_path / "keys")


@pytest.fixture
def company(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def backend():
    backend = Backend()
    with backend.socket:
        yield backend


@pytest.fixture
def start(tmp_path, keys):
    """Starts an end for the rest of the test, with the files of `keys` or else of `using`."""
    with ExitStack() as stack:

        def start(role, to, *options, using=None, launcher=()):
            directory = Path(tempfile.mkdtemp(prefix=role, dir=tmp_path))
            options = [*(files(keys, role) if using is None else using), *options]
            return stack.enter_context(tunnel(role, directory, to.port, options, launcher))

        yield start


@pytest.fixture
def server(start, backend):
    return start("server", backend)


@pytest.fixture
def client(start, server):
    return start("client", server)


@pytest.fixture(scope="session")
def postgres():
    """PostgreSQL 15 on loopback. It refuses to run as root."""
    with tempfile.TemporaryDirectory() as folder:
        user = []
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
        data, port = f"{folder}/data", free_port()
        run(*user, POSTGRES / "initdb", "--no-sync", "-A", "trust", "-U", "postgres", data)
        options = ["-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with listening([*user, POSTGRES / "postgres", *options], port, Path(folder)) as server:
            ready = [POSTGRES / "pg_isready", "-h", "127.0.0.1", "-p", port]
            wait_until(lambda: attempt(*ready).returncode == 0)
            yield server
