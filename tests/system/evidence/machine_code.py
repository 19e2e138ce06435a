"""Reads a binary's disassembly, which shows every back end whatever this CPU can run.

Usage: machine_code.py divisions|gathers|intrinsics BINARY [OBJDUMP]

The binary is the evidence program. Its planted faults must be found, and nothing else.
"""

import re
import subprocess
import sys

DIVISION = re.compile(r"\t(i?div[bwlq]?|v?div[sp][sd]|[fsu]div)\s|<__u?(div|mod)[dt]i3")
GATHER = re.compile(r"\tvp?(gather|scatter)")
# The library, and those that it gives secrets to.
LIBRARY = re.compile(r"\b(ringless|aes|base64ct|cmov|ctutils|zeroize)::")


def functions(binary: str, objdump: str) -> list[tuple[str, str]]:
    """Each function's name and code."""
    command = [objdump, "--disassemble", "--demangle", "--no-show-raw-insn", binary]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    parts = re.split(r"^[0-9a-f]+ <(.+)>:$", listing, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def main(check: str, binary: str, objdump: str = "objdump") -> None:
    code = functions(binary, objdump)
    if not any(LIBRARY.search(name) for name, _ in code):
        sys.exit("the library's symbols are missing")
    if check == "divisions":
        planted = "evidence::planted::division"
        dividing = {name for name, text in code if DIVISION.search(text)}
        found = {name for name in dividing if name == planted or LIBRARY.search(name)}
        found.discard("base64ct::encoding::validate_last_block::last_block_start")  # Of a length.
    elif check == "gathers":
        planted = "evidence::planted::gather::read"
        gathering = {name for name, text in code if GATHER.search(text)}
        found = {name for name in gathering if name == planted or LIBRARY.search(name)}
    else:
        # An intrinsic stays a function when its caller lacks the target feature.
        planted = "core::core_arch::x86::aes::_mm_aesenc_si128"
        found = {name for name, _ in code if name.startswith("core::core_arch::")}
        found.discard("core::core_arch::x86::xsave::_xgetbv")  # Feature detection calls it.
    if planted not in found and objdump == "objdump":
        sys.exit(f"the planted fault was missed: {planted}")
    if faults := sorted(found - {planted}):
        sys.exit("\n".join([f"{check} found:", *faults]))
    print(f"no {check} in {binary}")


if __name__ == "__main__":
    main(*sys.argv[1:])
