genrule(
    name = "embedded",
    srcs = glob(
        ["**"],
        exclude = ["BUILD"],
    ),
    outs = ["kernels.cc"],
    cmd = "$(execpath @inputs//:python) $(execpath //scripts:embed_kernels.py) $@ $(SRCS)",
    tools = [
        "//scripts:embed_kernels.py",
        "@inputs//:python",
    ],
    visibility = ["//cc/codegen:__pkg__"],
)
