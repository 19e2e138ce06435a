"""Every example in the README and docs is run: here, or by the test that a comment above it names.

A page's `sh`, `python` and `c` blocks run in order, in one shell and one empty directory, against
the installed command, library and package. `rust` blocks are doctests; `text` is output.
"""

import subprocess

import pages
import pytest

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (pages.ROOT / "docs").glob("*.md"))]


def examples(page):
    return [b for b in pages.blocks(page) if b.language in pages.RUNNABLE and not b.comment]


def unaccounted(page):
    known = pages.RUNNABLE | {"rust", "text"}
    blocks = pages.blocks(page)
    return [b.place for b in blocks if not (b.named_tests() if b.comment else b.language in known)]


def run_examples(page, directory):
    return pages.run("".join(f": {b.place}\n{b.as_shell()}" for b in examples(page)), directory)


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_run_or_names_its_test(page):
    assert unaccounted(page) == []


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


@pytest.mark.parametrize(
    "text", ["```nginx\nx\n```", "    x", "<!-- Run by tests/nothing.py -->\n```sh\nx\n```"]
)
def test_a_block_that_nothing_runs_is_found(text, tmp_path):
    (tmp_path / "page.md").write_text(text)
    assert unaccounted(tmp_path / "page.md")


@pytest.mark.parametrize(
    "block", ["sh\nfalse | true\ntrue", "python\nassert False", "c\nint main(void) { return 1; }"]
)
def test_a_broken_example_fails(block, tmp_path):
    (tmp_path / "page.md").write_text(f"```{block}\n```\n\n```sh\ntrue\n```\n")
    with pytest.raises(subprocess.CalledProcessError):
        run_examples(tmp_path / "page.md", tmp_path)
