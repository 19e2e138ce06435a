"""`ringless exec`, and `ringless config openssl`, which writes the same lines."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from servers import RINGLESS, free_port, listening, serve
from tools import (
    CODE_POINTS,
    DEFAULT,
    MODULE,
    NEWER,
    SYSTEM,
    attempt,
    curl,
    fails,
    provider_config,
    python,
    run,
    s_client,
    under,
)
from wire import tap

DOCTOR = [RINGLESS, "doctor"]
AWKWARD = "a b\"c'd$HOME${HOME}#e;f\\g\nh\r\\"


@pytest.fixture
def s_server(identities, tmp_path):
    def start(launcher, openssl, *options):
        port, (cert, key) = free_port(), identities["rsa"]
        files = ["-accept", f"127.0.0.1:{port}", "-cert", cert, "-key", key]
        command = [*launcher, openssl.command, "s_server", "-www", *files, *options]
        return listening(command, port, tmp_path)

    return start


def refused(*command, **options):
    """Why `exec` would not run a program that would otherwise have printed something."""
    result = attempt(*command, **options)
    assert (result.returncode, result.stdout) == (1, "") and "did not run" in result.stderr
    return result.stderr


def test_the_program_takes_the_place_of_the_command():
    script = 'echo $$ "$0" "$@"; cat; exit 42'
    command = [*under(), "sh", "-c", script, "--group", b"\xff", ""]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        output = process.communicate(b"input")[0]
    assert (process.returncode, output) == (42, b"%d --group \xff \ninput" % process.pid)
    for number in [signal.SIGTERM, signal.SIGPIPE]:
        assert attempt(*under(), "sh", "-c", f"kill -{number.value} $$").returncode == -number


@pytest.mark.parametrize("version", ["-tls1_3", "-tls1_2"])
def test_clients_refuse_a_classical_server(s_server, identities, version):
    ca = identities["rsa"][0]
    with s_server([], SYSTEM, version) as server:
        for client in [curl(server.port, ca), python(server.port, ca)]:
            assert "alert" in fails(*under(), *client).lower()
            assert "s_server" in run(*under("--allow-classical"), *client)


def test_python_as_a_server(identities, tmp_path):
    port, (cert, key) = free_port(), identities["ecdsa"]
    script = f"""import http.server as h, ssl
server = h.HTTPServer(("127.0.0.1", {port}), h.SimpleHTTPRequestHandler)
context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
context.load_cert_chain("{cert}", "{key}")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()"""
    with listening([*under(), sys.executable, "-c", script], port, tmp_path), tap(port) as wire:
        run(*under(), *curl(wire.port, cert))
        fails(*curl(wire.port, cert))
        assert wire.groups() == [DEFAULT, None]


@pytest.mark.parametrize("newer", NEWER, ids=lambda it: it.version)
def test_the_list_suits_the_programs_own_openssl(newer, s_server):
    """The `openssl` on the PATH is 3.0, which has neither ML-KEM nor tiers."""
    ml_kem = CODE_POINTS["X25519MLKEM768"]
    for options in [[], ["--allow-classical"]]:
        with s_server(under(*options), newer) as server, tap(server.port) as wire:
            run(*s_client(newer, wire.port))
            run(*under(), *s_client(newer, wire.port))
            undecided = "*X25519MLKEM768:*X25519:p384_frodo976aes"
            run(*under(), *s_client(newer, wire.port, "-groups", undecided))
            seen = [(reply.group, reply.retried) for reply in wire.replies()]
            assert seen == [(ml_kem, False), (DEFAULT, False), (DEFAULT, True)]
    assert "/DEFAULT" in run(RINGLESS, "config", "nginx", "--program", newer.command, *options)
    assert "/DEFAULT" not in run(RINGLESS, "config", "nginx", *options)


def test_a_file_for_one_version_holds_in_a_child_on_another(openssl, tmp_path):
    for author in [SYSTEM, NEWER[-1]]:
        config = tmp_path / "openssl.cnf"
        config.write_text(run(RINGLESS, "config", "openssl", "--program", author.command))
        report = run(*DOCTOR, "--program", openssl.command, OPENSSL_CONF=config)
        assert "p384_frodo976aes" in report and "accepted" not in report


def test_without_its_module_a_configuration_fails_closed(openssl, s_server, tmp_path):
    config = tmp_path / "openssl.cnf"
    text = run(RINGLESS, "config", "openssl", "--program", openssl.command)
    config.write_text(text.replace(MODULE.name, "gone.so"))
    with s_server([], openssl) as server:
        run(*s_client(openssl, server.port))
        fails(*s_client(openssl, server.port), OPENSSL_CONF=config)


def test_the_users_settings_are_kept(openssl, s_server, tmp_path):
    (directory := tmp_path / AWKWARD).mkdir()
    (tmp_path / "included.cnf").write_text("""[my\\ tls]
Ciphersuites = $suite
Groups = X25519
9.curves = P-256
""")
    (config := directory / "mine.cnf").write_text(f"""suite = TLS_CHACHA20_POLY1305_SHA256
openssl_conf = mine
.include {tmp_path}/included.cnf
[mine]
providers = loaded
ssl_conf.x = ssl
alg_section = algorithms
[loaded]
default = on
base = on
[on]
activate = 1
[algorithms]
default_properties = provider!=base
[ssl]
system_default = my tls""")
    before, generated = config.read_text(), tmp_path / "generated.cnf"
    generated.write_text(run(RINGLESS, "config", OPENSSL_CONF=config))
    ways = [(under(), config), (under() + under(), config), ([], generated)]
    with s_server(under("--allow-classical"), SYSTEM) as server, tap(server.port) as wire:
        for launcher, file in ways:
            report = run(*launcher, *s_client(openssl, wire.port), OPENSSL_CONF=file)
            assert "Cipher is TLS_CHACHA20_POLY1305_SHA256" in report
            providers = run(*launcher, openssl.command, "list", "-providers", OPENSSL_CONF=file)
            assert all(f"\n  {name}\n" in providers for name in ["base", "default", "ringless"])
        assert wire.groups() == [DEFAULT] * 3
    assert '"provider!=base,' in generated.read_text() and config.read_text() == before


def test_a_file_as_windows_saves_it(tmp_path):
    text = provider_config(tmp_path / "plain.cnf", tls="Groups = X25519").read_text()
    (config := tmp_path / "saved.cnf").write_text("\ufeff" + text, newline="\r\n")
    assert "p384_frodo976aes" in run(*under(), *DOCTOR, OPENSSL_CONF=config)
    (generated := tmp_path / "new.cnf").write_text(run(RINGLESS, "config", OPENSSL_CONF=config))
    assert "p384_frodo976aes" in run(*DOCTOR, OPENSSL_CONF=generated)


def test_the_systems_own_configuration(monkeypatch):
    monkeypatch.delenv("OPENSSL_CONF")
    assert "p384_frodo976aes" in run(*under(), *DOCTOR)


def test_an_inner_exec_can_allow_classical_again():
    assert "refused" not in run(*under(), *under("--allow-classical"), *DOCTOR)


@pytest.mark.parametrize("lib", ["lib", f"lib/{os.uname().machine}-linux-gnu"])
def test_finds_an_installed_module(lib, tmp_path):
    prefix = tmp_path / AWKWARD
    for directory in ["bin", f"{lib}/ossl-modules"]:
        (prefix / directory).mkdir(parents=True)
    command = shutil.copy(RINGLESS, prefix / "bin")
    assert "cargo build --release --workspace" in refused(command, "exec", "echo", "ran")
    shutil.copy(MODULE, prefix / lib / "ossl-modules/ringless.so")
    (link := tmp_path / "ringless").symlink_to(command)
    assert "p384_frodo976aes" in run(link, "exec", link, "doctor")


def test_the_configuration_outlives_the_command_and_needs_no_home(tmp_path):
    show = [*under(), "printenv", "OPENSSL_CONF"]
    [file] = {run(*show, XDG_STATE_HOME=tmp_path).strip() for _ in range(2)}
    assert list((tmp_path / "ringless").iterdir()) == [Path(file)]
    file = run(*show, XDG_STATE_HOME="/dev/null/none", TMPDIR=tmp_path).strip()
    assert Path(file).parent == tmp_path and "p384_frodo976aes" in run(*DOCTOR, OPENSSL_CONF=file)


def test_the_configuration_is_as_readable_as_the_users_own(tmp_path):
    """Otherwise a program that changes user would fall back to the classical curves."""
    tmp_path.chmod(0o700)
    closed_home = {"HOME": tmp_path, "XDG_STATE_HOME": "", "TMPDIR": "/tmp"}
    show = [*under(), "printenv", "OPENSSL_CONF"]
    [file] = {Path(run(*show, **closed_home).strip()) for _ in range(2)}
    assert file.parent == Path("/tmp") and file.stat().st_mode & 0o777 == 0o644
    (private := tmp_path / "private.cnf").write_text("secret = 1\n")
    file = Path(run(*show, OPENSSL_CONF=private, **closed_home).strip())
    assert file.is_relative_to(tmp_path) and file.stat().st_mode & 0o777 == 0o600


def test_config_does_not_pass_for_the_settings_that_it_overwrites(tmp_path):
    again = ["sh", "-c", '"$0" config openssl > "$OPENSSL_CONF"', under()[0]]
    assert "emptied" in fails(*again, OPENSSL_CONF=tmp_path / "openssl.cnf")


@pytest.mark.parametrize(
    "text",
    [
        "[a]\ncurves = p384_frodo976aes\n[b]\n",
        "curves = X25519:p384_frodo976aes\n[a]\n",
        "curves = p384_frodo976aes\n[a]\ncurves = X25519\n",
    ],
)
def test_refuses_stunnel_if_any_service_is_classical(text, tmp_path):
    (tmp_path / "stunnel.conf").write_text(text)
    assert "every service" in refused(*under(), "stunnel4", tmp_path / "stunnel.conf")


def test_never_runs_without_the_groups(tmp_path):
    echo = ["echo", "ran"]
    (junk := tmp_path / "junk.so").write_text("[not a module, nor a configuration")
    assert "does not load" in refused(*under(), *echo, RINGLESS_PROVIDER=junk)
    assert "cannot read" in refused(*under(), *echo, OPENSSL_CONF=junk)
    assert "OPENSSL_CONF names" in refused(*under(), *echo, OPENSSL_CONF=tmp_path / "none")
    assert "RINGLESS_BACKEND" in refused(*under(), *echo, RINGLESS_BACKEND="none")
    assert "security level" in refused(*under("--group", "bcns"), *echo)
    old = provider_config(tmp_path / "old.cnf", tls="MaxProtocol = TLSv1.2")
    assert "TLS 1.3 is turned off" in refused(*under(), *echo, OPENSSL_CONF=old)


def test_refuses_a_program_on_another_tls_library(tmp_path):
    assert "libgnutls" in refused(*under(), "/usr/bin/wget", "--version")
    (script := tmp_path / "script").write_text("#!/usr/bin/env -S wget --version\n")
    script.chmod(0o755)
    assert "libgnutls" in refused(*under(), script)


def test_refuses_a_program_that_comes_with_openssl_1_1(tmp_path):
    for directory in ["bin", "lib"]:
        (tmp_path / directory).mkdir()
    (tmp_path / "lib/libssl.so.1.1").touch()
    assert "OpenSSL 1.1" in refused(*under(), shutil.copy("/bin/echo", tmp_path / "bin"), "ran")


def test_refuses_stunnel_on_its_own_curves(site, needs):
    def without_curves(text):
        return text.replace("\ncurves", "\n; curves")

    with (
        pytest.raises(RuntimeError, match="ringless config stunnel"),
        serve("stunnel", site, options=needs("stunnel"), edit=without_curves),
    ):
        pass
