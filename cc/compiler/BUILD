load("//scripts/bazel:layers.bzl", "layer")

layer(name = "compiler")
