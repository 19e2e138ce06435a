"""Starts nginx, Apache, HAProxy or stunnel on loopback, from what `ringless config` wrote.

    with serve("nginx", directory, ["--group", "x25519_frodo640aes"]) as server:
        ...  # https://localhost:{server.port}/, whose certificate is server.cert

A server that root starts serves files as another user, who must be able to reach the directory.
"""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"
RINGLESS = RELEASE / "ringless"

# Each server's target for `ringless config`, and the command that keeps it in the foreground.
COMMANDS = {
    "nginx": ("nginx", ["nginx", "-g", "daemon off;", "-c"]),
    "apache": ("apache", ["apache2", "-DFOREGROUND", "-f"]),
    "apache-prefork": ("apache", ["apache2", "-DFOREGROUND", "-DPREFORK", "-f"]),
    "haproxy": ("haproxy", ["/usr/sbin/haproxy", "-db", "-f"]),
    "stunnel": ("stunnel", ["stunnel4"]),
}


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    directory: Path

    @property
    def cert(self) -> Path:
        return self.directory / "cert.pem"

    def log(self) -> str:
        files = sorted(self.directory.glob("*.log"))
        return "".join(file.read_text(errors="replace") for file in files)

    def workers(self) -> list[int]:
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return [int(pid) for pid in children.read_text().split()]


@contextmanager
def serve(
    name: str,
    directory: Path,
    groups: Sequence[str] = (),
    options: Sequence[str | Path] = (),
    edit: Callable[[str], str] | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """`groups` go to both `config` and `exec`, and `options` to `config` alone.

    `edit` changes the configuration's text before the server reads it.
    """
    target, command = COMMANDS[name]
    port = free_port()
    site = ["--site", str(directory), "--listen", f"127.0.0.1:{port}", "--force"]
    printed = subprocess.check_output(
        [RINGLESS, "config", target, *site, *groups, *options], text=True, env=env
    )
    config = Path(printed.removesuffix("\n"))
    if edit:
        config.write_text(edit(config.read_text()))
    # HAProxy's configuration loads the provider itself.
    launcher = [] if name == "haproxy" else [str(RINGLESS), "exec", *groups, "--"]
    with listening([*launcher, *command, config], port, directory, env) as server:
        yield server


@contextmanager
def listening(
    command: Sequence[str | Path],
    port: int,
    directory: Path,
    env: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """Runs any command that listens on the port, until the block ends."""
    with open(directory / "output.log", "wb") as log:
        # In a session of its own, because Apache signals its whole process group.
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=env,
            start_new_session=True,
        )
    server = Server(process, port, directory)
    try:
        wait_until(lambda: process.poll() is not None or accepts(port))
        if process.poll() is not None:
            raise RuntimeError(f"{command} ended:\n{server.log()}")
        yield server
    finally:
        process.terminate()
        process.wait(timeout=60)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("waited a minute")
        time.sleep(0.02)
