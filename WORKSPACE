workspace(name = "tf_opencl")

load("//scripts/bazel:inputs.bzl", "build_inputs")
load("//scripts/bazel:offline.bzl", "offline_repositories")

offline_repositories()

build_inputs(name = "inputs")
