"""@inputs: Python, pybind11, TensorFlow and OpenCL's headers, as scripts/build_inputs.py finds them."""

load("//:build_config.bzl", "TENSORFLOW_LIBRARIES")

_BUILD = """
exports_files(["python"])

cc_library(
    name = "opencl",
    hdrs = glob(["opencl/CL/*.h"]),
    includes = ["opencl"],
    visibility = ["@//cc/runtime:__pkg__"],
)

cc_library(
    name = "pybind11",
    hdrs = glob(["pybind11/**/*.h", "cpython/**/*.h"]),
    includes = ["pybind11", "cpython"],
    visibility = ["@//cc/python:__pkg__"],
)

cc_library(
    name = "tensorflow",
    srcs = {libraries},
    textual_hdrs = glob(["tensorflow/**"]),
    includes = ["tensorflow"],
    defines = [{define}],
    visibility = ["@//cc/plugin:__pkg__"],
)
"""

def _build_inputs(ctx):
    environment = ctx.workspace_root.get_child(".venv/bin/python")
    python = ctx.os.environ.get("PYTHON_BIN_PATH") or (environment if environment.exists else "python3")
    result = ctx.execute([python, Label("//scripts:build_inputs.py"), "downloads"])
    if result.return_code:
        fail(result.stderr)
    found = json.decode(result.stdout)

    # A link would lead out of the virtual environment.
    ctx.file("python", '#!/bin/sh\nexec "%s" "$@"\n' % found["interpreter"], executable = True)
    ctx.symlink(found["python"], "cpython")
    ctx.symlink(found["pybind11"], "pybind11")
    ctx.symlink(found["opencl"], "opencl/CL")
    ctx.symlink(found["tensorflow"] + "/include", "tensorflow")
    for library in TENSORFLOW_LIBRARIES:
        ctx.symlink(found["tensorflow"] + "/" + library, library)

    # Bazel splits a define as a shell would.
    define = repr("'%s'" % found["tensorflow_define"])
    ctx.file("BUILD", _BUILD.format(libraries = TENSORFLOW_LIBRARIES, define = define))

build_inputs = repository_rule(_build_inputs, environ = ["PATH", "PYTHON_BIN_PATH"], local = True)
