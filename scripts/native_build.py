"""Builds the native libraries that build_config.bzl describes, with Ninja, into tf_opencl/.

setup.py calls this too. It builds only what has changed, on every core, and uses ccache if that is
installed. CXX, CXXFLAGS and LDFLAGS are honoured.
"""

import argparse
import filecmp
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import build_inputs
from build_inputs import ROOT

CONFIG = runpy.run_path(str(ROOT / "build_config.bzl"))
SEPARATE = {**CONFIG["LIBRARIES"], **CONFIG["PROGRAMS"]}
PRODUCTS = [CONFIG["CORE"], *SEPARATE.values()]
OUT = Path("build/native")
DOWNLOADS = ROOT / "build/downloads"

# For a TensorFlow that was built with libc++. Its functions take C++20's std::source_location. It
# exports a copy of that library, which must come after the one that the core throws with. And
# libc++ tells exceptions' types apart by address, so all our libraries must use the core's.
LIBCXX_COPTS = {"plugin": ["-std=c++20"], "python": ["-fvisibility=default"]}
LIBCXX_LINKOPTS = ["-lc++", f"-Wl,--auxiliary={CONFIG['CORE']}"]

RULES = """builddir = {out}
rule compile
  command = {cache} {compiler} -I. {common_flags} $flags {user_flags} -MMD -MF $out.d $
      -c $in -o $out
  depfile = $out.d
  deps = gcc
  description = Compiling $in
rule link
  command = {compiler} $in -o $out $flags {link_flags}
  description = Linking $out
rule embed
  command = {python} scripts/embed_kernels.py $out $in
  description = Embedding kernels/
"""


class NinjaFile:
    def __init__(self, compiler: Sequence[str]) -> None:
        self.text = RULES.format(
            out=OUT,
            cache="ccache" if shutil.which("ccache") else "",
            compiler=_quote(compiler),
            common_flags=_quote(CONFIG["COPTS"]),
            user_flags=_quote(_environment("CXXFLAGS")),
            link_flags=_quote([*CONFIG["LINKOPTS"], *_environment("LDFLAGS")]),
            python=_quote([sys.executable]),
        )

    def add(self, rule: str, output: Path, inputs: Iterable[Path], flags: Sequence[str]) -> Path:
        self.text += f"build {output}: {rule} {' '.join(map(str, inputs))}\n"
        self.text += f"  flags = {_quote(flags)}\n"
        return output

    def compile(self, sources: Iterable[Path], flags: Sequence[str]) -> list[Path]:
        return [self.add("compile", OUT / f"{source}.o", [source], flags) for source in sources]


def build(destination: Path, with_tests: bool = False) -> list[Path]:
    """Puts the products into `destination`, and returns the test programs that it built."""
    check_layers()
    tensorflow = build_inputs.tensorflow(DOWNLOADS)
    compiler = build_inputs.compiler(tensorflow)
    ninja = NinjaFile(compiler)
    tests = _describe(ninja, tensorflow, "-stdlib=libc++" in compiler)
    (ROOT / OUT).mkdir(parents=True, exist_ok=True)
    (ROOT / OUT / "build.ninja").write_text(ninja.text, "utf-8")
    targets = [*(OUT / name for name in PRODUCTS), *(tests if with_tests else [])]
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    program = shutil.which("ninja") or str(Path(sys.executable).with_name("ninja"))
    if subprocess.call([program, jobs, "-f", OUT / "build.ninja", *targets], cwd=ROOT):
        sys.exit("The native build failed.")
    destination.mkdir(parents=True, exist_ok=True)
    for name in PRODUCTS:
        built, installed = ROOT / OUT / name, destination / name
        if not (installed.exists() and filecmp.cmp(built, installed)):
            installed.unlink(missing_ok=True)  # Overwriting would crash a process that uses it.
            shutil.copy2(built, installed)
    return [ROOT / test for test in tests] if with_tests else []


def check_layers() -> None:
    """Ends the build if a file includes a layer that its own may not use."""
    faults = [
        f"{file} includes cc/{used}/, but build_config.bzl doesn't let cc/{layer}/ use it"
        for layer, allowed in CONFIG["LAYERS"].items()
        for file in [*_files(f"cc/{layer}/**/*.h"), *_files(f"cc/{layer}/**/*.cc")]
        for used in re.findall(r'^#include "cc/(\w+)/', (ROOT / file).read_text("utf-8"), re.M)
        if used not in (layer, *allowed)
    ]
    if faults:
        sys.exit("\n".join(faults))


def _describe(ninja: NinjaFile, tensorflow: Path, uses_libcxx: bool) -> list[Path]:
    """Adds every target, and returns the test programs."""
    opencl = [f"-idirafter{build_inputs.opencl_headers(DOWNLOADS).parent}"]
    headers = {
        "plugin": build_inputs.tensorflow_headers(tensorflow),
        "python": [build_inputs.python_headers(), build_inputs.pybind11_headers()],
    }
    defines = {"layout_check.cc": [f"-D{build_inputs.tensorflow_define(tensorflow)}"]}

    def objects(layer: str) -> list[Path]:
        sources = [s for s in _files(f"cc/{layer}/**/*.cc") if not s.name.endswith("_test.cc")]
        includes = [f"-isystem{folder}" for folder in headers.get(layer, [])]
        flags = CONFIG["LAYER_COPTS"].get(layer, CONFIG["OPTIMIZED"])
        flags = [*flags, *includes, *opencl]
        flags += LIBCXX_COPTS.get(layer, []) if uses_libcxx else []
        return [o for s in sources for o in ninja.compile([s], flags + defines.get(s.name, []))]

    def library(name: str, inputs: list[Path], flags: Sequence[str] = ()) -> Path:
        shared = ["-shared", f"-Wl,-soname,{name}", "-Wl,-rpath,$ORIGIN"]
        return ninja.add("link", OUT / name, inputs, [*shared, *flags])

    kernels = [file for file in _files("kernels/**/*") if file.name != "BUILD"]
    embedded = ninja.compile([ninja.add("embed", OUT / "kernels.cc", kernels, [])], [])
    # The linker keeps the first copy of an inline function, which should be an optimised one.
    layers = sorted(CONFIG["LAYERS"], key=lambda layer: layer in CONFIG["LAYER_COPTS"])
    parts = [o for layer in layers if layer not in SEPARATE for o in objects(layer)]
    core = library(CONFIG["CORE"], parts + embedded, ["-Wl,-z,defs"])
    link_tensorflow = [f"-L{tensorflow}", *(f"-l:{n}" for n in CONFIG["TENSORFLOW_LIBRARIES"])]
    for layer, name in CONFIG["LIBRARIES"].items():
        flags = [*LIBCXX_LINKOPTS * uses_libcxx, *link_tensorflow * (layer == "plugin")]
        library(name, [*objects(layer), core], flags)
    for layer, name in CONFIG["PROGRAMS"].items():
        ninja.add("link", OUT / name, [*objects(layer), core], ["-Wl,-rpath,$ORIGIN"])

    # Ops register themselves, so a test may need the core without naming any of its symbols.
    link_core = ["-Wl,--no-as-needed", str(core), f"-Wl,-rpath,{ROOT / OUT}"]
    tests = ninja.compile(_files("cc/**/*_test.cc"), [*CONFIG["TEST_COPTS"], *opencl])
    shared = [*ninja.compile([Path("cc/test_main.cc")], CONFIG["TEST_COPTS"]), core]
    return [
        ninja.add("link", t.with_suffix("").with_suffix(""), [t, *shared], link_core) for t in tests
    ]


def _files(pattern: str) -> list[Path]:
    return sorted(file.relative_to(ROOT) for file in ROOT.glob(pattern) if file.is_file())


def _environment(name: str) -> list[str]:
    return shlex.split(os.environ.get(name, ""))


def _quote(words: Iterable[str]) -> str:
    return shlex.join(words).replace("$", "$$")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true", help="also build and run the C++ tests")
    tests = build(ROOT / "tf_opencl", with_tests=parser.parse_args().test)
    failed = []
    for test in tests:
        print(f"Running {test.relative_to(ROOT / OUT)}", flush=True)
        if subprocess.call([test], cwd=ROOT):
            failed.append(test.name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
