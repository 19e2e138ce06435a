"""Builds the C programs here against the installed library, as pkg-config finds it."""

import shlex
from pathlib import Path

from support.commands import run

HERE = Path(__file__).parent
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def pkg_config(*options):
    return shlex.split(run("pkg-config", *options, "ringless"))


def installed(directory, name):
    return Path(*pkg_config(f"--variable={directory}"), name)


def static_libraries():
    flags = pkg_config("--static", "--libs")
    flags[flags.index("-lringless")] = "-l:libringless.a"
    return flags


def build(name, directory, libraries=None, sanitize=True):
    """The sanitizers replace malloc, dlclose and memcpy, so a test of those goes without."""
    program = directory / name
    flags = [*WARNINGS, "-g", "-O1", "-std=c11", "-D_GNU_SOURCE", "-pthread", "-rdynamic"]
    flags += SANITIZERS if sanitize else []
    libraries = libraries or pkg_config("--libs")
    run("cc", *flags, *pkg_config("--cflags"), HERE / f"{name}.c", "-o", program, *libraries)
    return program
