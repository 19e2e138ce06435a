"""Reads Rust source far enough to tell which files of its crate a file imports from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

RustPath = tuple[str, ...]

# Comments, raw strings, strings and characters, any of which may hold text that looks like code.
NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\b[bc]?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""", re.DOTALL
)
# rustfmt puts the closing brace of a top-level module at the start of a line.
INLINE_MODULE = re.compile(r"^(?:pub\S* )?mod (\w+) \{\n(.*?)^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\buse\s+([^;<]+);")
PATH_ATTRIBUTE = re.compile(r'^#\[.*\bpath = "(.+)"', re.MULTILINE)
INNERMOST_GROUP = re.compile(r"([\w:]*)\{([^{}]*)\}")


@dataclass(eq=False)
class Module:
    """One file."""

    file: Path
    code: str
    parent: "Module | None" = None
    children: dict[str, "Module"] = field(default_factory=dict)
    # What each `use` names, and the modules of those that end in `*`.
    used: list[tuple[str, RustPath]] = field(default_factory=list)
    globs: list[RustPath] = field(default_factory=list)

    def imports(self) -> set["Module"]:
        """The other files that define what this one names, whoever re-exports it."""
        spelled_out = re.findall(r"(?<![\w:])\w+(?:::\w+)+", USE.sub("", self.code))
        paths = [tuple(path.split("::")) for path in spelled_out]
        paths += [path for _, path in self.used] + [(*path, "*") for path in self.globs]
        return {found for path in paths if (found := self.resolve(path))} - {self}

    def resolve(self, path: RustPath) -> "Module | None":
        """The file that defines `path` as written here, or None if it is another crate's."""
        name, rest = path[0], path[1:]
        if name == "crate":
            return self.parent.resolve(path) if self.parent else self.member(rest)
        module = {"self": self, "super": self.parent, **self.children}.get(name)
        if module:
            return module.member(rest)
        for alias, target in self.used:
            if alias == name and target[0] != name:
                return self.resolve(target + rest)
        return None

    def member(self, path: RustPath) -> "Module | None":
        """The same for a path that starts with a name in this module."""
        if not path:
            return None  # A module is imported from only when something in it is named.
        if path[0] in ("super", *self.children):
            return self.resolve(path)
        if target := dict(self.used).get(path[0]):
            # `use name;` exports a macro that is defined here.
            return self if self.defines(target[0]) and len(target) == 1 else self.resolve(path)
        sources = (self.resolve((*glob, "*")) for glob in self.globs if path[0] != "*")
        return next((source for source in sources if source and source.defines(path[0])), self)

    def defines(self, name: str) -> bool:
        kinds = "fn|struct|enum|trait|type|const|static|macro_rules!"
        return bool(re.search(rf"\b(?:{kinds}) {name}\b", self.code))


def read(files: list[Path]) -> list[Module]:
    """Reads the files, and joins each to the one that declares it with `mod`."""
    modules = {file: parse(file) for file in files}
    for file, module in modules.items():
        for name in re.findall(r"\bmod (\w+);", module.code):
            stems = [file.with_suffix("") / name, file.parent / name]
            places = [path for stem in stems for path in (stem.with_suffix(".rs"), stem / "mod.rs")]
            if child := next((modules[path] for path in places if path in modules), None):
                module.children[name], child.parent = child, module
        # A file that a `path` attribute names stands in for a module, under some feature.
        for name in PATH_ATTRIBUTE.findall(file.read_text(encoding="utf-8")):
            modules[(file.parent / name).resolve()].parent = module
    return list(modules.values())


def parse(file: Path) -> Module:
    code = INLINE_MODULE.sub(flattened, NOT_CODE.sub(" ", file.read_text(encoding="utf-8")))
    module = Module(file, code)
    for tree in USE.findall(code):
        for name, path in leaves(tree):
            if name == "*":
                module.globs.append(path[:-1])
            else:
                module.used.append((name, path))
    return module


def flattened(inline_module: re.Match[str]) -> str:
    """A module's body as if it stood in the file itself. Unit tests may import anything."""
    name, body = inline_module.groups()
    return "" if name == "tests" else re.sub(r"(?<!::)\bsuper::", "self::", body)


def leaves(tree: str) -> Iterator[tuple[str, RustPath]]:
    """Each name that a `use` brings in, with its path: `a::{b, c as d}` gives b and d."""

    def distributed(group: re.Match[str]) -> str:
        return ",".join(group[1] + item for item in group[2].split(",") if item)

    tree = re.sub(r"\s", "", re.sub(r"\sas\s", "=", tree))
    while INNERMOST_GROUP.search(tree):
        tree = INNERMOST_GROUP.sub(distributed, tree)
    for leaf in tree.split(","):
        written, _, alias = leaf.partition("=")
        path = tuple(written.removesuffix("::self").split("::"))
        yield alias or path[-1], path
