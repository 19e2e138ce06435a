"""Reloading and stopping."""

import os
import signal

import pytest
from proxies import files, make_keys
from streams import (
    PATIENCE,
    assert_carries,
    assert_refused,
    assert_reset,
    assert_works,
    await_log,
    connect,
    join,
    run,
)


def reload(end, outcome="reloaded"):
    before = end.log().count(outcome)
    end.process.send_signal(signal.SIGHUP)
    await_log(end, outcome, times=before + 1)


def test_a_reload_takes_the_new_files_and_keeps_open_connections(client, server, keys, backend):
    established = join(client, backend)
    make_keys(keys)
    reload(server)
    assert_refused(client)
    reload(client)
    assert_works(client, backend)
    assert_carries(*established)


@pytest.mark.parametrize("role", ["server", "client"])
def test_a_reload_keeps_the_old_files_if_the_new_are_bad(
    role, client, server, keys, company, backend
):
    end = {"server": server, "client": client}[role]
    other = {"server": "client", "client": "server"}[role]
    cert, key = keys / f"{role}.pem", keys / f"{role}.key"
    _, expired, _, its_key = company.issue("expired", "localhost", days=-1)
    good = {path: path.read_bytes() for path in keys.iterdir()}
    others_cert, others_key = good[keys / f"{other}.pem"], good[keys / f"{other}.key"]
    for changes, cause in [
        ({cert: good[cert][:300]}, cert.name),
        ({key: b""}, key.name),
        ({keys / "ca.pem": b""}, "ca.pem"),
        ({key: others_key}, "does not match"),
        ({cert: others_cert, key: others_key}, "key usage"),
        ({cert: expired.read_bytes(), key: its_key.read_bytes()}, "expired"),
    ]:
        for path, content in (good | changes).items():
            path.write_bytes(content)
        reload(end, "kept the old certificates")
        assert cause in end.log().rpartition("kept the old")[2]
        assert_works(client, backend)


@pytest.mark.parametrize("role", ["server", "client"])
def test_a_reload_does_not_wait_for_a_named_pipe(role, client, server, keys, backend):
    end, key = {"server": server, "client": client}[role], keys / f"{role}.key"
    key.unlink()
    os.mkfifo(key)
    reload(end, "not an ordinary file")
    assert_works(client, backend)


def test_an_encrypted_key_and_its_passphrase_are_read_again(start, keys, backend, tmp_path):
    passphrase, plain = tmp_path / "passphrase", (keys / "server.key").rename(tmp_path / "plain")

    def encrypt(words):
        passphrase.write_text(words + "\n")
        output = ["-out", keys / "server.key", "-passout", f"file:{passphrase}"]
        run("openssl", "pkcs8", "-topk8", "-in", plain, *output)

    encrypt("first words")
    server = start(
        "server", backend, using=[*files(keys, "server"), "--passphrase-file", passphrase]
    )
    encrypt("other words")
    reload(server)
    assert_works(start("client", server), backend)


def test_a_passphrase_from_a_pipe_is_remembered_for_a_reload(start, keys, backend):
    plain = (keys / "server.key").rename(keys / "plain")
    output = ["-out", keys / "server.key", "-passout", "pass:words"]
    run("openssl", "pkcs8", "-topk8", "-in", plain, *output)
    launcher = ["bash", "-c", 'exec "$@" --passphrase-file <(echo words)', "bash"]
    server = start("server", backend, launcher=launcher)
    reload(server)
    assert_works(start("client", server), backend)


@pytest.mark.parametrize("role", ["server", "client"])
def test_sigterm_drains(role, start, backend):
    server = start("server", backend, "--drain-timeout", "600")
    client = start("client", server, "--drain-timeout", "600")
    end = {"server": server, "client": client}[role]
    application, service = join(client, backend)
    end.process.terminate()
    await_log(end, "stopping")
    with pytest.raises(ConnectionRefusedError):
        connect(end)
    with application, service:
        assert_carries(application, service, 3_000_000)
    assert end.process.wait(PATIENCE) == 0
    assert "cut" not in client.log() + server.log()


@pytest.mark.parametrize(("timeout", "is_impatient"), [("0.1", False), ("600", True)])
def test_a_drain_that_ends_early_resets_what_is_left(timeout, is_impatient, start, backend):
    server = start("server", backend, "--drain-timeout", timeout)
    pair = join(start("client", server), backend)
    server.process.terminate()
    if is_impatient:
        await_log(server, "stopping")
        server.process.send_signal(signal.SIGINT)
    assert server.process.wait(PATIENCE) == 0
    for stream in pair:
        assert_reset(stream)
