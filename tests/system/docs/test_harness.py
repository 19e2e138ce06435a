"""The harness notices each way in which an example can be wrong or left out."""

import socket
import subprocess

import accounting
import pages
import pytest
import shell


@pytest.fixture
def page(tmp_path):
    def write(text):
        (tmp_path / "page.md").write_text(text)
        return tmp_path / "page.md"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "```nginx\nx\n```",
        "    x",
        "```sh\nsudo x\n```",
        "```rust\nfn main() {}\n```",
        "```text file=unused.txt\nx\n```\n```sh\ntrue\n```",
        "<!-- Too slow for CI -->\n```sh\nsudo x\n```",
        "<!-- Run by tests/nothing.py -->\n```sh\nx\n```",
        "<!-- Run by .ci/run -->\n```sh\na command that is not there\n```",
    ],
)
def test_a_block_that_nothing_runs_is_found(text, page):
    assert len(accounting.faults(page(text))) == 1


@pytest.mark.parametrize(
    "block",
    [
        "sh\nfalse | true\ntrue",
        "sh\ntrue  # fails",
        "sh\nno-such-command  # fails: for another reason",
        "sh\ntrue &",
        "python\nassert False",
        "c\nint main(void) { return 1; }",
    ],
)
def test_a_broken_example_fails(block, page, tmp_path):
    blocks = pages.blocks(page(f"```{block}\n```\n\n```sh\ntrue\n```\n"))
    with pytest.raises(subprocess.CalledProcessError):
        shell.run(shell.script(blocks), tmp_path)


SERVED = """
```text file=index.html
port 8000
```
```sh
python3 -m http.server \\
    --bind 0.0.0.0 8000 >/dev/null &  # in another terminal
curl -fsS --noproxy '*' http://www.example.com:8000/
curl -fsS --noproxy '*' \\
    http://localhost:8000/absent  # fails: there is no such page
```
"""


def test_a_server_is_awaited_on_a_free_port_and_ended(page, tmp_path):
    port = int(shell.run(shell.script(pages.blocks(page(SERVED))), tmp_path).split()[1])
    assert port != 8000
    # A connection that beats the signal is reset by it.
    with pytest.raises(ConnectionError), socket.create_connection(("127.0.0.1", port)) as late:
        late.recv(1)
