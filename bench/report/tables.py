"""The results as Markdown."""

import re
from collections.abc import Callable
from typing import Any

from .tool import Row

Format = Callable[[Any], str]


def number(digits: int) -> Format:
    """One number or several."""

    def show(value: Any) -> str:
        values = value if isinstance(value, list) else [value]
        return " / ".join(f"{x:.{digits + (digits == 0 and x < 9.95)}f}" for x in values)

    return show


def spread(digits: int) -> Format:
    """The median, and half of the range as a percentage of it."""
    return lambda v: f"{v[1]:.{digits}f} ±{50 * (v[2] - v[0]) / v[1]:.0f}%"


def counts(values: list[int]) -> str:
    return " / ".join(map(str, values))


WHOLE, TENTHS, RATIO = number(0), number(1), number(2)

# The heading and format of each key that is shown.
COLUMNS: dict[str, tuple[str, Format]] = {
    "algorithm": ("Algorithm", str),
    "scheme": ("Scheme", str),
    "group": ("Group", str),
    "server": ("Server", str),
    "certificate": ("Certificate", str),
    "command": ("Command", "`ringless {}`".format),
    "work": ("Work", str),
    "threads": ("Threads", str),
    "steps_us": ("µs", WHOLE),
    "wolfssl_steps_us": ("wolfSSL, µs", WHOLE),
    "times_wolfssl": ("× wolfSSL", RATIO),
    "slowest_step_times_wolfssl": ("Worst step", RATIO),
    "keeping_a_times_wolfssl": ("Keeping A", RATIO),
    "times_oqs": ("× oqs", RATIO),
    "times_frodo_kem": ("× frodo-kem", TENTHS),
    "exchange_w": ("W", number(3)),
    "bytes": ("Bytes each way", counts),
    "security": ("Bits", counts),
    "parameter_us": ("Parameter", TENTHS),
    "noise_us": ("Noise", TENTHS),
    "product_us": ("Product", TENTHS),
    "reconciliation_us": ("Reconciliation", RATIO),
    "limit_steps_us": ("Limit, µs", WHOLE),
    "over_limit": ("Ours over it", RATIO),
    "exchange_us": ("Rust, µs", WHOLE),
    "over_parts": ("Over its parts", RATIO),
    "rustls": ("rustls", RATIO),
    "evp": ("EVP", RATIO),
    "outside_tls": ("Outside TLS", RATIO),
    "c": ("C", RATIO),
    "rust": ("Rust", RATIO),
    "python": ("Python", RATIO),
    "from_seed_us": ("From a seed, µs", WHOLE),
    "import_pem_us": ("Import PEM, µs", WHOLE),
    "prepare_us": ("Prepare, µs", WHOLE),
    "speedups": ("Speed-up", TENTHS),
    "ms": ("ms", TENTHS),
    "seconds": ("Seconds", number(3)),
    "cpu_us": ("Server CPU, µs", spread(0)),
    "cpu_ratio": ("× X25519", spread(2)),
    "connection_ms": ("Idle, ms", spread(2)),
    "loaded_ms": ("Loaded, ms", spread(2)),
    "handshake_bytes": ("Handshake bytes", lambda v: f"{v[1]:.0f}"),
    "per_second_1": ("1 B", spread(0)),
    "per_second_1024": ("1 KiB", spread(0)),
    "per_second_10240": ("10 KiB", spread(0)),
    "per_second_102400": ("100 KiB", spread(0)),
}


def markdown(rows: list[Row]) -> str:
    columns = {key: COLUMNS.get(key, (key, str)) for key in rows[0]}
    lines = [
        [heading for heading, _ in columns.values()],
        ["---" if isinstance(value, str) else "--:" for value in rows[0].values()],
        *[
            ["" if row.get(key) is None else show(row[key]) for key, (_, show) in columns.items()]
            for row in rows
        ],
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def fill(page: str, results: dict[str, list[Row]]) -> str:
    """Replaces what is between <!-- NAME --> and <!-- end --> by that table."""
    marked = re.compile(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
    return marked.sub(lambda m: f"<!-- {m[1]} -->\n{markdown(results[m[1]])}<!-- end -->", page)
