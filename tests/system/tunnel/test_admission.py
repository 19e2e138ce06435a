"""Who gets through, and with which group. Whoever is refused must never reach the backend."""

import ssl

import pytest
from proxies import GROUP, files, identity, make_keys
from servers import free_port, listening
from streams import (
    assert_refused,
    assert_works,
    await_log,
    connect,
    fails,
)


def classical_context(keys, newest=ssl.TLSVersion.TLSv1_3):
    context = ssl.create_default_context(cafile=keys / "ca.pem")
    context.load_cert_chain(keys / "client.pem", keys / "client.key")
    context.set_ecdh_curve("prime256v1")
    context.maximum_version = newest
    return context


def lines_since_start(end):
    """On a machine that allows few descriptors, a line comes before `listening on`."""
    return end.log().partition("listening on")[2].splitlines()[1:]


def test_each_connection_has_one_line_with_the_peer_and_the_group(client, server, backend):
    for _ in range(3):
        assert_works(client, backend)
    for end, peer in [(client, "localhost"), (server, "client")]:
        expected = f'connected: peer "{peer}", group {GROUP}'
        assert [line.partition(" ")[2] for line in lines_since_start(end)] == [expected] * 3


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_classical_client_is_refused(version, server, keys, backend):
    with pytest.raises(ssl.SSLError, match="ALERT"):
        classical_context(keys, version).wrap_socket(connect(server), server_hostname="localhost")
    await_log(server, "failed: ")
    backend.assert_untouched()


@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
def test_a_classical_server_is_refused(version, start, keys, tmp_path):
    port = free_port()
    command = ["openssl", "s_server", "-www", version, "-groups", "X25519:P-256"]
    command += ["-accept", f"127.0.0.1:{port}", "-cert", keys / "server.pem"]
    with listening([*command, "-key", keys / "server.key"], port, tmp_path) as classical:
        client = start("client", classical)
        assert_refused(client)
        await_log(client, "failed: ")
        assert "post-quantum" in client.log() or "TLS 1.3" in client.log()

        lenient = start("client", classical, "--allow-classical")
        with connect(lenient) as application:
            application.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert application.recv(15) == b"HTTP/1.0 200 ok"
        assert "(not quantum-secure)" in lenient.log()


def test_plain_text_is_refused(server, backend):
    with connect(server) as stranger:
        stranger.sendall(b"GET / HTTP/1.0\r\n\r\n")
        await_log(server, "not TLS")
    backend.assert_untouched()


def test_a_missing_certificate_is_refused(start, server, keys, backend):
    client = start("client", server, using=["--ca", keys / "ca.pem"])
    assert_refused(client)
    await_log(server, "sent no certificate")
    await_log(client, "pass --cert and --key")
    backend.assert_untouched()


def test_a_foreign_certificate_is_refused(start, server, keys, backend, tmp_path):
    foreign = identity(make_keys(tmp_path / "foreign"), "client")
    client = start("client", server, using=[*foreign, "--ca", keys / "ca.pem"])
    assert_refused(client)
    await_log(server, "not signed by an authority that is trusted")
    await_log(client, "refused our certificate")
    backend.assert_untouched()


def test_the_client_checks_the_name_and_the_authority(start, server, keys, backend, tmp_path):
    foreign = ["--ca", make_keys(tmp_path / "foreign") / "ca.pem"]
    for using, cause in [
        ([*files(keys, "client"), "--server-name", "other.example.com"], "in --server-name"),
        ([*identity(keys, "client"), *foreign], "not signed"),
        (identity(keys, "client"), "not signed"),
    ]:
        client = start("client", server, using=using)
        assert_refused(client)
        await_log(client, cause)
    await_log(server, "failed: ", times=3)
    backend.assert_untouched()


@pytest.mark.parametrize(
    ("common_name", "alternative_names", "is_admitted"),
    [
        ("x", "DNS:other.example.com,DNS:BILLING.example.com", True),
        ("x", "URI:spiffe://company/reports", True),
        ("billing.example.com", None, True),
        ("billing.example.com", "DNS:other.example.com", False),
        ("x", "DNS:*.example.com", False),
        ("x", "DNS:billing.example.com.example.com", False),
        ("x", "URI:spiffe://company/REPORTS", False),
        ("x\nforged line", None, False),
        # An authority vouches for each name only as the kind that it is.
        ("x", "email:ann@example.com", True),
        ("x", "IP:192.0.2.7", True),
        ("x", "URI:billing.example.com", False),
        ("x", "email:billing.example.com", False),
        ("x", "DNS:spiffe://company/reports", False),
        ("x", "DNS:192.0.2.7", False),
        ("x", "URI:ann@example.com", False),
        ("billing.example.com", "URI:spiffe://company/web", False),
        ("ann@example.com", "email:bob@example.com", False),
    ],
)
def test_allow_name(common_name, alternative_names, is_admitted, start, company, backend):
    trust = ["--ca", company.cert]
    names = ["billing.example.com", "spiffe://company/reports", "ann@example.com", "192.0.2.7"]
    allowed = [f"--allow-name={name}" for name in names]
    server = start("server", backend, *allowed, using=company.issue("db", "localhost") + trust)
    client = start(
        "client", server, using=company.issue("a", common_name, alternative_names) + trust
    )
    if is_admitted:
        assert_works(client, backend)
    else:
        assert_refused(client)
        await_log(server, "--allow-name lists none")
        backend.assert_untouched()
    assert len(lines_since_start(server)) == 1


def test_an_allowed_name_from_another_authority_is_refused(start, company, keys, backend):
    server = start("server", backend, "--allow-name", "client")
    assert_refused(
        start("client", server, using=[*company.issue("a", "client"), "--ca", keys / "ca.pem"])
    )
    await_log(server, "not signed")
    backend.assert_untouched()


def test_allow_anyone(start, keys, backend):
    server = start("server", backend, "--allow-anyone", using=identity(keys, "server"))
    assert_works(start("client", server, using=["--ca", keys / "ca.pem"]), backend)
    assert "peer anonymous" in server.log()


def test_both_ends_are_closed_by_default(keys):
    to = ["--to", "localhost:9"]
    server = ["server", "--listen", "127.0.0.1:0", *to, *identity(keys, "server")]
    assert "--ca" in fails(2, *server)
    assert "--ca" in fails(2, *server, "--allow-name", "client")
    assert "cannot be used with" in fails(2, *server, "--allow-anyone", "--allow-name", "client")
    assert "cannot be used with" in fails(2, *server, "--allow-anyone", "--ca", keys / "ca.pem")
    # With no such file it cannot get as far as listening, whatever it makes of the address.
    for address in ["0.0.0.0:0", "[::]:0"]:
        client = ["client", "--listen", address, *to, "--ca", keys / "absent.pem"]
        assert "not a loopback address" in fails(2, *client)
        assert "absent.pem" in fails(1, *client, "--allow-anyone")


@pytest.mark.parametrize("server_options", [[], ["--allow-classical"]])
@pytest.mark.parametrize(
    ("offered", "expected"),
    [
        ("X25519MLKEM768,x25519_frodo640aes", "x25519_frodo640aes"),
        ("frodo,X25519MLKEM768", GROUP),
        ("X25519MLKEM768", "X25519MLKEM768"),
    ],
)
def test_a_peer_that_offers_our_groups_gets_one(offered, expected, server_options, start, backend):
    server = start("server", backend, *server_options)
    assert_works(start("client", server, "--group", offered, "--allow-classical"), backend)
    assert server.log().endswith(f"group {expected}\n")


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_allow_classical_admits_a_classical_client_and_says_so(version, start, keys, backend):
    server = start("server", backend, "--allow-classical")
    context = classical_context(keys, version)
    with context.wrap_socket(connect(server), server_hostname="localhost") as application:
        application.sendall(b"hello")
        assert backend.accept().recv(5) == b"hello"
    assert "group secp256r1 (not quantum-secure)" in server.log()


def test_group_narrows_the_policy(start, backend):
    server = start("server", backend, "--group", "frodo")
    client = start("client", server, "--group", "X25519MLKEM768")
    assert_refused(client)
    for end in (client, server):
        await_log(end, "no post-quantum group in common")
    backend.assert_untouched()
