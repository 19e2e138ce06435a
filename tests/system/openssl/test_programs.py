"""Node, Redis, Mosquitto and OpenVPN connect over FrodoKEM, and refuse a classical peer."""

import subprocess

import pytest
from support.commands import fails, run, under
from support.paths import RINGLESS, TOOLS
from support.servers import free_port, listening, wait_until
from tools import AS_A_CHILD, DEFAULT, curl, provider_config, refused
from wire import tap

NODE = TOOLS / "node/bin/node"


def test_node_as_a_client(only_post_quantum, identities):
    def client(port):
        script = (
            f"require('https').get('https://localhost:{port}/', {{family: 4}}, it => it.resume())"
        )
        return [*under(), NODE, "-e", script]

    only_post_quantum(client, NODE_EXTRA_CA_CERTS=identities["rsa"][0])


def test_node_as_a_server(identities, tmp_path):
    port, (cert, key) = free_port(), identities["rsa"]
    script = f"""const read = require('fs').readFileSync;
const identity = {{cert: read('{cert}'), key: read('{key}')}};
require('https').createServer(identity, (_, reply) => reply.end()).listen({port}, '127.0.0.1')"""
    with listening([*under(), NODE, "-e", script], port, tmp_path), tap(port) as wire:
        run(*under(), *curl(wire.port, cert))
        fails(*curl(wire.port, cert, "--curves", "X25519"))
        fails(*curl(wire.port, cert, "--tls-max", "1.2", "--ciphers", "AES128-GCM-SHA256"))
        assert wire.groups() == [DEFAULT, None, None]


def test_doctor_reads_the_section_that_node_does(tmp_path):
    config = provider_config(tmp_path / "others.cnf", tls="Groups = p384_frodo976aes")
    doctor = [RINGLESS, "doctor", "--allow-classical"]
    run(*doctor, OPENSSL_CONF=config)
    assert "reads `nodejs_conf`" in fails(*doctor, "--program", NODE, OPENSSL_CONF=config)
    run(*under(), RINGLESS, "doctor", "--program", NODE, OPENSSL_CONF=config)


def test_node_with_a_configuration_of_its_own():
    option = "--openssl-config=/dev/null"
    assert "ignores OPENSSL_CONF" in refused(*under(), NODE, option, "-p", "1")
    assert "ignores OPENSSL_CONF" in refused(*under(), NODE, "-p", "1", NODE_OPTIONS=option)


def check_both_ends(server, client, port, directory):
    """`client` makes a command from a port."""
    with listening([*under(), *server], port, directory), tap(port) as wire:
        run(*under(), *client(wire.port))
        assert wire.groups() == [DEFAULT]
        fails(*client(port))
    with listening(server, port, directory):
        run(*client(port))
        fails(*under(), *client(port))


def test_redis(identities, tmp_path):
    port, (cert, key) = free_port(), identities["ecdsa"]
    server = ["redis-server", "--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port)]
    server += ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"]
    server += ["--save", "", "--dir", tmp_path]

    def client(port):
        return ["redis-cli", "-e", "--tls", "--cacert", cert, "-h", "127.0.0.1", "-p", port, "ping"]

    check_both_ends(server, client, port, tmp_path)


def test_mosquitto(identities, tmp_path):
    port, (cert, key) = free_port(), identities["ecdsa"]
    (config := tmp_path / "mosquitto.conf").write_text(
        f"user root\nlistener {port} 127.0.0.1\nallow_anonymous true\n"
        f"certfile {cert}\nkeyfile {key}\n"
    )

    def client(port):
        peer = ["-h", "127.0.0.1", "-p", port, "--cafile", cert, "--insecure"]
        return ["mosquitto_pub", *peer, "-q", "1", "-t", "topic", "-m", "message"]

    check_both_ends(["/usr/sbin/mosquitto", "-c", config], client, port, tmp_path)


CLASSICAL_LIST = ["--tls-groups", "secp384r1"]


@pytest.mark.parametrize(
    ("server", "client", "options", "connects"),
    [
        (under("--group", "iso"), under("--group", "p384_frodo976aes"), [], True),
        (under(), [], [], False),
        ([], under(), [], False),
        ([], [], CLASSICAL_LIST, True),
        (under() + AS_A_CHILD, [], CLASSICAL_LIST, False),
        ([], under() + AS_A_CHILD, CLASSICAL_LIST, False),
    ],
)
def test_openvpn(server, client, options, connects, identities, tmp_path):
    """With no network device, so only the handshake happens."""
    port = free_port()

    def end(own, peer):
        files = [
            "--cert",
            identities[own][0],
            "--key",
            identities[own][1],
            "--ca",
            identities[peer][0],
        ]
        return ["/usr/sbin/openvpn", "--dev", "null", "--verb", "3", *files, *options]

    accept = ["--tls-server", "--dh", "none", "--proto", "tcp4-server", "--local", "127.0.0.1"]
    connect = ["--tls-client", "--proto", "tcp4-client", "--nobind", "--tls-exit"]
    commands = {
        "server": [*server, *end("ecdsa", "client"), *accept, "--lport", str(port), "--tls-exit"],
        "client": [*client, *end("client", "ecdsa"), *connect, "--remote", "127.0.0.1", str(port)],
    }
    ready = {"server": ["Listening for"], "client": ["Peer Connection Initiated", "SIG", "Exiting"]}
    processes = []
    try:
        for name, command in commands.items():
            with open(log := tmp_path / name, "wb") as output:
                processes.append(subprocess.Popen(command, stdout=output, stderr=output))
            wait_until(lambda: any(sign in log.read_text() for sign in ready[name]))  # noqa: B023
        logs = "".join((tmp_path / name).read_text() for name in commands)
    finally:
        for process in processes:
            process.terminate()
            process.wait(timeout=60)
    assert ("Peer Connection Initiated" in logs) == connects, logs
    assert ("TLS handshake failed" in logs) != connects, logs


def test_openvpn_with_its_own_list_is_told_why():
    assert "Remove the option" in refused(*under(), "openvpn", *CLASSICAL_LIST, "--version")
