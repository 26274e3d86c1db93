load("//scripts/bazel:layers.bzl", "layer")

layer(
    name = "plugin",
    external = ["@inputs//:tensorflow"],
)
