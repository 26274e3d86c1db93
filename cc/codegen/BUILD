load("//scripts/bazel:layers.bzl", "layer")

layer(
    name = "codegen",
    generated = ["//kernels:embedded"],
)
