"""Counts the AArch64 instructions in one exchange under qemu, for each back end.

Usage: count_instructions.py EVIDENCE_BINARY ALGORITHM...

A count is not a time. On this CPU the `aes` crate gives AES instructions to every back end.
"""

import os
import subprocess
import sys

BACKENDS = ["portable", "neon-basic", "neon"]


def count(binary: str, backend: str, algorithm: str, exchanges: int) -> int:
    """Adds up qemu's log, which lists each block once and then names it whenever it runs."""
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max"]
    process = subprocess.Popen(
        [*qemu, "-d", "in_asm,exec,nochain", binary, "soak", str(exchanges), algorithm],
        env=os.environ | {"RINGLESS_BACKEND": backend},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    assert process.stderr is not None
    sizes: dict[bytes, int] = {}
    total = listed = 0
    for line in process.stderr:
        if line.startswith(b"0x"):
            listed += 1
        elif line.startswith(b"Trace"):
            if listed:
                sizes[line], listed = listed, 0
            total += sizes[line]
    if process.wait() != 0:
        sys.exit(f"{algorithm} failed on {backend}")
    return total


def main(binary: str, *algorithms: str) -> None:
    for algorithm in algorithms:
        counts = {
            backend: count(binary, backend, algorithm, 1) - count(binary, backend, algorithm, 0)
            for backend in BACKENDS
        }
        print(algorithm, *(f"{backend} {total:,}" for backend, total in counts.items()), sep="; ")


if __name__ == "__main__":
    main(*sys.argv[1:])
