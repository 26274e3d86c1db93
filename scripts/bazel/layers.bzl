"""Turns build_config.bzl into targets."""

load(
    "//:build_config.bzl",
    "COPTS",
    "CORE",
    "LAYERS",
    "LAYER_COPTS",
    "LIBRARIES",
    "LINKOPTS",
    "OPTIMIZED",
    "PROGRAMS",
    "SYSTEM_LINKOPTS",
    "TEST_COPTS",
)

def layer(name, external = [], generated = []):
    """Defines a folder of cc/: its headers, its code and its tests.

    Args:
      name: The folder's name.
      external: Libraries from outside that it uses.
      generated: Sources that other rules make.
    """
    above = ["//cc/%s:__pkg__" % other for other, uses in LAYERS.items() if name in uses]
    tests = native.glob(["**/*_test.cc"], allow_empty = True)
    native.cc_library(
        name = "headers",
        hdrs = native.glob(["**/*.h"]),
        visibility = above,
        deps = ["//cc/%s:headers" % below for below in LAYERS[name]] + external,
    )
    native.cc_library(
        name = name,
        srcs = native.glob(["**/*.cc"], exclude = tests) + generated,
        copts = COPTS + LAYER_COPTS.get(name, OPTIMIZED),
        linkopts = SYSTEM_LINKOPTS,
        linkstatic = True,
        visibility = above + ["//:__pkg__"],
        deps = [":headers"],
        # Ops and bindings register themselves; nothing refers to them.
        alwayslink = True,
    )
    for test in tests:
        native.cc_test(
            name = test.removesuffix(".cc"),
            srcs = [test],
            copts = COPTS + TEST_COPTS,
            deps = [name, "//cc:test_main"] + ["//cc/" + below for below in LAYERS[name]],
        )

def native_libraries(name = None):
    """Defines the shared libraries and the programs of the Python package."""
    native.cc_binary(
        name = CORE,
        linkopts = LINKOPTS + ["-Wl,-soname," + CORE],
        linkshared = True,
        deps = ["//cc/" + folder for folder in LAYERS if folder not in LIBRARIES and folder not in PROGRAMS],
    )
    for folder, product in LIBRARIES.items() + PROGRAMS.items():
        native.cc_binary(
            name = product,
            srcs = [CORE],
            linkopts = LINKOPTS + ["-Wl,-rpath,$$ORIGIN"],
            linkshared = folder in LIBRARIES,
            deps = ["//cc/" + folder],
        )
