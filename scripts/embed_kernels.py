"""Writes the C++ file that holds the contents of kernels/: embed_kernels.py OUTPUT FILE..."""

import sys
from pathlib import Path

TEMPLATE = """#include "cc/base/error.h"
#include "cc/compiler/kernel_sources.h"

namespace tf_opencl::compiler {{

std::string_view KernelSource(std::string_view path) {{
{cases}
  Fail(Code::kInternal, "tf_opencl: there is no file kernels/", path);
}}

}}  // namespace tf_opencl::compiler
"""


def case(path: Path) -> str:
    name = path.as_posix().rpartition("kernels/")[2]
    return f'  if (path == "{name}") return R"embedded({path.read_text("utf-8")})embedded";'


def main() -> None:
    output, *files = map(Path, sys.argv[1:])
    cases = "\n".join(map(case, sorted(files)))
    output.write_text(TEMPLATE.format(cases=cases), "utf-8")


if __name__ == "__main__":
    main()
