"""The one description of the native build.

It is both Starlark and Python: Bazel loads it, and scripts/native_build.py runs it for pip. A layer
is a folder of cc/. All its .cc files are built, and each *_test.cc is a program of its own,
written for doctest.
"""

_COMPILER = ["base", "ir", "target", "schedule", "passes", "codegen", "compiler"]

# The layers that each layer may include. Both builds enforce this.
LAYERS = {
    "base": [],
    "runtime": ["base"],
    "ir": ["base"],
    "target": ["base", "ir"],
    "schedule": ["base", "ir", "target"],
    "passes": ["base", "ir", "target", "schedule"],
    "codegen": ["base", "ir", "target", "schedule"],
    "compiler": ["base", "ir", "target", "schedule", "passes", "codegen"],
    "ops": ["base", "ir"],
    "graph": ["base", "ir", "ops"],
    "executor": _COMPILER + ["runtime", "ops", "graph"],
    "plugin": _COMPILER + ["runtime", "ops", "graph", "executor"],
    "builder": ["base", "runtime"],
    "python": _COMPILER + ["runtime", "ops", "graph", "executor"],
}

# The layers that become libraries or programs of their own. All others, with kernels/, make up CORE.
CORE = "libtf_opencl_core.so"
LIBRARIES = {"plugin": "libtf_opencl.so", "python": "_native.so"}
PROGRAMS = {"builder": "tf_opencl_builder"}

COPTS = [
    "-std=c++17",
    "-fPIC",
    "-fno-semantic-interposition",
    "-fvisibility-inlines-hidden",
    "-Wall",
    "-Wextra",
    "-DCL_TARGET_OPENCL_VERSION=120",
]

# Ops run only while a plan is recorded, bindings seldom and tests once: for these, the time to
# build counts for more than the time to run.
OPTIMIZED = ["-O2"]
LAYER_COPTS = {"ops": ["-O0"], "python": ["-O0", "-fvisibility=hidden"]}
TEST_COPTS = ["-O0"]

SYSTEM_LINKOPTS = ["-ldl", "-pthread"]

# TensorFlow's libraries export their own copies of standard templates; ours must not bind to those.
LINKOPTS = SYSTEM_LINKOPTS + ["-Wl,-Bsymbolic-functions"]
TENSORFLOW_LIBRARIES = ["libtensorflow_framework.so.2", "libtensorflow_cc.so.2"]
