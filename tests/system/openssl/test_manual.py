"""The commands of docs/tls.md, as written, but on a free port."""

import os
import re
import shutil

import pytest
from servers import RINGLESS, ROOT, free_port, listening
from tools import NEWER, curl, run, under

PAGE = "Hello from ringless"
BASH = shutil.which("bash")


def commands(heading):
    page = (ROOT / "docs/tls.md").read_text()
    return re.search(rf"# {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]


def on_port(script, port):
    script = script.replace("8443", str(port))
    return script.replace("--site demo", f"--site demo --listen 127.0.0.1:{port}")


def path(*first):
    return os.pathsep.join(map(str, [RINGLESS.parent, *first, os.environ["PATH"], "/usr/sbin"]))


def test_the_first_commands(site):
    build, *rest = commands("TLS with OpenSSL").splitlines()
    assert build == "cargo build --release --workspace" and len(rest) == 2
    (site / "target").symlink_to(RINGLESS.parents[1])
    script = "trap 'kill $(cat demo/nginx.pid)' EXIT\n" + on_port("\n".join(rest), free_port())
    assert run(BASH, "-ec", script, cwd=site, no_proxy="*") == f"{PAGE}, over group 0xfe2a\n"


@pytest.mark.parametrize("heading", ["Apache", "HAProxy", "stunnel"])
def test_a_recipe(heading, site, needs, monkeypatch):
    port, backend = free_port(), needs("stunnel")[1]
    script = on_port(commands(heading).replace("127.0.0.1:8080", backend), port)
    monkeypatch.chdir(site)
    monkeypatch.setenv("PATH", path())
    with listening([BASH, "-c", f"exec {script}"], port, site):
        client = under("--group", "p384_frodo976aes")
        assert PAGE in run(*client, *curl(port, site / "demo/cert.pem"))


def test_the_key_commands(tmp_path):
    script = commands("Keys").replace(" speed ", " speed -seconds 1 ")
    run(BASH, "-ec", script, cwd=tmp_path, PATH=path(NEWER[0].command.parent))
    assert (tmp_path / "sent").read_bytes() == (tmp_path / "received").read_bytes() != b""
