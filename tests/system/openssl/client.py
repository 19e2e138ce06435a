"""client.py PORT CA [CERT KEY]: fetches a page with Python's ssl, then again by resumption."""

import socket
import ssl
import sys


def fetch(
    context: ssl.SSLContext, port: int, session: ssl.SSLSession | None = None
) -> tuple[str, ssl.SSLSession | None]:
    with (
        socket.create_connection(("127.0.0.1", port), timeout=120) as plain,
        context.wrap_socket(plain, server_hostname="localhost", session=session) as secure,
    ):
        secure.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        secure.sendall(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
        return b"".join(iter(lambda: secure.recv(4096), b"")).decode(), secure.session


if __name__ == "__main__":
    port, ca, *identity = sys.argv[1:]
    context = ssl.create_default_context(cafile=ca)
    if identity:
        context.load_cert_chain(identity[0], identity[1])
    _, session = fetch(context, int(port))
    print(fetch(context, int(port), session)[0])
