"""Measures the sections asked for, or all, and rewrites the results, tables and charts."""

import argparse
import datetime
import json
import os
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import charts, distance, https, tables
from .tool import Row, ask

PAGE, FOLDER = Path("docs/performance.md"), Path("docs/performance")
RESULTS = FOLDER / "results.json"
IN_RUST = ["peers", "limits", "schemes", "parts", "keys", "threads", "command"]


def machine() -> list[Row]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = {name.strip(): value.strip() for name, _, value in (x.partition(":") for x in lines)}

    def version(*command: str) -> str:
        return subprocess.check_output(command, text=True).split()[1]

    return [
        {
            "Processor": f"{cpu['model name']}, family {cpu['cpu family']}, model {cpu['model']}",
            "Cores": os.cpu_count(),
            "Back end": ask("backend"),
            "Rust": version("rustc", "-V"),
            "OpenSSL": version("openssl", "version"),
            "Date": str(datetime.date.today()),
        }
    ]


def sections(milliseconds: int, rounds: int) -> dict[str, Callable[[], list[Row]]]:
    def peers_on(backend: str) -> list[Row]:
        keys = ["algorithm", "steps_us", "times_wolfssl", "times_oqs", "times_frodo_kem"]
        rows = ask("measure", "peers", milliseconds // 2, backend=backend)
        return [{key: row[key] for key in keys} for row in rows]

    # Where AVX2 is the best that the CPU has, forcing it is the plain run again.
    forced = ["portable", "avx2"] if ask("backend") == "avx512" else ["portable"]
    return {
        **{name: partial(ask, "measure", name, milliseconds) for name in [*IN_RUST, "analysis"]},
        # On one core, which Python's process then shares: two cores can differ by half.
        "interfaces": partial(ask, "measure", "interfaces", milliseconds, within=["taskset", "1"]),
        **{backend: partial(peers_on, backend) for backend in forced},
        "nginx": partial(https.nginx_cost, rounds),
        "https": partial(https.table, rounds),
        "latency": partial(https.latency, rounds),
        "distance": distance.table,
    }


def main() -> None:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections(0, 0)))
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--quick", action="store_true", help="take under five minutes")
    effort.add_argument("--check", action="store_true", help="only check that all contenders agree")
    arguments = parser.parse_args()
    if arguments.check:
        for name in ["peers", "schemes", "interfaces"]:
            print(f"{name}: all agree, in {len(ask('measure', name, 0))} rows")
        return

    known = sections(400, 2) if arguments.quick else sections(1200, 5)
    if unknown := set(arguments.sections) - set(known):
        parser.error(f"no section is called {', '.join(unknown)}")
    results = json.loads(RESULTS.read_text()) | {"machine": machine()}
    for name in arguments.sections or known:
        if name == "distance" and os.geteuid() != 0:
            print("distance: NOT measured, as network namespaces need root")
            continue
        results[name] = json.loads(
            json.dumps(known[name]()), parse_float=lambda x: round(float(x), 3)
        )
        print(
            f"{name}\n\n{tables.markdown(results[name]) if name != 'latency' else ''}", flush=True
        )
        # A row to a line, so that two runs can be compared.
        listed = {key: ",\n".join(map(json.dumps, rows)) for key, rows in results.items()}
        RESULTS.write_text("{" + ",\n".join(f'"{k}": [\n{v}]' for k, v in listed.items()) + "}\n")
    PAGE.write_text(tables.fill(PAGE.read_text(), results))
    charts.draw(results, FOLDER)


main()
