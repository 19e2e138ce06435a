"""Handshakes in memory, which show what a context really accepts."""

import contextlib
import ssl
from collections.abc import Iterator

from . import _libssl

# With a retried hello, each end has finished by its third turn.
TURNS = 3


def failure(context: ssl.SSLContext, peer_groups: str) -> ssl.SSLError | None:
    """Why the context's handshake with a peer that has only these groups failed, if it did."""
    is_client = context.protocol == ssl.PROTOCOL_TLS_CLIENT
    peer = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_client else ssl.PROTOCOL_TLS_CLIENT)
    _libssl.set_groups(peer, peer_groups)
    client, server = (context, peer) if is_client else (peer, context)
    try:
        with trusting_anyone(client):
            shake_hands(client, server)
    except ssl.SSLError as error:
        return error
    return None


@contextlib.contextmanager
def trusting_anyone(client: ssl.SSLContext) -> Iterator[None]:
    before = client.verify_mode, client.check_hostname
    client.check_hostname, client.verify_mode = False, ssl.CERT_NONE
    try:
        yield
    finally:
        client.verify_mode, client.check_hostname = before


def shake_hands(client: ssl.SSLContext, server: ssl.SSLContext) -> None:
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    client_end = client.wrap_bio(to_client, to_server, server_hostname="localhost")
    server_end = server.wrap_bio(to_server, to_client, server_side=True)

    # A connection that changes context takes the new one's certificate, and keeps its groups and
    # versions. So the server's own context is left without a certificate, for the caller to load.
    lender = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _libssl.use_throwaway_certificate(lender)
    server_end.context = lender

    for end in [client_end, server_end] * (TURNS - 1):
        with contextlib.suppress(ssl.SSLWantReadError):
            end.do_handshake()
    client_end.do_handshake()
    server_end.do_handshake()
