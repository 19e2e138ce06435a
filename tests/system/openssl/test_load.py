"""20,000 connections from 32 threads to nginx."""

import json
import re
import sys
from pathlib import Path

from support.commands import run, under
from support.servers import serve, wait_until
from tools import HERE

GROUP = ["--group", "x25519_frodo640aes"]


def resident_kib(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_no_connection_is_lost_and_memory_is_flat(site):
    def log_reloads(text):
        return text.replace("error_log stderr;", "error_log stderr notice;")

    with serve("nginx", site, GROUP, edit=log_reloads) as server:

        def load(count, *master):
            script = [sys.executable, HERE / "load.py", server.port, server.cert, count, *master]
            pages = json.loads(run(*under(*GROUP), *script))
            assert pages == {"Hello from ringless, over group 0xfe25\n": count}

        load(12_000, server.process.pid)
        wait_until(lambda: len(server.workers()) == 1)
        assert server.log().count("exited with code 0") >= 11
        assert "exited on signal" not in server.log()

        [worker] = server.workers()
        load(2_000)
        before = resident_kib(worker)
        load(6_000)
        # One leaked share a connection would be 57,000 KiB.
        assert resident_kib(worker) - before < 1024
