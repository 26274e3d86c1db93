"""Compiles a sample of the kernels for NVIDIA's chips to machine code, without a card or a driver.

It needs Debian's clang-15 and libclc-15, and the ptxas of the `ptx` extra.
"""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Each target's chip, and the instruction that its matrix forms must hold.
TARGETS = {"hopper": ("sm_90", "wgmma.mma_async"), "ampere": ("sm_80", "mma.sync")}
CLANG = ["clang-15", "-x", "cl", "--target=nvptx64-nvidia-nvcl", "-march=sm_80", "-O3", "-S"]
BUILTINS = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]


def assemble(source: Path, chip: str) -> str:
    """Does what the driver and the runtime would, and returns the PTX."""
    text, output = source.read_text("utf-8"), source.with_suffix(".ptx")
    options = text.splitlines()[0].removeprefix("// options:").split()
    subprocess.run([*CLANG, *BUILTINS, *options, source, "-o", output], check=True)
    # This clang knows no chip after Ampere, but passes inline assembly on unread.
    ptx = re.sub(r"(?m)^\.version .*", ".version 9.0", output.read_text("utf-8"))
    ptx = re.sub(r"(?m)^\.target .*", f".target {chip}, texmode_independent", ptx)
    group_size = re.findall(r"#define GROUP_SIZE (\d+)", text)[0]
    ptx = re.sub(r"\.entry [^)]*\)", rf"\g<0>\n.reqntid {group_size}, 1, 1", ptx)
    # ptxas allows less local memory than the driver does, and nothing here is run.
    ptx = re.sub(r"(?m)^(\s*\.shared .*)\[\d+\]", r"\1[49152]", ptx)
    for old, new in map(json.loads, re.findall(r"(?m)^// edit: (.*)", text)):
        if old not in ptx:
            sys.exit(f"The PTX of {source.name} lacks {old!r}")
        ptx = ptx.replace(old, new)
    output.write_text(ptx.replace(".version 9.0", ".version 8.6"), "utf-8")  # This ptxas is older.
    architecture = re.findall(r"\.target (\w+)", ptx)[0]
    command = [_ptxas(), f"--gpu-name={architecture}", "-o", os.devnull]
    subprocess.run([*map(str, command), output], check=True)
    return ptx


def _ptxas() -> Path:
    spec = importlib.util.find_spec("nvidia.cuda_nvcc")
    assert spec is not None and spec.submodule_search_locations
    return Path(next(iter(spec.submodule_search_locations)), "bin/ptxas")


def main() -> None:
    for target, (chip, instruction) in TARGETS.items():
        with tempfile.TemporaryDirectory() as folder:
            command = ["kernels", "quick", "4096x4096x4096", "--target", target, "--output", folder]
            environment = os.environ | {"OCL_ICD_VENDORS": folder}
            subprocess.run(
                [sys.executable, "-m", "tf_opencl", *command], check=True, env=environment
            )
            # One of each kind of kernel in each precision.
            sample = {file.name.split("_", 2)[2]: file for file in sorted(Path(folder).iterdir())}
            ptx = {kind: assemble(file, chip) for kind, file in sample.items()}
        for kernel in "product", "chain":
            kind = f"float16_{kernel}_{instruction.partition('.')[0]}.cl"
            if not re.search(rf"(?m)^\s*{instruction}", ptx.get(kind, "")):
                sys.exit(f"{target}'s {kernel} of float16 has no {instruction}")
        if target == "hopper" and "cp.async.bulk.tensor" not in ptx.get("tf32_product_tma.cl", ""):
            sys.exit("hopper's large product of TF32 doesn't use the copy engine")
        print(f"Assembled {len(ptx)} of them for {chip}")


if __name__ == "__main__":
    main()
