"""Asks our verifier and OpenSSL's about the same files."""

from support.commands import attempt, run
from support.paths import RELEASE, SYSTEM

SIDES = ["client", "server"]


def ours(chain, *arguments, **environment):
    """The state of a chain in one file. See crates/ringless-pki/examples/verify.rs."""
    return run(RELEASE / "examples/verify", chain, *arguments, **environment).split()[0]


def as_side(side):
    return ["server"] if side == "server" else []


def openssl_accepts(chain, side, *options, openssl=SYSTEM, **environment):
    policy = ["-auth_level", 2, "-partial_chain", "-purpose", f"ssl{side}"]
    command = [openssl.command, "verify", *policy, "-untrusted", chain, *options, chain]
    result = attempt(*command, **environment)
    # Any other end is a mistake in the test, and must not pass for a refusal.
    assert result.returncode == 0 or "verification failed" in result.stderr, result.stderr
    return result.returncode == 0


def trusting(file):
    return ["-trusted", file]
