"""PostgreSQL's server and libpq: post-quantum or refused, and never plaintext."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from servers import RINGLESS, free_port, listening, wait_until
from tools import AS_A_CHILD, DEFAULT, TOOLS, attempt, fails, refused, run, under
from wire import tap

OLD, NEW = Path("/usr/lib/postgresql/15/bin"), TOOLS / "postgresql-18/bin"
# The server refuses to run as root, and another user may be unable to reach it. This keeps the
# rights to root's files, under another number.
NOT_ROOT = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


def psql(port):
    query = "select ssl from pg_stat_ssl where pid = pg_backend_pid()"
    return [
        OLD / "psql",
        "-XAtw",
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-U",
        "me",
        "-d",
        "postgres",
        "-c",
        query,
    ]


def new_cluster(programs, site, identities):
    """A data directory with a certificate, and the default rules, which allow plaintext."""
    data = site / "data"
    run(*NOT_ROOT, programs / "initdb", "-N", "-U", "me", "--no-locale", data)
    for source, name in zip(identities["ecdsa"], ["server.crt", "server.key"], strict=True):
        shutil.copy(source, data / name)
    append(data, f"ssl = on\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{site}'\n")
    return data


def append(data, lines):
    with open(data / "postgresql.conf", "a") as config:
        config.write(lines)


@contextmanager
def serving(command, site):
    port = free_port()
    with listening([*command, "-p", str(port)], port, site) as server:
        wait_until(lambda: "ready to accept connections" in server.log())
        yield port


def test_libpq_does_not_fall_back_to_plaintext(site, identities):
    data = new_cluster(OLD, site, identities)
    with serving([*NOT_ROOT, OLD / "postgres", "-D", data], site) as port:
        assert run(*psql(port)) == "t\n"
        assert "SSL error" in fails(*under(), *psql(port))
        assert "SSL error" in fails(*under(), *AS_A_CHILD, *psql(port), PGSSLMODE="prefer")
        # Before 16, libpq takes this for a file's name, and its default stays `prefer`.
        assert "root certificate" in fails(*under(), *psql(port), PGSSLROOTCERT="system")
        assert run(*under("--allow-classical"), *psql(port)) == "t\n"
        assert run(*under(), *under("--allow-classical"), *psql(port)) == "t\n"


def test_libpqs_mode_is_raised_and_never_lowered(site):
    show = [*under(), "sh", "-c", "echo ${PGSSLMODE-unset}"]
    for mode in ["disable", "allow", "prefer", "require"]:
        assert run(*show, PGSSLMODE=mode) == "require\n"
    for mode in ["verify-ca", "verify-full"]:
        assert run(*show, PGSSLMODE=mode) == f"{mode}\n"
    assert run(*show, PGSSLROOTCERT="system") == "verify-full\n"
    assert "plaintext" in refused(*under(), "env", "PGSSLMODE=prefer", "psql", "--version")

    run(RINGLESS, "config", "--out", config := site / "ringless.cnf")
    doctor = [RINGLESS, "doctor", "--program", "psql"]
    assert "Set PGSSLMODE" in fails(*doctor, OPENSSL_CONF=config)
    run(*doctor, OPENSSL_CONF=config, PGSSLMODE="require")


@pytest.mark.parametrize("program", ["postgres", "pg_ctl"])
def test_a_server_before_18_is_refused(program):
    commands = [
        ["exec"],
        ["exec", RINGLESS, "doctor", "--program"],
        ["config", "postgresql", "--program"],
    ]
    for command in commands:
        arguments = ["--version"] if command == ["exec"] else []
        reason = fails(RINGLESS, *command, OLD / program, *arguments)
        assert "up to version 17" in reason and "ringless tunnel" in reason


def test_a_script_that_starts_the_server_is_refused():
    for command in [f"{OLD}/postgres -D none", f"{NEW}/pg_ctl -D none start"]:
        assert "plaintext" in refused(*under(), "sh", "-c", command)
    assert "PostgreSQL" in run(*under(), "sh", "-c", f"{OLD}/pg_ctl --version")


def test_postgresql_18(site, identities):
    data, start = new_cluster(NEW, site, identities), [*NOT_ROOT, *under()]
    server = [*start, NEW / "postgres", "-D", data]
    doctor = [*start, RINGLESS, "doctor", "--program", NEW / "postgres"]

    assert "Set PGDATA" in fails(*doctor)
    assert "ringless config postgresql" in fails(*doctor, PGDATA=data)
    assert "ssl_groups" in refused(*start, NEW / "pg_ctl", "-D", data, "start")
    lines = run(RINGLESS, "config", "postgresql", "--program", NEW / "postgres")
    append(data, lines)
    assert "hostssl" in lines and "Change `host` to `hostssl`" in refused(*server)
    rules = data / "pg_hba.conf"
    rules.write_text(rules.read_text().replace("\nhost ", "\nhostssl "))
    assert "replaces our groups" in refused(*server, "-c", "ssl_groups=X25519")
    run(*doctor, "--", "-D", data)

    with serving(server, site) as port, tap(port) as wire:
        assert run(*start, *psql(wire.port)) == "t\n"
        assert wire.groups() == [DEFAULT]
        assert "no encryption" in fails(*psql(port))
    unprotected = attempt(*NOT_ROOT, NEW / "postgres", "-D", data, "-p", free_port())
    assert unprotected.returncode == 1 and "ssl_groups" in unprotected.stderr
