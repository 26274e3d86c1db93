cc_library(
    name = "test_main",
    testonly = True,
    srcs = ["test_main.cc"],
    visibility = ["//cc:__subpackages__"],
)
