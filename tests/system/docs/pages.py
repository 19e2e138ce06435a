"""Reads the code blocks of the README and docs."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]
ALL = sorted(
    str(page.relative_to(ROOT)) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    heading: str
    language: str
    code: str
    # What follows the language on the opening fence, such as `no_run` or `file=hosts.txt`.
    attributes: tuple[str, ...] = ()
    # The PATH of a comment `<!-- Run by PATH -->` just above.
    run_by: str | None = None

    @property
    def place(self):
        return f"{self.page}:{self.line}"

    @property
    def file(self):
        """The name under which the reader is to save it, if it is a file and not a command."""
        names = [word.removeprefix("file=") for word in self.attributes if word.startswith("file=")]
        return names[0] if names else None


def blocks(page, heading=None):
    """The code blocks of a page, or of one of its sections, which must have some."""
    tokens = MarkdownIt().parse((ROOT / page).read_text("utf-8"))
    found, section = [], ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and before.type == "heading_open":
            section = token.content
        elif token.type in ("fence", "code_block") and heading in (None, section):
            language, *attributes = re.split(r"[\s,]+", token.info.strip())
            comment = before.content if before and before.type == "html_block" else ""
            marker = re.fullmatch(r"<!-- Run by (\S+) -->", comment.strip())
            line, run_by = token.map[0] + 1, marker and marker[1]
            found.append(
                Block(str(page), line, section, language, token.content, tuple(attributes), run_by)
            )
    assert found or heading is None, f"{page} has no code under the heading {heading!r}"
    return found
