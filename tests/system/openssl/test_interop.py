"""Every group between each OpenSSL and rustls, in both roles, with one build of the module."""

import json

from support.commands import run
from support.paths import RELEASE, RINGLESS, SYSTEM
from support.servers import free_port, listening
from tools import provider_config, s_client
from wire import tap

REQUEST = "GET / HTTP/1.0\n\n"


def rustls_server(identity, directory, groups):
    port = free_port()
    command = [RELEASE / "examples/server", f"127.0.0.1:{port}", *identity, *groups]
    return listening(command, port, directory)


def test_openssl_client(openssl, loaded, groups, identities, tmp_path):
    with rustls_server(identities["ecdsa"], tmp_path, groups) as server:
        for group in groups:
            client = s_client(openssl, server.port, "-quiet", "-groups", group)
            assert run(*client, input=REQUEST).endswith(f"Hello over {group}\n")


def test_openssl_server(openssl, loaded, groups, identities, tmp_path):
    port, (cert, key) = free_port(), identities["ecdsa"]
    options = ["-accept", f"127.0.0.1:{port}", "-cert", cert, "-key", key]
    command = [openssl.command, "s_server", "-www", *options, "-groups", ":".join(groups)]
    with listening(command, port, tmp_path):
        for group, row in groups.items():
            client = [RINGLESS, "handshake", f"localhost:{port}", "--ca", cert, "--group", group]
            report = json.loads(run(*client, "--json"))
            assert (report["group"], report["code_point"]) == (group, row["code_point"])


def test_code_points_can_be_overridden(openssl, identities, tmp_path):
    settings = "code_point_x25519_efrodo640aes = 0xFE80\ncode_point_newhope = 65267"
    settings += "\ncode_point_newhope2015 = 0xfef6"
    config = provider_config(tmp_path / "moved.cnf", settings=settings)
    port, (cert, key) = free_port(), identities["ecdsa"]
    options = ["-accept", f"127.0.0.1:{port}", "-cert", cert, "-key", key]
    names = ["x25519_efrodo640aes", "newhope"]
    command = ["env", f"OPENSSL_CONF={config}", SYSTEM.command, "s_server", "-www", *options]
    with listening([*command, "-groups", ":".join(names)], port, tmp_path), tap(port) as wire:
        for name in names:
            client = s_client(openssl, wire.port, "-quiet", "-groups", name)
            assert "200 ok" in run(*client, input=REQUEST, OPENSSL_CONF=config)
        assert wire.groups() == [0xFE80, 65267]
