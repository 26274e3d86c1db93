load("//scripts/bazel:layers.bzl", "layer")

layer(
    name = "python",
    external = ["@inputs//:pybind11"],
)
