load("//scripts/bazel:layers.bzl", "layer")

layer(
    name = "runtime",
    external = ["@inputs//:opencl"],
)
