"""Stock servers and clients, on configurations that `ringless config` wrote."""

import re

import pytest
from support.commands import fails, run, under
from support.paths import RINGLESS, SYSTEM
from support.servers import COMMANDS, free_port, listening, serve, wait_until
from tools import CODE_POINTS, DEFAULT, curl, python, refused, s_client
from wire import tap

PAGE = "Hello from ringless"
each_server = pytest.mark.parametrize("name", COMMANDS)


@each_server
@pytest.mark.parametrize("kind", ["rsa", "ecdsa"])
def test_serves_curl_and_python(name, kind, site, identities, needs):
    cert, key = identities[kind]
    options = ["--cert", cert, "--key", key, *needs(name)]
    with serve(name, site, options=options) as server, tap(server.port) as wire:
        assert PAGE in run(*under(), *curl(wire.port, cert))
        assert PAGE in run(*under(), *python(wire.port, cert))
        seen = [(it.group, it.retried, it.resumed) for it in wire.replies()]
        assert seen == [(DEFAULT, False, False)] * 2 + [(DEFAULT, False, True)]

        # The largest, which also shows that stunnel's 64 KiB stacks are enough.
        for group in ["p521_frodo1344aes", "x448_frodo976shake", "x25519_efrodo640aes"]:
            assert PAGE in run(*under("--group", group), *curl(wire.port, cert))
            assert wire.groups()[-1] == CODE_POINTS[group]

        undecided = curl(wire.port, cert, "--curves", "X25519:p521_frodo1344aes")
        run(*under("--allow-classical"), *undecided)
        retried = wire.replies()[-1]
        assert (retried.group, retried.retried) == (CODE_POINTS["p521_frodo1344aes"], True)

        assert "handshake failure" in fails(*curl(wire.port, cert))
        assert "protocol version" in fails(*curl(wire.port, cert, "--tls-max", "1.2"))


@each_server
def test_client_certificates(name, site, identities, needs):
    cert, key = identities["client"]
    options = ["--client-ca", cert, *needs(name)]
    with serve(name, site, options=options) as server, tap(server.port) as wire:
        assert PAGE in run(*under(), *curl(wire.port, server.cert, "--cert", cert, "--key", key))
        assert PAGE in run(*under(), *python(wire.port, server.cert, cert, key))
        fails(*under(), *curl(wire.port, server.cert))
        stranger = ["--cert", identities["ecdsa"][0], "--key", identities["ecdsa"][1]]
        fails(*under(), *curl(wire.port, server.cert, *stranger))
        assert wire.groups() == [DEFAULT] * 5


@each_server
def test_allow_classical(name, site, needs):
    with serve(name, site, ["--allow-classical"], needs(name)) as server, tap(server.port) as wire:
        run(*under(), *curl(wire.port, server.cert))
        run(*curl(wire.port, server.cert, "--curves", "X25519"))
        assert PAGE in run(*curl(wire.port, server.cert, "--tls-max", "1.2"))
        assert wire.groups() == [DEFAULT, CODE_POINTS["X25519"], None]


@pytest.mark.parametrize("group", ["p256_frodo2016recommended", "x25519_newhope", "p256_bcns"])
def test_the_papers_groups_in_apache(group, site):
    with serve("apache-prefork", site, ["--group", group]) as server, tap(server.port) as wire:
        assert run(*under("--group", group), *curl(wire.port, server.cert)) == PAGE + "\n"
        assert wire.groups() == [CODE_POINTS[group]]


def test_each_openssl_is_a_client_of_nginx(openssl, site):
    with serve("nginx", site) as server, tap(server.port) as wire:
        client = s_client(openssl, wire.port, "-quiet")
        assert PAGE in run(*under(), *client, input="GET / HTTP/1.0\n\n")
        assert wire.groups() == [DEFAULT]


def test_a_server_cannot_turn_tls_1_2_back_on(site, identities):
    """With RSA key transport it would need no group at all."""
    cert, _ = identities["rsa"]

    def edit(text):
        return text.replace("ssl_protocols TLSv1.3", "ssl_protocols TLSv1.2 TLSv1.3")

    with serve("nginx", site, options=["--cert", cert], edit=edit) as server:
        old_client = s_client(SYSTEM, server.port, "-tls1_2", "-cipher", "AES128-GCM-SHA256")
        assert "internal error" in fails(*old_client)
        wait_until(lambda: "TLS 1.2 is not quantum-secure" in server.log())
        assert "0xfe2a" in run(*under(), *curl(server.port, cert))


def test_apache_keeps_the_groups_through_a_graceful_restart(site):
    with serve("apache", site) as server, tap(server.port) as wire:
        wait_until(lambda: "resuming normal operations" in server.log())
        run(*under(), "apache2", "-f", site / "apache.conf", "-k", "graceful")
        wait_until(lambda: server.log().count("resuming normal operations") == 2)
        run(*under(), *curl(wire.port, server.cert))
        assert wire.groups() == [DEFAULT]


def test_apache_is_not_reloaded_without_the_provider(site):
    port, config = free_port(), site / "apache.conf"
    run(RINGLESS, "config", "apache", "--site", site, "--listen", f"127.0.0.1:{port}")
    config.write_text(re.sub("SSLOpenSSLConfCmd.*", "", config.read_text()))
    # Like Apache's own script, it turns a lone command into `-k COMMAND`.
    (apachectl := site / "apachectl").write_text(f"""#!/bin/sh
case $1 in graceful | restart) set -- -k "$1" ;; esac
exec /usr/sbin/apache2 -f {config} "$@"
""")
    apachectl.chmod(0o755)
    apache = ["/usr/sbin/apache2", "-f", config]
    with listening([*apache, "-DFOREGROUND"], port, site) as server:
        wait_until(lambda: "resuming normal operations" in server.log())
        for command in [
            [*apache, "-k", "graceful"],
            [*apache, "-krestart"],
            [apachectl, "graceful"],
        ]:
            assert "would stay classical" in refused(*under(), *command)
        run(*under(), *apache, "-k", "graceful-stop")


AWKWARD = ["a b", 'a"b', "a'b", "a\\b\\", "a#b ;c {d}", "é%s", "a$HOME", "a${HOME}", "a\nb"]
INEXPRESSIBLE = {"nginx": ["$"], "apache": ["${", "\n"], "haproxy": [], "stunnel": ["\n"]}


@pytest.mark.parametrize("name", INEXPRESSIBLE)
def test_paths_stay_text_or_are_refused(name, site, needs):
    impossible = [word for word in AWKWARD if any(part in word for part in INEXPRESSIBLE[name])]
    for word in impossible:
        assert "rename it" in fails(RINGLESS, "config", name, "--site", site / word, *needs(name))
        assert not (site / word).exists()
    directory = site.joinpath(*[word for word in AWKWARD if word not in impossible])
    with serve(name, directory, options=needs(name)) as server, tap(server.port) as wire:
        assert PAGE in run(*under(), *curl(wire.port, server.cert))
        assert wire.groups() == [DEFAULT]


@pytest.mark.parametrize("name", INEXPRESSIBLE)
def test_the_lines_to_paste_are_those_of_a_site(name, site, needs):
    def settings(text):
        return {line.strip() for line in text.splitlines() if not line.startswith("#")}

    lines = run(RINGLESS, "config", name)
    config = run(RINGLESS, "config", name, "--site", site, *needs(name)).strip()
    assert "p384_frodo976aes" in lines and "# Post-quantum only" in lines
    assert settings(lines) < settings((site / config).read_text())
    assert "# Classical allowed" in run(RINGLESS, "config", name, "--allow-classical")


def test_a_site_loses_nothing(site):
    make = [RINGLESS, "config", "nginx", "--site", site]
    run(*make)
    key = (site / "cert.pem.key").read_text()
    assert (site / "cert.pem.key").stat().st_mode & 0o077 == 0
    run(*make)
    (site / "nginx.conf").write_text("mine")
    assert "--force" in fails(*make)
    assert (site / "nginx.conf").read_text() == "mine"
    run(*make, "--force")
    assert (site / "cert.pem.key").read_text() == key


def test_a_site_needs_the_files_that_it_names(site):
    config = [RINGLESS, "config", "nginx", "--site", site / "new"]
    assert "there is no file" in fails(*config, "--cert", site / "missing.pem")
    assert not (site / "new").exists()


@pytest.mark.parametrize("asks", [False, True])
def test_handshake_says_when_a_client_certificate_is_wanted(asks, site, identities):
    options = ["--client-ca", identities["client"][0]] if asks else []
    with serve("nginx", site, options=options) as server:
        report = run(RINGLESS, "handshake", f"127.0.0.1:{server.port}", "--ca", server.cert)
    assert ("client certificate" in report) == asks
