#include "cc/compiler/program.h"

#include "cc/base/strings.h"

namespace tf_opencl::compiler {

std::vector<const Program*> WithBodies(const Program& program) {
  std::vector<const Program*> all = {&program};
  for (size_t i = 0; i < all.size(); ++i) {
    for (const Program::Launch& launch : all[i]->launches) {
      if (launch.repetition) all.push_back(&launch.repetition->body);
    }
  }
  return all;
}

std::string List(const Program& program) {
  std::string text, bodies;
  for (size_t i = 0; i < program.launches.size(); ++i) {
    const Program::Launch& launch = program.launches[i];
    if (launch.repetition) {
      StrAppend(text, "// Launch ", i, ": a body, ", launch.work, ", for ", launch.label, "\n");
      StrAppend(bodies, "\n// The body of launch ", i, "\n", List(launch.repetition->body));
      continue;
    }
    StrAppend(text, "// Launch ", i, ": program ", launch.source, ", ",
              program.sources[launch.source].entry, ", ", launch.work, ", for ", launch.label,
              "\n");
  }
  for (size_t i = 0; i < program.sources.size(); ++i) {
    StrAppend(text, "\n// Program ", i, "\n", program.sources[i].text);
  }
  return text + bodies;
}

}  // namespace tf_opencl::compiler
