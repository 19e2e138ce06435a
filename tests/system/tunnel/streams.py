"""The two programs that a tunnel joins, played by the test with plain sockets."""

import os
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import RINGLESS, wait_until

# Only a hung test waits this long.
PATIENCE = 120


class Backend:
    """A listening socket. Connections wait in its queue until the test takes them."""

    def __init__(self, port=0):
        self.socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self.port = self.socket.getsockname()[1]

    def accept(self):
        self.socket.settimeout(PATIENCE)
        accepted = self.socket.accept()[0]
        accepted.settimeout(PATIENCE)
        return accepted

    def assert_untouched(self):
        self.socket.setblocking(False)
        with pytest.raises(BlockingIOError):
            self.socket.accept()


def connect(end):
    return socket.create_connection(("127.0.0.1", end.port), PATIENCE)


def join(end, backend):
    """The application's socket and the service's, for one connection."""
    return connect(end), backend.accept()


def read(stream, length):
    data = bytearray()
    while len(data) < length and (part := stream.recv(min(length - len(data), 1 << 20))):
        data += part
    return bytes(data)


def read_to_end(stream):
    return read(stream, 1 << 40)


def assert_carries(one, other, length=1000):
    """Random bytes go each way at once, and arrive the same."""
    there, back = os.urandom(length), os.urandom(length)
    with ThreadPoolExecutor(4) as pool:
        pool.submit(one.sendall, there)
        pool.submit(other.sendall, back)
        received = [pool.submit(read, stream, length) for stream in (other, one)]
        assert [it.result() for it in received] == [there, back]


def assert_works(end, backend, length=1000):
    application, service = join(end, backend)
    with application, service:
        assert_carries(application, service, length)


def assert_reset(stream):
    with pytest.raises(ConnectionResetError):
        stream.recv(1)


def assert_refused(end):
    """The reset may come so soon that `connect` reports it."""
    with pytest.raises(ConnectionResetError), connect(end) as application:
        application.sendall(b"let me in")
        application.recv(1)


def reset(stream):
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    stream.close()


def await_log(end, text, times=1):
    try:
        wait_until(lambda: end.log().count(text) >= times)
    except TimeoutError:
        pytest.fail(f"{text!r} is not in the log:\n{end.log()}")


def attempt(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, **options)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def fails(status, *arguments):
    """What `ringless tunnel` says when it exits with this status."""
    result = attempt(RINGLESS, "tunnel", *arguments, stdin=subprocess.DEVNULL)
    assert result.returncode == status, result.stderr
    return result.stderr
