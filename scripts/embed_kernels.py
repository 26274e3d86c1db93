"""Writes the C++ file that holds the contents of kernels/: embed_kernels.py OUTPUT FILE..."""

import re
import sys
from pathlib import Path

TEMPLATE = """#include "cc/base/error.h"
#include "cc/codegen/kernel_sources.h"

namespace tf_opencl::compiler {{

std::string_view KernelSource(std::string_view path) {{
{cases}
  Fail(Code::kInternal, "tf_opencl: there is no file kernels/", path);
}}

}}  // namespace tf_opencl::compiler
"""


def expanded(root: str, name: str) -> str:
    """The file's text, with each `#include "PATH"` replaced by that of kernels/PATH."""
    text = Path(root, "kernels", name).read_text("utf-8")
    return re.sub(r'^#include "(.+)"$', lambda line: expanded(root, line[1]), text, flags=re.M)


def case(path: Path) -> str:
    root, _, name = path.as_posix().rpartition("kernels/")
    return f'  if (path == "{name}") return R"embedded({expanded(root, name)})embedded";'


def main() -> None:
    output, *files = map(Path, sys.argv[1:])
    cases = "\n".join(map(case, sorted(files)))
    output.write_text(TEMPLATE.format(cases=cases), "utf-8")


if __name__ == "__main__":
    main()
