"""Real programs through the tunnel, and other programs as its ends."""

import os
import sys
from pathlib import Path

import proxies
import pytest
from proxies import GROUP
from servers import free_port, listening
from streams import assert_works, await_log, connect, read, run


def test_psql_to_postgresql(start, postgres):
    client = start("client", start("server", postgres))
    query = "select current_setting('server_version'), generate_series(1, 100000)"
    rows = run("psql", "-XAt", "-h", "127.0.0.1", "-p", client.port, "-U", "postgres", "-c", query)
    assert rows.startswith("15.")
    assert [int(row.split("|")[1]) for row in rows.splitlines()] == list(range(1, 100001))
    assert f'peer "localhost", group {GROUP}' in client.log()


def test_redis_cli_to_redis(start, tmp_path):
    port, value = free_port(), os.urandom(500_000).hex()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with listening([*command, "--dir", tmp_path], port, tmp_path) as redis:
        cli = ["redis-cli", "-p", start("client", start("server", redis)).port]
        assert run(*cli, "-x", "set", "key", input=value) == "OK\n"
        assert run(*cli, "get", "key") == value + "\n"


def test_java_http_client(start, tmp_path):
    port, page = free_port(), os.urandom(500_000).hex()
    (tmp_path / "page.txt").write_text(page)
    command = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", tmp_path, str(port)]
    with listening(command, port, tmp_path) as web:
        url = f"http://127.0.0.1:{start('client', start('server', web)).port}/page.txt"
        assert run("java", Path(__file__).with_name("Fetch.java"), url) == page


OTHERS = [proxies.nginx, proxies.stunnel, proxies.haproxy]


@pytest.mark.parametrize("other", OTHERS)
def test_our_client_to_another_server(other, start, keys, backend, tmp_path):
    with other("server", tmp_path, keys, backend.port) as server:
        client = start("client", server)
        assert_works(client, backend, 3_000_000)
    assert f'peer "localhost", group {GROUP}' in client.log()


@pytest.mark.parametrize("other", OTHERS)
def test_another_client_to_our_server(other, server, keys, backend, tmp_path):
    with other("client", tmp_path, keys, server.port) as client, connect(client) as application:
        data = os.urandom(50_000)
        application.sendall(data)
        # The probe that waited for it to listen may have come through first, with no data.
        while not (received := read_or_nothing(service := backend.accept(), len(data))):
            service.close()
        assert received == data
        service.sendall(data[::-1])
        assert read(application, len(data)) == data[::-1]
    await_log(server, f'peer "client", group {GROUP}')


def read_or_nothing(stream, length):
    try:
        return read(stream, length)
    except ConnectionResetError:
        return b""
