"""Starts and stops servers on loopback."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .commands import Environment, environment, run, under, words
from .paths import RINGLESS

LOOPBACK = "127.0.0.1"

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
        """The certificate of a server that `serve` started."""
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
    options: Sequence[object] = (),
    edit: Callable[[str], str] | None = None,
    env: Environment | None = None,
) -> Iterator[Server]:
    """Runs one of `COMMANDS` on the site that `ringless config` writes in a public folder.

    `groups` go to both `config` and `exec`, and `options` to `config` alone. `edit` changes the
    configuration's text before the server reads it.
    """
    target, command = COMMANDS[name]
    port = free_port()
    site = ["--site", directory, "--listen", at(port), "--force"]
    printed = run(RINGLESS, "config", target, *site, *groups, *options, env=env)
    config = Path(printed.removesuffix("\n"))
    if edit:
        config.write_text(edit(config.read_text()))
    # HAProxy's configuration loads the provider itself.
    launcher = [] if name == "haproxy" else under(*groups)
    with listening([*launcher, *command, config], port, directory, env) as server:
        yield server


@contextmanager
def listening(
    command: Sequence[object],
    port: int,
    directory: Path,
    env: Environment | None = None,
    host: str = LOOPBACK,
    **options: Any,
) -> Iterator[Server]:
    """Like `started`, but waits until the port accepts a connection."""
    with started(command, directory, env, **options) as server:
        server.port = port
        wait_until(lambda: server.process.poll() is not None or accepts(port, host))
        if server.process.poll() is not None:
            raise RuntimeError(f"{command} ended:\n{server.log()}")
        yield server


@contextmanager
def started(
    command: Sequence[object], directory: Path, env: Environment | None = None, **options: Any
) -> Iterator[Server]:
    """Runs a command until the block ends, and appends its output to output.log in `directory`.

    The port is left at 0. Options go to `subprocess.Popen`.
    """
    with open(directory / "output.log", "ab") as log:
        # Input stays open, because s_server stops at its end. The session is new, because Apache
        # signals its whole process group.
        defaults: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        process = subprocess.Popen(
            words(command), env=environment(env), start_new_session=True, **(defaults | options)
        )
    with process:
        try:
            yield Server(process, 0, directory)
        finally:
            process.terminate()
            try:
                process.wait(timeout=60)
            finally:
                process.kill()


def at(port: int) -> str:
    return f"{LOOPBACK}:{port}"


def free_port() -> int:
    return free_ports(1)[0]


def free_ports(count: int) -> list[int]:
    """All different."""
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def accepts(port: int, host: str = LOOPBACK) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} seconds")
        time.sleep(0.02)
