"""The programs under test, run on bytes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from support import commands
from support.paths import RINGLESS, OpenSsl

HYBRID, PLAIN = "FrodoKEM-976-AES+P-384", "FrodoKEM-976-AES"
FORMATS = ["stream", "cms"]
CHUNK = 16 << 10

attempt = partial(commands.attempt, text=False)
run = partial(commands.run, text=False)
ringless = partial(run, RINGLESS)


def refusal(*arguments, status=1, **options):
    """The message of a run that must fail and print nothing."""
    result = attempt(RINGLESS, *arguments, **options)
    assert (result.returncode, result.stdout or b"") == (status, b""), result.stderr.decode()
    return result.stderr.decode()


def openssl(version, command, *arguments):
    """A command of that version, with the provider loaded."""
    return run(*commands.under(), OpenSsl(version).command, command, *arguments)


def flipped(file, at):
    changed = bytearray(file)
    changed[at] ^= 1
    return bytes(changed)


def everything():
    """The files in the working directory, and what each holds."""
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@dataclass(frozen=True)
class Person:
    key: Path
    pub: Path

    def encrypt(self, data, format="stream"):
        return ringless("encrypt", "-r", self.pub, "--format", format, input=data)

    def decrypt(self, data, *options):
        return ringless("decrypt", "-k", self.key, *options, input=data)

    def certificate(self):
        path = self.pub.with_suffix(".crt")
        return path if path.exists() else self.certify(path, "-subj", f"/CN={path.stem}")

    def certify(self, path, *options):
        """Issued by a throwaway authority, since a KEM's key cannot sign."""
        authority = self.pub.with_suffix(".ca")
        openssl("3.6", "genpkey", "-algorithm", "ED25519", "-out", authority)
        keys = ["-key", authority, "-force_pubkey", self.pub]
        openssl("3.6", "x509", "-new", *options, *keys, "-out", path)
        return path
