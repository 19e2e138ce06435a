"""Runs a command to its end. Its words may be paths or numbers."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

from .paths import RINGLESS

# Seconds. Only a hung test waits this long.
PATIENCE = 600

Environment = Mapping[str, object]


def words(command: Iterable[object]) -> list[str]:
    return [str(word) for word in command]


def environment(added: Environment | None) -> dict[str, str]:
    """This process's variables and `added`, in which `None` removes one."""
    merged = {**os.environ, **(added or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def attempt(
    *command: object, env: Environment | None = None, text: bool = True, **options: Any
) -> subprocess.CompletedProcess[Any]:
    """Captures the output. Keywords in capitals join `env`, and others go to `subprocess.run`."""
    variables = {name: options.pop(name) for name in list(options) if name.isupper()}
    defaults: dict[str, Any] = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "timeout": PATIENCE,
        # A new session has no terminal, so a prompt for a passphrase fails instead of waiting.
        "start_new_session": True,
    }
    if text:
        defaults["errors"] = "replace"
    if "stdin" not in options:
        defaults["input"] = "" if text else b""
    merged = environment({**(env or {}), **variables})
    return subprocess.run(words(command), env=merged, **(defaults | options))


def run(*command: object, **options: Any) -> Any:
    """The standard output of a command that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, _report(result)
    return result.stdout


def fails(*command: object, status: int | None = None, **options: Any) -> Any:
    """The standard error of a command that must fail. Death by a signal does not count."""
    result = attempt(*command, **options)
    assert result.returncode > 0 and status in (None, result.returncode), _report(result)
    return result.stderr


def under(*options: object) -> list[object]:
    """The words that put a command under `ringless exec`."""
    return [RINGLESS, "exec", *options, "--"]


def _report(result: subprocess.CompletedProcess[Any]) -> str:
    streams = [stream[-20_000:] for stream in (result.stdout, result.stderr) if stream]
    texts = [it.decode(errors="replace") if isinstance(it, bytes) else it for it in streams]
    return "\n".join([f"{result.args} ended with status {result.returncode}", *texts])
