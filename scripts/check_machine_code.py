"""Compiles kernels for AMD's and Intel's chips, without a card or a driver, and checks the result.

No program may spill, all but routines must leave room for enough waves, and the products and
attention of float16 must hold the family's instruction. Large products of float32 must spend as
much of their loop on multiplying as CLBlast's do. By default a sample is compiled, for AMD alone.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from machine_code import CompileError, MachineCode, compile_for


@dataclass(frozen=True)
class Family:
    chips: list[str]
    form: str = "portable"  # For float16.
    instruction: str = ""
    waves: int = 0


FAMILIES = {
    "gcn": Family(["gfx803", "gfx900"], waves=2),
    "vega20": Family(["gfx906"], "dot2", "v_dot2", waves=2),
    "rdna1": Family(["gfx1010"], waves=4),
    "rdna2": Family(["gfx1030"], "dot2", "v_dot2", waves=4),
    "rdna3": Family(["gfx1100", "gfx1151"], "wmma3", "v_wmma", waves=4),
    "rdna4": Family(["gfx1201"], "wmma4", "v_wmma", waves=4),
    "cdna1": Family(["gfx908"], "mfma", "v_mfma", waves=2),
    "cdna2": Family(["gfx90a"], "mfma", "v_mfma", waves=2),
    "cdna3": Family(["gfx942"], "mfma", "v_mfma", waves=2),
    "gen9": Family(["skl"]),
    "xe-lp": Family(["tgllp"]),
    "xe-lpg": Family(["mtl"]),
    "xe-hpg": Family(["dg2", "arl-h"], "dpas8", "dpas"),
    "xe2": Family(["bmg", "lnl", "ptl", "pvc"], "dpas16", "dpas"),
}
SAMPLED = ["rdna2", "rdna3", "rdna4", "cdna3"]
CHAIN_WAVES = 2
LARGE_PRODUCT = "4096x4096x4096"
# A program is labelled with the first case that has it.
SUITES = [LARGE_PRODUCT, "resnet50", "bert", "attention", "square", "mobilenet_v2", "lenet", "lstm"]
ROUTINES = "routines"  # The only suite that needs TensorFlow and a device.
SUITES += ["deepbench", "memory", "decoding", ROUTINES]
# A smaller product takes no matrix unit: see `least_matrix_work` in cc/target/family.h.
LEAST_MATRIX_WORK = 1 << 22
# Of multiply-adds in the loop of CLBlast's Xgemm, with its settings for each chip.
CLBLAST_SHARES = {"gfx1030": 0.83, "gfx1100": 0.43, "tgllp": 0.69, "dg2": 0.74}


def write_programs(name: str, suites: list[str], folder: Path) -> list[Path]:
    if others := [suite for suite in suites if suite != ROUTINES]:
        command = [sys.executable, "-m", "tf_opencl", "kernels", *others, "--target", name]
        command += ["--precision", "float32", "--precision", "float16", "--output", str(folder)]
        settings = {"OCL_ICD_VENDORS": str(folder), "TF_OPENCL_FUSED_ATTENTION": "1"}
        subprocess.run(command, check=True, env=os.environ | settings, stdout=subprocess.DEVNULL)
    if ROUTINES in suites:
        script = Path(__file__).with_name("write_routines.py")
        subprocess.run([sys.executable, script, name, folder], check=True)
    return sorted(folder.iterdir())


def kind_of(program: Path) -> str:
    """Such as float16_product_wmma3."""
    return program.stem.split("_", 2)[2]


def is_small(case: str) -> bool:
    sizes = re.match(r"matmul (\d+)x(\d+)x(\d+)", case)
    return sizes is not None and math.prod(map(int, sizes.groups())) < LEAST_MATRIX_WORK


def faults_of(program: Path, code: MachineCode, family: Family, chip: str) -> list[str]:
    kind = kind_of(program)
    case = program.read_text("utf-8").splitlines()[1].removeprefix("// first for: ")
    waves = 1 if kind.startswith("routine") else CHAIN_WAVES if "chain" in kind else family.waves
    faults = []
    if code.spilt_bytes:
        faults.append(f"takes {code.spilt_bytes} bytes of scratch memory")
    if code.waves is not None and code.waves < waves:
        faults.append(f"has room for {code.waves} waves on a SIMD, not {waves}")
    if kind.startswith("float16_product") and not kind.endswith(family.form) and not is_small(case):
        faults.append(f"is not in the form {family.form}")
    if kind.endswith(family.form) and family.instruction not in code.assembly:
        faults.append(f"has no {family.instruction}")
    is_compared = LARGE_PRODUCT in case or (chip == "dg2" and "56x56x64 to 64" in case)
    least = CLBLAST_SHARES.get(chip, 0) * code.loop
    if kind == "float32_product_portable" and is_compared and code.multiplies < least:
        faults.append(f"has only {code.multiplies} multiplies in a loop of {code.loop}")
    return [f"{program.name} {fault}" for fault in faults]


def check(chip: str, programs: list[Path], family: Family, is_verbose: bool) -> list[str]:
    def faults(program: Path) -> list[str]:
        options = program.read_text("utf-8").splitlines()[0].removeprefix("// options:").split()
        try:
            code = compile_for(chip, program, options)
        except CompileError as error:
            return [f"{program.name} doesn't compile: {error}"]
        if is_verbose:
            print(
                f"{chip} {program.name}: {code.registers} registers, {code.waves} waves,",
                f"{code.multiplies} multiplies in a loop of {code.loop}",
                flush=True,
            )
        return faults_of(program, code, family, chip)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = [f"{chip}: {fault}" for some in pool.map(faults, programs) for fault in some]
    print(f"Compiled {len(programs)} programs for {chip}, with {len(found)} faults", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="every program, for every chip")
    parser.add_argument("--target", action="append", choices=FAMILIES, help="may be repeated")
    parser.add_argument(
        "--suite", action="append", help=f"as for `tf-opencl kernels`, or {ROUTINES}; likewise"
    )
    parser.add_argument("--verbose", action="store_true", help="print each program's counts")
    arguments = parser.parse_args()
    suites = arguments.suite or (SUITES if arguments.full else ["quick"])
    faults = []
    for name in arguments.target or (FAMILIES if arguments.full else SAMPLED):
        family = FAMILIES[name]
        with tempfile.TemporaryDirectory() as folder:
            programs = write_programs(name, suites, Path(folder))
            if not arguments.full and ROUTINES not in suites:
                last_of_kind = {kind_of(program): program for program in programs}
                programs = [
                    program
                    for kind, program in last_of_kind.items()
                    if kind.endswith(family.form) or kind == "float32_product_portable"
                ]
            for chip in family.chips if arguments.full else family.chips[:1]:
                faults += check(chip, programs, family, arguments.verbose)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
