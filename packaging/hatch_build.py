"""Hatchling's hook for the wheel: one Cargo build gives the extension, command and provider."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

EXTENSION = "ringless/_native.abi3.so"
LIBRARY_SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"

# What the command writes about itself: where each file goes, and the arguments that print it.
MANUALS = {
    "share/man/man1/ringless.1": ["man"],
    "share/bash-completion/completions/ringless": ["completions", "bash"],
    "share/fish/vendor_completions.d/ringless.fish": ["completions", "fish"],
    "share/zsh/site-functions/_ringless": ["completions", "zsh"],
}


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        release = build(Path(self.root))
        command = release / "ringless"
        extension = release / f"libringless_py{LIBRARY_SUFFIX}"
        provider = release / f"libringless_provider{LIBRARY_SUFFIX}"
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"cp311-abi3-{platform}", pure_python=False)
        if version == "editable":  # `pip install -e`, which imports the package from its source.
            shutil.copy(extension, Path(self.root, "crates/ringless-py/python", EXTENSION))
        else:
            build_data["force_include"][str(extension)] = EXTENSION
        # The layout of `make install`, in which the command finds the provider from its own path.
        build_data["shared_scripts"][str(command)] = "ringless"
        build_data["shared_data"][str(provider)] = f"lib/ossl-modules/ringless{LIBRARY_SUFFIX}"
        for destination, arguments in MANUALS.items():
            manual = release / "wheel" / destination
            manual.parent.mkdir(parents=True, exist_ok=True)
            manual.write_bytes(subprocess.check_output([command, *arguments]))
            build_data["shared_data"][str(manual)] = destination


def build(root: Path) -> Path:
    """Builds the workspace as the Makefile does, and returns the folder of the results."""
    target = root / os.environ.get("CARGO_TARGET_DIR", "target")
    flags = shlex.split(os.environ.get("CARGO_FLAGS", ""))
    cargo = ["cargo", "build", "--release", "--locked", "--workspace", "--target-dir", str(target)]
    try:
        subprocess.run([*cargo, *flags], cwd=root, check=True)
    except FileNotFoundError:
        sys.exit("building ringless needs Rust's `cargo`: install Rust, or install a built wheel")
    return target / "release"
