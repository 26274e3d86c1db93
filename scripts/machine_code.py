"""Compiles OpenCL C for an AMD or Intel chip that isn't there, and counts what comes out.

scripts/install_compilers gets the compilers.
"""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(os.environ.get("VENDOR_TOOLS", Path(__file__).parents[1] / "build/compilers"))
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_AMD_MULTIPLY = r"v_(dual_|pk_)?(fma|fmac|mac|mad|fma_mix|mad_mix|dot2\w*)_f\d\d|v_wmma|v_mfma"
_INTEL_MULTIPLY = r"(\S+\s+)?(mad\s.*:(f|hf|df)\b|dpas)"


class CompileError(Exception):
    pass


@dataclass(frozen=True)
class MachineCode:
    assembly: str
    registers: int
    spilt_bytes: int  # With any other scratch memory.
    waves: int | None  # That fit on a SIMD. Only AMD's compiler tells.
    multiplies: int  # Instructions of the loop that has the most,
    loop: int  # and all of its instructions.


def compile_for(chip: str, source: Path, options: list[str]) -> MachineCode:
    """The chip is a gfx number, or one of ocloc's devices."""
    with tempfile.TemporaryDirectory() as folder:
        return (_amd if chip.startswith("gfx") else _intel)(chip, source, options, Path(folder))


def _run(*command: object) -> None:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise CompileError(done.stdout + done.stderr)


def _number(pattern: str, text: str) -> int:
    return sum(map(int, re.findall(pattern + r":\s+(\d+)", text)))


def _hottest_loop(assembly: str, branch: str, multiply: str) -> tuple[int, int]:
    """Of loops with as many multiplies, the shortest. Both sides of a branch inside it count."""
    labels: dict[str, int] = {}
    is_multiply: list[bool] = []
    loops = [(0, 0)]
    for line in assembly.splitlines():
        line = re.split(r";|//", line)[0].strip()
        if line.endswith(":"):
            labels[line[:-1]] = len(is_multiply)
        elif line and not line.startswith("."):
            is_multiply.append(bool(re.match(multiply, line)))
            for label in labels.keys() & line.split() if re.search(branch, line) else ():
                body = is_multiply[labels[label] :]
                loops.append((sum(body), len(body)))
    return max(loops, key=lambda loop: (loop[0], -loop[1]))


def _amd(chip: str, source: Path, options: list[str], folder: Path) -> MachineCode:
    _run(
        *(TOOLS / "amd/bin/clang-19", "-x", "cl", "--target=amdgcn-amd-amdhsa", f"-mcpu={chip}"),
        *(f"--rocm-device-lib-path={TOOLS}/amd/lib/amdgcn/bitcode", "-O3", "-S", *options),
        *(source, "-o", folder / "code.s"),
    )
    text = (folder / "code.s").read_text("utf-8")
    assembly, _, notes = text.partition("; Kernel info:")
    return MachineCode(
        assembly,
        _number(r"\.vgpr_count", notes),
        _number(r"\.private_segment_fixed_size", notes) + 4 * _number(r"\.vgpr_spill_count", notes),
        _number("; Occupancy", notes),
        *_hottest_loop(assembly, r"^s_c?branch", _AMD_MULTIPLY),
    )


def _intel(chip: str, source: Path, options: list[str], folder: Path) -> MachineCode:
    release = TOOLS / ("sid-legacy" if chip == "skl" else "sid")
    system = TOOLS / "sid" / _LIBRARIES
    ocloc = [system / "ld-linux-x86-64.so.2", "--library-path", f"{release / _LIBRARIES}:{system}"]
    ocloc.append(next(release.glob("usr/bin/ocloc*")))
    binary, device = folder / "code.bin", ["-device", chip]
    _run(
        *(*ocloc, "compile", "-file", source, *device, "--format", "zebin"),
        *("-options", " ".join(options), "-o", binary),
    )
    _run(*ocloc, "disasm", "-file", binary, *device, "-dump", folder / "parts")
    entry = re.findall(r"#define ENTRY (\w+)", source.read_text("utf-8"))[0]
    assembly = (folder / f"parts/.text.{entry}.asm").read_text("utf-8")
    kernels = re.split(r"\n  - name: +", (folder / "parts/.ze_info").read_text("utf-8"))
    notes = next(kernel for kernel in kernels if kernel.split()[0] == entry)
    return MachineCode(
        assembly,
        _number("grf_count", notes),
        _number(r"\n +size", notes.partition("per_thread_memory_buffers:")[2]),
        None,
        *_hottest_loop(assembly, r"\b(jmpi|goto|while)\b", _INTEL_MULTIPLY),
    )
