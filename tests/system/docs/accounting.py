"""Decides what runs each code block, and finds those that nothing does."""

import re
import tomllib
from pathlib import Path

import pages
import shell

NOT_RUN = tomllib.loads(Path(__file__).with_name("not_run.toml").read_text())["block"]


def is_listed(block, entry):
    return entry["page"] == block.page and block.code.startswith(entry["starts"])


def is_excused(block):
    return any(is_listed(block, entry) for entry in NOT_RUN)


def changes_the_system(block):
    commands = re.sub(r"(?m)(^|\s)#.*", "", block.code)
    return not block.file and re.search(r"\b(sudo|systemctl)\b|/etc/", commands)


def runs_here(block):
    is_runnable = block.file or block.language in shell.LANGUAGES
    return is_runnable and not (block.run_by or is_excused(block) or changes_the_system(block))


def is_doctest(block):
    included = re.compile(rf'include_str!\("[./]*{re.escape(block.page)}"\)')
    sources = pages.ROOT.glob("crates/*/src/**/*.rs")
    is_skipped = {"ignore", "no_run"} & set(block.attributes)
    return not is_skipped and any(included.search(source.read_text()) for source in sources)


def is_run_by(path, block):
    """Whether that file reads the block from its page, or holds a copy of every line."""
    if not path.is_file() or path.suffix == ".md":
        return False
    text = path.read_text()
    lines = [re.sub(r"(^|\s)#\s.*", "", line).strip() for line in block.code.splitlines()]
    return (block.page in text and block.heading in text) or all(line in text for line in lines)


def fault(block, later):
    """Why nothing runs the block, or None if something does."""
    if is_excused(block):
        return None
    if block.run_by:
        if not is_run_by(pages.ROOT / block.run_by, block):
            return f"{block.run_by} neither names this page and heading nor holds these lines"
    elif block.file:
        if not any(block.file in other.code for other in later if runs_here(other)):
            return f"no later example uses {block.file}"
    elif block.language == "rust":
        if not is_doctest(block):
            return "it is not run as a doctest"
    elif block.language != "text" and not runs_here(block):
        return "it is not a runnable example, and not_run.toml does not list it"
    return None


def faults(page):
    blocks = pages.blocks(page)
    found = {block.place: fault(block, blocks[index + 1 :]) for index, block in enumerate(blocks)}
    return [f"{place}: {why}" for place, why in found.items() if why]
