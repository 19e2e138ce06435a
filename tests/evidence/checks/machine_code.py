"""Searches a disassembly, which shows every back end whatever this CPU can run.

Usage: machine_code.py BINARY x86_64|aarch64 [divisions|gathers|intrinsics]...

The binary is the evidence program. Its planted faults must be found, and nothing else.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A division's time can depend on its operands. These functions may hold one, as their operands are
# public. Only a function's own divisions are excused, wherever they are inlined.
PUBLIC_DIVISIONS = {
    "last_block_start": "base64ct: the length of its input",
    "most_terms": "a constant, by the largest value in the set's noise table",
}

DIVISION = re.compile(r"\t(i?div[bwlq]?|v?div[sp][sd]|[fsu]div)\s|<__u?(div|mod)[dt]i3")
GATHER = re.compile(r"\tvp?(gather|scatter)")
# The library, and those that it gives secrets to: in a symbol, or in the path of a source file.
CRATES = "ringless|aes|base64ct|cmov|ctutils|zeroize"
LIBRARY = re.compile(rf"\b({CRATES})::|/({CRATES})(-[\d.]+)?/src/")
# Where the source of Rust's own library lies.
STANDARD_LIBRARY = re.compile(r"/library/(core|alloc|std|stdarch)/")


@dataclass(frozen=True)
class Finding:
    """A function of the source, which may have been inlined, and where to look."""

    function: str
    place: str


class Program:
    def __init__(self, binary: str, architecture: str) -> None:
        self.binary, self.architecture = binary, architecture
        listing = self.tool("objdump", "--disassemble", "--demangle", "--no-show-raw-insn", binary)
        parts = re.split(r"^[0-9a-f]+ <(.+)>:$", listing, flags=re.MULTILINE)
        self.functions = list(zip(parts[1::2], parts[2::2], strict=True))

    def tool(self, name: str, *arguments: str) -> str:
        command = [f"{self.architecture}-linux-gnu-{name}", *arguments]
        return subprocess.check_output(command, text=True)

    def origins(self, instruction: re.Pattern[str]) -> list[Finding]:
        """The function that wrote each such instruction, if it is the library's or planted."""
        symbols = {
            line.split(":")[0].strip(): symbol
            for symbol, code in self.functions
            if instruction.search(code)
            for line in code.splitlines()
            if instruction.search(line)
        }
        return [
            origin(symbol, places)
            for symbol, places in zip(symbols.values(), self.places(list(symbols)), strict=True)
            if LIBRARY.search(" ".join([symbol, *places])) or "evidence::planted::" in symbol
        ]

    def places(self, addresses: list[str]) -> list[list[str]]:
        """For each address, FILE:LINE in each function that is inlined there, innermost first."""
        if not addresses:
            return []
        output = self.tool("addr2line", "--addresses", "--inlines", "-e", self.binary, *addresses)
        return [block.splitlines() for block in re.split(r"(?m)^0x\w+\n", output)[1:]]


def origin(symbol: str, places: list[str]) -> Finding:
    """The innermost function outside Rust's own library: `div_ceil` counts as its caller."""
    own = next((place for place in places if not STANDARD_LIBRARY.search(place)), "")
    if known := re.match(r"(/.*):([1-9]\d*)", own):
        # From the source, as addr2line does not name inlined Rust functions reliably.
        lines = Path(known[1]).read_text(encoding="utf-8").splitlines()[: int(known[2])]
        if functions := re.findall(r"\bfn (\w+)", "\n".join(lines)):
            return Finding(functions[-1], known[0])
    return Finding(symbol.split("::")[-1], symbol)


def divisions(program: Program) -> tuple[list[Finding], str]:
    found = program.origins(DIVISION)
    return [finding for finding in found if finding.function not in PUBLIC_DIVISIONS], "quotient"


def gathers(program: Program) -> tuple[list[Finding], str]:
    return program.origins(GATHER), "read_by_index"


def intrinsics(program: Program) -> tuple[list[Finding], str]:
    """An intrinsic stays a function when its caller lacks the target feature."""
    names = {name for name, _ in program.functions if name.startswith("core::core_arch::")}
    names.discard("core::core_arch::x86::xsave::_xgetbv")  # Feature detection calls it.
    planted = {"x86_64": "_mm_sha1msg1_epu32", "aarch64": "vsha1h_u32"}[program.architecture]
    return [origin(name, []) for name in names], planted


# Each gives what it found, and the name of the planted fault that must be among that.
CHECKS = {"divisions": divisions, "gathers": gathers, "intrinsics": intrinsics}


def main(binary: str, architecture: str, *checks: str) -> None:
    program = Program(binary, architecture)
    if not any(LIBRARY.search(name) for name, _ in program.functions):
        sys.exit("the library's symbols are missing")
    faults = set()
    for check in checks:
        found, planted = CHECKS[check](program)
        others = [finding for finding in found if finding.function != planted]
        faults |= {f"{check}: {finding.function}, in {finding.place}" for finding in others}
        if len(others) == len(found):
            faults.add(f"{check}: the planted fault {planted} was missed")
    if faults:
        sys.exit("\n".join(sorted(faults)))
    print(f"no {', '.join(checks)}, but for those planted or listed as public")


if __name__ == "__main__":
    main(*sys.argv[1:])
