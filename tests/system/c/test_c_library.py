"""The installed C library, as pkg-config finds it. The checks themselves are in the C files."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
SANITIZERS = ["-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run(*command, **environment):
    env = os.environ | environment
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def pkg_config(*options):
    return shlex.split(run("pkg-config", *options, "ringless"))


def installed(directory, name):
    return Path(*pkg_config(f"--variable={directory}"), name)


def build(name, directory, libraries=None):
    program = directory / name
    flags = [*WARNINGS, *SANITIZERS, "-std=c11", "-D_GNU_SOURCE", "-pthread", "-rdynamic"]
    libraries = libraries or pkg_config("--libs")
    run("cc", *flags, *pkg_config("--cflags"), HERE / f"{name}.c", "-o", program, *libraries)
    return program


@pytest.fixture(scope="module")
def buffers(tmp_path_factory):
    return build("buffers", tmp_path_factory.mktemp("c"))


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return build("objects", tmp_path_factory.mktemp("c"))


def test_every_buffer_of_every_algorithm(buffers):
    tried = run(buffers).split()
    assert {"eFrodoKEM-1344-SHAKE+P-521", "Frodo-Paranoid", "NewHope-2015", "BCNS"} <= set(tried)


def test_every_alignment(buffers):
    names = ["FrodoKEM-640-AES", "eFrodoKEM-640-SHAKE+X25519", "Frodo-Classical", "NewHope", "BCNS"]
    assert run(buffers, *names).split() == names


def test_objects_and_errors(objects):
    assert run(objects, RINGLESS_BACKEND="portable").split() == [
        *pkg_config("--modversion"),
        "portable",
    ]


def test_unavailable_backend_is_an_error(objects):
    assert 'RINGLESS_BACKEND is "abacus"' in run(objects, RINGLESS_BACKEND="abacus")


def test_threads_and_forks(tmp_path):
    run(build("concurrency", tmp_path))


def test_static_library_stands_alone(tmp_path):
    flags = pkg_config("--static", "--libs")
    flags[flags.index("-lringless")] = "-l:libringless.a"
    program = build("objects", tmp_path, flags)
    assert "libringless" not in run("readelf", "--dynamic", program)
    assert run(program).split()[:1] == pkg_config("--modversion")


@pytest.mark.parametrize(("library", "table"), [("libringless.so", "-D"), ("libringless.a", "-g")])
def test_exports_are_the_headers_functions(library, table):
    header = installed("includedir", "ringless.h").read_text()
    declared = set(re.findall(r"\b(ringless_\w+)\(", header))
    symbols = run("nm", table, "--defined-only", installed("libdir", library))
    assert "ringless_encapsulate" in declared
    assert set(re.findall(r"^\w+ \w (.*)", symbols, re.MULTILINE)) == declared


def test_soname():
    assert "[libringless.so.0]" in run(
        "readelf", "--dynamic", installed("libdir", "libringless.so")
    )


@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-xc++", "-std=c++11")])
def test_header_serves_c99_and_cxx(compiler, tmp_path):
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text("#include <ringless.h>\nint main(void) { return !ringless_version(); }\n")
    run(*compiler, *WARNINGS, source, "-o", program, *pkg_config("--cflags", "--libs"))
    run(program)
