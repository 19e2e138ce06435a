import json
import os
import shutil
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from servers import RINGLESS, free_port, listening
from tools import DEFAULT, MODULE, NEWER, SYSTEM, fails, provider_config, run, under
from wire import tap


def pytest_configure(config):
    config.addinivalue_line("markers", "root: changes user, so it must be run as root")


@contextmanager
def public_folder():
    """One that every user can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    """Tests start from OpenSSL's built-in defaults, and leave nothing in the home directory."""
    os.environ["OPENSSL_CONF"] = os.devnull
    os.environ["no_proxy"] = "*"
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    with public_folder() as state:
        os.environ["XDG_STATE_HOME"] = str(state)
        yield


@pytest.fixture(scope="session")
def installed():
    """The command, installed with its provider where every user can run it."""
    with public_folder() as prefix:
        for directory in ["bin", "lib/ossl-modules"]:
            (prefix / directory).mkdir(parents=True)
        shutil.copy(MODULE, prefix / "lib/ossl-modules/ringless.so")
        yield Path(shutil.copy(RINGLESS, prefix / "bin"))


@pytest.fixture(params=[SYSTEM, *NEWER], ids=lambda it: it.version, scope="session")
def openssl(request):
    assert run(request.param.command, "version").startswith(f"OpenSSL {request.param.version}.")
    return request.param


@pytest.fixture
def site():
    """A directory that a server's unprivileged workers can reach."""
    with public_folder() as directory:
        yield directory


@pytest.fixture
def s_server(identities, tmp_path_factory):
    """Starts `openssl s_server` behind a launcher. With none, it is a classical peer."""

    def start(launcher=(), openssl=SYSTEM, *options):
        port, (cert, key) = free_port(), identities["rsa"]
        files = ["-accept", f"127.0.0.1:{port}", "-cert", cert, "-key", key]
        command = [*launcher, openssl.command, "s_server", "-www", *files, *options]
        return listening(command, port, tmp_path_factory.mktemp("s_server"))

    return start


@pytest.fixture
def only_post_quantum(s_server):
    """Requires that a client, given a port, uses FrodoKEM and refuses a classical server."""

    def check(client, **env):
        with s_server(under()) as server, tap(server.port) as wire:
            run(*client(wire.port), **env)
            assert set(wire.groups()) == {DEFAULT}
        with s_server() as server, tap(server.port) as wire:
            fails(*client(wire.port), **env)
            assert set(wire.groups()) == {None}

    return check


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """Loads the provider into every program, at a security level that allows every group."""
    config = provider_config(tmp_path / "loaded.cnf", tls="CipherString = DEFAULT@SECLEVEL=0")
    monkeypatch.setenv("OPENSSL_CONF", str(config))


@pytest.fixture(scope="session")
def groups():
    """Every group's name, and its row of `ringless list`."""
    rows = json.loads(run(RINGLESS, "list", "--json"))["groups"]
    assert len(rows) >= 50
    return {row["name"]: row for row in rows}


@pytest.fixture(scope="session")
def identities(tmp_path_factory):
    """Self-signed certificates for localhost, each with its key."""
    directory, made = tmp_path_factory.mktemp("identities"), {}
    ecdsa = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    for name, kind in {"rsa": ["rsa:3072"], "ecdsa": ecdsa, "client": ecdsa}.items():
        made[name] = cert, key = directory / f"{name}.pem", directory / f"{name}.pem.key"
        subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost"]
        files = ["-nodes", "-out", cert, "-keyout", key]
        run(SYSTEM.command, "req", "-x509", "-newkey", *kind, *subject, *files)
    return made


@pytest.fixture(scope="session")
def needs():
    """The options without which a server has no page to serve."""

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nHello from ringless\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as backend:
        threading.Thread(target=backend.serve_forever).start()
        address = f"127.0.0.1:{backend.server_port}"
        yield lambda name: ["--backend", address] if name == "stunnel" else []
        backend.shutdown()
