"""`--status`, and the log."""

import re
import subprocess
import time
from contextlib import ExitStack
from types import SimpleNamespace

from proxies import GROUP, files, identity
from streams import (
    PATIENCE,
    STATUS,
    Backend,
    assert_carries,
    assert_refused,
    assert_works,
    await_log,
    connect,
    fetch,
    join,
    metric,
    read,
    read_to_end,
    reload,
    reset,
    status_port,
)
from support.paths import RINGLESS
from support.servers import started, wait_until


def test_metrics(start, keys, peers, enrol, backend):
    ann = enrol("ann", "--days", "100")
    (peers / "ann.pem").rename(peers / 'a"n\\n\n.pem')
    server = start("server", backend, *STATUS, "--peers", peers)
    client = start("client", server, "--spare", "0", using=ann)
    application, service = join(client, backend)
    application.sendall(bytes(700))
    service.sendall(bytes(20))
    assert (len(read(service, 700)), len(read(application, 20))) == (700, 20)
    assert_refused(start("client", server, "--spare", "0", using=["--ca", keys / "ca.pem"]))
    await_log(server, "failed")
    reload(server)
    (keys / "server.key").write_text("")
    reload(server, "kept the old")

    listen = f"127.0.0.1:{server.port}"
    assert metric(server, "connections_total", listen=listen, result="connected", group=GROUP) == 1
    assert metric(server, "connections_total", result="refused") == 1
    assert [metric(server, "bytes_total", direction=it) for it in ["received", "sent"]] == [700, 20]
    assert metric(server, "open_connections") == 1
    assert metric(server, "handshake_seconds_bucket", le="+Inf") == 1
    assert metric(server, "handshake_seconds_count") == 1
    assert metric(server, "handshake_seconds_sum") > 0
    assert [metric(server, "reloads_total", result=it) for it in ["ok", "failed"]] == [1, 1]
    for labels, days in [
        ({"kind": "own"}, 3650),
        ({"kind": "ca"}, 3650),
        ({"name": 'a"n\\n\n'}, 100),
    ]:
        left = metric(server, "expiry_timestamp_seconds", **labels) - time.time()
        assert round(left / 86400) == days
    reset(service)
    wait_until(lambda: metric(server, "endings_total", how="cut_plain") == 1)


def test_ready_follows_the_next_hop(start, backend):
    server = start("server", backend, *STATUS, "--drain-timeout", "600")
    client = start("client", server, *STATUS)
    _established = join(client, backend)
    assert fetch(server, "/ready") == fetch(client, "/ready") == (200, "ready\n")
    assert read_to_end(backend.accept()) == b""
    backend.socket.close()
    status, body = fetch(server, "/ready")
    assert status == 503 and "cannot connect" in body
    _again = Backend(backend.port)
    assert fetch(server, "/ready")[0] == 200
    server.process.terminate()
    await_log(server, "stopping")
    assert fetch(server, "/ready")[0] == fetch(client, "/ready")[0] == 503


def test_expiry_is_announced_and_then_it_is_not_ready(start, pki, backend):
    key = pki.make().key
    end = time.strftime("%Y%m%d%H%M%SZ", time.gmtime(time.time() + 6))
    own = pki.make(key=key, dates=("20200101000000Z", end))
    server = start("server", backend, *STATUS, "--allow-anyone", using=own.options)
    await_log(server, 'warning: our certificate "CN=localhost" expires at')
    await_log(server, 'warning: our certificate "CN=localhost" expired at')
    status, body = fetch(server, "/ready")
    assert status == 503 and "expired" in body
    assert server.log().count("warning: our") == 2


def test_idle_and_bad_requests_shut_no_health_check_out(start, backend):
    server = start("server", backend, *STATUS)
    status = SimpleNamespace(port=status_port(server))
    with ExitStack() as held:
        for _ in range(100):
            held.enter_context(connect(status))
        assert fetch(server, "/ready?full")[0] == 200
    assert fetch(server, "/")[0] == 404
    with connect(status) as stream:
        stream.sendall(b"\x16\x03\x01")
        assert read(stream, 12) == b"HTTP/1.1 400"


def test_a_connection_that_sends_nothing_is_only_counted(start, backend):
    server = start("server", backend, *STATUS, "--handshake-timeout", "0.5")
    connect(server).close()
    reset(connect(server))
    with connect(server):
        wait_until(lambda: metric(server, "connections_total", result="empty") == 3)
    reload(server)
    assert "failed" not in server.log()


def test_a_log_that_nobody_reads_holds_nothing_up(start, keys, backend, tmp_path):
    addresses = ["--listen", "127.0.0.1:0", "--to", f"localhost:{backend.port}", *STATUS]
    command = [RINGLESS, "tunnel", "server", *addresses, *files(keys, "server")]
    with started(command, tmp_path, stderr=subprocess.PIPE) as server:
        said = b""
        while b"listening on" not in said:
            said += server.process.stderr.readline()
        status, server.port = map(int, re.findall(rb"on 127.0.0.1:(\d+)", said))
        client = start("client", server)
        established = join(client, backend)
        for _ in range(40):
            for _ in range(500):
                with connect(server) as stranger:
                    stranger.sendall(b"GET / HTTP/1.0\r\n\r\n")
            if metric(server, "log_lines_dropped_total", status):
                break
        assert metric(server, "log_lines_dropped_total", status) > 0
        assert_works(client, backend)
        with established[0], established[1]:
            assert_carries(*established)
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0


def test_a_peers_name_cannot_forge_a_line(start, keys, peers, enrol, backend):
    ann = enrol("ann")
    (peers / "ann.pem").rename(peers / "ann\nforged.pem")
    (peers / "bad\nforged.pem").write_text("")
    server = start("server", backend, "--peers", peers, using=identity(keys, "server"))
    assert_works(start("client", server, using=ann), backend)
    await_log(server, "forged", times=2)
    assert "\nforged" not in server.log()
