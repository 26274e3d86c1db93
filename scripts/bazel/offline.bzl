"""Stand-ins for the repositories that Bazel would download, though a C++ build needs none."""

_COVERAGE_TOOLS = """
[
    filegroup(name = name, srcs = ["WORKSPACE"], visibility = ["//visibility:public"])
    for name in ["coverage_report_generator", "lcov_merger"]
]
"""

def _write_files(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path[:path.rfind("/") + 1] + "BUILD")
        ctx.file(path, text)

_stand_in = repository_rule(_write_files, attrs = {"files": attr.string_dict()})

def _built_in(*rules):
    return "".join(["def %s(**options):\n    native.%s(**options)\n" % (r, r) for r in rules])

def _ignored(*rules):
    return "".join(["def %s(**options):\n    pass\n" % rule for rule in rules])

def offline_repositories(name = None):
    cc = _built_in("cc_binary", "cc_library", "cc_proto_library", "cc_test", "cc_toolchain", "cc_toolchain_suite")
    java = _built_in("java_binary", "java_import", "java_library", "java_runtime", "java_toolchain")
    python = _ignored("py_binary", "py_library", "py_test")
    _stand_in(name = "rules_cc", files = {"cc/defs.bzl": cc})
    _stand_in(name = "rules_java", files = {"java/defs.bzl": java})
    _stand_in(name = "rules_python", files = {"python/defs.bzl": python})
    _stand_in(name = "bazel_skylib", files = {"bzl_library.bzl": _ignored("bzl_library")})
    _stand_in(name = "remote_coverage_tools", files = {"BUILD": _COVERAGE_TOOLS})
