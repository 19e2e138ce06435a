"""The programs under test, and ways to run them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
RINGLESS = RELEASE / "ringless"
HYBRID, PLAIN = "FrodoKEM-976-AES+P-384", "FrodoKEM-976-AES"


def attempt(*command, input=b"", **options):
    options = {"stdout": subprocess.PIPE, "timeout": 600} | options
    if "stdin" not in options:
        options["input"] = input
    # A session of its own has no terminal on which to ask for a passphrase.
    return subprocess.run(command, stderr=subprocess.PIPE, start_new_session=True, **options)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def ringless(*arguments, **options):
    return run(RINGLESS, *arguments, **options)


def refusal(*arguments, status=1, **options):
    """The message of a run that must fail and print nothing."""
    result = attempt(RINGLESS, *arguments, **options)
    assert (result.returncode, result.stdout or b"") == (status, b""), result.stderr.decode()
    return result.stderr.decode()


def openssl_prefix(version):
    return Path(os.environ["RINGLESS_TOOLS"]) / f"openssl-{version}"


def openssl(version, command, *arguments):
    """A command of that version, with the provider loaded."""
    program = openssl_prefix(version) / "bin/openssl"
    return ringless("exec", "--", program, command, *arguments)


@dataclass(frozen=True)
class Person:
    key: Path
    pub: Path

    def encrypt(self, data):
        return ringless("encrypt", "-r", self.pub, input=data)

    def decrypt(self, data, *options):
        return ringless("decrypt", "-k", self.key, *options, input=data)

    def certificate(self):
        """Issued by a throwaway authority, since a KEM's key cannot sign."""
        path, authority = self.pub.with_suffix(".crt"), self.pub.with_suffix(".ca")
        if not path.exists():
            openssl("3.6", "genpkey", "-algorithm", "ED25519", "-out", authority)
            keys = ["-key", authority, "-force_pubkey", self.pub]
            openssl("3.6", "x509", "-new", "-subj", f"/CN={path.stem}", *keys, "-out", path)
        return path
