"""The programs under test, and ways to run them."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parents[2] / "target")).resolve() / "release"
RINGLESS = RELEASE / "ringless"
OPENSSL_30 = "/usr/bin/openssl"
OPENSSL_35 = Path(os.environ["RINGLESS_TOOLS"]) / "openssl-3.5/bin/openssl"
PROVIDER = ["-provider-path", RELEASE, "-provider", "libringless_provider", "-provider", "default"]


def attempt(*command, env=None, **options) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(word) for word in command],
        env=os.environ | (env or {}),
        **({"input": ""} | options),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
        check=False,
    )


def run(*command, **options) -> str:
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def handshake(*arguments, seconds=60, **options):
    """The command's JSON, whose `ok` fields must agree with its exit status."""
    result = attempt(RINGLESS, "handshake", "--json", "--timeout", seconds, *arguments, **options)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    records = report if isinstance(report, list) else [report]
    assert result.returncode == (0 if all(record["ok"] for record in records) else 1)
    return report


def scan(*arguments, **options):
    return handshake("--scan", *arguments, **options)


def cause(record):
    return record["error"] and record["error"]["cause"]


def at(port) -> str:
    return f"127.0.0.1:{port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, port, folder, *, host="127.0.0.1", env=None, **options):
    """Runs a server until the block ends, and yields its port once it listens."""
    with open(folder / f"{host}-{port}.log", "w+") as log:
        process = subprocess.Popen(
            [str(word) for word in command],
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=folder,
            start_new_session=True,
            **options,
        )
        try:
            deadline = time.monotonic() + 120
            while not accepts(host, port):
                alive = process.poll() is None and time.monotonic() < deadline
                assert alive, Path(log.name).read_text(errors="replace")
                time.sleep(0.02)
            yield port
        finally:
            process.terminate()
            process.communicate(timeout=60)


def accepts(host, port) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
