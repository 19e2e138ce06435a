"""The examples of docs/tunnel.md, and the systemd unit."""

import re

import pages
import shell
from proxies import own_state
from servers import RELEASE, RINGLESS, ROOT, free_port, listening
from streams import assert_works, attempt

UNIT = ROOT / "packaging/ringless-tunnel.service"


def test_the_examples_run(postgres, company, tmp_path):
    company.issue("db", "localhost")
    headings = ["Protect a database", "Use your own authority", "Put another program at one end"]
    blocks = [block for it in headings for block in pages.blocks("docs/tunnel.md", it)]
    script = shell.script([block for block in blocks if block.run_by], {5432: postgres.port})
    with own_state() as env:
        output = shell.run(script, tmp_path, env | {"PATH": f"{RELEASE}:{env['PATH']}"})
    assert re.search(r"^ +42$", output, re.MULTILINE)


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/bin/ringless", str(RINGLESS)))
    result = attempt("systemd-analyze", "verify", "--man=no", unit)
    assert result.returncode == 0, result.stderr
    assert UNIT.name not in result.stderr


def test_the_units_command_serves(start, keys, backend, tmp_path):
    port = free_port()
    line = re.search(r"(?m)^ExecStart=/usr/bin/ringless(.*)", UNIT.read_text().replace("\\\n", ""))[
        1
    ]
    line = line.replace("0.0.0.0:6432", f"127.0.0.1:{port}").replace(":5432", f":{backend.port}")
    with listening(["env", "-C", keys, RINGLESS, *line.split()], port, tmp_path) as server:
        assert_works(start("client", server), backend)
