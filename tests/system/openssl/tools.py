"""The programs under test, and ways to run them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from servers import RELEASE, RINGLESS

HERE = Path(__file__).parent
MODULE = RELEASE / "libringless_provider.so"
CODE_POINTS = {
    "X25519": 0x001D,
    "X25519MLKEM768": 0x11EC,
    "x25519_efrodo640aes": 0xFE02,
    "x25519_efrodo640shake": 0xFE05,
    "x25519_frodo640aes": 0xFE25,
    "p384_frodo976aes": 0xFE2A,
    "x448_frodo976shake": 0xFE2E,
    "p521_frodo1344aes": 0xFE30,
    "p256_frodo2016recommended": 0xFEFB,
    "x25519_newhope": 0xFEF4,
    "p256_bcns": 0xFEEF,
}
DEFAULT = CODE_POINTS["p384_frodo976aes"]


@dataclass(frozen=True)
class OpenSsl:
    version: str
    prefix: Path

    @property
    def command(self) -> Path:
        return self.prefix / "bin/openssl"


SYSTEM = OpenSsl("3.0", Path("/usr"))
TOOLS = Path(os.environ["RINGLESS_TOOLS"])
NEWER = [OpenSsl(version, TOOLS / f"openssl-{version}") for version in ["3.5", "3.6", "4.0"]]
# It has no ML-KEM, but stops at a list of groups that it cannot read.
BETWEEN = OpenSsl("3.4", TOOLS / "openssl-3.4")

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
# `exec` cannot see through this, so what follows is held by the provider and the environment alone.
AS_A_CHILD = ["sh", "-c", 'exec "$@"', "sh"]


def attempt(*command, stdin="", cwd=None, **env) -> subprocess.CompletedProcess[str]:
    """Keywords in capitals are added to the environment."""
    return subprocess.run(
        [str(word) for word in command],
        input=stdin,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in env.items()},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
        check=False,
    )


def run(*command, **options) -> str:
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def fails(*command, **options) -> str:
    result = attempt(*command, **options)
    assert result.returncode > 0, result.stdout + result.stderr
    return result.stderr


def refused(*command, **options) -> str:
    """Why `exec` would not run a program."""
    result = attempt(*command, **options)
    assert (result.returncode, result.stdout) == (1, ""), result.stdout + result.stderr
    assert "did not run" in result.stderr, result.stderr
    return result.stderr


def under(*options) -> list:
    return [RINGLESS, "exec", *options, "--"]


def curl(port, ca, *options) -> list:
    url = f"https://localhost:{port}/"
    return ["/usr/bin/curl", "-sSf4", "--noproxy", "*", "--cacert", ca, *options, url]


def python(port, ca, *identity) -> list:
    """Fetches the page twice, the second time with a resumed session."""
    return [sys.executable, HERE / "client.py", port, ca, *identity]


def s_client(openssl, port, *options) -> list:
    return [openssl.command, "s_client", "-connect", f"127.0.0.1:{port}", *options]


def provider_config(path, *, module=MODULE, settings="", tls="MinProtocol = None") -> Path:
    """A configuration as somebody would write it by hand."""
    path.write_text(f"""openssl_conf = init
[init]
providers = providers
ssl_conf = ssl
[providers]
default = default_section
ringless = frodo
[default_section]
activate = 1
[frodo]
module = {module}
activate = 1
{settings}
[ssl]
system_default = tls
[tls]
{tls}
""")
    return path
