"""Every example in the README and docs is run: here, or by the test that a comment above it names.

A page's `sh`, `python` and `c` blocks run in order, in one shell and one empty directory, against
the installed command, library and package. `rust` blocks are doctests; `text` is output.
"""

import re
import subprocess

import pages
import pytest

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (pages.ROOT / "docs").glob("*.md"))]


def runs_here(block):
    changes_the_system = re.search(r"\b(sudo|systemctl)\b|/etc/", block.code)
    return block.language in pages.RUNNABLE and not block.comment and not changes_the_system


def examples(page):
    return list(filter(runs_here, pages.blocks(page)))


def unaccounted(page):
    return [
        block.place
        for block in pages.blocks(page)
        if not (runs_here(block) or block.named_tests() or block.language in ("rust", "text"))
    ]


def run_examples(page, directory):
    script = "".join(f": {block.place}\n{block.as_shell()}" for block in examples(page))
    pages.run(script, directory, seconds=300)


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_run_or_names_its_test(page):
    assert unaccounted(page) == []


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "```nginx\nx\n```",
        "    x",
        "<!-- Run by tests/nothing.py -->\n```sh\nx\n```",
        "```sh\nsudo x\n```",
    ],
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
