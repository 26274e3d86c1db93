#include "cc/compiler/program.h"

#include "cc/base/strings.h"

namespace tf_opencl::compiler {

std::string List(const Program& program) {
  std::string text;
  for (size_t i = 0; i < program.launches.size(); ++i) {
    const Program::Launch& launch = program.launches[i];
    StrAppend(text, "// Launch ", i, ": program ", launch.source, ", ",
              program.sources[launch.source].entry, ", ", launch.work, ", for ", launch.label,
              "\n");
  }
  for (size_t i = 0; i < program.sources.size(); ++i) {
    StrAppend(text, "\n// Program ", i, "\n", program.sources[i].text);
  }
  return text;
}

}  // namespace tf_opencl::compiler
