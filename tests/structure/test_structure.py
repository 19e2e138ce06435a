"""The rules of the source's layout, and that the checks of them can fail."""

import re
import subprocess
from pathlib import Path

import modules
import pytest

ROOT = Path(__file__).resolve().parents[2]
VECTOR_TYPE = re.compile(
    r"\b(__m(128|256|512|mask)\w*|(u?int|float|poly)\d+(x\d+)+_t|(core|std)::arch::(x86|aarch)\w*)"
)


@pytest.fixture(scope="module")
def source():
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.rs"]
    files = [ROOT / name for name in subprocess.check_output(command, cwd=ROOT, text=True).split()]
    return modules.read([file for file in files if file.exists()])


def mutual_imports(source, root):
    imports = {module: module.imports() for module in source}
    return sorted(
        f"{one.file.relative_to(root)} and {other.file.relative_to(root)}"
        for one in source
        for other in imports[one]
        if one.file < other.file and one in imports[other]
    )


def test_no_two_files_import_each_other(source):
    pairs = mutual_imports(source, ROOT)
    assert not pairs, "\n".join(["these import each other:", *pairs])


def test_vector_types_stand_only_under_arch(source):
    shipped = [module for module in source if module.file.is_relative_to(ROOT / "crates")]
    folders = {
        module.file: module.file.parts for module in shipped if VECTOR_TYPE.search(module.code)
    }
    assert folders, "not even the back ends were found"
    assert [str(file) for file, parts in folders.items() if "arch" not in parts] == []


@pytest.mark.parametrize(
    ("parent", "child", "is_mutual"),
    [
        ("use child::B;", "use super::A;", True),
        ("fn f() { child::g() }", "fn g() -> crate::parent::A {}", True),
        ("use self::child::{self as c};\nfn f(_: c::B) {}", "use super::*;", True),
        ("use crate::{B, other::{C, D}};", "use crate::Renamed;", True),
        ("pub use child::*;", "mod inner {\n    use super::super::A;\n}", True),
        ("", "use super::A;", False),
        ("pub use child::B;\npub use crate::other::C;", "use super::C;", False),
        ("use child::B;", '// use super::A;\nconst S: &str = "super::A";', False),
        ("use child::B;", "mod tests {\n    use super::super::A;\n}", False),
    ],
)
def test_a_planted_pair_is_found(tmp_path, parent, child, is_mutual):
    files = {
        "lib.rs": "mod other;\nmod parent;\npub use parent::{A as Renamed, child::B};",
        "other.rs": 'pub struct C;\n#[cfg_attr(test, path = "stand_in.rs")]\nmod optional;',
        "stand_in.rs": "use crate::Renamed;\nfn f(_: Renamed::New) {}",
        "parent/mod.rs": f"pub mod child;\npub struct A;\n{parent}",
        "parent/child.rs": f"pub struct B;\n{child}",
    }
    (tmp_path / "parent").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    pairs = mutual_imports(modules.read([tmp_path / name for name in files]), tmp_path)
    assert pairs == (["parent/child.rs and parent/mod.rs"] if is_mutual else [])
