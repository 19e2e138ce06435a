"""What the `ssl` module cannot ask of OpenSSL, asked of the interpreter's own copy by ctypes."""

import _ssl
import ctypes
import functools
import os
import ssl
import sys
from ctypes import c_char_p, c_int, c_long, c_ulong, c_void_p

from . import _native

SSL_CTRL_SET_GROUPS_LIST = 92
EVP_PKEY_EC = 408

# The result, then the arguments.
SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "ERR_clear_error": (None, []),
    "OpenSSL_version_num": (c_ulong, []),
    "OSSL_PROVIDER_try_load": (c_void_p, [c_void_p, c_char_p, c_int]),
    "SSL_CTX_ctrl": (c_long, [c_void_p, c_int, c_long, c_char_p]),
    "SSL_CTX_use_certificate_ASN1": (c_int, [c_void_p, c_int, c_char_p]),
    "SSL_CTX_use_PrivateKey_ASN1": (c_int, [c_int, c_void_p, c_char_p, c_long]),
}


def unavailable(cause: str) -> Exception:
    return _native.TLSUnavailableError(
        f"this Python, with {ssl.OPENSSL_VERSION}, cannot use ringless for TLS: {cause}. Use a "
        "CPython that links to a shared OpenSSL 3.0 or later, as Debian's and conda-forge's do, "
        "or connect through `ringless tunnel`"
    )


@functools.cache
def library() -> ctypes.CDLL:
    """The interpreter's OpenSSL, with the provider loaded. Loading changes no context's groups."""
    if sys.implementation.name != "cpython":
        raise unavailable("it is not CPython")
    if not ssl.OPENSSL_VERSION.startswith("OpenSSL") or ssl.OPENSSL_VERSION_INFO < (3,):
        raise unavailable("that library has no providers")
    # A search from the module's handle reaches the libraries that it links to, and no other copy.
    openssl = ctypes.CDLL(getattr(_ssl, "__file__", None))
    try:
        for name, (result, arguments) in SIGNATURES.items():
            function = getattr(openssl, name)
            function.restype, function.argtypes = result, arguments
    except AttributeError:
        raise unavailable("OpenSSL is built into it, and hidden") from None
    if openssl.OpenSSL_version_num() != ssl.OPENSSL_VERSION_NUMBER:
        raise unavailable("another OpenSSL hides the one that it uses")
    # The extension module is also a provider. The last argument keeps OpenSSL's default one.
    if not openssl.OSSL_PROVIDER_try_load(None, os.fsencode(os.path.abspath(_native.__file__)), 1):
        openssl.ERR_clear_error()
        raise unavailable("OpenSSL would not load the provider")
    return openssl


def pointer(context: ssl.SSLContext) -> c_void_p:
    """Its `SSL_CTX`, which CPython keeps straight after the object's header."""
    return c_void_p.from_address(id(context) + object.__basicsize__)


def check(status: int, failure: str) -> None:
    if status != 1:
        # The `ssl` module would report what is left in the queue as the cause of its next error.
        library().ERR_clear_error()
        raise unavailable(failure)


def set_groups(context: ssl.SSLContext, groups: str) -> None:
    """Takes a list in OpenSSL's syntax. The context must have been made after `library()`."""
    status = library().SSL_CTX_ctrl(pointer(context), SSL_CTRL_SET_GROUPS_LIST, 0, groups.encode())
    check(status, f"OpenSSL refused the groups {groups}")


def use_throwaway_certificate(context: ssl.SSLContext) -> None:
    """Gives it a new self-signed certificate. `load_cert_chain` would need a file."""
    certificate, key = _native._throwaway_certificate()
    openssl, raw = library(), pointer(context)
    failure = "OpenSSL refused a P-256 certificate"
    check(openssl.SSL_CTX_use_certificate_ASN1(raw, len(certificate), certificate), failure)
    check(openssl.SSL_CTX_use_PrivateKey_ASN1(EVP_PKEY_EC, raw, key, len(key)), failure)
