"""Handshakes in memory, which show what a context really accepts."""

import contextlib
import ssl
from collections.abc import Iterator

from . import _libssl

# A handshake with a retried hello ends in the third.
ROUNDS = 3


def failure(context: ssl.SSLContext, peer_groups: str) -> ssl.SSLError | None:
    """Why the context's handshake with a peer that has only these groups failed, if it did."""
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _libssl.use_throwaway_certificate(server)
    with contextlib.ExitStack() as changes:
        if context.protocol == ssl.PROTOCOL_TLS_CLIENT:
            _libssl.set_groups(server, peer_groups)
            client = context
        else:
            _libssl.set_groups(client, peer_groups)
            changes.enter_context(borrowing_certificate(context, server))
            server = context
        changes.enter_context(trusting_anyone(client))
        try:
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


@contextlib.contextmanager
def borrowing_certificate(server: ssl.SSLContext, lender: ssl.SSLContext) -> Iterator[None]:
    """A connection that changes context takes the new one's certificate, and keeps its groups."""
    server.sni_callback = lambda connection, _name, _context: setattr(connection, "context", lender)
    try:
        yield
    finally:
        server.sni_callback = None


def shake_hands(client: ssl.SSLContext, server: ssl.SSLContext) -> None:
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = [
        client.wrap_bio(to_client, to_server, server_hostname="localhost"),
        server.wrap_bio(to_server, to_client, server_side=True),
    ]
    for end in ends * (ROUNDS - 1):
        with contextlib.suppress(ssl.SSLWantReadError):
            end.do_handshake()
    for end in ends:
        end.do_handshake()
