import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.certificates import AUTHORITY, Pki
from support.commands import fails, run, under
from support.folders import isolated, public_folder
from support.paths import MODULE, RINGLESS, SYSTEM
from support.servers import free_port, listening
from tools import DEFAULT, NEWER, provider_config
from wire import tap


def pytest_configure(config):
    config.addinivalue_line("markers", "root: changes user, so it must be run as root")


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    with isolated():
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
    pki, made = Pki(tmp_path_factory.mktemp("identities")), {}
    for name, kind in {"rsa": "rsa3072", "ecdsa": "p256", "client": "p256"}.items():
        # HAProxy looks for the key under this name, and PostgreSQL wants it private.
        files = {"stem": name, "key": pki.folder / f"{name}.pem.key"}
        it = pki.make(AUTHORITY, "subjectAltName=DNS:localhost", name=name, kind=kind, **files)
        it.key.chmod(0o600)
        made[name] = it.cert, it.key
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
