"""Runs `ringless handshake`, and reads its reports."""

import csv
import io
import json

from support.commands import attempt
from support.paths import RINGLESS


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


def rows(*arguments, **options):
    """The command's CSV, as a dictionary for each row."""
    result = attempt(RINGLESS, "handshake", "--csv", "--timeout", 60, *arguments, **options)
    assert result.stdout, result.stderr
    heading, *cells = csv.reader(io.StringIO(result.stdout), strict=True)
    assert len(set(heading)) == len(heading)
    return [dict(zip(heading, row, strict=True)) for row in cells]


def cause(record):
    return record["error"] and record["error"]["cause"]


def advice(record):
    return "\n".join(record["error"]["advice"])
