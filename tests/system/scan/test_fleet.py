"""Verdicts, names with many addresses, lists of hosts, and the forms of output."""

import contextlib
import os
import pty
import subprocess
import threading

import mocks
import pytest
import services as serve
from programs import RINGLESS, at, attempt, cause, handshake, scan
from prometheus_client.parser import text_string_to_metric_families


@pytest.mark.parametrize(
    ("groups", "verdicts"),
    [
        (
            "p384_frodo976aes:x25519_frodo640aes",
            {"": "clean", "--only": "clean", "--group iso": "clean"}
            | {"--group iso --only": "outside_policy", "--group X25519MLKEM768": "no_policy_group"},
        ),
        (
            "p384_frodo976aes:P-521",
            {"": "classical", "--allow-classical": "classical_allowed"}
            | {"--allow-classical --only": "classical_allowed"},
        ),
        ("P-521", {"": "classical", "--allow-classical": "no_policy_group"}),
        ("frodo976aes", {"": "no_policy_group", "--group frodo976aes --only": "clean"}),
        ("x25519_frodo640aes:x25519_bcns", {"": "weak", "--group frodo,x25519_bcns": "clean"}),
    ],
)
def test_verdicts(groups, verdicts, folder, identity):
    with serve.s_server(folder, identity(), f"-tls1_3 -groups {groups}") as port:
        for options, verdict in verdicts.items():
            record = scan(at(port), *options.split())
            assert record["verdict"] == verdict, options
            assert record["ok"] == (verdict in ["clean", "classical_allowed"])


def test_the_numbers_of_old_oqs_providers_are_named():
    def answer(connection):
        hello = connection.recv(65536)
        body = b"\x03\x03" + bytes(32) + bytes.fromhex("00 1301 00 000c 002b00020304 003300022f02")
        retry = b"\x16\x03\x03\x00\x38\x02\x00\x00\x34" + body
        connection.sendall(retry if b"\x2f\x02" in hello else b"\x15\x03\x03\x00\x02\x02\x46")

    with mocks.mock(answer) as port:
        record = scan(at(port))
    assert [it["group"] for it in record["accepted"]] == ["oqs0.7/p384_frodo976aes"]
    assert record["verdict"] == "no_policy_group"


def test_every_address_of_a_name_is_scanned(folder, identity, root, closed):
    hosts, port = folder / "hosts", int(closed.rpartition(":")[2])
    hosts.write_text("".join(f"127.0.0.{last} service.test\n" for last in (1, 2, 3)))
    env = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(hosts)}

    def verdicts():
        record = scan(f"service.test:{port}", env=env)
        each = sorted((it["address"], it["verdict"]) for it in record["addresses"])
        return record["verdict"], [verdict for _, verdict in each]

    assert scan(closed)["verdict"] == "not_listening"
    with serve.s_server(folder, identity(), host="127.0.0.2", port=port):
        with serve.s_server(folder, identity(), host="127.0.0.3", port=port):
            assert verdicts() == ("clean", ["not_listening", "clean", "clean"])
            assert handshake(f"service.test:{port}", "--ca", root.cert, env=env)["ok"]
        with serve.s_server(folder, identity(), "-tls1_2", host="127.0.0.3", port=port):
            assert verdicts() == ("classical", ["not_listening", "clean", "classical"])


@pytest.fixture
def fleet(folder, identity, closed):
    """A list with a clean server last, after one of each kind of trouble."""
    with (
        serve.s_server(folder, identity()) as clean,
        serve.s_server(folder, identity("rsa"), "-groups X25519") as classical,
        mocks.mock(mocks.says(b"SSH-2.0-x\r\n")) as other,
    ):
        lines = [
            "# servers",
            'not "an" address',
            "nowhere.invalid",
            closed,
            at(other),
            at(classical),
        ]
        yield [*lines, "", at(clean), f"https://{at(clean)}/again"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_bad_host_stops_no_other(encoding, fleet, folder, root, closed):
    (folder / "hosts").write_bytes("\r\n".join(fleet).encode(encoding))
    options = ["--hosts", folder / "hosts", "--ca", root.cert]
    scanned, single = scan(*options), handshake(*options)
    troubles = ["bad_address", "unresolved", "not_listening", "not_tls"]
    assert [cause(it) for it in scanned] == [*troubles, None, None]
    assert [cause(it) for it in single] == [*troubles, "refused", None]
    assert [it["verdict"] for it in scanned[-2:]] == ["classical", "clean"]
    assert [it["server"] for it in scanned[:3]] == ["line 2", "nowhere.invalid:443", closed]


def test_the_table_and_the_metrics(fleet, root):
    def printed(*options):
        command = [RINGLESS, "handshake", "--hosts", "-", "--ca", root.cert, *options]
        result = attempt(*command, input="\n".join(fleet))
        assert result.returncode == 1 and "1 of 6 servers" in result.stderr
        return result.stdout

    def metrics(*options):
        families = list(text_string_to_metric_families(printed("--prometheus", *options)))
        found = {family.name: family.samples for family in families}
        series = [(it.name, *it.labels.items()) for samples in found.values() for it in samples]
        assert len(found) == len(families) and len(series) == len(set(series))
        return found

    heading, *rows = printed("--scan").splitlines()
    assert heading.split()[:3] == ["Server", "Address", "Verdict"] and len(rows) == 6
    assert "X25519; TLS 1.2: ECDHE_RSA, RSA" in rows[4]
    assert rows[5].split()[2:] == ["clean", "p384_frodo976aes", "verified"]
    assert printed().splitlines()[6].split()[1:3] == ["ok", "p384_frodo976aes"]

    scanned, single = metrics("--scan"), metrics()
    for passes in [scanned["ringless_scan_pass"], single["ringless_handshake_success"]]:
        assert [it.value for it in passes] == [0, 0, 0, 0, 0, 1]
    groups = {
        (it.labels["group"], it.labels["post_quantum"]) for it in scanned["ringless_scan_group"]
    }
    assert groups == {("X25519", "false"), ("p384_frodo976aes", "true")}


def test_the_number_of_connections_is_bounded_and_reached(root):
    """Each connection is held until three are open, so that fewer would never finish."""
    three, lock, open_now, most = threading.Barrier(3), threading.Lock(), set(), set()

    def answer(connection):
        with lock:
            open_now.add(connection)
            most.add(len(open_now))
        three.wait(60)
        open_now.remove(connection)
        mocks.says(b"not TLS")(connection)

    with contextlib.ExitStack() as stack:
        addresses = [at(stack.enter_context(mocks.mock(answer))) for _ in range(12)]
        records = scan(*addresses, "--concurrency", 3)
    assert [(it["server"], cause(it)) for it in records] == [(it, "not_tls") for it in addresses]
    assert max(most) == 3


def test_progress_is_drawn_on_a_terminal(closed):
    screen, terminal = pty.openpty()
    command = [RINGLESS, "handshake", "--scan", closed, f"smtp://{closed}"]
    env = os.environ | {"TERM": "xterm"}
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=env, check=False)
    os.close(terminal)
    assert b"0/2 servers" in os.read(screen, 4096) and b"/2" not in result.stdout
    os.close(screen)
