"""Reads the examples in the README and docs, and runs them."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]


@dataclass(frozen=True)
class Block:
    place: str
    heading: str
    language: str
    code: str
    # The HTML comment just above it, which names the other test that runs it.
    comment: str | None

    def named_tests(self):
        """The files or directories of the repository that the comment names."""
        paths = re.findall(r"[\w.-]+/[\w./-]*\w|[\w.-]+/", self.comment or "")
        return [path for path in paths if (ROOT / path).exists()]

    def as_shell(self):
        if self.language == "sh":
            return self.code
        name, command = RUNNERS[self.language]
        return f"cat >{name} <<'END_OF_EXAMPLE'\n{self.code}END_OF_EXAMPLE\n{command}\n"


RUNNERS = {
    "python": ("example.py", "python example.py"),
    "c": (
        "example.c",
        "cc -Wall -Wextra -Werror example.c -o example $(pkg-config --cflags --libs ringless)\n"
        "./example",
    ),
}
RUNNABLE = {"sh", *RUNNERS}


def blocks(page, heading=None):
    """The code blocks of a page, or of one of its sections."""
    tokens, found, section = MarkdownIt().parse((ROOT / page).read_text("utf-8")), [], ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and before.type == "heading_open":
            section = token.content
        elif token.type in ("fence", "code_block") and heading in (None, section):
            is_marked = before and before.type == "html_block" and "<!--" in before.content
            language = re.match(r"\w*", token.info)[0]
            comment = before.content if is_marked else None
            place = f"{page}:{token.map[0] + 1}"
            found.append(Block(place, section, language, token.content, comment))
    return found


def run(script, directory, env=None, seconds=1800):
    """Runs shell commands, stopping at the first that fails, and returns their output."""
    return subprocess.run(
        # Unlike subprocess's limit, this one also ends whatever the script started.
        ["timeout", str(seconds), "bash", "-euxo", "pipefail", "-c", script],
        cwd=directory,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        check=True,
    ).stdout
